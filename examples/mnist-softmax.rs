//! Softmax regression reads handwritten digits, and gets about 92.5% right.

use gradflow::Result;
use gradflow::plot::{Colormap, Images, Plot};
use gradflow::prelude::*;
use gradflow_examples::{MNIST, Output, Weights};

/// Returns the test accuracy after each of 100 epochs.
pub fn run(seed: u64, start: &Weights, out: &mut Output) -> Result<Vec<f64>> {
    // These are the very numbers in `mnist.pkl.gz`, which `PickledMnist::load` reads.
    let mnist = Mnist::load(MNIST)?;
    let (train, _validation) = mnist.train.split_at(50_000)?;
    let train = train.divided_by(256.0).with_one_hot_targets(10)?;
    let test = mnist.test.divided_by(256.0).with_one_hot_targets(10)?;

    let graph = Graph::with_seed(seed);
    let x = graph.placeholder::<f32>("x", shape![_, 784]);
    let y = graph.placeholder::<f32>("y", shape![_, 10]);
    let w = graph.variable::<f32>("w", 0.01 * graph.random_normal::<f32>([784, 10]));
    let b = graph.variable::<f32>("b", [0; 10]);

    let logits = x.matmul(w) + b;
    let loss = logits.softmax_cross_entropy(y).mean();
    let step = GradientDescent::new(0.1).minimize(loss)?;
    let accuracy = logits.accuracy(y);

    let mut session = Session::new(&graph);
    for (name, value) in start {
        session.set(name, value)?;
    }
    let batches = Epoch::batches_of(128).drop_remainder();
    let mut accuracies = Vec::new();
    for epoch in 0..100 {
        session.run_epoch(step, [x.feed(&train.features), y.feed(&train.targets)], &batches)?;
        let accuracy = session.eval(accuracy, [x.feed(&test.features), y.feed(&test.targets)])?;
        writeln!(out, "{epoch} {accuracy:.4}")?;
        accuracies.push(accuracy.item()?);
    }

    // Each column of w is a picture of what speaks for a digit and what speaks against it.
    let pictures = session.eval(w.t(), [])?;
    Plot::new(Images::new(pictures).captions(0..10).colormap(Colormap::BlueRed).range(-1.5..=1.5))
        .title("The weights of each digit: red for, blue against")
        .save(out.file("weights.png"))?;
    Ok(accuracies)
}

fn main() -> Result<()> {
    run(0, &[], &mut Output::terminal("mnist-softmax")?).map(drop)
}
