//! Says once how to cure work that is slow because the kernels were built without optimization.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(2);
const ADVICE: &str = "
note: gradflow was built without optimization, which makes it about a hundred times slower.
      Run with `--release`, or add this to your workspace's Cargo.toml:

      [profile.dev.package.\"*\"]
      opt-level = 3
";

/// The nanoseconds spent in kernels.
struct Spent(AtomicU64);

impl Spent {
    /// True for the one call that takes the total past `PATIENCE`.
    fn grows_too_long_with(&self, time: Duration) -> bool {
        let before = Duration::from_nanos(self.0.fetch_add(time.as_nanos() as u64, Ordering::Relaxed));
        before < PATIENCE && before + time >= PATIENCE
    }
}

pub(crate) fn count(time: Duration) {
    static SPENT: Spent = Spent(AtomicU64::new(0));
    if SPENT.grows_too_long_with(time) {
        _ = writeln!(std::io::stderr(), "{ADVICE}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_work_is_advised_and_only_once() {
        let spent = Spent(AtomicU64::new(0));
        let advised = [0; 5].map(|_| spent.grows_too_long_with(PATIENCE * 2 / 5));
        assert_eq!(advised, [false, false, true, false, false]);
    }
}
