//! A hidden layer of 392 sigmoid units takes MNIST to 97%, from raw pixels.

use gradflow::Result;
use gradflow::prelude::*;
use gradflow_examples::{MNIST, Output, Weights};

/// How long the tutorial trains.
pub const EPOCHS: usize = 25;

/// A whole training.
pub struct Trace {
    /// The loss of every batch of every epoch.
    pub step_losses: Vec<f64>,
    /// Each epoch's mean loss.
    pub costs: Vec<f64>,
    /// On the test images, at the end.
    pub accuracy: f64,
}

/// Trains for so many epochs and tests.
pub fn run(seed: u64, start: &Weights, epochs: usize, out: &mut Output) -> Result<Trace> {
    let Mnist { train, test } = Mnist::load(MNIST)?;

    let graph = Graph::with_seed(seed);
    let x = graph.placeholder::<f32>("x", shape![_, 784]);
    let digits = graph.placeholder::<i64>("digits", shape![_]);
    let w1 = graph.variable::<f32>("w1", 0.03 * graph.random_normal::<f32>([784, 392]));
    let b1 = graph.variable::<f32>("b1", graph.random_normal::<f32>([392]));
    let w2 = graph.variable::<f32>("w2", 0.03 * graph.random_normal::<f32>([392, 10]));
    let b2 = graph.variable::<f32>("b2", graph.random_normal::<f32>([10]));

    let hidden = (x.matmul(w1) + b1).sigmoid();
    let p = (hidden.matmul(w2) + b2).softmax();
    let y = digits.one_hot::<f32>(10);
    // Taken literally, log(1 - p) turns the run into NaN once some p rounds to 1. gradflow sees that p is
    // a softmax and computes both logarithms from its logits.
    let loss = -(y * p.log() + (1 - y) * (1 - p).log()).sum_over(1).mean();
    let step = Adadelta::new(1.0).minimize(loss)?;
    let accuracy = p.argmax(1).equal(y.argmax(1)).cast::<f32>().mean();

    let mut session = Session::new(&graph);
    for (name, value) in start {
        session.set(name, value)?;
    }
    let feeds = [x.feed(&train.features), digits.feed(&train.targets)];
    let (mut step_losses, mut costs) = (Vec::new(), Vec::new());
    for epoch in 1..=epochs {
        let (_, losses) = session.run_epoch((step, loss), &feeds, &Epoch::batches_of(100))?;
        let losses = losses.to_vec::<f64>()?;
        let cost = losses.iter().sum::<f64>() / losses.len() as f64;
        writeln!(out, "Epoch: {epoch} cost = {cost:.3}")?;
        step_losses.extend(losses);
        costs.push(cost);
    }

    let accuracy = session.eval(accuracy, [x.feed(&test.features), digits.feed(&test.targets)])?;
    writeln!(out, "{accuracy:.4}")?;
    Ok(Trace { step_losses, costs, accuracy: accuracy.item()? })
}

fn main() -> Result<()> {
    run(0, &[], EPOCHS, &mut Output::terminal("mnist-mlp")?).map(drop)
}
