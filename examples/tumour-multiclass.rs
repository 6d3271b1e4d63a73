//! Three kinds of tumour, told apart by softmax regression.

use gradflow::Result;
use gradflow::datasets::{gaussian_classes, one_hot};
use gradflow::ndarray::array;
use gradflow::plot::{Grid, Regions};
use gradflow::prelude::*;
use gradflow_examples::tumours::{History, Trace, scatter};
use gradflow_examples::{Output, Weights};

const SHIFTS: [[f64; 2]; 3] = [[0.0, 0.0], [3.0, 3.0], [3.0, 0.0]];

/// Trains for 50 epochs and draws each class's line and region.
pub fn run(seed: u64, start: &Weights, out: &mut Output) -> Result<Trace> {
    let points = gaussian_classes(666, &SHIFTS, 10)?;
    scatter(&points).title("The training data").save(out.file("data.png"))?;

    let graph = Graph::with_seed(seed);
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let y = graph.placeholder::<f32>("y", shape![_, 3]);
    let w = graph.variable::<f32>("w", graph.random_normal::<f32>([2, 3]));
    let b = graph.variable::<f32>("b", [0, 0, 0]);

    let logits = x.matmul(w) + b;
    let loss = logits.softmax_cross_entropy(y).mean();
    let predicted = logits.softmax().argmax(1);
    let error = (predicted - y.argmax(1)).count_nonzero().cast::<f64>() / 25;
    let step = Adam::new(0.04).minimize(loss)?;

    let mut session = Session::new(&graph);
    for (name, value) in start {
        session.set(name, value)?;
    }
    let feeds = [x.feed(&points.features), y.feed(one_hot(&points.targets, 3)?)];
    let batches = Epoch::batches_of(25).drop_remainder();
    let mut history = History::default();
    for _ in 0..50 {
        let (_, losses, errors) = session.run_epoch((step, loss, error), &feeds, &batches)?;
        history.record(&losses, &errors, out)?;
    }
    writeln!(out, "W =\n{}\nb = {}", session.get(w)?, session.get(b)?)?;

    // A class's logit is zero where w₀·age + w₁·size + b = 0.
    let fresh = scatter(&gaussian_classes(66, &SHIFTS, 10)?);
    let ages = array![-1.0, 8.0];
    let mut lines = fresh.clone().title("Where each class's logit is zero");
    for (class, name) in ["first line", "second line", "third line"].into_iter().enumerate() {
        let (w, b) = (w.gather(class, 1), b.gather(class, 0));
        let sizes = session.eval(-(w.gather(0, 0) * &ages + b) / w.gather(1, 0), [])?;
        lines = lines.line(name, &ages, sizes);
    }
    lines.save(out.file("lines.png"))?;

    // The boundaries are not those lines: they lie where two logits are equal.
    let grid = Grid::new(-1.0..=8.0, -1.0..=8.0, [200, 200])?;
    let classes = session.eval(predicted, [x.feed(grid.points())])?;
    let regions = fresh.layer(Regions::new(&grid, classes).opacity(0.3));
    regions.title("Where each class wins").save(out.file("regions.png"))?;

    Ok(Trace { points: points.clone(), history, w: session.get(w)?, b: session.get(b)? })
}

fn main() -> Result<()> {
    run(0, &[], &mut Output::terminal("tumour-multiclass")?).map(drop)
}
