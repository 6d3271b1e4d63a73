//! The instructions of a map, and the form in which the interpreter reads them.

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

    fn compile(self, opcode: Opcode, dims: [usize; 3]) -> Compiled {
        let (place, strides) = match self {
            Self::Buffer(slot, Spans([false, false, false])) => (Place::Scalar(slot), [0; 3]),
            Self::Buffer(slot, spans) if spans[2] => (Place::Lanes(slot), spans.strides(dims)),
            Self::Buffer(slot, spans) => (Place::PerRow(slot), spans.strides(dims)),
            Self::Temp(index) => (Place::Temp { index: index as u32 }, [0; 3]),
            Self::Product => (Place::Product, [0; 3]),
        };
        Compiled { opcode, place, strides }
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
    /// Combines the value into a buffer, along the dimensions that the buffer lacks.
    Reduce(Reduction, Slot, Spans),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Compiled {
    pub(super) opcode: Opcode,
    pub(super) place: Place,
    pub(super) strides: [usize; 3],
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Place {
    Nowhere,
    Lanes(Slot),
    PerRow(Slot),
    Scalar(Slot),
    Product,
    Temp { index: u32 },
    Total { index: u32 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Opcode {
    Load,
    Add,
    Sub,
    SubFrom,
    Mul,
    Div,
    DivInto,
    Pow,
    PowOf,
    Max,
    Min,
    MulOrZero,
    MulOrZeroBy,
    Gate,
    GateOf,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// The first half of a select: sets the condition aside, and loads the value for "true".
    Choose,
    /// The second half: loads the value for "false", where the condition is 0.
    Otherwise,
    Neg,
    Abs,
    Relu,
    Square,
    Sqrt,
    FlushSubnormal,
    Call(Function),
    Save,
    Store,
    Sum,
    Largest,
    Smallest,
}

impl Opcode {
    #[inline(always)]
    pub(super) fn takes_operand(self) -> bool {
        use Opcode::*;
        !matches!(
            self,
            Neg | Abs
                | Relu
                | Square
                | Sqrt
                | FlushSubnormal
                | Call(_)
                | Save
                | Store
                | Sum
                | Largest
                | Smallest
        )
    }

    pub(super) fn reduce(reduction: Reduction) -> Self {
        match reduction {
            Reduction::Sum => Self::Sum,
            Reduction::Max => Self::Largest,
            Reduction::Min => Self::Smallest,
        }
    }

    fn unary(op: Unary) -> Self {
        macro_rules! table {
            ($($inline:ident)*; $($called:ident)*) => {
                match op {
                    $(Unary::$inline => Self::$inline,)*
                    $(Unary::$called => Self::Call(Function::$called),)*
                }
            };
        }
        table!(Neg Abs Relu Square Sqrt FlushSubnormal; Floor Exp Expm1 Log Log1p Sin Cos Tanh Sigmoid Softplus Erf)
    }

    /// With the running value on the left, and with it on the right.
    fn binary(op: Binary) -> [Self; 2] {
        match op {
            Binary::Add => [Self::Add; 2],
            Binary::Sub => [Self::Sub, Self::SubFrom],
            Binary::Mul => [Self::Mul; 2],
            Binary::Div => [Self::Div, Self::DivInto],
            Binary::Pow => [Self::Pow, Self::PowOf],
            Binary::Max => [Self::Max; 2],
            Binary::Min => [Self::Min; 2],
            Binary::MulOrZero => [Self::MulOrZero, Self::MulOrZeroBy],
            Binary::Gate => [Self::Gate, Self::GateOf],
            Binary::Equal => [Self::Equal; 2],
            Binary::NotEqual => [Self::NotEqual; 2],
            Binary::Less => [Self::Less, Self::Greater],
            Binary::LessEqual => [Self::LessEqual, Self::GreaterEqual],
        }
    }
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
            Self::Unary(op) if matches!(Opcode::unary(*op), Opcode::Call(_)) => 10,
            Self::Binary(Binary::Pow, _) | Self::Reversed(Binary::Pow, _) => 200,
            Self::Unary(Unary::Sqrt) | Self::Binary(Binary::Div, _) | Self::Reversed(Binary::Div, _) => 5,
            _ => 1,
        }
    }

    /// Everything but a reduction, which the map compiles itself.
    pub(super) fn compile(&self, dims: [usize; 3], out: &mut Vec<Compiled>) {
        out.push(match *self {
            Self::Load(source) => source.compile(Opcode::Load, dims),
            Self::Unary(op) => Compiled { opcode: Opcode::unary(op), place: Place::Nowhere, strides: [0; 3] },
            Self::Binary(op, source) => source.compile(Opcode::binary(op)[0], dims),
            Self::Reversed(op, source) => source.compile(Opcode::binary(op)[1], dims),
            Self::Select(first, second) => {
                return out
                    .extend([first.compile(Opcode::Choose, dims), second.compile(Opcode::Otherwise, dims)]);
            }
            Self::Save(index) => Source::Temp(index).compile(Opcode::Save, dims),
            Self::Store(slot) => Source::full(slot).compile(Opcode::Store, dims),
            Self::Reduce(..) => return,
        });
    }
}
