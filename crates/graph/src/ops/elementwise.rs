//! Ops that treat each element alone. Their operands broadcast.

use gradflow_tensor::{DType, Element, Shape};

use crate::infer::{Checked, Inferred, boolean, float, number, same_as, same_dtype};
use crate::{BinaryOp, Expr, Op, Operand, TensorType, UnaryOp, composite};

macro_rules! unary {
    ($($(#[$doc:meta])* $method:ident $op:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self) -> Self {
            self.primitive(Op::Unary(UnaryOp::$op), &[])
        }
    )*};
}

macro_rules! binary {
    ($($(#[$doc:meta])* $method:ident $op:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, other: impl Operand) -> Self {
            self.binary(BinaryOp::$op, other)
        }
    )*};
}

impl Expr {
    unary! {
        /// The absolute value. Its gradient at 0 is 0.
        abs Abs;
        /// `max(x, 0)`. NaN stays NaN, and the gradient at 0 is 0.
        relu Relu;
        /// The largest whole number that is not above `x`.
        floor Floor;
        /// The square root.
        sqrt Sqrt;
        /// `eˣ`. A result too small to be a normal float is 0.
        exp Exp;
        /// `eˣ - 1`, accurate near 0.
        expm1 Expm1;
        /// `log(1 + x)`, accurate near 0.
        log1p Log1p;
        /// The sine, of radians.
        sin Sin;
        /// The cosine, of radians.
        cos Cos;
        /// The hyperbolic tangent.
        tanh Tanh;
        /// `1 / (1 + e⁻ˣ)`.
        sigmoid Sigmoid;
        /// `log(1 + eˣ)`, without overflow.
        softplus Softplus;
        /// The error function.
        erf Erf;
        /// Turns subnormal floats into 0. State that decays needs it, because CPUs are slow on them.
        flush_subnormal FlushSubnormal;
    }

    binary! {
        /// `x` to the power `other`.
        pow Pow;
        /// The larger of the two, or NaN if either is. A tie sends the gradient to `self`.
        maximum Maximum;
        /// The smaller of the two, or NaN if either is. A tie sends the gradient to `self`.
        minimum Minimum;
        /// The product, but 0 wherever `self` is 0, even if `other` is infinite or NaN.
        mul_or_zero MulOrZero;
        /// `x == other`.
        equal Equal;
        /// `x != other`.
        not_equal NotEqual;
        /// `x < other`.
        less Less;
        /// `x <= other`.
        less_equal LessEqual;
    }

    #[track_caller]
    pub(crate) fn binary(self, op: BinaryOp, other: impl Operand) -> Self {
        self.primitive(Op::Binary(op), &[self.operand(other)])
    }

    /// `x > other`.
    #[track_caller]
    pub fn greater(self, other: impl Operand) -> Self {
        composite("greater", || self.operand(other).less(self))
    }

    /// `x >= other`.
    #[track_caller]
    pub fn greater_equal(self, other: impl Operand) -> Self {
        composite("greater_equal", || self.operand(other).less_equal(self))
    }

    /// Whether each element is NaN.
    #[track_caller]
    pub fn is_nan(self) -> Self {
        self.not_equal(self)
    }

    /// Whether each element is neither infinite nor NaN.
    #[track_caller]
    pub fn is_finite(self) -> Self {
        composite("is_finite", || self.abs().less(f64::INFINITY))
    }

    /// `x * x`.
    #[track_caller]
    pub fn square(self) -> Self {
        composite("square", || self * self)
    }

    /// -1, 0 or 1.
    #[track_caller]
    pub fn sign(self) -> Self {
        composite("sign", || self.greater(0).cast_like(self) - self.less(0).cast_like(self))
    }

    /// `x` where it is positive and `slope * x` elsewhere.
    #[track_caller]
    pub fn leaky_relu(self, slope: impl Operand) -> Self {
        composite("leaky_relu", || self.greater(0).select(self, self * slope))
    }

    /// `x` held within `low..=high`. NaN stays NaN, and the gradient passes at both edges.
    #[track_caller]
    pub fn clip(self, low: impl Operand, high: impl Operand) -> Self {
        composite("clip", || self.minimum(high).maximum(low))
    }

    /// Picks by this bool condition, as NumPy's `where` does. Two literals give f32.
    #[track_caller]
    pub fn select(self, if_true: impl Operand, if_false: impl Operand) -> Self {
        self.compose("select", |graph, _| {
            let typed = if_true.as_expr().or(if_false.as_expr());
            let dtype = typed.and_then(|expr| expr.dtype().ok()).unwrap_or(DType::F32);
            Ok(self
                .primitive(Op::Select, &[if_true.into_expr(graph, dtype), if_false.into_expr(graph, dtype)]))
        })
    }

    /// Converts to `T`. Floats become integers by truncation, and anything but 0 is `true`.
    #[track_caller]
    pub fn cast<T: Element>(self) -> Self {
        self.cast_to(T::DTYPE)
    }

    /// [`cast`](Self::cast) to a dtype chosen at run time.
    #[track_caller]
    pub fn cast_to(self, dtype: DType) -> Self {
        if self.dtype() == Ok(dtype) { self } else { self.primitive(Op::Cast(dtype), &[]) }
    }

    /// [`cast`](Self::cast) to the dtype of `other`.
    #[track_caller]
    pub fn cast_like(self, other: Self) -> Self {
        let Ok(dtype) = other.dtype() else { return other };
        self.cast_to(dtype)
    }

    /// The same value, through which no gradient flows.
    #[track_caller]
    pub fn stop_gradient(self) -> Self {
        self.primitive(Op::StopGradient, &[])
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    Ok(Some(match (op, inputs) {
        (Op::Identity | Op::StopGradient, &[x]) => same_as(x),
        (Op::Unary(UnaryOp::Neg | UnaryOp::Abs | UnaryOp::Relu), &[x]) => (number(x)?, x.shape.clone()),
        (Op::Unary(_), &[x]) => (float(x)?, x.shape.clone()),
        (Op::Binary(op), &[left, right]) => {
            (combined(*op, left, right)?, broadcast(&left.shape, &right.shape)?)
        }
        (Op::Select, &[condition, a, b]) => {
            boolean(condition)?;
            (same_dtype(a, b)?, broadcast(&condition.shape, &broadcast(&a.shape, &b.shape)?)?)
        }
        (Op::Cast(dtype), &[x]) => (*dtype, x.shape.clone()),
        _ => return Ok(None),
    }))
}

fn combined(op: BinaryOp, left: &TensorType, right: &TensorType) -> Checked<DType> {
    let dtype = same_dtype(left, right)?;
    match op {
        BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::Less | BinaryOp::LessEqual => Ok(DType::Bool),
        BinaryOp::Maximum | BinaryOp::Minimum => Ok(dtype),
        BinaryOp::Div | BinaryOp::Pow => float(left),
        _ => number(left),
    }
}

fn broadcast(a: &Shape, b: &Shape) -> Checked<Shape> {
    a.broadcast(b)
        .map_err(|error| format!("{error}; check the sizes, or line the axes up with `expand_dims`"))
}
