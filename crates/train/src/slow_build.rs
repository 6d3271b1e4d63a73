//! Says once how to cure training that is slow because the build is not optimized.

use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

const ADVICE: &str = "\
note: gradflow was built without optimization, which makes training many times slower.
      Run with `--release`, or add this to your workspace's Cargo.toml:

      [profile.dev.package.\"*\"]
      opt-level = 3
";

/// The training time that is left before the advice is given, or `None` once it has been.
struct Patience(Mutex<Option<Duration>>);

/// Counts the time until the result is dropped as training. An optimized build does nothing.
pub(crate) fn watch() -> Option<Sender<()>> {
    static PATIENCE: Patience = Patience(Mutex::new(Some(Duration::from_secs(3))));
    cfg!(unoptimized).then(|| {
        let (training, ended) = mpsc::channel();
        // On a thread, since one epoch can take minutes. Training goes on if there is none to be had.
        _ = thread::Builder::new().spawn(move || {
            if PATIENCE.runs_out_before(&ended) {
                _ = writeln!(io::stderr(), "\n{ADVICE}");
            }
        });
        training
    })
}

impl Patience {
    /// Waits for a training to end. True for the one call in which the time is used up.
    fn runs_out_before(&self, end: &mpsc::Receiver<()>) -> bool {
        let left = || self.0.lock().expect("nothing panics while holding the lock");
        let (Some(wait), began) = (*left(), Instant::now()) else { return false };
        if end.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            return left().take().is_some();
        }
        if let Some(left) = &mut *left() {
            *left = left.saturating_sub(began.elapsed());
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_training_is_advised_and_only_once() {
        let patience = |wait| Patience(Mutex::new(Some(wait)));
        let ((_training, running), (_, ended)) = (mpsc::channel(), mpsc::channel());
        assert!(!patience(Duration::from_secs(3600)).runs_out_before(&ended));

        let short = patience(Duration::from_millis(1));
        assert!(short.runs_out_before(&running));
        assert!(!short.runs_out_before(&running));
    }
}
