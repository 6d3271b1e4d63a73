//! The instructions of a map.

use std::ops::Index;

use crate::Number;
use crate::program::Slot;
use crate::simd::Function;

/// How many values a map can set aside at once.
pub const MAX_TEMPS: usize = 16;

/// A function of the running value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after the functions")]
pub enum Unary {
    Neg,
    Abs,
    Relu,
    Square,
    Sqrt,
    FlushSubnormal,
    Floor,
    Exp,
    Expm1,
    Log,
    Log1p,
    Sin,
    Cos,
    Tanh,
    Sigmoid,
    Softplus,
    Erf,
}

impl Unary {
    /// The out-of-line function that computes it, unless the interpreter does so itself.
    pub(super) fn as_function(self) -> Option<Function> {
        macro_rules! by_name {
            ($($name:ident)*) => { match self { $(Self::$name => Some(Function::$name),)* _ => None } };
        }
        by_name!(Floor Exp Expm1 Log Log1p Sin Cos Tanh Sigmoid Softplus Erf)
    }
}

/// A function of the running value and an operand. Comparisons give 0 or 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after the functions")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Max,
    Min,
    /// The product, but 0 wherever the left is 0.
    MulOrZero,
    /// The left where the right is above 0, and 0 elsewhere.
    Gate,
    Equal,
    NotEqual,
    Less,
    LessEqual,
}

/// How a reduction combines elements. NaN wins in all three.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after the functions")]
pub enum Reduction {
    Sum,
    Max,
    Min,
}

impl Reduction {
    #[inline(always)]
    #[allow(clippy::eq_op, reason = "only NaN differs from itself")]
    pub(crate) fn combine<T: Number>(self, a: T, b: T) -> T {
        match self {
            Self::Sum => a.plus(b),
            Self::Max if a >= b || a != a => a,
            Self::Min if a <= b || a != a => a,
            _ => b,
        }
    }
}

/// Which of a map's layers, rows and columns a buffer has. It is broadcast or reduced along the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spans(pub [bool; 3]);

impl Index<usize> for Spans {
    type Output = bool;

    fn index(&self, dim: usize) -> &bool {
        &self.0[dim]
    }
}

impl Spans {
    /// One element for each point of the space.
    pub const ALL: Self = Self([true; 3]);

    pub(crate) fn len(self, dims: [usize; 3]) -> usize {
        (0..3).filter(|&dim| self[dim]).map(|dim| dims[dim]).product()
    }

    /// Bit `dim` is set for each dimension that it has.
    pub(super) fn bits(self) -> u8 {
        (0..3).filter(|&dim| self[dim]).map(|dim| 1 << dim).sum()
    }

    pub(super) fn strides(self, dims: [usize; 3]) -> [usize; 3] {
        let after = |dim: usize| (dim + 1..3).filter(|&later| self[later]).map(|later| dims[later]).product();
        [0, 1, 2].map(|dim| if self[dim] { after(dim) } else { 0 })
    }
}

/// Where an instruction's operand comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A buffer.
    Buffer(Slot, Spans),
    /// A value set aside by [`Instruction::Save`].
    Temp(usize),
    /// The matrix product that the map is attached to.
    Product,
}

impl Source {
    /// A buffer with one element for each point of the space.
    pub fn full(slot: Slot) -> Self {
        Self::Buffer(slot, Spans::ALL)
    }
}

/// One step of a map's program, which acts on the running value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Instruction {
    /// `value = source`
    Load(Source),
    /// `value = f(value)`
    Unary(Unary),
    /// `value = f(value, source)`
    Binary(Binary, Source),
    /// `value = f(source, value)`
    Reversed(Binary, Source),
    /// `value = if value != 0 { first } else { second }`
    Select(Source, Source),
    /// Sets the value aside, under an index below [`MAX_TEMPS`].
    Save(usize),
    /// Writes the value to a buffer of the whole space.
    Store(Slot),
    /// Writes whether the value differs from 0 to an output of bools.
    StoreFlags(Slot),
    /// Combines the value into a buffer, along the dimensions that the buffer lacks.
    Reduce(Reduction, Slot, Spans),
}

impl Instruction {
    /// The operands that it reads.
    pub fn sources(&self) -> impl Iterator<Item = Source> + use<> {
        match *self {
            Self::Load(source) | Self::Binary(_, source) | Self::Reversed(_, source) => [Some(source), None],
            Self::Select(first, second) => [Some(first), Some(second)],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    /// Whether it treats rows and columns differently, so that the space is not just one long row.
    pub(crate) fn follows_rows(&self) -> bool {
        let broadcasts =
            self.sources().any(|source| matches!(source, Source::Buffer(_, spans) if spans[1] != spans[2]));
        broadcasts || matches!(self, Self::Reduce(_, _, spans) if spans[1] != spans[2])
    }

    pub(crate) fn needs_floats(&self) -> bool {
        match self {
            Self::Unary(op) => !matches!(op, Unary::Neg | Unary::Abs | Unary::Relu | Unary::Square),
            Self::Binary(op, _) | Self::Reversed(op, _) => matches!(op, Binary::Div | Binary::Pow),
            _ => false,
        }
    }

    /// Roughly, in cycles a vector.
    pub(crate) fn cost(&self) -> usize {
        match self {
            Self::Unary(op) if op.as_function().is_some() => 10,
            Self::Binary(Binary::Pow, _) | Self::Reversed(Binary::Pow, _) => 200,
            Self::Unary(Unary::Sqrt) | Self::Binary(Binary::Div, _) | Self::Reversed(Binary::Div, _) => 5,
            _ => 1,
        }
    }
}
