//! What a model learns.

use std::sync::Arc;

use gradflow_graph::{Expr, Shape, composite};
use gradflow_nn::Losses;
use gradflow_optim::{OptimError, Optimizer};
use gradflow_runtime::Session;

use crate::error::require;
use crate::{Metric, Result, Trainer};

/// The parts of a graph that training needs: where data goes in, what comes out, and the loss.
///
/// [`classification`](Self::classification) and [`regression`](Self::regression) choose the usual loss.
/// [`new`](Self::new) takes any:
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_optim::Adam;
/// use gradflow_train::{Data, Fit, Task};
///
/// let graph = Graph::new();
/// let (x, y) = (graph.placeholder::<f32>("x", shape![_]), graph.placeholder::<f32>("y", shape![_]));
/// let slope = graph.variable::<f32>("slope", 0);
/// let line = slope * x;
///
/// let mut trainer = Task::new(x, y, line, (line - y).abs()).minimize(Adam::new(0.01))?;
/// trainer.fit(Data::new([1, 2, 3], [2, 4, 6]), Fit::epochs(300))?;
/// assert!((trainer.session.get(slope)?.item::<f32>()? - 2.0).abs() < 0.05);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[derive(Clone)]
#[must_use = "`minimize` turns a task into a trainer"]
pub struct Task {
    pub(crate) input: Expr,
    pub(crate) targets: Expr,
    pub(crate) output: Expr,
    losses: Expr,
    penalty: Option<Expr>,
    pub(crate) metrics: Vec<Arc<dyn Metric + Send + Sync>>,
}

impl Task {
    /// A task whose features are fed to `input` and targets to `targets`.
    ///
    /// `output` is what `predict` returns and metrics read. `losses` has a loss, or several to be
    /// averaged, for each row. The mean over a batch is accepted too, but cannot take weights. For an
    /// autoencoder, `targets` may be `input` itself: the data's own targets are then ignored, and
    /// [`Data::unlabelled`](crate::Data::unlabelled) needs none.
    pub fn new(input: Expr, targets: Expr, output: Expr, losses: Expr) -> Self {
        Self { input, targets, output, losses, penalty: None, metrics: Vec::new() }
    }

    /// Learns classes 0, 1, ... by cross-entropy, and predicts probabilities.
    ///
    /// `logits` has a column for each class, or a single one for the second of two classes. Give it
    /// without a softmax or a sigmoid. The targets are class numbers, not one-hot rows.
    #[track_caller]
    pub fn classification(input: Expr, logits: Expr) -> Self {
        composite("classification", || {
            if has_one_column(logits) {
                let targets = targets_like(logits);
                let valid = targets.greater_equal(0) & targets.less_equal(1);
                let labels = targets.assert(valid, "with one logit a row, the labels must be 0 or 1");
                return Self::new(input, targets, logits.sigmoid(), logits.sigmoid_cross_entropy(labels));
            }
            let targets = logits.compose("classification", |graph, node| {
                let sizes = node.output.shape.dims().and_then(<[_]>::split_last).map(|(_, sizes)| sizes);
                let sizes = sizes.ok_or("needs logits of shape [rows, classes]")?;
                Ok(graph.placeholder::<i32>("targets", Shape::from_iter(sizes.iter().copied())))
            });
            Self::new(input, targets, logits.softmax(), logits.sparse_softmax_cross_entropy(targets))
        })
    }

    /// Learns numbers by their mean squared error.
    #[track_caller]
    pub fn regression(input: Expr, predicted: Expr) -> Self {
        composite("regression", || {
            let targets = targets_like(predicted);
            Self::new(input, targets, predicted, predicted.squared_error(targets))
        })
    }

    /// Adds a scalar, such as an L2 penalty, to what is minimized. The reported losses leave it out.
    #[track_caller]
    pub fn penalty(self, penalty: Expr) -> Self {
        let total = if let Some(earlier) = self.penalty { earlier + penalty } else { penalty };
        Self { penalty: Some(total), ..self }
    }

    /// Adds a score that `evaluate` gives and `fit` records. Metrics count each row once, whatever its weight.
    pub fn metric(mut self, metric: impl Metric + Send + Sync + 'static) -> Self {
        self.metrics.push(Arc::new(metric));
        self
    }

    /// A trainer, with a new session, that lowers the loss over every trainable variable that it reads.
    #[track_caller]
    pub fn minimize(self, optimizer: impl Optimizer) -> Result<Trainer> {
        self.minimize_with(|objective| optimizer.minimize(objective))
    }

    /// [`minimize`](Self::minimize) by any step that `build` makes from the scalar objective, as in
    /// `|objective| adam.minimize_over(objective, head.variables())`.
    #[track_caller]
    pub fn minimize_with(self, build: impl FnOnce(Expr) -> Result<Expr, OptimError>) -> Result<Trainer> {
        let graph = self.losses.graph()?;
        for part in [self.input, self.output, self.targets, self.losses] {
            graph.resolve(part)?;
        }
        let mut names = vec!["loss".to_owned()];
        for name in self.metrics.iter().map(|metric| metric.name()) {
            require!(!names.contains(&name), "two scores are named `{name}`; each metric needs its own name");
            names.push(name);
        }

        let rank = self.losses.shape()?.rank();
        require!(rank.is_some(), "the rank of the losses must be known; give the placeholders shapes");
        let (weights, loss, step) = composite("minimize", || {
            let (weights, loss) = match rank {
                Some(0) => (None, self.losses),
                Some(1) => weighted_mean(self.losses),
                _ => weighted_mean(self.losses.flatten().mean_over(1)),
            };
            (weights, loss, build(self.penalty.map_or(loss, |penalty| loss + penalty)))
        });
        let (step, shuffles) = (step?, graph.state::<i64>("shuffles", 0));
        Ok(Trainer { session: Session::new(&graph), task: self, weights, loss, step, shuffles })
    }
}

/// The weights are ones, which the compiler folds away, until they are fed.
fn weighted_mean(losses: Expr) -> (Option<Expr>, Expr) {
    let weights = losses.ones_like();
    (Some(weights), (losses * weights).mean())
}

fn has_one_column(scores: Expr) -> bool {
    scores.shape().is_ok_and(|shape| matches!(shape.dims(), Some([_] | [_, Some(1)])))
}

fn targets_like(scores: Expr) -> Expr {
    scores.compose("targets", |graph, node| Ok(graph.placeholder_of("targets", node.output.clone())))
}

#[cfg(test)]
mod tests {
    use gradflow_graph::{Graph, shape};
    use gradflow_nn::{Apply, Dense};
    use gradflow_optim::Adam;

    use super::*;

    #[test]
    fn weights_that_are_not_fed_add_nothing_to_a_step() -> Result<()> {
        let graph = Graph::new();
        let x = graph.placeholder::<f32>("x", shape![_, 2]);
        let task = Task::classification(x, x.apply(Dense::new(3)));
        let by_hand = (Adam::new(0.1).minimize(task.losses.mean())?, task.losses.mean());
        let feeds = [x.feed([[0; 2]; 32]), task.targets.feed([0; 32])];
        let Trainer { mut session, step, loss, .. } = task.minimize(Adam::new(0.1))?;
        // The order of the instructions within a loop may differ.
        let [ours, expected] = [(step, loss), by_hand].map(|fetches| {
            let plan = session.plan(fetches, &feeds).unwrap().to_string();
            let mut words = Vec::from_iter(plan.split_whitespace().map(String::from));
            words.sort();
            words
        });
        assert_eq!(ours, expected);
        Ok(())
    }
}
