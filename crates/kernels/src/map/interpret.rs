//! The interpreter: runs a map's code on one tile of `N` vectors at a time.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;

use super::code::{CURSORS, Code, Op, Opcode, PRODUCT, TEMPS, WHOLE_SPACE};
use super::tiling::{Direction, GROUP, GROUPED_TILE, Region, is_compiled};
use super::{Block, MAX_TEMPS, Reduction};
use crate::Number;
use crate::program::Frame;
use crate::simd::{
    Function, Tail, Vector, has_free_masks, lanes, load, load_tail, maximum, minimum, prefetch,
    prefetch_to_write, splat, store, store_flags, store_tail, unrolled,
};

/// How many vectors of a tile lie side by side before the next step.
const fn group(tile: usize) -> usize {
    if tile == GROUPED_TILE { GROUP } else { 1 }
}

/// Where a tile's first vector is within a buffer, and how far apart its groups are, in bytes.
#[derive(Clone, Copy)]
struct Cursor {
    offset: usize,
    step: usize,
}

/// # Safety
/// As for `Map::run_block`. The region must lie in the block.
#[inline(always)]
pub(super) unsafe fn sweep<S: Simd, T: Number>(
    s: S,
    code: &Code,
    frame: Frame<'_>,
    block: &Block,
    region: &Region,
) {
    macro_rules! by_size {
        ($($vectors:tt)*) => {$(
            if const { is_compiled($vectors, size_of::<Vector<S, T>>()) } && region.vectors == $vectors {
                // SAFETY: by this function's contract.
                unsafe { sweep_tiles::<S, T, $vectors>(s, code, frame, block, region) };
            }
        )*};
    }
    by_size!(1 2 3 4 8 GROUPED_TILE);
}

/// # Safety
/// As for `sweep`, with tiles of `N` vectors.
#[inline(never)]
unsafe fn sweep_tiles<S: Simd, T: Number, const N: usize>(
    s: S,
    code: &Code,
    frame: Frame<'_>,
    block: &Block,
    region: &Region,
) {
    // SAFETY: every cursor that an op uses is set before the first tile, and the tails keep each
    // tile within the region.
    s.vectorize(
        #[inline(always)]
        move || unsafe {
            // The code's own temps, then the value that `Choose` sets aside, then an operand.
            let mut temps = MaybeUninit::<[[Vector<S, T>; N]; MAX_TEMPS + 2]>::uninit();
            let mut cursors = MaybeUninit::<[Cursor; CURSORS]>::uninit();
            let (temps, cursors) =
                (temps.as_mut_ptr().cast::<[Vector<S, T>; N]>(), cursors.as_mut_ptr().cast::<Cursor>());
            let (lanes, down) = (lanes::<S, T>(), region.direction == Direction::Down);
            let (height, width) = if down { (N / group(N), group(N) * lanes) } else { (1, N * lanes) };
            let step = |[_, row, column]: [usize; 3]| if down { row } else { column * group(N) * lanes };
            for temp in 0..code.temps {
                let cursor = Cursor {
                    offset: temps.add(temp).expose_provenance(),
                    step: group(N) * size_of::<Vector<S, T>>(),
                };
                cursors.add(TEMPS as usize + temp).write(cursor);
            }

            // In bytes: a few tiles on, which in a narrow region is some rows down.
            let ahead = match region.columns.len() < 4 * width.max(256) && region.rows.len() > 1 {
                true => code.row_bytes * (2 * height).max(1024 / region.columns.len().max(128)),
                false => 3 * width.max(128) * size_of::<T>(),
            };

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
                    let offset = block
                        .fresh
                        .origin
                        .wrapping_add(at[1] * strides[1] + at[2] * strides[2])
                        .expose_provenance();
                    cursors.add(PRODUCT.into()).write(Cursor { offset, step: step(strides) });
                }
                macro_rules! request {
                    ($how:ident, $slots:expr) => {
                        for &slot in $slots {
                            let Cursor { offset, step } = *cursors.add(WHOLE_SPACE.into());
                            let start = frame.start::<u8>(slot).wrapping_add(offset + ahead);
                            for i in 0..N {
                                $how(start.wrapping_add(
                                    i / group(N) * step + i % group(N) * size_of::<Vector<S, T>>(),
                                ));
                            }
                        }
                    };
                }
                request!(prefetch, &code.streams);
                request!(prefetch_to_write, &code.claimed);
                let last = Tail::of::<S, T>(region.columns.end - (at[2] + width - lanes));
                let others = if down { last } else { Tail::of::<S, T>(lanes) };
                let begun = u8::from(at[0] != block.start[0])
                    | u8::from(at[1] != block.start[1]) << 1
                    | u8::from(at[2] != block.start[2]) << 2;
                // Without free masks both kinds of tile load whole vectors, so one copy of the code serves.
                if const { has_free_masks::<S>() } && last.is_whole::<S, T>() {
                    Tile::<S, T, N, true> { s, temps, down, begun, last, others }
                        .run(&code.ops, frame, cursors);
                } else if const { N < GROUPED_TILE } {
                    Tile::<S, T, N, false> { s, temps, down, begun, last, others }
                        .run(&code.ops, frame, cursors);
                }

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
        },
    );
}

