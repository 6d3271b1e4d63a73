//! A step's time against the size of its embedding: 16 numbers an id, then a 16-64-1 network.

use std::time::Duration;

use anyhow::Result;
use gradflow::datasets::RandomState;
use gradflow::optim::UpdateRule;
use gradflow::prelude::*;

use super::interleaved::Rounds;

const BATCH: usize = 64;
/// Enough ids that the rows which an epoch uses do not stay in a cache.
const STEPS: usize = 8192;

/// An epoch over a table of `size` rows, with ids drawn evenly from `used` rows spread over it.
fn epoch(rule: &dyn UpdateRule, size: usize, used: usize) -> Result<impl FnMut() -> Result<()> + use<>> {
    let (graph, mut random) = (Graph::with_seed(0), RandomState::new(0));
    let (id, y) = (graph.placeholder::<i64>("id", shape![_]), graph.placeholder::<f32>("y", shape![_, 1]));
    let predicted = id.apply(Embedding::new(size, 16)).apply(Dense::new(64)).tanh().apply(Dense::new(1));
    let step = rule.minimize(predicted.mse(y))?;

    let draws = random.randint(0..used as i64, STEPS * BATCH)?;
    let ids = draws.mapv(|draw| draw * (size / used) as i64 + draw * 7919 % (size / used) as i64);
    let targets = random.standard_normal((STEPS * BATCH, 1)).mapv(|target| target as f32);
    let (mut session, batches) = (Session::new(&graph), Epoch::batches_of(BATCH));
    Ok(move || Ok(session.run_epoch(step, [id.feed(&ids), y.feed(&targets)], &batches).map(drop)?))
}

pub fn run() -> Result<()> {
    println!(
        "{:<18}{:>12}{:>28}{:>28}",
        "µs a step", "1,000 rows", "1,000,000, 1,000 in use", "1,000,000, all in use"
    );
    for rule in [&GradientDescent::new(0.01) as &dyn UpdateRule, &Adagrad::new(0.01)] {
        let mut epochs =
            [epoch(rule, 1000, 1000)?, epoch(rule, 1_000_000, 1000)?, epoch(rule, 1_000_000, 1_000_000)?];
        let rounds = Rounds::<3>::run(Duration::from_secs(4), |task| epochs[task]())?;
        let micros = |task| rounds.seconds(task) * 1e6 / STEPS as f64;
        let [few, all] = [1, 2].map(|task| format!("{:.2} ({:.2}×)", micros(task), rounds.ratio(task, 0)));
        println!("{:<18}{:>12.2}{few:>28}{all:>28}", rule.name(), micros(0));
    }
    Ok(())
}
