//! The interpreter: runs a map's code on one tile of `N` vectors at a time.

use std::mem::MaybeUninit;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::code::{Compiled, Opcode, Place};
use super::{Block, MAX_TEMPS, Map, Reduction};
use crate::Number;
use crate::program::Frame;
use crate::simd::{Tail, Vector, lanes, load, load_tail, maximum, minimum, splat, store, store_tail};

/// How the vectors of a tile lie: side by side in one row, or one in each of `N` rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Across,
    Down,
}

/// A rectangle of a block that tiles of one size and direction cover.
pub(super) struct Region {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    pub(super) direction: Direction,
}

/// # Safety
/// As for `Map::run_block`. The region must lie in the block, and need all `N` vectors of each tile.
#[inline(never)]
pub(super) unsafe fn sweep<S: Simd, T: Number, const N: usize>(
    s: S,
    map: &Map,
    frame: Frame<'_>,
    block: &Block,
    region: Region,
) {
    s.vectorize(
        #[inline(always)]
        || {
            // One more than the code may use, for the condition of a select.
            let mut temps = MaybeUninit::<[[Vector<S, T>; N]; MAX_TEMPS + 1]>::uninit();
            let temps = temps.as_mut_ptr().cast();
            let (lanes, down) = (lanes::<S, T>(), region.direction == Direction::Down);
            let (height, width) = if down { (N, lanes) } else { (1, N * lanes) };
            for layer in block.ranges[0].clone() {
                let mut row = region.rows.start;
                while row < region.rows.end {
                    let mut column = region.columns.start;
                    while column < region.columns.end {
                        let last = Tail::of::<S, T>(region.columns.end - (column + width - lanes));
                        let others = if down { last } else { Tail::of::<S, T>(lanes) };
                        let tile = Tile::<S, T, N> {
                            s,
                            frame,
                            block,
                            temps,
                            at: [layer, row, column],
                            down,
                            last,
                            others,
                        };
                        // SAFETY: the tails keep the tile within the region.
                        unsafe { tile.run(map) };
                        column += width;
                    }
                    row += height;
                }
            }
        },
    );
}

struct Tile<'a, S: Simd, T: Number, const N: usize> {
    s: S,
    frame: Frame<'a>,
    block: &'a Block,
    temps: *mut [Vector<S, T>; N],
    at: [usize; 3],
    down: bool,
    /// The lanes in use of the last vector, and of each of the others.
    last: Tail,
    others: Tail,
}

