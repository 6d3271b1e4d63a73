//! A map's instructions in the form that the interpreter reads.
//!
//! Every operand is at a buffer's start plus the offset of a *cursor*. All buffers of one shape share
//! a cursor, so moving to the next tile updates a few cursors rather than every instruction.

use super::{Binary, Instruction, MAX_TEMPS, Reduction, Source, Spans, Unary};
use crate::Elem;
use crate::program::Slot;
use crate::simd::Function;
use crate::split::Split;

// The cursors: one for each shape of operand, one for each shape of reduction, the product's, and
// one for each temp.
const OPERANDS: u8 = 0;
const TOTALS: u8 = 8;
pub(super) const WHOLE_SPACE: u8 = OPERANDS + 0b111;
pub(super) const PRODUCT: u8 = 16;
pub(super) const TEMPS: u8 = 17;
pub(super) const CURSORS: usize = TEMPS as usize + MAX_TEMPS;

/// A map that touches more than this finds little of it in the L2 of two cores.
const CACHED_BYTES: usize = 1536 * 1024;
/// Prefetching more than this many buffers at once would flood the queue of cache misses.
const MOST_STREAMS: usize = 6;

pub(super) struct Code {
    pub(super) ops: Box<[Op]>,
    /// The cursors in use that move through buffers.
    pub(super) moving: Box<[Moving]>,
    /// Whole-space buffers to prefetch, when together they are too large for L2.
    pub(super) streams: Box<[Slot]>,
    /// Smaller ones that it writes while another core may hold their lines, to claim ahead of the stores.
    pub(super) claimed: Box<[Slot]>,
    /// How many whole-space buffers it touches, up to `MOST_STREAMS`.
    pub(super) whole_buffers: usize,
    pub(super) row_bytes: usize,
    pub(super) temps: usize,
    pub(super) reads_product: bool,
}

/// Strides are in bytes.
pub(super) struct Moving {
    pub(super) cursor: u8,
    pub(super) strides: [usize; 3],
    /// From one block's copy of a reduction to the next.
    pub(super) block_strides: [usize; 3],
}

#[derive(Clone, Copy)]
pub(super) struct Op {
    pub(super) opcode: Opcode,
    pub(super) cursor: u8,
    /// Which dimensions the buffer has, as by `Spans::bits`.
    pub(super) spans: u8,
    pub(super) function: Function,
    pub(super) slot: Slot,
    /// The one number that the scaling ops multiply by.
    pub(super) factor: Slot,
}

macro_rules! opcodes {
    ($($of_vectors:ident $of_scalars:ident,)*) => {
        /// An op with an operand has two codes: for vectors in memory, and for one number a vector.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Opcode {
            $($of_vectors,)*
            $($of_scalars,)*
            Neg, Abs, Relu, Square, Sqrt, FlushSubnormal, Call, Pow, Swap, Save, Store, StoreFlags, FlushAndStore, Sum, Largest, Smallest,
        }

        impl Opcode {
            #[inline(always)]
            pub(super) fn reads_vectors(self) -> bool {
                matches!(self, $(Self::$of_vectors)|*)
            }

            fn of_scalars(self) -> Self {
                match self {
                    $(Self::$of_vectors => Self::$of_scalars,)*
                    other => other,
                }
            }
        }
    };
}

opcodes! {
    Load LoadS, Add AddS, Sub SubS, SubFrom SubFromS, Mul MulS, Div DivS, DivInto DivIntoS,
    Max MaxS, Min MinS, MulOrZero MulOrZeroS, MulOrZeroBy MulOrZeroByS, Gate GateS, GateOf GateOfS, Equal EqualS,
    NotEqual NotEqualS, Less LessS, LessEqual LessEqualS, Greater GreaterS, GreaterEqual GreaterEqualS,
    // `Choose` sets the running value aside and loads its operand. `Otherwise` then blends in its own
    // where that value is 0, `Pow` raises to it, and `Swap` trades places with it.
    Choose ChooseS, Otherwise OtherwiseS,
    // `x * factor + y`, `y - x * factor` and `(x - y) * factor + y`, each rounded as if op by op.
    ScaleAdd ScaleAddS, ScaleSubFrom ScaleSubFromS, Blend BlendS,
}

