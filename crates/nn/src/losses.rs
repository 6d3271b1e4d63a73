use gradflow_graph::{Expr, Operand, composite};

use crate::mistakes::{as_class_logits, as_logits, as_probabilities, as_targets};
use crate::settings::{positive, share};

/// Losses, penalties and accuracy, as methods of predictions.
///
/// Targets must have exactly the shape that the method names. They never broadcast, because
/// `[N]` against `[N, 1]` would train on nonsense in silence. Integer and bool targets convert.
/// A loss of logits refuses a softmax or a sigmoid, and a loss of probabilities refuses a dense layer's output.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::Losses;
///
/// let graph = Graph::new();
/// let predicted = graph.placeholder::<f32>("predicted", shape![_, 1]);
/// let flat = graph.placeholder::<f32>("flat", shape![_]);
/// assert!(predicted.mse(flat).check().is_err());
/// assert!(predicted.mse(flat.expand_dims(1)).check().is_ok());
/// ```
pub trait Losses: Into<Expr> {
    /// The squared difference for each element.
    #[track_caller]
    fn squared_error(self, targets: impl Operand) -> Expr {
        against("squared_error", self, targets, |x, y| (x - y).square())
    }

    /// The mean squared error, a scalar.
    #[track_caller]
    fn mse(self, targets: impl Operand) -> Expr {
        composite("mse", || self.squared_error(targets).mean())
    }

    /// The absolute difference for each element.
    #[track_caller]
    fn absolute_error(self, targets: impl Operand) -> Expr {
        against("absolute_error", self, targets, |x, y| (x - y).abs())
    }

    /// The mean absolute error, a scalar.
    #[track_caller]
    fn mae(self, targets: impl Operand) -> Expr {
        composite("mae", || self.absolute_error(targets).mean())
    }

    /// For each element, half the squared difference up to `delta`, and a straight line beyond.
    #[track_caller]
    fn huber(self, targets: impl Operand, delta: f64) -> Expr {
        let predicted: Expr = self.into();
        predicted.compose("huber", |_, _| {
            let delta = positive("delta", delta)?;
            Ok(against("huber", predicted, targets, |x, y| {
                let difference = x - y;
                let slope = difference.clip(-delta, delta);
                slope * (difference - 0.5 * slope)
            }))
        })
    }

    /// From logits, the cross-entropy of each element against a probability or a 0/1 label.
    #[track_caller]
    fn sigmoid_cross_entropy(self, labels: impl Operand) -> Expr {
        against("sigmoid_cross_entropy", self, labels, |x, y| logistic(x, [1.0 - y, y], x.operand(1)))
    }

    /// [`sigmoid_cross_entropy`](Self::sigmoid_cross_entropy) with the positive label's term scaled.
    #[track_caller]
    fn weighted_cross_entropy(self, labels: impl Operand, positive_weight: impl Operand) -> Expr {
        against("weighted_cross_entropy", self, labels, |x, y| {
            let (no, yes) = (1.0 - y, y * positive_weight);
            logistic(x, [no, yes], no + yes)
        })
    }

    /// From logits, each row's cross-entropy against a row of probabilities, such as a one-hot label.
    #[track_caller]
    fn softmax_cross_entropy(self, labels: impl Operand) -> Expr {
        against("softmax_cross_entropy", self, labels, |x, y| {
            -y.mul_or_zero(as_class_logits(x).log_softmax()).sum_over(-1)
        })
    }

    /// From logits, each row's cross-entropy against an integer class. One out of range fails the call.
    #[track_caller]
    fn sparse_softmax_cross_entropy(self, classes: impl Operand) -> Expr {
        let logits = self.into();
        composite("sparse_softmax_cross_entropy", || {
            logits.softmax_cross_entropy(logits.indices(classes).one_hot_like(logits))
        })
    }

    /// [`sigmoid_cross_entropy`](Self::sigmoid_cross_entropy) with each label moved the share
    /// `smoothing` of the way to 0.5.
    #[track_caller]
    fn smoothed_sigmoid_cross_entropy(self, labels: impl Operand, smoothing: f64) -> Expr {
        against("smoothed_sigmoid_cross_entropy", self, labels, |x, y| {
            x.sigmoid_cross_entropy(smoothed(y, y.operand(2), smoothing))
        })
    }

