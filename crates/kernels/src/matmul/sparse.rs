//! The kernel for a left factor that is mostly zeros, as images, one-hot columns, ReLU outputs and
//! their gradients are.
//!
//! A row of the result stays in registers. A bit mask of the row's next 64 factors says which rows
//! of the packed panel to add to it.

use fearless_simd::prelude::*;

use super::dense::write_row;
use super::panels::{Panel, Start, Walk};
use super::scratch::{Scratch, TILE_SIDE};
use super::transpose_cost;
use super::view::{Offsets, Target, View, WIDEST_PANEL};
use crate::Number;
use crate::buffer::CACHE_LINE;
use crate::simd::{Tail, lanes, load, load_tail, prefetch, splat};
use crate::split::Split;

const DEPTH: usize = u64::BITS as usize;
const SAMPLES: usize = 16;

/// How the right factor is read.
#[derive(Clone, Copy)]
pub(super) enum Right<'a> {
    /// Through copies, which are searched for NaN and infinity.
    Packed,
    /// Where it lies. Its rows are in line, and it is known to be finite.
    FiniteInPlace,
    /// Like `Packed`, from windows whose offsets have whole vectors.
    Gathered(Offsets<'a>),
}

impl Right<'_> {
    #[inline(always)]
    fn is_packed(self) -> bool {
        !matches!(self, Self::FiniteInPlace)
    }
}

