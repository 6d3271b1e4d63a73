//! The closed set of primitive ops. Everything else is composed from these.

use std::sync::Arc;

use gradflow_tensor::{DType, Tensor};

use crate::settings::*;
use crate::wire::tagged_enum;
use crate::{Axes, CustomOp, GraphError, Sliding, Window};

// A model file holds an op as its tag and then its settings in this order, so neither may ever change.
// Nor may the `Debug` of an op or of its settings: checkpoints hold a checksum of it.
tagged_enum! {
    /// A primitive op. Each variant's doc lists its inputs.
    ///
    /// Methods of [`Expr`](crate::Expr) build these. Match on them to inspect or convert a graph:
    ///
    /// ```
    /// use gradflow_graph::{Graph, Op};
    ///
    /// let graph = Graph::new();
    /// let node = graph.placeholder::<f32>("x", [2, 3]).softmax().node()?;
    /// assert!(matches!(node.op, Op::Softmax(-1)));
    /// assert_eq!(node.op.name(), "softmax");
    /// # Ok::<(), gradflow_graph::GraphError>(())
    /// ```
    Op as "op" {
        /// A fixed value.
        "constant" => Constant(value: Tensor),
        /// `(x)`: carries a name.
        "identity" => Identity,
        /// `(x)`: passes the value and no gradient.
        "stop_gradient" => StopGradient,
        /// `(x)`
        "unary" => Unary(function: UnaryOp),
        /// `(left, right)`
        "binary" => Binary(function: BinaryOp),
        /// `(condition, if_true, if_false)`
        "select" => Select,
        /// `(x)`: floats become integers by truncation.
        "cast" => Cast(dtype: DType),
        /// `(x)`: the reduced axes stay, with size 1.
        "reduce" => Reduce(reduction: Reduction, axes: Axes),
        /// `(x, like)`: sums over the axes along which `like` broadcasts to `x`.
        "sum_like" => SumLike,
        /// `(x)`: the first position of the largest element along an axis.
        "argmax" => ArgMax(axis: isize),
        /// `(x)`
        "cumsum" => CumSum(axis: isize, direction: Direction),
        /// `(x)`
        "softmax" => Softmax(axis: isize),
        /// `(x)`
        "log_softmax" => LogSoftmax(axis: isize),
        /// `(left, right)`: the dimensions before the last two broadcast.
        "matmul" => MatMul,
        /// `(images, filters)`
        "conv" => Conv(sliding: Sliding),
        /// `(images, filters, gradient)`: the gradient for one input, of which it reads only the shape.
        "conv_gradient" => ConvGradient(of: ConvInput, sliding: Sliding),
        /// `(x, guide)`: each window's mean of `x`, or its element where `guide` is first largest.
        "pool" => Pool(pooling: Pooling, window: Window),
        /// `(pooled, guide)`: the adjoint of `Pool`, shaped as `guide`.
        "unpool" => Unpool(pooling: Pooling, window: Window),
        /// `(x)` or `(x, target)`
        "reshape" => Reshape(target: Target),
        /// `(x)` or `(x, target)`
        "broadcast" => Broadcast(target: Target),
        /// `(x)`: removes axes of size 1.
        "squeeze" => Squeeze(axes: Axes),
        /// `(x)`: inserts an axis of size 1.
        "expand_dims" => ExpandDims(axis: isize),
        /// `(x)`
        "transpose" => Transpose(permutation: Permutation),
        /// `(x)`
        "slice" => Slice(span: Span),
        /// `(x, like)`: `x` at this span of zeros shaped as `like`.
        "unslice" => Unslice(span: Span),
        /// `(x)`: adds this many zeros before and after its elements along the axis.
        "pad" => Pad { axis: isize, before: usize, after: usize },
        /// `(x)`: reverses the axis.
        "flip" => Flip(axis: isize),
        /// `(parts...)`
        "concat" => Concat(axis: isize),
        /// `(whole, parts...)`: the stretch of `whole` that the part at `index` would take in a concatenation.
        "part" => Part { axis: isize, index: usize },
        /// `(x, indices)`
        "gather" => Gather(axis: isize, indexing: Indexing),
        /// `(base, indices, updates)`
        "scatter_add" => ScatterAdd(axis: isize, indexing: Indexing),
        /// `(indices, rows)`: each row becomes the sum of all rows with its index.
        "sum_duplicates" => SumDuplicates,
        /// `(labels, like)`: `like` gives the dtype, and its last dimension the number of classes.
        "one_hot" => OneHot,
        /// `(x)`: the sizes of its dimensions.
        "dims" => Dims,
        /// `(x)`: the product of the sizes of these axes.
        "count" => Count(axes: Axes),
        /// `(x, like)`: `x`, which must have exactly the shape of `like`.
        "same_shape" => SameShape,
        /// `(x, condition)`: `x`; the call fails with this message unless every condition holds.
        "assert" => Assert(message: String),
        /// `(x, effects...)`: `x`, in a call that also runs the effects.
        "after" => After,
    }
    never_stored {
        /// A value that each call feeds.
        "placeholder" => Placeholder,
        /// `(initial)`: state that a session keeps between calls. Optimizers update a trainable one by default.
        "variable" => Variable { trainable: bool },
        /// `(like)`: floats drawn afresh in each call. The key sets their stream apart from others of one seed.
        "random" => Random { distribution: Distribution, key: u64 },
        /// `(stable, as_written, bypassed...)`: two equal forms. The stable one is used unless a node
        /// that it bypasses is fed, or is what a gradient is taken for.
        "rewritten" => Rewritten,
        /// `(when_training, when_predicting)`: only the chosen one runs.
        "if_training" => IfTraining,
        /// `(variable, value)`: gives the new value.
        "assign" => Assign(AssignMode),
        /// `(variable, indices, rows)`: overwrites these rows, and gives `true`.
        "assign_rows" => AssignRows,
        /// `(updates...)`: an optimizer step, which makes its call a training call. Gives `true`.
        "step" => Step,
        /// `(inputs...)`
        "custom" => Custom(Arc<dyn CustomOp>),
        /// Stands where a mistake was made.
        "invalid" => Invalid(GraphError),
    }
}