    /// [`softmax_cross_entropy`](Self::softmax_cross_entropy) with the share `smoothing` of each
    /// row's probability spread evenly over all classes.
    #[track_caller]
    fn smoothed_softmax_cross_entropy(self, labels: impl Operand, smoothing: f64) -> Expr {
        against("smoothed_softmax_cross_entropy", self, labels, |x, y| {
            x.softmax_cross_entropy(smoothed(y, x.count(-1).cast_like(x), smoothing))
        })
    }

    /// [`smoothed_softmax_cross_entropy`](Self::smoothed_softmax_cross_entropy) against integer classes.
    #[track_caller]
    fn smoothed_sparse_softmax_cross_entropy(self, classes: impl Operand, smoothing: f64) -> Expr {
        let logits = self.into();
        composite("smoothed_sparse_softmax_cross_entropy", || {
            logits.smoothed_softmax_cross_entropy(logits.indices(classes).one_hot_like(logits), smoothing)
        })
    }

    /// From probabilities, each row's cross-entropy against a row of probabilities.
    #[track_caller]
    fn cross_entropy(self, labels: impl Operand) -> Expr {
        against("cross_entropy", self, labels, |p, y| {
            -y.mul_or_zero(as_probabilities(p, "softmax").log()).sum_over(-1)
        })
    }

    /// From probabilities, the cross-entropy of each element against a probability or a 0/1 label.
    #[track_caller]
    fn binary_cross_entropy(self, labels: impl Operand) -> Expr {
        against("binary_cross_entropy", self, labels, |p, y| {
            let p = as_probabilities(p, "sigmoid");
            -(y.mul_or_zero(p.log()) + (1.0 - y).mul_or_zero((1.0 - p).log()))
        })
    }

    /// The sum of absolute values.
    #[track_caller]
    fn l1_loss(self) -> Expr {
        composite("l1_loss", || self.into().abs().sum())
    }

    /// Half the sum of squares, as in TensorFlow.
    #[track_caller]
    fn l2_loss(self) -> Expr {
        composite("l2_loss", || 0.5 * self.into().square().sum())
    }

    /// The share of rows whose highest score is at the label: an integer class, or a one-hot row.
    #[track_caller]
    fn accuracy(self, labels: impl Operand) -> Expr {
        let scores: Expr = self.into();
        scores.compose("accuracy", |_, node| {
            if node.output.shape.last() == Some(1) {
                return Err(
                    "one score a row always wins; compare it with a threshold, as in `p.greater(0.5)`".into(),
                );
            }
            let labels = scores.indices(labels);
            let one_hot = match labels.node() {
                Ok(given)
                    if given.output.dtype.is_integer()
                        && given.output.shape.rank() != node.output.shape.rank() =>
                {
                    labels.one_hot_like(scores)
                }
                _ => labels.same_shape_as(scores),
            };
            Ok(scores.argmax(-1).equal(one_hot.argmax(-1)).cast_like(scores).mean())
        })
    }
}

impl Losses for Expr {}
impl Losses for gradflow_graph::Variable {}

/// `no × softplus(x) + yes × softplus(-x)`, where `both` is `no + yes`, with one softplus in place of two.
fn logistic(logits: Expr, [no, yes]: [Expr; 2], both: Expr) -> Expr {
    let x = as_logits(logits);
    let says_yes = x.greater(0);
    // `-x.abs()` would have no slope at 0.
    let doubt = x * says_yes.select(x.operand(-1), 1);
    both.mul_or_zero(doubt.softplus()) - says_yes.select(no, yes).mul_or_zero(doubt)
}

fn smoothed(labels: Expr, classes: Expr, smoothing: f64) -> Expr {
    labels.compose("label_smoothing", |_, _| {
        Ok(labels * (1.0 - share("the smoothing", smoothing)?) + smoothing / classes)
    })
}

#[track_caller]
fn against(
    name: &'static str,
    x: impl Into<Expr>,
    targets: impl Operand,
    loss: impl FnOnce(Expr, Expr) -> Expr,
) -> Expr {
    let x = x.into();
    composite(name, || loss(x, as_targets(x.operand(targets), x).cast_like(x)))
}
