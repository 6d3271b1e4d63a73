//! The kernel for a left factor that is mostly zeros, as images, one-hot columns, ReLU outputs and
//! their gradients are.
//!
//! A row of the result stays in registers. A bit mask of the row's next 64 factors says which rows
//! of the packed panel to add to it.

use fearless_simd::prelude::*;

use super::dense::{Start, write_row};
use super::scratch::Scratch;
use super::transpose_cost;
use super::view::{Target, View, WIDEST_PANEL};
use crate::Number;
use crate::simd::{Tail, lanes, load, load_tail, prefetch, splat};
use crate::split::Split;

const DEPTH: usize = u64::BITS as usize;
const SAMPLES: usize = 16;

/// The cycles that this kernel would take, judged from a sample of `a`, if they are below `limit`.
///
/// # Safety
/// `a` must be valid.
#[inline]
pub(super) unsafe fn cost_if_below<S: Simd, T: Number>(
    s: S,
    a: View<T>,
    b: View<T>,
    limit: usize,
) -> Option<usize> {
    let lanes = lanes::<S, T>();
    let vectors = b.columns.div_ceil(lanes);
    let panels = vectors.div_ceil(WIDEST_PANEL);
    let masks = a.rows * a.columns.div_ceil(DEPTH) * panels;
    let packing =
        if b.has_rows_in_line() { b.rows * vectors } else { transpose_cost(lanes, b.rows, b.columns) };
    let fixed = packing + masks * (16 + DEPTH / lanes * 2) + masks / panels * vectors * 2;
    // A term waits four cycles for the one before it, or else for its loads.
    let all_terms = a.rows * a.columns * (5 * panels).max(vectors * 11 / 16);
    // Below one element in ten, few real factors are found, and looking has its price.
    if fixed + all_terms / 10 >= limit {
        return None;
    }
    // SAFETY: by this function's contract.
    let (nonzero, seen) = unsafe { sample(s, if a.has_rows_in_line() { a } else { a.transposed() }) };
    Some(fixed + all_terms / seen * nonzero).filter(|&cost| cost < limit)
}

/// Counts the elements that are not zero, and all that were seen, in stretches spread over the matrix.
///
/// # Safety
/// `stored` must be valid, with its rows in line.
#[inline(never)]
unsafe fn sample<S: Simd, T: Number>(s: S, stored: View<T>) -> (usize, usize) {
    s.vectorize(
        #[inline(always)]
        move || {
            let (width, mut nonzero) = (stored.columns.min(DEPTH), 0);
            for sample in 0..SAMPLES {
                let row = (2 * sample + 1) * stored.rows / (2 * SAMPLES);
                let column = (sample * 7 % SAMPLES) * (stored.columns - width) / (SAMPLES - 1);
                // SAFETY: the stretch lies within that row.
                nonzero += unsafe { nonzeros(s, stored.at(row, column), width) }.count_ones() as usize;
            }
            (nonzero, SAMPLES * width)
        },
    )
}

/// A bit for each of `count <= 64` elements, set where it is not zero.
///
/// # Safety
/// The elements must be readable.
#[inline(always)]
unsafe fn nonzeros<S: Simd, T: Number>(s: S, start: *const T, count: usize) -> u64 {
    let (lanes, zero, mut mask) = (lanes::<S, T>(), splat(s, T::ZERO), 0);
    // SAFETY: by this function's contract; lanes past the tail load as zeros.
    unsafe {
        if count == DEPTH {
            for vector in 0..DEPTH / lanes {
                mask |= load(s, start.add(vector * lanes)).simd_ne(zero).to_bitmask() << (vector * lanes);
            }
        } else {
            let mut at = 0;
            while at < count {
                mask |= load_tail(s, start.add(at), Tail::of::<S, T>(count - at)).simd_ne(zero).to_bitmask()
                    << at;
                at += lanes;
            }
        }
    }
    mask
}

/// Transposes a square of bits by swapping ever smaller off-diagonal squares.
#[inline(always)]
fn transpose_bits(rows: &mut [u64; DEPTH]) {
    macro_rules! swap_squares {
        ($($size:literal)*) => {$(
            let low_halves = u64::MAX / ((1 << $size) + 1);
            for upper in 0..DEPTH / (2 * $size) {
                for row in upper * 2 * $size..upper * 2 * $size + $size {
                    let differ = ((rows[row] >> $size) ^ rows[row + $size]) & low_halves;
                    rows[row] ^= differ << $size;
                    rows[row + $size] ^= differ;
                }
            }
        )*};
    }
    swap_squares!(32 16 8 4 2 1);
}

