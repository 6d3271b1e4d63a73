//! The interpreter: runs a map's code on one tile of `N` vectors at a time.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;

use super::code::{CURSORS, Code, Op, Opcode, PRODUCT, TEMPS};
use super::tiling::{Direction, Region};
use super::{Block, MAX_TEMPS, Reduction};
use crate::Number;
use crate::program::Frame;
use crate::simd::{Tail, Vector, has_free_masks, lanes, load, load_tail, maximum, minimum, splat, store, store_tail};

/// Where a tile's first vector is within a buffer, and how far apart its vectors are, in bytes.
#[derive(Clone, Copy)]
struct Cursor {
    offset: usize,
    step: usize,
}

/// # Safety
/// As for `Map::run_block`. The region must lie in the block.
#[inline(always)]
pub(super) unsafe fn sweep<S: Simd, T: Number>(s: S, code: &Code, frame: Frame<'_>, block: &Block, region: &Region) {
    // SAFETY: by this function's contract.
    unsafe {
        match region.vectors {
            1 => sweep_tiles::<S, T, 1>(s, code, frame, block, region),
            2 => sweep_tiles::<S, T, 2>(s, code, frame, block, region),
            3 => sweep_tiles::<S, T, 3>(s, code, frame, block, region),
            4 => sweep_tiles::<S, T, 4>(s, code, frame, block, region),
            16 if const { has_free_masks::<S>() } => sweep_tiles::<S, T, 16>(s, code, frame, block, region),
            _ if const { size_of::<S::f32s>() > 16 || cfg!(target_arch = "aarch64") } => sweep_tiles::<S, T, 8>(s, code, frame, block, region),
            _ => unreachable!("portable tiles have at most four vectors"),
        }
    }
}

/// # Safety
/// As for `sweep`, with tiles of `N` vectors.
#[inline(never)]
unsafe fn sweep_tiles<S: Simd, T: Number, const N: usize>(s: S, code: &Code, frame: Frame<'_>, block: &Block, region: &Region) {
    // SAFETY: every cursor that an op uses is set before the first tile, and the tails keep each
    // tile within the region.
    s.vectorize(#[inline(always)] move || unsafe {
        // The code's own temps, then the condition of a select, then an operand.
        let mut temps = MaybeUninit::<[[Vector<S, T>; N]; MAX_TEMPS + 2]>::uninit();
        let mut cursors = MaybeUninit::<[Cursor; CURSORS]>::uninit();
        let (temps, cursors) = (temps.as_mut_ptr().cast::<[Vector<S, T>; N]>(), cursors.as_mut_ptr().cast::<Cursor>());
        let (lanes, down) = (lanes::<S, T>(), region.direction == Direction::Down);
        let (height, width) = if down { (N, lanes) } else { (1, N * lanes) };
        let step = |[_, row, column]: [usize; 3]| if down { row } else { column * lanes };
        for temp in 0..code.temps {
            let cursor = Cursor { offset: temps.add(temp).expose_provenance(), step: size_of::<Vector<S, T>>() };
            cursors.add(TEMPS as usize + temp).write(cursor);
        }

        let mut at = [block.start[0], region.rows.start, region.columns.start];
        loop {
            for moving in &code.moving {
                let mut offset = 0;
                for dim in 0..3 {
                    offset += at[dim] * moving.strides[dim];
                }
                if block.index != [0; 3] {
                    for dim in 0..3 {
                        offset += block.index[dim] * moving.block_strides[dim];
                    }
                }
                cursors.add(moving.cursor.into()).write(Cursor { offset, step: step(moving.strides) });
            }
            if code.reads_product {
                let strides = [0, block.fresh.row_stride * size_of::<T>(), size_of::<T>()];
                let offset = block.fresh.origin.wrapping_add(at[1] * strides[1] + at[2] * strides[2]).expose_provenance();
                cursors.add(PRODUCT.into()).write(Cursor { offset, step: step(strides) });
            }
            let last = Tail::of::<S, T>(region.columns.end - (at[2] + width - lanes));
            let others = if down { last } else { Tail::of::<S, T>(lanes) };
            let begun = u8::from(at[0] != block.start[0]) | u8::from(at[1] != block.start[1]) << 1 | u8::from(at[2] != block.start[2]) << 2;
            Tile::<S, T, N> { s, temps, down, begun, last, others }.run(&code.ops, frame, cursors);

            at = if at[2] + width < region.columns.end {
                [at[0], at[1], at[2] + width]
            } else if at[1] + height < region.rows.end {
                [at[0], at[1] + height, region.columns.start]
            } else if at[0] + 1 < block.end_layer {
                [at[0] + 1, region.rows.start, region.columns.start]
            } else {
                break;
            };
        }
    });
}

