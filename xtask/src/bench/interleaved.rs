//! Compares tasks on a machine whose speed drifts.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::median;

/// The seconds that each task took in each round.
pub struct Rounds<const TASKS: usize>(Vec<[f64; TASKS]>);

impl<const TASKS: usize> Rounds<TASKS> {
    /// After a round to warm up, runs rounds for about this long, each beginning with the next task.
    pub fn run(budget: Duration, mut task: impl FnMut(usize) -> Result<()>) -> Result<Self> {
        (0..TASKS).try_for_each(&mut task)?;
        let (began, mut rounds) = (Instant::now(), Vec::new());
        while rounds.len() < 5 || began.elapsed() < budget {
            let mut seconds = [0.0; TASKS];
            for at in (0..TASKS).map(|turn| (turn + rounds.len()) % TASKS) {
                let began = Instant::now();
                task(at)?;
                seconds[at] = began.elapsed().as_secs_f64();
            }
            rounds.push(seconds);
        }
        Ok(Self(rounds))
    }

    /// The median time of a task.
    pub fn seconds(&self, task: usize) -> f64 {
        median(&mut Vec::from_iter(self.0.iter().map(|round| round[task])))
    }

    /// The median, over the rounds, of one task's time divided by another's.
    pub fn ratio(&self, task: usize, baseline: usize) -> f64 {
        median(&mut Vec::from_iter(self.0.iter().map(|round| round[task] / round[baseline])))
    }
}
