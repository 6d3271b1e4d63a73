//! Constants.

use gradflow_tensor::{DType, Element, Shape, Tensor, Values};

use crate::infer::Inferred;
use crate::{Expr, Graph, Op, Operand, Target, TensorType, composite};

impl Graph {
    /// A fixed value, converted to `T`.
    #[track_caller]
    pub fn constant<'a, T: Element>(&self, values: impl Into<Values<'a>>) -> Expr {
        self.constant_of(T::DTYPE, values)
    }

    /// A [`constant`](Self::constant) whose dtype is chosen at run time.
    #[track_caller]
    pub fn constant_of<'a>(&self, dtype: DType, values: impl Into<Values<'a>>) -> Expr {
        match values.into().to_tensor(dtype) {
            Ok(tensor) => self.add(Op::Constant(tensor), &[]),
            Err(cause) => {
                self.invalid("constant", format!("{cause}; `cast` the expression that it is used with"))
            }
        }
    }

    /// Zeros of a known shape.
    #[track_caller]
    pub fn zeros<T: Element>(&self, shape: impl Into<Shape>) -> Expr {
        self.constant::<T>(0).broadcast(shape)
    }

    /// Ones of a known shape.
    #[track_caller]
    pub fn ones<T: Element>(&self, shape: impl Into<Shape>) -> Expr {
        self.constant::<T>(1).broadcast(shape)
    }

    /// The numbers 0, 1, ... up to but not including `count`.
    #[track_caller]
    pub fn range<T: Element>(&self, count: usize) -> Expr {
        composite("range", || (self.ones::<i64>([count]).cumsum(0) - 1).cast::<T>())
    }

    /// The identity matrix.
    #[track_caller]
    pub fn eye<T: Element>(&self, size: usize) -> Expr {
        composite("eye", || self.range::<i64>(size).one_hot::<T>(size))
    }

    /// The constant `true`, which ops that only have effects give as their value.
    #[track_caller]
    pub(crate) fn done(&self) -> Expr {
        self.add(Op::Constant(Tensor::scalar(true)), &[])
    }
}

impl Expr {
    /// `value` in this expression's dtype and run-time shape.
    #[track_caller]
    pub fn full_like(self, value: impl Operand) -> Self {
        self.operand(value).primitive(Op::Broadcast(Target::Like), &[self])
    }

    /// Zeros in this expression's dtype and run-time shape.
    #[track_caller]
    pub fn zeros_like(self) -> Self {
        self.full_like(0)
    }

    /// Ones in this expression's dtype and run-time shape.
    #[track_caller]
    pub fn ones_like(self) -> Self {
        self.full_like(1)
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    let (Op::Constant(value), []) = (op, inputs) else { return Ok(None) };
    Ok(Some((value.dtype(), value.shape())))
}
