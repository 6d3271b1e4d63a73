//! What a step costs in f64, with narrower vectors and on one thread, as multiples of the default.

use std::time::Duration;

use anyhow::Result;
use gradflow::runtime::{Isa, Options, Threads};

use super::interleaved::Rounds;
use super::workload::Workload;

pub fn run(workloads: &[Workload]) -> Result<()> {
    let (usual, narrower) = (Options::default(), Isa::capped("avx2")?);
    println!("{:<16}{:>12}{:>10}{:>10}{:>12}", "workload", "µs a step", "f64", narrower.name(), "one thread");
    for workload in workloads {
        let mut trainings = [
            workload.build::<f32>(usual)?,
            workload.build::<f64>(usual)?,
            workload.build::<f32>(Options { isa: Some(narrower), ..usual })?,
            workload.build::<f32>(Options { threads: Threads::Caller, ..usual })?,
        ];
        let rounds = Rounds::<4>::run(Duration::from_secs(1), |at| trainings[at].epoch().map(drop))?;
        let (time, [wide, narrow, alone]) =
            (rounds.seconds(0) / workload.steps() as f64 * 1e6, [1, 2, 3].map(|at| rounds.ratio(at, 0)));
        println!("{:<16}{time:>12.2}{wide:>9.2}×{narrow:>9.2}×{alone:>11.2}×", workload.name);
    }
    Ok(())
}
