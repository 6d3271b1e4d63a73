//! The common losses and penalties on one small example, and the forms that mean the same.

use std::collections::BTreeMap;

use gradflow::Result;
use gradflow::prelude::*;
use gradflow_examples::Output;

/// A model's scores for two samples in three classes.
pub const LOGITS: [[f64; 3]; 2] = [[2.0, 0.5, 6.0], [0.1, 0.0, -3.0]];
/// The right class of each sample.
pub const CLASSES: [usize; 2] = [2, 1];
/// How much more a missed positive costs in the weighted loss.
pub const POSITIVE_WEIGHT: f64 = 3.0;

/// Returns each loss by name.
pub fn run(out: &mut Output) -> Result<BTreeMap<&'static str, Tensor>> {
    let graph = Graph::new();
    let logits = graph.placeholder::<f32>("logits", shape![_, 3]);
    let classes = graph.placeholder::<i32>("classes", shape![_]);
    let y = classes.one_hot::<f32>(3);
    let p = logits.softmax(); // exactly one class is right
    let q = logits.sigmoid(); // each class is a yes or a no

    let losses = [
        ("mse", p.mse(y)),
        ("mse, by hand", (p - y).square().mean()),
        ("softmax cross-entropy", logits.softmax_cross_entropy(y)),
        ("softmax cross-entropy, sparse", logits.sparse_softmax_cross_entropy(classes)),
        ("softmax cross-entropy, from probabilities", p.cross_entropy(y)),
        ("softmax cross-entropy, by hand", -(y * p.log()).sum_over(1)),
        ("sigmoid cross-entropy", logits.sigmoid_cross_entropy(y)),
        ("sigmoid cross-entropy, from probabilities", q.binary_cross_entropy(y)),
        ("sigmoid cross-entropy, weighted by 1", logits.weighted_cross_entropy(y, 1)),
        ("sigmoid cross-entropy, by hand", -(y * q.log() + (1 - y) * (1 - q).log())),
        ("weighted cross-entropy", logits.weighted_cross_entropy(y, POSITIVE_WEIGHT)),
        ("weighted cross-entropy, by hand", -(POSITIVE_WEIGHT * y * q.log() + (1 - y) * (1 - q).log())),
        ("l1", logits.l1_loss()),
        ("l1, by hand", logits.abs().sum()),
        ("l2", logits.l2_loss()),
        ("l2, by hand", logits.square().sum() / 2),
    ];
    let (names, losses): (Vec<_>, Vec<_>) = losses.into_iter().unzip();
    let values = Session::new(&graph).run(losses, [logits.feed(LOGITS), classes.feed(CLASSES)])?;

    for (name, value) in names.iter().zip(&values) {
        writeln!(out, "{name:42} {:.5?}", value.to_vec::<f32>()?)?;
    }
    Ok(names.into_iter().zip(values).collect())
}

fn main() -> Result<()> {
    run(&mut Output::terminal("losses")?).map(drop)
}
