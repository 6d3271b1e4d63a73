//! Logistic regression on points in the plane: the recipe of the four `logistic-*` runs.

use gradflow::Result;
use gradflow::datasets::Points;
use gradflow::plot::{Colormap, Grid};
use gradflow::prelude::*;

use crate::Output;

/// The data, and each epoch's share of wrong predictions.
pub struct Trace {
    /// All 800 points.
    pub points: Points,
    /// On the first 600 points, before the epoch's step.
    pub train_error: Vec<f64>,
    /// On the other 200, after it.
    pub test_error: Vec<f64>,
}

/// The nodes that a training step needs.
#[derive(Clone, Copy)]
pub struct Model {
    /// Takes points.
    pub x: Expr,
    /// Takes their classes.
    pub y: Expr,
    /// One step of gradient descent.
    pub step: Expr,
}

/// Trains for 100 epochs and draws the decision regions along the way.
pub fn run(points: Points, out: &mut Output) -> Result<Trace> {
    run_with(points, out, |_, _, _| Ok(()))
}

/// [`run`], with a call to `after_figure` each time that the regions are drawn.
pub fn run_with(
    points: Points,
    out: &mut Output,
    after_figure: impl Fn(&mut Session, Model, &Grid) -> Result<()>,
) -> Result<Trace> {
    let (train, test) = points.split_at(600)?;

    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let y = graph.placeholder::<i64>("y", shape![_]);
    let w = graph.variable::<f32>("w", [[0, 0], [0, 0]]);
    let b = graph.variable::<f32>("b", [0, 0]);

    let logits = x.matmul(w) + b;
    let loss = logits.sparse_softmax_cross_entropy(y).mean();
    let step = GradientDescent::new(0.1).minimize(loss)?;
    let predicted = logits.argmax(1);
    let error = predicted.not_equal(y).cast::<f64>().mean();

    let grid = Grid::stepped(&train.features, 0.5, 0.01)?;
    let draw = |session: &mut Session, epoch: usize, out: &mut Output| {
        plot::decision_regions_on(&grid, &train.features, &train.targets, |grid| {
            session.eval(predicted, [x.feed(grid)])
        })?
        .palette(Colormap::Spectral)
        .title(format!("After {epoch} epochs"))
        .save(out.file(format!("epoch-{epoch:03}.png")))?;
        after_figure(session, Model { x, y, step }, &grid)
    };

    let mut session = Session::new(&graph);
    let mut trace = Trace { points, train_error: Vec::new(), test_error: Vec::new() };
    for epoch in 0..100 {
        if epoch % 25 == 0 {
            draw(&mut session, epoch, out)?;
        }
        // What is fetched along with a step sees the weights from before it.
        let (_, before) = session.run((step, error), [x.feed(&train.features), y.feed(&train.targets)])?;
        let after = session.eval(error, [x.feed(&test.features), y.feed(&test.targets)])?;
        writeln!(out, "epoch is {epoch}, train error {before:.6}, test error {after:.6}")?;
        trace.train_error.push(before.item()?);
        trace.test_error.push(after.item()?);
    }
    draw(&mut session, 100, out)?;
    Ok(trace)
}
