//! Counts the steps of all networks, tells the caller, and knows when to stop.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::Ending;

pub(super) struct Pace<'a> {
    watcher: &'a (dyn Fn(f64) -> ControlFlow<()> + Sync),
    deadline: Option<Instant>,
    steps: f64,
    taken: AtomicUsize,
    pub(super) early_ending: OnceLock<Ending>,
}

impl<'a> Pace<'a> {
    pub(super) fn new(
        steps: f64,
        limit: Option<Duration>,
        watcher: &'a (dyn Fn(f64) -> ControlFlow<()> + Sync),
    ) -> Self {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        Self { watcher, deadline, steps, taken: AtomicUsize::new(0), early_ending: OnceLock::new() }
    }

    /// Counts steps that will not be taken.
    pub(super) fn skip(&self, steps: usize) {
        self.taken.fetch_add(steps, Ordering::Relaxed);
    }

    /// Counts steps, and says whether to go on.
    pub(super) fn advance(&self, steps: usize) -> bool {
        let taken = self.taken.fetch_add(steps, Ordering::Relaxed).saturating_add(steps);
        if (self.watcher)(taken as f64 / self.steps).is_break() {
            self.early_ending.get_or_init(|| Ending::Stopped);
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.early_ending.get_or_init(|| Ending::TimeLimit);
        }
        self.early_ending.get().is_none()
    }
}
