//! Results go to standard output and messages to standard error. Neither panics when it is closed.

use std::fmt::Display;
use std::io::{self, Write};

use gradflow_tabular::Warning;

use crate::failure::{Failure, Status};

pub fn print(result: impl Display) -> Result<(), Failure> {
    match io::stdout().write_all(result.to_string().as_bytes()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(Status::File, format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn say(message: impl Display) {
    // There is nowhere left to report that this failed.
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

pub fn warn(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
}
