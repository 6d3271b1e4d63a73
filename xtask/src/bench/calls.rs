//! What the ways of calling a step cost, and what compiling it costs.

use std::time::{Duration, Instant};

use anyhow::Result;
use gradflow::prelude::*;
use gradflow::runtime::Options;

use super::interleaved::Rounds;
use super::median;
use super::workload::{Training, Workload, batch, feeds};

/// The microseconds that a new session takes to compile this call.
fn compile_time(graph: &Graph, step: (Expr, Expr), feeds: &[Feed<'_>]) -> Result<f64> {
    let compile = |_| {
        let (mut session, began) = (Session::new(graph), Instant::now());
        session.plan(step, feeds).map(|_| began.elapsed().as_secs_f64() * 1e6)
    };
    Ok(median(&mut (0..5).map(compile).collect::<Result<Vec<_>, _>>()?))
}

pub fn run(workloads: &[Workload]) -> Result<()> {
    println!("{:<16}{:>12}{:>12}{:>12}{:>12}", "µs a step", "epoch call", "prepared", "run", "compiling");
    for workload in workloads {
        let Training { mut session, step, inputs, batch: size } = workload.build::<f32>(Options::default())?;
        let (all, mut prepared) = (feeds(&inputs), session.prepare(step)?);
        // Short stretches of the data, so that the machine's drift falls on all three alike.
        let steps = workload.steps().min((2e9 / workload.flops()).ceil() as usize);
        let (stretch, batches) = (batch(&all, 0, steps * size), Epoch::batches_of(size));
        let rounds = Rounds::<3>::run(Duration::from_secs(2), |way| {
            let mut each_batch = (0..steps).map(|step| batch(&all, step * size, size));
            Ok(match way {
                0 => session.run_epoch(step, &stretch, &batches).map(drop),
                1 => each_batch.try_for_each(|feeds| prepared.run(&mut session, feeds).map(drop)),
                _ => each_batch.try_for_each(|feeds| session.run(step, feeds).map(drop)),
            }?)
        })?;
        let epoch = rounds.seconds(0) / steps as f64 * 1e6;
        let [prepared, plain] = [1, 2].map(|way| epoch * rounds.ratio(way, 0));
        let compiling = compile_time(session.graph(), step, &batch(&all, 0, size))?;
        println!("{:<16}{epoch:>12.2}{prepared:>12.2}{plain:>12.2}{compiling:>12.0}", workload.name);
    }

    println!("\n{:<16}{:>12}{:>12}", "layers", "nodes", "µs a node");
    for layers in [10, 100, 1000, 10_000] {
        let graph = Graph::new();
        let x = graph.placeholder::<f32>("x", [32, 32]);
        let loss = (0..layers).fold(x, |y, _| y + y.apply(Dense::new(32)).tanh()).square().mean();
        let time = compile_time(&graph, (Adam::new(0.1).minimize(loss)?, loss), &[x.feed([[0; 32]; 32])])?;
        let nodes = graph.nodes().len();
        println!("{layers:<16}{nodes:>12}{:>12.2}", time / nodes as f64);
    }
    Ok(())
}
