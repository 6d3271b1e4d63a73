//! Benign or malignant? One sigmoid unit, with its cross-entropy written out by hand.

use gradflow::Result;
use gradflow::datasets::gaussian_classes;
use gradflow::ndarray::array;
use gradflow::plot::{Color, Line};
use gradflow::prelude::*;
use gradflow_examples::tumours::{History, Trace, scatter};
use gradflow_examples::{Output, Weights};

/// Trains for 50 epochs and draws the fitted line.
pub fn run(seed: u64, start: &Weights, out: &mut Output) -> Result<Trace> {
    let points = gaussian_classes(500, &[[0.0, 0.0], [3.0, 3.0]], 10)?;
    let figure = scatter(&points).class_names(["benign", "malignant"]);
    figure.clone().title("The training data").save(out.file("data.png"))?;

    let graph = Graph::with_seed(seed);
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let labels = graph.placeholder::<f32>("labels", shape![_]);
    let w = graph.variable::<f32>("w", graph.random_normal::<f32>([2, 1]));
    let b = graph.variable::<f32>("b", [0]);

    let y = labels.expand_dims(1); // a column, as p is
    let p = (x.matmul(w) + b).sigmoid();
    let loss = -(y * p.log() + (1 - y) * (1 - p).log()).mean();
    let error = (y - p).square().mean();
    let step = Adam::new(0.04).minimize(loss)?;

    let mut session = Session::new(&graph);
    for (name, value) in start {
        session.set(name, value)?;
    }
    let feeds = [x.feed(&points.features), labels.feed(&points.targets)];
    let mut history = History::default();
    for _ in 0..50 {
        // One call steps through all the batches, and returns a value for each.
        let (_, losses, errors) = session.run_epoch((step, loss, error), &feeds, &Epoch::batches_of(25))?;
        history.record(&losses, &errors, out)?;
    }

    // The boundary is where p = ½, that is, where w₀·age + w₁·size + b = 0.
    let ages = array![-1.0, 8.0];
    let sizes = session.eval(-(w.gather(0, 0) * &ages + b) / w.gather(1, 0), [])?;
    let boundary = Line::new(&ages, sizes).label("fitted line").color(Color::BLACK);
    figure.layer(boundary).title("The fitted line").save(out.file("fitted-line.png"))?;

    Ok(Trace { points: points.clone(), history, w: session.get(w)?, b: session.get(b)? })
}

fn main() -> Result<()> {
    run(0, &[], &mut Output::terminal("tumour-binary")?).map(drop)
}
