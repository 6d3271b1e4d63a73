//! `+ - * /` on numbers and `& | ^ !` on bools.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use gradflow_tensor::DType;

use crate::{BinaryOp, Expr, Op, Operand, UnaryOp, Variable};

impl Expr {
    #[track_caller]
    fn arithmetic(self, _: &'static str, op: BinaryOp, other: impl Operand) -> Self {
        self.binary(op, other)
    }

    #[track_caller]
    fn logic(self, name: &'static str, op: BinaryOp, other: impl Operand) -> Self {
        self.compose(name, |_, node| match node.output.dtype {
            DType::Bool => Ok(self.binary(op, other)),
            _ => Err(format!("needs bools, not {}; compare first, as with `.not_equal(0)`", node.output)),
        })
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident => $kind:ident $op:ident;)*) => {
        $(operators!(@for Expr, $trait $method $kind $op);)*
        $(operators!(@for Variable, $trait $method $kind $op);)*
    };
    (@for $handle:ty, $trait:ident $method:ident $kind:ident $op:ident) => {
        impl<T: Operand> $trait<T> for $handle {
            type Output = Expr;

            #[track_caller]
            fn $method(self, other: T) -> Expr {
                self.$kind(stringify!($method), BinaryOp::$op, other)
            }
        }
    };
}

operators! {
    Add add => arithmetic Add;
    Sub sub => arithmetic Sub;
    Mul mul => arithmetic Mul;
    Div div => arithmetic Div;
    BitAnd bitand => logic Minimum;
    BitOr bitor => logic Maximum;
    BitXor bitxor => logic NotEqual;
}

// One float and one integer type only: with two of a kind, `(1.0 - p).log()` would not infer.
macro_rules! literal_on_the_left {
    ($($literal:ty, $handle:ty;)*) => {
        $(literal_on_the_left!(@each $literal, $handle, Add add, Sub sub, Mul mul, Div div);)*
    };
    (@each $literal:ty, $handle:ty, $($trait:ident $method:ident),*) => {$(
        impl $trait<$handle> for $literal {
            type Output = Expr;

            #[track_caller]
            fn $method(self, other: $handle) -> Expr {
                other.operand(self).$method(other)
            }
        }
    )*};
}

literal_on_the_left! {
    f64, Expr;
    i32, Expr;
    f64, Variable;
    i32, Variable;
}

macro_rules! prefixes {
    ($($handle:ty),*) => {$(
        impl Neg for $handle {
            type Output = Expr;

            #[track_caller]
            fn neg(self) -> Expr {
                self.primitive(Op::Unary(UnaryOp::Neg), &[])
            }
        }

        impl Not for $handle {
            type Output = Expr;

            #[track_caller]
            fn not(self) -> Expr {
                self.logic("not", BinaryOp::Equal, false)
            }
        }
    )*};
}

prefixes!(Expr, Variable);
