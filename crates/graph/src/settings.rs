//! The settings of primitive ops. The names here are those in model files, and must never change.

use crate::wire::{named_enum, tagged_enum, wire_by_field};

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
    Indexing { Slices "slices", Elements "elements" }
}

named_enum! {
    /// The end from which a running sum starts.
    Direction { Forward "forward", Backward "backward" }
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

tagged_enum! {
    /// The shape that a reshape or a broadcast gives.
    #[derive(PartialEq)]
    Target as "target" {
        /// These sizes. In a reshape, one may be -1 for "the rest".
        "sizes" => Sizes(sizes: Vec<i64>),
        /// The shape of the second input.
        "like" => Like,
        /// The sizes in the second input, an integer vector that depends only on shapes and constants.
        "computed" => Computed,
    }
}

tagged_enum! {
    /// A new order of dimensions.
    #[derive(PartialEq)]
    Permutation as "permutation" {
        /// Swaps the last two, whatever the rank.
        "last_two" => LastTwo,
        /// Dimension `i` of the result is dimension `order[i]` of the input.
        "order" => Order(order: Vec<usize>),
    }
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

wire_by_field!(Span { axis, start, end });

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
