//! Trainings that compete for the cores.

use std::time::{Duration, Instant};

use anyhow::Result;
use gradflow::prelude::*;
use gradflow::runtime::{Options, Threads};
use rayon::prelude::*;

use super::interleaved::Rounds;
use super::workload::{Training, Workload, feeds};

/// An epoch from each of many seeds under `par_iter`, against the same on one thread.
fn many_seeds(workload: &Workload) -> Result<()> {
    const SEEDS: u64 = 1000;
    const ALONE: u64 = 100;
    let Training { session, step, inputs, batch } = workload.build::<f32>(Options::default())?;
    let train = |seed: u64| {
        let mut session = session.clone();
        session.reset(seed);
        session.run_epoch(step, feeds(&inputs), &Epoch::batches_of(batch).shuffled(seed)).map(drop)
    };
    let began = Instant::now();
    (0..ALONE).try_for_each(train)?;
    let (alone, plans, began) =
        (began.elapsed().as_secs_f64() / ALONE as f64, session.plans_compiled(), Instant::now());
    (0..SEEDS).into_par_iter().try_for_each(train)?;
    let together = began.elapsed().as_secs_f64();
    println!(
        "{SEEDS} seeds of {}: {together:.2} s, {:.2}× as fast as one thread, {} more plans compiled\n",
        workload.name,
        alone * SEEDS as f64 / together,
        session.plans_compiled() - plans
    );
    Ok(())
}

fn crowded(workloads: &[Workload]) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8 * rayon::current_num_threads()).build()?;
    println!("{:<16}{:>16}{:>16}", "time ÷ usual", "8× the threads", "two at once");
    for workload in workloads {
        let [mut first, mut second] =
            [workload.build::<f32>(Options::default())?, workload.build::<f32>(Options::default())?];
        let rounds = Rounds::<3>::run(Duration::from_secs(1), |way| match way {
            0 => first.epoch().map(drop),
            1 => pool.install(|| first.epoch().map(drop)),
            _ => std::thread::scope(|scope| {
                let other = scope.spawn(|| second.epoch());
                first
                    .epoch()
                    .and(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .map(drop)
            }),
        })?;
        println!("{:<16}{:>15.2}×{:>15.2}×", workload.name, rounds.ratio(1, 0), rounds.ratio(2, 0));
    }
    Ok(())
}

/// Work near the size at which threads start to pay.
fn small_widths() -> Result<()> {
    println!("\n{:<16}{:>24}", "width, batch 32", "default ÷ one thread");
    for width in [8, 16, 32, 64, 96, 128, 192, 256] {
        let workload = Workload::square(width)?;
        let mut trainings = [
            workload.build::<f32>(Options::default())?,
            workload.build::<f32>(Options { threads: Threads::Caller, ..Options::default() })?,
        ];
        let rounds = Rounds::<2>::run(Duration::from_millis(500), |at| trainings[at].epoch().map(drop))?;
        println!("{width:<16}{:>23.2}×", rounds.ratio(0, 1));
    }
    Ok(())
}

pub fn run(workloads: &[Workload]) -> Result<()> {
    workloads.iter().filter(|workload| workload.name == "small-mlp").try_for_each(many_seeds)?;
    crowded(workloads)?;
    small_widths()
}