/// `c = a · b`, with the same NaNs and infinities as the dense kernel gives.
///
/// # Safety
/// As for the dense kernel.
pub(super) unsafe fn multiply<S: Simd, T: Number>(
    s: S,
    a: View<T>,
    b: View<T>,
    c: Target<T>,
    scratch: Scratch,
) {
    let lanes = lanes::<S, T>();
    for columns in Split::by_size(b.columns, lanes, WIDEST_PANEL * lanes).ranges() {
        for depth in Split::by_size(b.rows, 16, DEPTH).ranges() {
            let start = if depth.start == 0 { Start::Afresh } else { Start::Onward };
            let next = b.part(depth.end..b.rows.min(depth.end + DEPTH), columns.clone());
            let (a, b, c) =
                (a.part(0..a.rows, depth.clone()), b.part(depth, columns.clone()), c.at(0, columns.start));
            // SAFETY: the parts lie within the factors, and this one of `b` fits the panel.
            unsafe {
                let b = b.packed(s, scratch.panel());
                macro_rules! by_width {
                    ($($vectors:literal)*) => {
                        match b.columns.div_ceil(lanes) {
                            $($vectors => panel_product::<S, T, $vectors>(s, a, b, c, start, next),)*
                            _ => unreachable!("no panel is wider than the widest row"),
                        }
                    };
                }
                by_width!(1 2 3 4 5 6 7 8);
            }
        }
    }
}

/// # Safety
/// As for `multiply`; `b` must be packed, `VECTORS` wide and at most 64 deep. `next` is only prefetched.
#[inline(never)]
unsafe fn panel_product<S: Simd, T: Number, const VECTORS: usize>(
    s: S,
    a: View<T>,
    b: View<T>,
    c: Target<T>,
    start: Start,
    next: View<T>,
) {
    if !T::ELEM.is_float() {
        unreachable!("only floats are sampled");
    }
    // SAFETY: by this function's contract; a mask has bits only for elements within `a`.
    s.vectorize(
        #[inline(always)]
        move || unsafe {
            let (lanes, zero) = (lanes::<S, T>(), splat(s, T::ZERO));
            let tail = Tail::of::<S, T>(b.columns - (VECTORS - 1) * lanes);
            let never_skipped =
                if is_finite::<S, T, VECTORS>(s, b) { 0 } else { u64::MAX >> (DEPTH - b.rows) };
            let next = if next.has_rows_in_line() { next } else { next.transposed() };

            let mut masks = [0; DEPTH];
            for first in (0..a.rows).step_by(DEPTH) {
                let count = DEPTH.min(a.rows - first);
                if !a.has_rows_in_line() {
                    masks = [0; DEPTH];
                    for step in 0..a.columns {
                        masks[step] = nonzeros(s, a.at(first, step), count);
                    }
                    transpose_bits(&mut masks);
                }
                for row in first..first + count {
                    if row < next.rows {
                        for line in (0..next.columns).step_by(64 / size_of::<T>()) {
                            prefetch(next.at(row, line));
                        }
                    }
                    let factors = a.at(row, 0);
                    let mut mask = never_skipped
                        | if a.has_rows_in_line() {
                            nonzeros(s, factors, a.columns)
                        } else {
                            masks[row % DEPTH]
                        };
                    if mask == 0 && start == Start::Onward {
                        continue;
                    }
                    let mut sums = [zero; VECTORS];
                    while mask != 0 {
                        let step = mask.trailing_zeros() as usize;
                        mask &= mask - 1;
                        let (factor, row_of_b) = (
                            splat(s, *factors.add(step * a.column_stride)),
                            b.start.add(step * VECTORS * lanes),
                        );
                        for v in 0..VECTORS {
                            sums[v] = T::mul_add::<S>(factor, load(s, row_of_b.add(v * lanes)), sums[v]);
                        }
                    }
                    write_row(s, c.at(row, 0).start, sums, tail, start);
                }
            }
        },
    );
}

/// Zero times an infinity is NaN, so zeros may be skipped only against a finite panel.
///
/// # Safety
/// `panel` must be packed and `VECTORS` wide.
#[inline(always)]
unsafe fn is_finite<S: Simd, T: Number, const VECTORS: usize>(s: S, panel: View<T>) -> bool {
    let zero = splat(s, T::ZERO);
    let mut probes = [zero; VECTORS];
    for row in 0..panel.rows {
        for v in 0..VECTORS {
            // SAFETY: by this function's contract.
            let vector = unsafe { load(s, panel.start.add((row * VECTORS + v) * lanes::<S, T>())) };
            probes[v] = T::mul_add::<S>(vector, zero, probes[v]);
        }
    }
    for v in 1..VECTORS {
        probes[0] += probes[v];
    }
    probes[0].simd_eq(zero).all_true()
}
