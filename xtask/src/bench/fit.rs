//! What `fit` costs over the bare epoch call.

use std::time::Duration;

use anyhow::Result;
use gradflow::prelude::*;
use gradflow::runtime::Options;

use super::interleaved::Rounds;
use super::workload::{Training, Workload, feeds};

/// The workloads to time if none is named.
const USUAL: [&str; 2] = ["small-mlp", "mnist-mlp"];

pub fn run(workloads: &[Workload], are_named: bool) -> Result<()> {
    println!("{:<16}{:<10}{:>16}{:>12}{:>9}", "workload", "rows", "epoch call µs", "fit µs", "extra");
    for workload in workloads.iter().filter(|workload| are_named || USUAL.contains(&&*workload.name)) {
        // The session keeps the graph alive.
        let Training { session: _owner, step, inputs, batch } = workload.build::<f32>(Options::default())?;
        let [(x, features), (y, targets)] = &inputs;
        let mut trainer = Task::new(*x, *y, step.1, step.1).minimize_with(|_| Ok(step.0))?;

        // All four train the one session, so they work on the same weights in the same memory. Each `fit` is
        // of one epoch, and so pays in full for setting up.
        let mut seed = 0;
        let rounds = Rounds::<4>::run(Duration::from_secs(20), |task| {
            let (bare, settings) = (Epoch::batches_of(batch), Fit::epochs(1).batch_size(batch));
            seed += 1;
            match task {
                0 => _ = trainer.session.run_epoch(step, feeds(&inputs), &bare)?,
                1 => _ = trainer.fit(Data::new(features, targets), settings.in_order())?,
                2 => _ = trainer.session.run_epoch(step, feeds(&inputs), &bare.shuffled(seed))?,
                _ => _ = trainer.fit(Data::new(features, targets), settings)?,
            }
            Ok(())
        })?;
        for (order, bare, fit) in [("in order", 0, 1), ("shuffled", 2, 3)] {
            let micros = |task| rounds.seconds(task) * 1e6 / workload.steps() as f64;
            let (name, extra) = (&workload.name, 100.0 * (rounds.ratio(fit, bare) - 1.0));
            println!("{name:<16}{order:<10}{:>16.2}{:>12.2}{extra:>+8.1}%", micros(bare), micros(fit));
        }
    }
    Ok(())
}
