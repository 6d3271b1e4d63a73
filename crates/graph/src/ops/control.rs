//! Ops that decide what runs.

use gradflow_tensor::{DType, Shape};

use crate::infer::{Inferred, boolean, same_as, same_dtype};
use crate::{Expr, Graph, Op, Operand, TensorType, composite};

/// Whether a call, or one use of a layer, behaves as in training or as in prediction.
///
/// ```
/// use gradflow_runtime::{Graph, Mode, Session, tensor};
///
/// let graph = Graph::new();
/// let x = graph.constant::<f32>([4]);
/// let y = Mode::Auto.choose(|| x / 2.0, || x);
/// let mut session = Session::new(&graph);
/// assert_eq!(session.eval(y, [])?, tensor![4f32]);
/// assert_eq!(session.eval_in(Mode::Training, y, [])?, tensor![2f32]);
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Mode {
    /// Training in a call that runs an optimizer step, and prediction in any other.
    #[default]
    Auto,
    /// Always training, as for dropout that samples predictions.
    Training,
    /// Always prediction, as for a frozen part of a model.
    Predicting,
}

impl Mode {
    /// Builds whichever of the two forms this mode can need.
    #[track_caller]
    pub fn choose(self, training: impl FnOnce() -> Expr, predicting: impl FnOnce() -> Expr) -> Expr {
        match self {
            Self::Auto => training().if_training(predicting()),
            Self::Training => training(),
            Self::Predicting => predicting(),
        }
    }
}

impl Graph {
    /// A bool scalar: true in a call that runs an optimizer step, unless the call says otherwise.
    #[track_caller]
    pub fn training(&self) -> Expr {
        self.done().if_training(false)
    }

    /// One node that runs all the `effects`, such as assignments. Its value is `true`.
    #[track_caller]
    pub fn group(&self, effects: impl IntoIterator<Item = Expr>) -> Expr {
        self.done().after(effects)
    }

    /// A [`group`](Self::group) of updates that makes any call that runs it a training call.
    #[track_caller]
    pub fn step(&self, updates: impl IntoIterator<Item = Expr>) -> Expr {
        self.add(Op::Step, &updates.into_iter().collect::<Vec<_>>())
    }
}

impl Expr {
    /// This in a training call, and `otherwise` in any other. Only the chosen one runs or needs feeds.
    #[track_caller]
    pub fn if_training(self, otherwise: impl Operand) -> Self {
        self.primitive(Op::IfTraining, &[self.operand(otherwise)])
    }

    /// The same value; a call that needs it also runs the `effects`.
    #[track_caller]
    pub fn after(self, effects: impl IntoIterator<Item = Self>) -> Self {
        self.primitive(Op::After, &effects.into_iter().collect::<Vec<_>>())
    }

    /// The same value; a call that needs it fails with `message` unless all of `condition` is true.
    #[track_caller]
    pub fn assert(self, condition: Self, message: impl Into<String>) -> Self {
        composite("assert", || self.primitive(Op::Assert(message.into()), &[condition]))
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    Ok(Some(match (op, inputs) {
        (Op::After, &[x, ..]) | (Op::Rewritten, &[x, _, ..]) => same_as(x),
        (Op::Assert(_), &[x, condition]) => boolean(condition).map(|_| same_as(x))?,
        (Op::IfTraining, &[a, b]) => (same_dtype(a, b)?, in_common(&a.shape, &b.shape)),
        (Op::Step, _) => (DType::Bool, Shape::scalar()),
        _ => return Ok(None),
    }))
}

fn in_common(a: &Shape, b: &Shape) -> Shape {
    match (a.dims(), b.dims()) {
        (Some(a), Some(b)) if a.len() == b.len() => {
            a.iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect()
        }
        _ => Shape::unknown(),
    }
}
