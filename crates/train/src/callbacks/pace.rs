use std::time::{Duration, Instant};

/// Spaces out a log's writes, since a synced write can take longer than an epoch.
#[derive(Debug, Clone, Default)]
pub(super) struct Pace {
    /// The first write and the latest.
    writes: Option<(Instant, Instant)>,
}

impl Pace {
    /// Whether to write now: at once, then after waits of a twentieth of the run, from a second to two minutes.
    pub(super) fn is_due(&mut self) -> bool {
        let now = Instant::now();
        let wait =
            |first: Instant| ((now - first) / 20).clamp(Duration::from_secs(1), Duration::from_secs(120));
        let is_due = self.writes.is_none_or(|(first, latest)| now - latest >= wait(first));
        if is_due {
            self.writes = Some((self.writes.map_or(now, |(first, _)| first), now));
        }
        is_due
    }
}