/// The cycles that this kernel would take, judged from a sample of `a`, if they are below `limit`.
///
/// # Safety
/// `a` must be valid.
#[inline]
pub(super) unsafe fn cost_if_below<S: Simd, T: Number>(
    s: S,
    a: View<T>,
    (b, right): (View<T>, Right<'_>),
    limit: usize,
) -> Option<usize> {
    let lanes = lanes::<S, T>();
    let vectors = b.columns.div_ceil(lanes);
    let panels = vectors.div_ceil(WIDEST_PANEL);
    let masks = a.rows * a.columns.div_ceil(DEPTH);
    let packing = |view: View<T>| match view.has_rows_in_line() {
        true => view.rows * view.columns.div_ceil(lanes),
        false => transpose_cost(lanes, view.rows, view.columns),
    };
    let fixed =
        packing(a) + if right.is_packed() { packing(b) } else { 0 } + masks * (16 * panels + 2 * vectors);
    // A term waits four cycles for the one before it, or else for its loads.
    let all_terms = a.rows * a.columns * (5 * panels).max(vectors * 11 / 16);
    // Below one element in ten, few real factors are found, and looking has its price.
    if fixed + all_terms / 10 >= limit {
        return None;
    }
    // SAFETY: by this function's contract.
    let (nonzero, seen) = unsafe { sample(s, a.as_stored()) };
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
            // A few short rows need few stretches.
            let stride = if stored.rows * stored.columns <= 8 * DEPTH { 4 } else { 1 };
            for sample in (0..SAMPLES).step_by(stride) {
                let row = (2 * sample + 1) * stored.rows / (2 * SAMPLES);
                let column = (sample * 7 % SAMPLES) * (stored.columns - width) / (SAMPLES - 1);
                // SAFETY: the stretch lies within that row.
                nonzero += unsafe { nonzeros(s, stored.at(row, column), width) }.count_ones() as usize;
            }
            (nonzero, SAMPLES / stride * width)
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

/// `c = a · b`, with the same NaNs and infinities as the dense kernel gives.
///
/// # Safety
/// As for the dense kernel.
pub(super) unsafe fn multiply<S: Simd, T: Number>(
    s: S,
    a: View<T>,
    (b, right): (View<T>, Right<'_>),
    c: Target<T>,
    scratch: Scratch,
) {
    let lanes = lanes::<S, T>();
    let walk = Walk {
        depth: Split::by_size(b.rows, DEPTH, DEPTH),
        columns: Split::by_size(b.columns, lanes, WIDEST_PANEL * lanes),
        packs_left: !a.has_rows_in_line(),
        packs_right: right.is_packed(),
        right_offsets: if let Right::Gathered(offsets) = right { Some(offsets) } else { None },
    };
    // Finding all the masks first lets a row's branches resolve long before its sums are done.
    let mut masks = [0; TILE_SIDE];
    for rows in (0..a.rows).step_by(TILE_SIDE).map(|first| first..a.rows.min(first + TILE_SIDE)) {
        let (masks, c) = (&mut masks[..rows.len()], c.at(rows.start, 0));
        // SAFETY: by this function's contract; `TILE_SIDE × DEPTH` elements fit the scratch memory.
        unsafe {
            walk.run(s, a.part(rows, 0..a.columns), b, c, scratch, |panel, [_, column]| {
                if column == 0 {
                    find_masks(s, panel.a, masks);
                }
                macro_rules! by_width {
                    ($($vectors:literal)*) => {
                        match panel.b.columns.div_ceil(lanes) {
                            $($vectors => panel_product::<S, T, $vectors>(s, &panel, right, masks),)*
                            _ => unreachable!("no panel is wider than the widest row"),
                        }
                    };
                }
                by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13);
            });
        }
    }
}

/// # Safety
/// `a` must be valid, with its rows in line, at most 64 long, and as many as the masks.
#[inline(never)]
unsafe fn find_masks<S: Simd, T: Number>(s: S, a: View<T>, masks: &mut [u64]) {
    s.vectorize(
        #[inline(always)]
        move || {
            for (row, mask) in masks.iter_mut().enumerate() {
                // SAFETY: by this function's contract.
                *mask = unsafe { nonzeros(s, a.at(row, 0), a.columns) };
            }
        },
    );
}

/// # Safety
/// As for `multiply`; `b` must be as `right` says, `VECTORS` wide and at most 64 deep, and the masks those of `a`.
#[inline(never)]
unsafe fn panel_product<S: Simd, T: Number, const VECTORS: usize>(
    s: S,
    panel: &Panel<'_, T>,
    right: Right<'_>,
    masks: &[u64],
) {
    // SAFETY: by this function's contract; a mask has bits only for elements within `a`.
    s.vectorize(
        #[inline(always)]
        move || unsafe {
            let (Panel { a, b, c, start, .. }, per_row) = (*panel, panel.prefetches_per_row());
            let (lanes, zero) = (lanes::<S, T>(), splat(s, T::ZERO));
            let tail = Tail::of::<S, T>(b.columns - (VECTORS - 1) * lanes);
            let never_skipped =
                if !right.is_packed() || b.is_finite(s) { 0 } else { u64::MAX >> (DEPTH - b.rows) };
            for (row, mask) in masks.iter().enumerate() {
                panel.prefetch_beside(row..row + 1, per_row);
                let (factors, mut mask, mut sums) = (a.at(row, 0), mask | never_skipped, [zero; VECTORS]);
                if a.upcoming > 0 {
                    for line in (0..DEPTH * size_of::<T>()).step_by(CACHE_LINE) {
                        prefetch(factors.wrapping_byte_add(a.upcoming + line));
                    }
                }
                if mask == 0 && start == Start::Onward {
                    continue;
                }
                while mask != 0 {
                    let step = mask.trailing_zeros() as usize;
                    mask &= mask - 1;
                    let (factor, row_of_b) = (splat(s, *factors.add(step)), b.start.add(step * b.row_stride));
                    for v in 0..VECTORS {
                        let from = row_of_b.add(v * lanes);
                        let terms = if v + 1 < VECTORS { load(s, from) } else { load_tail(s, from, tail) };
                        sums[v] = T::mul_add::<S>(factor, terms, sums[v]);
                    }
                }
                write_row(s, c.at(row, 0).start, sums, tail, start);
            }
        },
    );
}