// The safety contract of every method here: the tile lies within the map's space, the builder has
// checked each buffer against that space, and it has checked that temps are saved before use.
impl<S: Simd, T: Number, const N: usize> Tile<'_, S, T, N> {
    #[inline(always)]
    unsafe fn run(&self, map: &Map) {
        let (s, zero, one) = (self.s, splat(self.s, T::ZERO), splat(self.s, T::ONE));
        let mut value = [zero; N];
        for instruction in &map.code {
            macro_rules! each {
                ($x:ident => $result:expr) => {
                    for i in 0..N {
                        let $x = value[i];
                        value[i] = $result;
                    }
                };
            }
            // SAFETY: by the contract above.
            unsafe {
                if instruction.opcode.takes_operand() {
                    let operand = self.operand(instruction);
                    macro_rules! pairs {
                        ($x:ident, $y:ident => $result:expr) => {
                            for i in 0..N {
                                let ($x, $y) = (value[i], operand[i]);
                                value[i] = $result;
                            }
                        };
                    }
                    match instruction.opcode {
                        Opcode::Add => pairs!(x, y => x + y),
                        Opcode::Sub => pairs!(x, y => x - y),
                        Opcode::SubFrom => pairs!(x, y => y - x),
                        Opcode::Mul => pairs!(x, y => x * y),
                        Opcode::Div => pairs!(x, y => T::divide::<S>(x, y)),
                        Opcode::DivInto => pairs!(x, y => T::divide::<S>(y, x)),
                        Opcode::Pow => value = powers::<S, T, N>(value, operand),
                        Opcode::PowOf => value = powers::<S, T, N>(operand, value),
                        Opcode::Max => pairs!(x, y => maximum(x, y)),
                        Opcode::Min => pairs!(x, y => minimum(x, y)),
                        Opcode::MulOrZero => pairs!(x, y => x.simd_eq(zero).select(zero, x * y)),
                        Opcode::MulOrZeroBy => pairs!(x, y => y.simd_eq(zero).select(zero, x * y)),
                        Opcode::Gate => pairs!(x, y => y.simd_gt(zero).select(x, zero)),
                        Opcode::GateOf => pairs!(x, y => x.simd_gt(zero).select(y, zero)),
                        Opcode::Equal => pairs!(x, y => x.simd_eq(y).select(one, zero)),
                        Opcode::NotEqual => pairs!(x, y => x.simd_eq(y).select(zero, one)),
                        Opcode::Less => pairs!(x, y => x.simd_lt(y).select(one, zero)),
                        Opcode::LessEqual => pairs!(x, y => x.simd_le(y).select(one, zero)),
                        Opcode::Greater => pairs!(x, y => x.simd_gt(y).select(one, zero)),
                        Opcode::GreaterEqual => pairs!(x, y => x.simd_ge(y).select(one, zero)),
                        Opcode::Choose => {
                            self.temps.add(MAX_TEMPS).write(value);
                            value = operand;
                        }
                        Opcode::Otherwise => {
                            let conditions = &*self.temps.add(MAX_TEMPS);
                            for i in 0..N {
                                value[i] = conditions[i].simd_eq(zero).select(operand[i], value[i]);
                            }
                        }
                        _ => value = operand,
                    }
                    continue;
                }
                match (instruction.opcode, instruction.place) {
                    (Opcode::Neg, _) => each!(x => T::negate(s, x)),
                    (Opcode::Abs, _) => each!(x => x.abs()),
                    (Opcode::Relu, _) => each!(x => x.simd_le(zero).select(zero, x)),
                    (Opcode::Square, _) => each!(x => x * x),
                    (Opcode::Sqrt, _) => each!(x => T::root::<S>(x)),
                    (Opcode::FlushSubnormal, _) => {
                        each!(x => x.abs().simd_lt(splat(s, T::TINY)).select(zero, x))
                    }
                    (Opcode::Call(function), _) => {
                        // Through a copy, so that the running value's address never escapes the registers.
                        let mut arguments = value;
                        T::apply(s, function, &mut arguments);
                        value = arguments;
                    }
                    (Opcode::Save, Place::Temp { index }) => self.temps.add(index as usize).write(value),
                    (Opcode::Store, Place::Lanes(slot)) => {
                        self.write(
                            self.frame.start::<T>(slot).add(self.offset(instruction)),
                            self.step(instruction.strides[1]),
                            value,
                        );
                    }
                    (Opcode::Sum, Place::Total { index }) => {
                        self.reduce(Reduction::Sum, map, index, instruction, value)
                    }
                    (Opcode::Largest, Place::Total { index }) => {
                        self.reduce(Reduction::Max, map, index, instruction, value)
                    }
                    (Opcode::Smallest, Place::Total { index }) => {
                        self.reduce(Reduction::Min, map, index, instruction, value)
                    }
                    _ => {}
                }
            }
        }
    }

    #[inline(always)]
    fn offset(&self, instruction: &Compiled) -> usize {
        let [layer, row, column] = instruction.strides;
        self.at[0] * layer + self.at[1] * row + self.at[2] * column
    }

    /// From one vector of the tile to the next, in a buffer that has columns.
    #[inline(always)]
    fn step(&self, row_stride: usize) -> usize {
        if self.down { row_stride } else { lanes::<S, T>() }
    }

    #[inline(always)]
    fn tail(&self, i: usize) -> Tail {
        if i == N - 1 { self.last } else { self.others }
    }

    #[inline(always)]
    unsafe fn operand(&self, instruction: &Compiled) -> [Vector<S, T>; N] {
        // SAFETY: by the contract above.
        unsafe {
            let (start, row_stride) = match instruction.place {
                Place::Scalar(slot) => return [splat(self.s, *self.frame.start::<T>(slot)); N],
                Place::Temp { index } => return self.temps.add(index as usize).read(),
                Place::PerRow(slot) => {
                    let start = self.frame.start::<T>(slot).add(self.offset(instruction));
                    let mut vectors = [splat(self.s, *start); N];
                    if self.down {
                        for i in 1..N {
                            vectors[i] = splat(self.s, *start.add(i * instruction.strides[1]));
                        }
                    }
                    return vectors;
                }
                Place::Lanes(slot) => {
                    (self.frame.start::<T>(slot).add(self.offset(instruction)), instruction.strides[1])
                }
                _ => {
                    let fresh = self.block.fresh;
                    (
                        fresh.origin.cast::<T>().wrapping_add(self.at[1] * fresh.row_stride + self.at[2]),
                        fresh.row_stride,
                    )
                }
            };
            self.read(start, self.step(row_stride))
        }
    }

    #[inline(always)]
    unsafe fn read(&self, start: *const T, step: usize) -> [Vector<S, T>; N] {
        let mut vectors = [splat(self.s, T::ZERO); N];
        // SAFETY: by the contract above. If the last vector is whole, so are the others.
        unsafe {
            if self.last.is_whole::<S, T>() {
                for i in 0..N {
                    vectors[i] = load(self.s, start.add(i * step));
                }
            } else {
                for i in 0..N {
                    vectors[i] = load_tail(self.s, start.add(i * step), self.tail(i));
                }
            }
        }
        vectors
    }

    #[inline(always)]
    unsafe fn write(&self, start: *mut T, step: usize, vectors: [Vector<S, T>; N]) {
        // SAFETY: as in `read`.
        unsafe {
            if self.last.is_whole::<S, T>() {
                for i in 0..N {
                    store::<S, T>(start.add(i * step), vectors[i]);
                }
            } else {
                for i in 0..N {
                    store_tail::<S, T>(start.add(i * step), vectors[i], self.tail(i));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn reduce(
        &self,
        how: Reduction,
        map: &Map,
        index: u32,
        instruction: &Compiled,
        mut vectors: [Vector<S, T>; N],
    ) {
        let (total, strides, block) = (&map.totals[index as usize], instruction.strides, self.block);
        let (mut offset, mut first) = (self.offset(instruction), true);
        for dim in 0..3 {
            offset += block.index[dim] * total.block_strides[dim];
            // The tile that reaches a result first writes it, so results need no clearing.
            first &= (strides[dim] != 0) | (self.at[dim] == block.ranges[dim].start);
        }
        let (has_columns, one_result) = (strides[2] != 0, strides[if self.down { 1 } else { 2 }] == 0);
        if !has_columns && !self.last.is_whole::<S, T>() {
            for i in 0..N {
                vectors[i] = self.tail(i).or(self.s, vectors[i], splat(self.s, neutral::<T>(how)));
            }
        }
        // SAFETY: by the contract above; each block has its own part or copy of the result.
        unsafe {
            let start = self.frame.start::<T>(total.partials).add(offset);
            if one_result {
                let mut count = N;
                while count > 1 {
                    count /= 2;
                    for i in 0..count {
                        vectors[i] = combine::<S, T>(how, vectors[i], vectors[i + count]);
                    }
                }
            }
            match (has_columns, one_result) {
                (true, true) => {
                    let earlier = if first {
                        splat(self.s, neutral::<T>(how))
                    } else {
                        load_tail(self.s, start, self.last)
                    };
                    store_tail::<S, T>(start, combine::<S, T>(how, earlier, vectors[0]), self.last);
                }
                (true, false) => {
                    let step = self.step(strides[1]);
                    if !first {
                        let earlier = self.read(start, step);
                        for i in 0..N {
                            vectors[i] = combine::<S, T>(how, earlier[i], vectors[i]);
                        }
                    }
                    self.write(start, step, vectors);
                }
                (false, _) => {
                    for i in 0..N {
                        let (result, folded) =
                            (start.add(i * strides[1]), fold_lanes::<S, T>(how, vectors[i]));
                        *result = if first { folded } else { how.combine(*result, folded) };
                        if one_result {
                            break;
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn neutral<T: Number>(how: Reduction) -> T {
    match how {
        Reduction::Sum => T::ZERO,
        Reduction::Max => T::LOWEST,
        Reduction::Min => T::HIGHEST,
    }
}

#[inline(always)]
fn combine<S: Simd, T: Number>(how: Reduction, a: Vector<S, T>, b: Vector<S, T>) -> Vector<S, T> {
    match how {
        Reduction::Sum => a + b,
        Reduction::Max => maximum(a, b),
        Reduction::Min => minimum(a, b),
    }
}

#[inline(always)]
fn fold_lanes<S: Simd, T: Number>(how: Reduction, vector: Vector<S, T>) -> T {
    match how {
        Reduction::Sum => vector.reduce_sum(),
        _ if vector.simd_ne(vector).any_true() => T::from_f64(f64::NAN),
        Reduction::Max => vector.reduce_max(),
        Reduction::Min => vector.reduce_min(),
    }
}

/// Lane by lane: `exp(y log x)` would lose digits, and the runtime turns small whole powers into products.
#[inline(always)]
fn powers<S: Simd, T: Number, const N: usize>(
    mut bases: [Vector<S, T>; N],
    exponents: [Vector<S, T>; N],
) -> [Vector<S, T>; N] {
    #[inline(never)]
    fn raise<S: Simd, T: Number>(bases: &mut [Vector<S, T>], exponents: &[Vector<S, T>]) {
        for (bases, exponents) in bases.iter_mut().zip(exponents) {
            bases.as_mut_slice().iter_mut().zip(exponents.as_slice()).for_each(|(x, &y)| *x = x.power(y));
        }
    }
    raise::<S, T>(&mut bases, &exponents);
    bases
}
