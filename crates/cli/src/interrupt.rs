//! The first Ctrl-C asks training to stop, and the second ends the program.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::console::say;
use crate::failure::Status;

static IS_ASKED: AtomicBool = AtomicBool::new(false);

pub fn listen() {
    let handler = || {
        if IS_ASKED.swap(true, Ordering::Relaxed) {
            std::process::exit(Status::Interrupted as i32);
        }
    };
    if let Err(cause) = ctrlc::set_handler(handler) {
        say(format_args!("warning: Ctrl-C will not save the model: {cause}"));
    }
}

pub fn is_asked() -> bool {
    IS_ASKED.load(Ordering::Relaxed)
}