struct Tile<S: Simd, T: Number, const N: usize> {
    s: S,
    temps: *mut [Vector<S, T>; N],
    down: bool,
    /// A bit for each dimension along which the tile is past the start of its block.
    begun: u8,
    /// The lanes in use of the last vector, and of each of the others.
    last: Tail,
    others: Tail,
}

/// The vectors of one operand or result.
#[derive(Clone, Copy)]
struct Run<T> {
    start: *mut T,
    step: usize,
}

impl<T> Run<T> {
    #[inline(always)]
    fn at(self, i: usize) -> *mut T {
        self.start.wrapping_byte_add(i * self.step)
    }
}

// The safety contract of every method here: the tile lies within the map's space, the builder has
// checked each buffer against that space, and it has checked that temps are saved before use.
impl<S: Simd, T: Number, const N: usize> Tile<S, T, N> {
    #[inline(always)]
    unsafe fn run(&self, ops: &[Op], frame: Frame<'_>, cursors: *const Cursor) {
        let (s, zero, one) = (self.s, splat(self.s, T::ZERO), splat(self.s, T::ONE));
        let mut value = [zero; N];
        for op in ops {
            // SAFETY: by the contract above.
            unsafe {
                let Cursor { offset, step } = *cursors.add(op.cursor.into());
                let address = frame.start::<T>(op.slot).expose_provenance().wrapping_add(offset);
                let mut run = Run::<T> { start: std::ptr::with_exposed_provenance_mut(address), step };
                if !has_free_masks::<S>() && !self.last.is_whole::<S, T>() && op.opcode.reads_vectors() {
                    // Padded once here, so that each op below can load whole vectors.
                    self.temps.add(MAX_TEMPS + 1).write(self.read(run));
                    run = Run { start: self.temps.add(MAX_TEMPS + 1).cast(), step: size_of::<Vector<S, T>>() };
                }
                let conditions = self.temps.add(MAX_TEMPS);

                macro_rules! each {
                    ($i:ident, $x:ident => $result:expr) => {
                        for $i in 0..N {
                            let $x = value[$i];
                            value[$i] = $result;
                        }
                    };
                }
                macro_rules! ops {
                    ($i:ident, $x:ident, $y:ident; $($vectors:ident $scalars:ident => $result:expr,)* ; $($other:ident => $body:expr,)*) => {
                        match op.opcode {
                            $(Opcode::$vectors => each!($i, $x => {
                                let $y = if has_free_masks::<S>() { load_tail(s, run.at($i), self.tail($i)) } else { load(s, run.at($i)) };
                                $result
                            }),
                            Opcode::$scalars => each!($i, $x => {
                                let $y = splat(s, *run.at($i));
                                $result
                            }),)*
                            $(Opcode::$other => $body,)*
                        }
                    };
                }
                ops! { i, x, y;
                    Load LoadS => (x, y).1,
                    Add AddS => x + y,
                    Sub SubS => x - y,
                    SubFrom SubFromS => y - x,
                    Mul MulS => x * y,
                    Div DivS => T::divide::<S>(x, y),
                    DivInto DivIntoS => T::divide::<S>(y, x),
                    Pow PowS => power::<S, T>(x, y),
                    PowOf PowOfS => power::<S, T>(y, x),
                    Max MaxS => maximum(x, y),
                    Min MinS => minimum(x, y),
                    MulOrZero MulOrZeroS => x.simd_ne(zero).select(x * y, zero),
                    MulOrZeroBy MulOrZeroByS => y.simd_ne(zero).select(x * y, zero),
                    Gate GateS => y.simd_gt(zero).select(x, zero),
                    GateOf GateOfS => x.simd_gt(zero).select(y, zero),
                    Equal EqualS => x.simd_eq(y).select(one, zero),
                    NotEqual NotEqualS => x.simd_ne(y).select(one, zero),
                    Less LessS => x.simd_lt(y).select(one, zero),
                    LessEqual LessEqualS => x.simd_le(y).select(one, zero),
                    Greater GreaterS => x.simd_gt(y).select(one, zero),
                    GreaterEqual GreaterEqualS => x.simd_ge(y).select(one, zero),
                    Choose ChooseS => {
                        conditions.cast::<Vector<S, T>>().add(i).write(x);
                        y
                    },
                    Otherwise OtherwiseS => (*conditions)[i].simd_eq(zero).select(y, x),
                    ;
                    Neg => each!(i, x => T::negate(s, x)),
                    Abs => each!(i, x => x.abs()),
                    Relu => each!(i, x => x.simd_le(zero).select(zero, x)),
                    Square => each!(i, x => x * x),
                    Sqrt => each!(i, x => T::root::<S>(x)),
                    FlushSubnormal => each!(i, x => x.abs().simd_lt(splat(s, T::TINY)).select(zero, x)),
                    Call => {
                        // Through a copy, so that the running value's address never escapes the registers.
                        let mut arguments = value;
                        T::apply(s, op.function, &mut arguments);
                        value = arguments;
                    },
                    Save => run.start.cast::<[Vector<S, T>; N]>().write(value),
                    Store => self.write(run, value),
                    Sum => self.reduce(Reduction::Sum, op.spans, run, value),
                    Largest => self.reduce(Reduction::Max, op.spans, run, value),
                    Smallest => self.reduce(Reduction::Min, op.spans, run, value),
                }
            }
        }
    }