impl Opcode {
    fn unary(op: Unary) -> Self {
        macro_rules! by_name {
            ($($name:ident)*) => { match op { $(Unary::$name => Self::$name,)* _ => Self::Call } };
        }
        by_name!(Neg Abs Relu Square Sqrt FlushSubnormal)
    }

    /// With the running value on the left, and with it on the right.
    fn binary(op: Binary) -> [Self; 2] {
        match op {
            Binary::Add => [Self::Add; 2],
            Binary::Sub => [Self::Sub, Self::SubFrom],
            Binary::Mul => [Self::Mul; 2],
            Binary::Div => [Self::Div, Self::DivInto],
            Binary::Pow => [Self::Choose; 2],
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

    fn reduce(reduction: Reduction) -> Self {
        match reduction {
            Reduction::Sum => Self::Sum,
            Reduction::Max => Self::Largest,
            Reduction::Min => Self::Smallest,
        }
    }
}

struct Assembler {
    elem: Elem,
    blocks: [Split; 3],
    ops: Vec<Op>,
    moving: Vec<Moving>,
}

impl Code {
    /// `partials` gives the buffer into which blocks reduce, for each reduction and its target.
    pub(super) fn new(
        elem: Elem,
        blocks: [Split; 3],
        code: &[Instruction],
        mut partials: impl FnMut(Reduction, Slot, Spans) -> Slot,
    ) -> Self {
        let mut assembler =
            Assembler { elem, blocks, ops: Vec::with_capacity(code.len()), moving: Vec::new() };
        let mut rest = code;
        while let [instruction, after @ ..] = rest {
            if let Some(after) = assembler.combined(rest) {
                rest = after;
                continue;
            }
            rest = after;
            match *instruction {
                Instruction::Load(source) => assembler.with_operand(Opcode::Load, source),
                Instruction::Unary(op) => assembler.alone(Opcode::unary(op), op.as_function()),
                Instruction::Binary(op, source) | Instruction::Reversed(op, source) => {
                    let reversed = matches!(instruction, Instruction::Reversed(..));
                    assembler.with_operand(Opcode::binary(op)[usize::from(reversed)], source);
                    if op == Binary::Pow {
                        let steps: &[_] =
                            if reversed { &[Opcode::Pow] } else { &[Opcode::Swap, Opcode::Pow] };
                        steps.iter().for_each(|&step| assembler.alone(step, None));
                    }
                }
                Instruction::Select(first, second) => {
                    assembler.with_operand(Opcode::Choose, first);
                    assembler.with_operand(Opcode::Otherwise, second);
                }
                Instruction::Save(index) => assembler.with_operand(Opcode::Save, Source::Temp(index)),
                Instruction::Store(slot) => assembler.with_operand(Opcode::Store, Source::full(slot)),
                Instruction::StoreFlags(slot) => {
                    assembler.with_operand(Opcode::StoreFlags, Source::full(slot))
                }
                Instruction::Reduce(how, target, spans) => {
                    assembler.with_buffer(Opcode::reduce(how), TOTALS, partials(how, target, spans), spans)
                }
            }
        }
        let Assembler { ops, moving, .. } = assembler;
        let temps = ops
            .iter()
            .filter_map(|op| op.cursor.checked_sub(TEMPS))
            .max()
            .map_or(0, |last| usize::from(last) + 1);
        let mut streams = Vec::new();
        for op in ops.iter().filter(|op| op.cursor == WHOLE_SPACE && op.opcode != Opcode::StoreFlags) {
            if streams.len() < MOST_STREAMS && !streams.contains(&op.slot) {
                streams.push(op.slot);
            }
        }
        let bytes =
            blocks.iter().fold(elem.size() * streams.len(), |bytes, split| bytes.saturating_mul(split.len));
        let whole_buffers = streams.len();
        let may_be_shared = bytes <= CACHED_BYTES && blocks.iter().any(|split| split.parts > 1);
        let claimed = streams
            .iter()
            .copied()
            .filter(|slot| may_be_shared && code.contains(&Instruction::Store(*slot)))
            .collect();
        streams.retain(|_| bytes > CACHED_BYTES);
        Self {
            whole_buffers,
            claimed,
            streams: streams.into(),
            row_bytes: blocks[2].len * elem.size(),
            reads_product: ops.iter().any(|op| op.cursor == PRODUCT),
            ops: ops.into(),
            moving: moving.into(),
            temps,
        }
    }
}

impl Assembler {
    /// Makes one op of a common sequence at the start of `code`, and gives what follows it. A dispatch
    /// costs as much as an addition over a whole tile.
    fn combined<'a>(&mut self, code: &'a [Instruction]) -> Option<&'a [Instruction]> {
        use Instruction::{Binary as With, Reversed};
        let number = |instruction: &Instruction| match *instruction {
            With(Binary::Mul, source) | Reversed(Binary::Mul, source) => match source {
                Source::Buffer(slot, Spans([false, false, false])) => Some(slot),
                _ => None,
            },
            _ => None,
        };
        let (opcode, source, factor, rest) = match *code {
            [
                With(Binary::Sub, y),
                ref scale,
                With(Binary::Add, z) | Reversed(Binary::Add, z),
                ref rest @ ..,
            ] if y == z => (Opcode::Blend, y, number(scale)?, rest),
            [ref scale, With(Binary::Add, y) | Reversed(Binary::Add, y), ref rest @ ..] => {
                (Opcode::ScaleAdd, y, number(scale)?, rest)
            }
            [ref scale, Reversed(Binary::Sub, y), ref rest @ ..] => {
                (Opcode::ScaleSubFrom, y, number(scale)?, rest)
            }
            [Instruction::Unary(Unary::FlushSubnormal), Instruction::Store(slot), ref rest @ ..] => {
                (Opcode::FlushAndStore, Source::full(slot), Slot::NOWHERE, rest)
            }
            _ => return None,
        };
        self.with_operand(opcode, source);
        self.ops.last_mut()?.factor = factor;
        Some(rest)
    }