struct Tile<S: Simd, T: Number, const N: usize, const WHOLE: bool> {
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
    fn group(self, index: usize) -> *mut T {
        self.start.wrapping_byte_add(index * self.step)
    }
}

// The safety contract of every method here: the tile lies within the map's space, the builder has
// checked each buffer against that space, and it has checked that temps are saved before use.
impl<S: Simd, T: Number, const N: usize, const WHOLE: bool> Tile<S, T, N, WHOLE> {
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
                if const { !has_free_masks::<S>() } && !self.is_whole() && op.opcode.reads_vectors() {
                    // Padded once here, so that each op below can load whole vectors.
                    self.temps.add(MAX_TEMPS + 1).write(self.read(run));
                    run =
                        Run { start: self.temps.add(MAX_TEMPS + 1).cast(), step: size_of::<Vector<S, T>>() };
                }
                let aside = self.temps.add(MAX_TEMPS);

                macro_rules! each {
                    ($i:ident, $x:ident => $result:expr) => {
                        unrolled!($i < N => {
                            let $x = value[$i];
                            value[$i] = $result;
                        })
                    };
                }
                macro_rules! ops {
                    ($i:ident, $x:ident, $y:ident; $($vectors:ident $scalars:ident $(by $factor:ident)? => $result:expr,)* ; $($other:ident => $body:expr,)*) => {
                        match op.opcode {
                            $(Opcode::$vectors => { $(let $factor = splat(s, *frame.start::<T>(op.factor));)? each!($i, $x => {
                                let $y = if const { has_free_masks::<S>() && !WHOLE } { load_tail(s, self.vector(run, $i), self.tail($i)) } else { load(s, self.vector(run, $i)) };
                                $result
                            }) },
                            Opcode::$scalars => { $(let $factor = splat(s, *frame.start::<T>(op.factor));)? each!($i, $x => {
                                let $y = splat(s, *run.group($i / group(N)));
                                $result
                            }) },)*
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
                        aside.cast::<Vector<S, T>>().add(i).write(x);
                        y
                    },
                    Otherwise OtherwiseS => (*aside)[i].simd_eq(zero).select(y, x),
                    ScaleAdd ScaleAddS by factor => x * factor + y,
                    ScaleSubFrom ScaleSubFromS by factor => y - x * factor,
                    Blend BlendS by factor => (x - y) * factor + y,
                    ;
                    Neg => each!(i, x => T::negate(s, x)),
                    Abs => each!(i, x => x.abs()),
                    Relu => each!(i, x => x.simd_le(zero).select(zero, x)),
                    Square => each!(i, x => x * x),
                    Sqrt => each!(i, x => T::root::<S>(x)),
                    FlushSubnormal => each!(i, x => T::flush(s, x)),
                    // The commonest two are worth their code in the largest tile.
                    Call => if const { N == GROUPED_TILE } && op.function == Function::Tanh {
                        each!(i, x => T::inlined(s, Function::Tanh, x))
                    } else if const { N == GROUPED_TILE } && op.function == Function::Sigmoid {
                        each!(i, x => T::inlined(s, Function::Sigmoid, x))
                    } else {
                        // Through a copy, so that the running value's address never escapes the registers.
                        let mut arguments = value;
                        T::apply(s, op.function, &mut arguments);
                        value = arguments;
                    },
                    Pow => {
                        let mut bases = value;
                        T::raise(s, &mut bases, &*aside);
                        value = bases;
                    },
                    Swap => value = aside.replace(value),
                    Save => run.start.cast::<[Vector<S, T>; N]>().write(value),
                    Store => self.write(run, value),
                    StoreFlags => {
                        let start = frame.start::<bool>(op.slot).add(offset / size_of::<T>());
                        let flags = Run { start, step: step / size_of::<T>() };
                        unrolled!(i < N => store_flags::<S, T>(s, self.vector(flags, i), value[i], self.tail(i)));
                    },
                    FlushAndStore => {
                        each!(i, x => T::flush(s, x));
                        self.write(run, value);
                    },
                    Sum => self.reduce(Reduction::Sum, op.spans, run, value),
                    Largest => self.reduce(Reduction::Max, op.spans, run, value),
                    Smallest => self.reduce(Reduction::Min, op.spans, run, value),
                }
            }
        }
    }

    #[inline(always)]
    fn vector<U>(&self, run: Run<U>, i: usize) -> *mut U {
        run.group(i / group(N)).wrapping_add(i % group(N) * lanes::<S, T>())
    }

    #[inline(always)]
    fn is_whole(&self) -> bool {
        if const { has_free_masks::<S>() } { WHOLE } else { self.last.is_whole::<S, T>() }
    }

    #[inline(always)]
    fn tail(&self, i: usize) -> Tail {
        if i == N - 1 { self.last } else { self.others }
    }

    #[inline(always)]
    unsafe fn read(&self, run: Run<T>) -> [Vector<S, T>; N] {
        let mut vectors = [splat(self.s, T::ZERO); N];
        unrolled!(i < N => {
            // SAFETY: by the contract above.
            vectors[i] = unsafe { if self.is_whole() { load(self.s, self.vector(run, i)) } else { load_tail(self.s, self.vector(run, i), self.tail(i)) } };
        });
        vectors
    }

    #[inline(always)]
    unsafe fn write(&self, run: Run<T>, vectors: [Vector<S, T>; N]) {
        // SAFETY: by the contract above. If the last vector is whole, so are the others.
        unsafe {
            if self.is_whole() {
                unrolled!(i < N => {
                    store::<S, T>(self.vector(run, i), vectors[i]);
                });
            } else {
                unrolled!(i < N => {
                    store_tail::<S, T>(self.vector(run, i), vectors[i], self.tail(i));
                });
            }
        }
    }

    #[inline(always)]
    unsafe fn reduce(&self, how: Reduction, spans: u8, run: Run<T>, mut vectors: [Vector<S, T>; N]) {
        // The tile that reaches a result first writes it, so results need no clearing.
        let first = self.begun & !spans == 0;
        let has_columns = spans & 0b100 != 0;
        let one_result = spans & (if self.down { 0b010 } else { 0b100 }) == 0;
        if !has_columns && !self.is_whole() {
            unrolled!(i < N => {
                vectors[i] = self.tail(i).or(self.s, vectors[i], splat(self.s, neutral::<T>(how)));
            });
        }
        // SAFETY: by the contract above; each block has its own part or copy of the result.
        unsafe {
            match (has_columns, one_result) {
                (true, true) => {
                    fold_onto::<S, T, N>(how, &mut vectors, group(N));
                    unrolled!(i < group(N) => {
                        let to = self.vector(run, i);
                        if !first {
                            let earlier = if self.is_whole() { load(self.s, to) } else { load_tail(self.s, to, self.last) };
                            vectors[i] = combine::<S, T>(how, earlier, vectors[i]);
                        }
                        if self.is_whole() { store::<S, T>(to, vectors[i]) } else { store_tail::<S, T>(to, vectors[i], self.last) }
                    });
                }
                (true, false) => {
                    if !first {
                        let earlier = self.read(run);
                        unrolled!(i < N => {
                            vectors[i] = combine::<S, T>(how, earlier[i], vectors[i]);
                        });
                    }
                    self.write(run, vectors);
                }
                (false, true) => {
                    fold_onto::<S, T, N>(how, &mut vectors, 1);
                    let folded = fold_lanes::<S, T>(how, vectors[0]);
                    *run.start = if first { folded } else { how.combine(*run.start, folded) };
                }
                (false, false) => {
                    unrolled!(row < N / group(N) => {
                        let mut total = vectors[row * group(N)];
                        unrolled!(i < group(N) - 1 => total = combine::<S, T>(how, total, vectors[row * group(N) + i + 1]));
                        let folded = fold_lanes::<S, T>(how, total);
                        *run.group(row) = if first { folded } else { how.combine(*run.group(row), folded) };
                    });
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

/// Combines the vectors into the first `kept`, pairwise, for a short chain of dependencies and of roundings.
#[inline(always)]
fn fold_onto<S: Simd, T: Number, const N: usize>(
    how: Reduction,
    vectors: &mut [Vector<S, T>; N],
    kept: usize,
) {
    macro_rules! halve {
        ($($gap:literal)*) => {$(unrolled!(i < $gap => {
            if $gap >= kept && i + $gap < N {
                vectors[i] = combine::<S, T>(how, vectors[i], vectors[i + $gap]);
            }
        });)*};
    }
    halve!(8 4 2 1);
}