    #[inline(always)]
    fn tail(&self, i: usize) -> Tail {
        if i == N - 1 { self.last } else { self.others }
    }

    #[inline(always)]
    unsafe fn read(&self, run: Run<T>) -> [Vector<S, T>; N] {
        let mut vectors = [splat(self.s, T::ZERO); N];
        for i in 0..N {
            // SAFETY: by the contract above.
            vectors[i] = unsafe { load_tail(self.s, run.at(i), self.tail(i)) };
        }
        vectors
    }

    #[inline(always)]
    unsafe fn write(&self, run: Run<T>, vectors: [Vector<S, T>; N]) {
        // SAFETY: by the contract above. If the last vector is whole, so are the others.
        unsafe {
            if self.last.is_whole::<S, T>() {
                for i in 0..N {
                    store::<S, T>(run.at(i), vectors[i]);
                }
            } else {
                for i in 0..N {
                    store_tail::<S, T>(run.at(i), vectors[i], self.tail(i));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn reduce(&self, how: Reduction, spans: u8, run: Run<T>, mut vectors: [Vector<S, T>; N]) {
        // The tile that reaches a result first writes it, so results need no clearing.
        let first = self.begun & !spans == 0;
        let has_columns = spans & 0b100 != 0;
        let one_result = spans & (if self.down { 0b010 } else { 0b100 }) == 0;
        if !has_columns && !self.last.is_whole::<S, T>() {
            for i in 0..N {
                vectors[i] = self.tail(i).or(self.s, vectors[i], splat(self.s, neutral::<T>(how)));
            }
        }
        // SAFETY: by the contract above; each block has its own part or copy of the result.
        unsafe {
            match (has_columns, one_result) {
                (true, true) => {
                    let mut total = combine_all::<S, T, N>(how, vectors);
                    if !first {
                        total = combine::<S, T>(how, load_tail(self.s, run.start, self.last), total);
                    }
                    if self.last.is_whole::<S, T>() { store::<S, T>(run.start, total) } else { store_tail::<S, T>(run.start, total, self.last) }
                }
                (true, false) => {
                    if !first {
                        let earlier = self.read(run);
                        for i in 0..N {
                            vectors[i] = combine::<S, T>(how, earlier[i], vectors[i]);
                        }
                    }
                    self.write(run, vectors);
                }
                (false, true) => {
                    let folded = fold_lanes::<S, T>(how, combine_all::<S, T, N>(how, vectors));
                    *run.start = if first { folded } else { how.combine(*run.start, folded) };
                }
                (false, false) => {
                    for i in 0..N {
                        let folded = fold_lanes::<S, T>(how, vectors[i]);
                        *run.at(i) = if first { folded } else { how.combine(*run.at(i), folded) };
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

/// Pairwise, for a short chain of dependencies and of roundings.
#[inline(always)]
fn combine_all<S: Simd, T: Number, const N: usize>(how: Reduction, mut vectors: [Vector<S, T>; N]) -> Vector<S, T> {
    for gap in [8, 4, 2, 1] {
        for i in 0..gap {
            if i + gap < N {
                vectors[i] = combine::<S, T>(how, vectors[i], vectors[i + gap]);
            }
        }
    }
    vectors[0]
}

/// Lane by lane: `exp(y log x)` would lose digits, and the runtime turns small whole powers into products.
#[inline(never)]
fn power<S: Simd, T: Number>(mut bases: Vector<S, T>, exponents: Vector<S, T>) -> Vector<S, T> {
    bases.as_mut_slice().iter_mut().zip(exponents.as_slice()).for_each(|(x, &y)| *x = x.power(y));
    bases
}
