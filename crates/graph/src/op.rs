//! The closed set of primitive ops. Everything else is composed from these.

use std::fmt;
use std::sync::Arc;

use gradflow_tensor::{DType, Tensor};

use crate::{Axes, CustomOp, GraphError, Sliding, Window};

macro_rules! named_enum {
    ($(#[$doc:meta])* $enum:ident { $($variant:ident $name:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $enum {
            $(#[doc = concat!("`", $name, "`")] $variant),*
        }

        impl $enum {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in messages and files.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }
        }
    };
}

named_enum! {
    /// An elementwise function of one tensor.
    UnaryOp {
        Neg "neg", Abs "abs", Relu "relu", Floor "floor", Sqrt "sqrt", Exp "exp", Expm1 "expm1", Log "log",
        Log1p "log1p", Sin "sin", Cos "cos", Tanh "tanh", Sigmoid "sigmoid", Softplus "softplus", Erf "erf",
        FlushSubnormal "flush_subnormal",
    }
}

named_enum! {
    /// An elementwise function of two tensors, which broadcast.
    BinaryOp {
        Add "add", Sub "sub", Mul "mul", Div "div", Pow "pow", Maximum "maximum", Minimum "minimum",
        MulOrZero "mul_or_zero", Equal "equal", NotEqual "not_equal", Less "less", LessEqual "less_equal",
    }
}

named_enum! {
    /// How a reduction combines elements.
    Reduction { Sum "sum", Max "max", Min "min" }
}

named_enum! {
    /// What a random op draws: from [0, 1), from the standard normal, or from that within ±2.
    Distribution { Uniform "random_uniform", Normal "random_normal", TruncatedNormal "truncated_normal" }
}

named_enum! {
    /// How an assignment changes its variable. Several additions and subtractions may share a call.
    AssignMode { Set "assign", Add "assign_add", Sub "assign_sub" }
}

named_enum! {
    /// Whether an index picks a whole slice (`gather`) or one element (`take_along`).
    Indexing { Slices "gather", Elements "take_along" }
}

named_enum! {
    /// The end from which a running sum starts.
    Direction { Forward "cumsum", Backward "cumsum_reverse" }
}

named_enum! {
    /// Whether windows stay inside an image (valid), or reach past its edges so that only the stride
    /// shrinks it (same). Where that takes an odd number of pixels, the end gets the extra one.
    Padding { Valid "valid", Same "same" }
}

named_enum! {
    /// What stands for a pooling window.
    Pooling { Max "max_pool", Mean "avg_pool" }
}

named_enum! {
    /// The input of a convolution that a gradient is for.
    ConvInput { Images "conv2d_images_gradient", Filters "conv2d_filters_gradient" }
}

impl ConvInput {
    /// Its position among the inputs.
    pub fn position(self) -> usize {
        self as usize
    }
}

impl BinaryOp {
    /// Whether the result is `bool`.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual | Self::Less | Self::LessEqual)
    }
}

/// The shape that a reshape or a broadcast gives.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// These sizes. In a reshape, one may be -1 for "the rest".
    Sizes(Vec<i64>),
    /// The shape of the second input.
    Like,
    /// The sizes in the second input, an integer vector that depends only on shapes and constants.
    Computed,
}

/// A new order of dimensions.
#[derive(Debug, Clone, PartialEq)]
pub enum Permutation {
    /// Swaps the last two, whatever the rank.
    LastTwo,
    /// Dimension `i` of the result is dimension `order[i]` of the input.
    Order(Vec<usize>),
}

impl Permutation {
    /// The order for a tensor of this rank.
    pub fn order(&self, rank: usize) -> Result<Vec<usize>, String> {
        match self {
            Self::LastTwo if rank < 2 => {
                Err(format!("needs at least two dimensions, but the rank is {rank}"))
            }
            Self::LastTwo => Ok((0..rank - 2).chain([rank - 1, rank - 2]).collect()),
            Self::Order(order) if order.len() == rank && (0..rank).all(|axis| order.contains(&axis)) => {
                Ok(order.clone())
            }
            Self::Order(order) => Err(format!("{order:?} does not list each axis of rank {rank} once")),
        }
    }
}

