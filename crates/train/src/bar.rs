//! The progress bar, which is empty without the `progress` feature.

#[cfg(feature = "progress")]
use indicatif::{ProgressBar, ProgressStyle};

use crate::History;

/// A bar of epochs on standard error, if that is a terminal. It is erased when dropped.
pub(crate) struct Bar(#[cfg(feature = "progress")] Option<ProgressBar>);

#[cfg(feature = "progress")]
impl Bar {
    pub(crate) fn new(is_wanted: bool, done: usize, epochs: usize) -> Self {
        let bar = is_wanted.then(|| ProgressBar::new(epochs as u64)).filter(|bar| !bar.is_hidden());
        Self(bar.inspect(|bar| {
            let style = ProgressStyle::with_template("{bar:16} epoch {pos}/{len}, {eta} left  {wide_msg}");
            bar.set_style(style.expect("the template is fixed"));
            bar.set_position(done as u64);
            bar.reset_eta();
        }))
    }

    pub(crate) fn show(&self, history: &History) {
        if let Some(bar) = &self.0 {
            bar.set_position(history.epochs() as u64);
            bar.set_message(crate::history::summary(history.latest()));
        }
    }

    /// Erases the bar while `action` runs, so that it may print.
    pub(crate) fn aside<T>(&self, action: impl FnOnce() -> T) -> T {
        // Beyond this, redrawing after each epoch would flicker and slow the training.
        const MOST_REDRAWS_A_SECOND: f64 = 200.0;
        match &self.0 {
            Some(bar) if bar.per_sec() < MOST_REDRAWS_A_SECOND => bar.suspend(action),
            _ => action(),
        }
    }
}

#[cfg(not(feature = "progress"))]
impl Bar {
    pub(crate) fn new(_: bool, _: usize, _: usize) -> Self {
        Self()
    }

    pub(crate) fn show(&self, _: &History) {}

    pub(crate) fn aside<T>(&self, action: impl FnOnce() -> T) -> T {
        action()
    }
}