/// What an op takes from one of its inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its elements.
    Value,
    /// Only its shape.
    Shape,
    /// A variable's starting value, which no call computes.
    Initial,
}

impl Op {
    /// What this op takes from the input at `position`.
    pub fn role(&self, position: usize) -> Role {
        match (self, position) {
            (Self::Variable { .. }, _) => Role::Initial,
            (Self::Random { .. } | Self::Dims | Self::Count(_), _) => Role::Shape,
            (Self::Reshape(Target::Like) | Self::Broadcast(Target::Like), 1) => Role::Shape,
            (Self::SumLike | Self::Unslice(_) | Self::Part { .. } | Self::OneHot | Self::SameShape, 1..) => {
                Role::Shape
            }
            (Self::ConvGradient(of, _), _) if of.position() == position => Role::Shape,
            (Self::Pool(Pooling::Mean, _) | Self::Unpool(Pooling::Mean, _), 1) => Role::Shape,
            _ => Role::Value,
        }
    }

    /// The op's name in messages: its [`tag`](Self::tag), unless users know it by another.
    pub fn name(&self) -> &str {
        match self {
            Self::Unary(op) => op.name(),
            Self::Binary(op) => op.name(),
            Self::Reduce(reduction, _) => reduction.name(),
            Self::CumSum(_, Direction::Backward) => "cumsum_reverse",
            Self::Conv(_) => "conv2d",
            Self::ConvGradient(of, _) => of.name(),
            Self::Pool(pooling, _) => pooling.name(),
            Self::Gather(_, Indexing::Elements) => "take_along",
            Self::Random { distribution, .. } => distribution.name(),
            Self::Rewritten => "log",
            Self::Assign(mode) => mode.name(),
            Self::Custom(op) => op.name(),
            _ => self.tag(),
        }
    }
}