/// A stretch of one axis. Negative positions count from its end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    /// The axis.
    pub axis: isize,
    /// The first position.
    pub start: isize,
    /// The position after the last, or `None` for the end.
    pub end: Option<isize>,
}

impl Span {
    /// The positions on an axis of this size.
    pub fn range(self, size: usize) -> Result<std::ops::Range<usize>, String> {
        let resolve = |at: isize| if at < 0 { size.checked_add_signed(at) } else { Some(at.unsigned_abs()) };
        match (resolve(self.start), self.end.map_or(Some(size), resolve)) {
            (Some(start), Some(end)) if start <= end && end <= size => Ok(start..end),
            _ => {
                let end = self.end.map(|end| end.to_string()).unwrap_or_default();
                Err(format!("{}..{end} does not fit axis {} of size {size}", self.start, self.axis))
            }
        }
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

/// A primitive op. Each variant's doc lists its inputs.
#[derive(Debug, Clone)]
pub enum Op {
    /// A value that each call feeds.
    Placeholder,
    /// `(initial)`: state that a session keeps between calls.
    Variable {
        /// Whether optimizers update it by default.
        trainable: bool,
    },
    /// A fixed value.
    Constant(Tensor),
    /// `(like)`: floats drawn afresh in each call.
    Random {
        /// What is drawn.
        distribution: Distribution,
        /// Sets this op's stream apart from the others of one seed.
        key: u64,
    },
    /// `(x)`: carries a name.
    Identity,
    /// `(x)`: passes the value and no gradient.
    StopGradient,
    /// `(x)`
    Unary(UnaryOp),
    /// `(left, right)`
    Binary(BinaryOp),
    /// `(condition, if_true, if_false)`
    Select,
    /// `(x)`: floats become integers by truncation.
    Cast(DType),
    /// `(x)`: the reduced axes stay, with size 1.
    Reduce(Reduction, Axes),
    /// `(x, like)`: sums over the axes along which `like` broadcasts to `x`.
    SumLike,
    /// `(x)`: the first position of the largest element along an axis.
    ArgMax(isize),
    /// `(x)`
    CumSum(isize, Direction),
    /// `(x)`
    Softmax(isize),
    /// `(x)`
    LogSoftmax(isize),
    /// `(left, right)`: the dimensions before the last two broadcast.
    MatMul,
    /// `(images, filters)`
    Conv(Sliding),
    /// `(images, filters, gradient)`: the gradient for one input, of which it reads only the shape.
    ConvGradient(ConvInput, Sliding),
    /// `(x, guide)`: each window's mean of `x`, or its element where `guide` is first largest.
    Pool(Pooling, Window),
    /// `(pooled, guide)`: the adjoint of `Pool`, shaped as `guide`.
    Unpool(Pooling, Window),
    /// `(x)` or `(x, target)`
    Reshape(Target),
    /// `(x)` or `(x, target)`
    Broadcast(Target),
    /// `(x)`: removes axes of size 1.
    Squeeze(Axes),
    /// `(x)`: inserts an axis of size 1.
    ExpandDims(isize),
    /// `(x)`
    Transpose(Permutation),
    /// `(x)`
    Slice(Span),
    /// `(x, like)`: `x` at this span of zeros shaped as `like`.
    Unslice(Span),
    /// `(x)`: adds zeros at both ends of an axis.
    Pad {
        /// The axis.
        axis: isize,
        /// How many go first.
        before: usize,
        /// How many go last.
        after: usize,
    },
    /// `(parts...)`
    Concat(isize),
    /// `(whole, parts...)`: the stretch of `whole` that one of the parts would take in a concatenation.
    Part {
        /// The axis of the concatenation.
        axis: isize,
        /// Which part.
        index: usize,
    },
    /// `(x, indices)`
    Gather(isize, Indexing),
    /// `(base, indices, updates)`
    ScatterAdd(isize, Indexing),
    /// `(indices, rows)`: each row becomes the sum of all rows with its index.
    SumDuplicates,
    /// `(labels, like)`: `like` gives the dtype, and its last dimension the number of classes.
    OneHot,
    /// `(x)`: the sizes of its dimensions.
    Dims,
    /// `(x)`: the product of the sizes of these axes.
    Count(Axes),
    /// `(x, like)`: `x`, which must have exactly the shape of `like`.
    SameShape,
    /// `(x, condition)`: `x`; the call fails with this message unless every condition holds.
    Assert(String),
    /// `(stable, as_written, bypassed...)`: two equal forms. The stable one is used unless a node
    /// that it bypasses is fed, or is what a gradient is taken for.
    Rewritten,
    /// `(when_training, when_predicting)`: only the chosen one runs.
    IfTraining,
    /// `(variable, value)`: gives the new value.
    Assign(AssignMode),
    /// `(variable, indices, rows)`: overwrites these rows, and gives `true`.
    AssignRows,
    /// `(x, effects...)`: `x`, in a call that also runs the effects.
    After,
    /// `(updates...)`: an optimizer step, which makes its call a training call. Gives `true`.
    Step,
    /// `(inputs...)`
    Custom(Arc<dyn CustomOp>),
    /// Stands where a mistake was made.
    Invalid(GraphError),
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

    /// The op's name in messages.
    pub fn name(&self) -> &str {
        match self {
            Self::Placeholder => "placeholder",
            Self::Variable { .. } => "variable",
            Self::Constant(_) => "constant",
            Self::Random { distribution, .. } => distribution.name(),
            Self::Identity => "identity",
            Self::StopGradient => "stop_gradient",
            Self::Unary(op) => op.name(),
            Self::Binary(op) => op.name(),
            Self::Select => "select",
            Self::Cast(_) => "cast",
            Self::Reduce(reduction, _) => reduction.name(),
            Self::SumLike => "sum_like",
            Self::ArgMax(_) => "argmax",
            Self::CumSum(_, direction) => direction.name(),
            Self::Softmax(_) => "softmax",
            Self::LogSoftmax(_) => "log_softmax",
            Self::MatMul => "matmul",
            Self::Conv(_) => "conv2d",
            Self::ConvGradient(of, _) => of.name(),
            Self::Pool(pooling, _) => pooling.name(),
            Self::Unpool(..) => "unpool",
            Self::Pad { .. } => "pad",
            Self::Reshape(_) => "reshape",
            Self::Broadcast(_) => "broadcast",
            Self::Squeeze(_) => "squeeze",
            Self::ExpandDims(_) => "expand_dims",
            Self::Transpose(_) => "transpose",
            Self::Slice(_) => "slice",
            Self::Unslice(_) => "unslice",
            Self::Concat(_) => "concat",
            Self::Part { .. } => "part",
            Self::Gather(_, indexing) => indexing.name(),
            Self::ScatterAdd(..) => "scatter_add",
            Self::SumDuplicates => "sum_duplicates",
            Self::OneHot => "one_hot",
            Self::Dims => "dims",
            Self::Count(_) => "count",
            Self::SameShape => "same_shape",
            Self::Assert(_) => "assert",
            Self::Rewritten => "log",
            Self::IfTraining => "if_training",
            Self::Assign(mode) => mode.name(),
            Self::AssignRows => "assign_rows",
            Self::After => "after",
            Self::Step => "step",
            Self::Custom(op) => op.name(),
            Self::Invalid(_) => "invalid",
        }
    }
}

impl fmt::Debug for dyn CustomOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
