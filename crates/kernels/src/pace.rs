//! Finds out whether helper threads make a program faster right now.
//!
//! They do not when the other cores are busy, or so far away that moving data costs more than they
//! save. Both change while a program runs, so the other way is tried now and then. This decides only
//! who runs each task, never how the work is cut, so it cannot change a result.

use std::time::Duration;

use crate::Threads;

/// Runs longer than this dwarf the cost of sharing.
const LONG_RUN: Duration = Duration::from_millis(3);
/// Each half of a trial lasts at least this many runs and this long. The first half, in which
/// helpers wake and caches refill, is not counted.
const HALF_TRIAL: (u32, Duration) = (3, Duration::from_micros(300));
/// Trials of the slower way may cost one part in this many of the time.
const THRIFT: u32 = 200;
/// The shortest and longest time between trials.
const SETTLED: [Duration; 2] = [Duration::from_millis(10), Duration::from_secs(2)];

#[derive(Clone, Copy, Default)]
struct Tally {
    runs: u32,
    time: Duration,
}

impl Tally {
    fn add(&mut self, time: Duration) {
        *self = Self { runs: self.runs + 1, time: self.time + time };
    }

    fn is_half_trial(self) -> bool {
        self.runs >= HALF_TRIAL.0 && self.time >= HALF_TRIAL.1
    }

    fn mean(self) -> Duration {
        self.time / self.runs.max(1)
    }
}

#[derive(Clone, Copy)]
enum Phase {
    /// Running the usual way, for this much longer.
    Settled(Duration),
    WarmingUp(Tally),
    Measuring(Tally),
}

#[derive(Clone, Copy)]
pub(crate) struct Pace {
    usual: Threads,
    /// A running mean of the usual way's time.
    usual_time: Option<Duration>,
    phase: Phase,
}

impl Default for Pace {
    fn default() -> Self {
        Self { usual: Threads::Pool, usual_time: None, phase: Phase::Settled(SETTLED[0]) }
    }
}

impl Pace {
    /// The threads for the next run.
    pub(crate) fn threads(&self) -> Threads {
        match (self.phase, self.usual) {
            (Phase::Settled(_), usual) => usual,
            (_, Threads::Pool) => Threads::Caller,
            (_, Threads::Caller) => Threads::Pool,
        }
    }

    /// Takes note of how long that run took.
    pub(crate) fn record(&mut self, time: Duration) {
        match &mut self.phase {
            Phase::Settled(left) => {
                let usual_time = self.usual_time.map_or(time, |mean| (mean * 15 + time) / 16);
                (self.usual_time, *left) = (Some(usual_time), left.saturating_sub(time));
                if left.is_zero() && (usual_time < LONG_RUN || self.usual == Threads::Caller) {
                    self.phase = Phase::WarmingUp(Tally::default());
                }
            }
            Phase::WarmingUp(tally) => {
                tally.add(time);
                if tally.is_half_trial() {
                    self.phase = Phase::Measuring(Tally::default());
                }
            }
            Phase::Measuring(tally) => {
                tally.add(time);
                if tally.is_half_trial() {
                    let trial = *tally;
                    self.conclude(trial);
                }
            }
        }
    }

    fn conclude(&mut self, trial: Tally) {
        let usual_time = self.usual_time.unwrap_or_default();
        let lost = trial.mean().saturating_sub(usual_time) * 2 * trial.runs;
        if trial.mean() < usual_time {
            // One stall can mislead a trial, so a new choice is soon tried against the old one.
            (self.usual, self.usual_time) = (self.threads(), Some(trial.mean()));
        }
        self.phase = Phase::Settled((lost * THRIFT).clamp(SETTLED[0], SETTLED[1]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time that 20,000 runs take, as a share of what the faster way would.
    fn overhead(pace: &mut Pace, [pool, caller]: [u64; 2]) -> f64 {
        let mut total = 0;
        for _ in 0..20_000 {
            let micros = if pace.threads() == Threads::Pool { pool } else { caller };
            pace.record(Duration::from_micros(micros));
            total += micros;
        }
        total as f64 / (20_000 * pool.min(caller)) as f64
    }

    #[test]
    fn it_follows_the_faster_way_at_little_cost() {
        let mut pace = Pace::default();
        for times in [[100, 190], [300, 100], [100, 190], [21, 20]] {
            let overhead = overhead(&mut pace, times);
            assert!(overhead < 1.1, "{times:?}: {overhead}");
        }
    }
}