    fn push(&mut self, opcode: Opcode, cursor: u8, slot: Slot, spans: Spans) {
        self.ops.push(Op {
            opcode,
            cursor,
            spans: spans.bits(),
            function: Function::Floor,
            slot,
            factor: Slot::NOWHERE,
        });
    }

    /// An op with no operand. The interpreter still reads its cursor, so that must be one that gets set.
    fn alone(&mut self, opcode: Opcode, function: Option<Function>) {
        self.ops.push(Op {
            opcode,
            cursor: TEMPS,
            spans: 0,
            function: function.unwrap_or(Function::Floor),
            slot: Slot::NOWHERE,
            factor: Slot::NOWHERE,
        });
    }

    fn with_operand(&mut self, opcode: Opcode, source: Source) {
        match source {
            Source::Buffer(slot, spans) => {
                self.with_buffer(if spans[2] { opcode } else { opcode.of_scalars() }, OPERANDS, slot, spans)
            }
            Source::Temp(index) => self.push(opcode, TEMPS + index as u8, Slot::NOWHERE, Spans::ALL),
            Source::Product => self.push(opcode, PRODUCT, Slot::NOWHERE, Spans::ALL),
        }
    }

    fn with_buffer(&mut self, opcode: Opcode, family: u8, slot: Slot, spans: Spans) {
        let (cursor, dims, size) =
            (family + spans.bits(), self.blocks.map(|split| split.len), self.elem.size());
        if self.moving.iter().all(|moving| moving.cursor != cursor) {
            let (mut block_strides, mut copies) = ([0; 3], 1);
            for dim in (0..3).filter(|&dim| family == TOTALS && !spans[dim]) {
                block_strides[dim] = copies * spans.len(dims) * size;
                copies *= self.blocks[dim].parts;
            }
            self.moving.push(Moving {
                cursor,
                strides: spans.strides(dims).map(|stride| stride * size),
                block_strides,
            });
        }
        self.push(opcode, cursor, slot, spans);
    }
}
