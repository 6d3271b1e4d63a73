//! The dense kernel: a tile of the result stays in registers while a panel of the right factor
//! streams from L1. The left factor is read where it lies, one element at a time.

use fearless_simd::prelude::*;

use super::blanks::BlockBlanks;
use super::panels::{Panel, Start, Walk};
use super::scratch::{LEFT_BYTES, PANEL_BYTES, Scratch};
use super::transpose_cost;
use super::view::{Offsets, Target, View};
use crate::Number;
use crate::buffer::CACHE_LINE;
use crate::simd::{
    Tail, has_32_registers, lanes, load, load_tail, prefetch, splat, store, store_tail, unrolled,
};
use crate::split::Split;

/// The vectors of a single row's tile.
const WIDE_ROW: usize = 16;

/// Roughly, in cycles: two multiply-adds a cycle, but four cycles a step where the tile is small.
#[inline]
pub(super) fn cost(lanes: usize, [rows, depth, columns]: [usize; 3], turns_right: bool) -> usize {
    let vectors = columns.div_ceil(lanes);
    let step = match (rows, vectors) {
        (1, ..=2) => vectors,
        _ => (rows * vectors / 2).max(4 * vectors.div_ceil(4) * (rows / 8 + (rows % 8).div_ceil(4))),
    };
    step.saturating_mul(depth)
        + rows * vectors
        + if turns_right { transpose_cost(lanes, depth, columns) } else { 0 }
}

/// A left factor. A matrix of windows has offsets, and may have blanks.
#[derive(Clone, Copy)]
pub(super) struct Left<'a, T> {
    pub(super) a: View<T>,
    pub(super) offsets: Option<Offsets<'a>>,
    pub(super) blanks: Option<BlockBlanks<'a>>,
}

/// `c = a · b`
///
/// # Safety
/// The views must be valid and agree in depth, and `c` must hold their product and overlap neither.
pub(super) unsafe fn multiply<S: Simd, T: Number>(
    s: S,
    Left { a, offsets, blanks }: Left<'_, T>,
    b: View<T>,
    c: Target<T>,
    scratch: Scratch,
) {
    let (mut b, mut c) = (b, c);
    if const { T::ELEM.is_float() && has_32_registers::<S>() }
        && a.rows == 1
        && offsets.is_none()
        && b.has_rows_in_line()
    {
        // One row reuses nothing, and the cache gives long stretches faster than the rows of a panel.
        let width = WIDE_ROW * lanes::<S, T>();
        while b.columns >= width {
            // SAFETY: by this function's contract, and these columns lie within `b` and `c`.
            unsafe { wide_row(s, a, b.part(0..b.rows, 0..width), c) };
            (b, c) = (b.part(0..b.rows, width..b.columns), c.at(0, width));
        }
        if b.columns == 0 {
            return;
        }
    }
    let (lanes, widest) = (lanes::<S, T>(), if has_32_registers::<S>() { 4 } else { 2 });
    let (panel, width) =
        (PANEL_BYTES / size_of::<T>(), b.columns.div_ceil(lanes).min(widest).next_power_of_two() * lanes);
    let deepest = (panel >> width.trailing_zeros())
        .min(blanks.map_or(b.rows, |blanks| blanks.tap_len() / 16 * 16))
        .min(b.rows);
    // Packing pays once several tiles reuse a panel that would not stay in L1 where it lies.
    let packs_right = !b.has_rows_in_line()
        || blanks.is_some()
        || (a.rows > 12 && b.row_stride > width && b.rows * b.row_stride > panel);
    if !packs_right && b.rows == deepest && b.columns <= width {
        let only = Panel { a, b, c, start: Start::Afresh, next: None };
        // SAFETY: by this function's contract.
        return unsafe { by_width(s, &only, offsets) };
    }
    let walk = Walk {
        depth: Split::by_size(b.rows, 16, deepest),
        columns: Split::by_size(b.columns, lanes, widest * lanes),
        // Far-apart lines evict each other, so packing pays if several panels reuse them.
        packs_left: a.column_stride * size_of::<T>() >= 2048
            && b.columns > 2 * width
            && a.rows * deepest.next_multiple_of(lanes) * size_of::<T>() <= LEFT_BYTES,
        packs_right,
        right_offsets: None,
    };
    // SAFETY: by this function's contract, the walk's pieces fit the scratch memory, and with blanks they are packed.
    unsafe {
        walk.run(s, a, b, c, scratch, |panel, [deep, _]| {
            let offsets = offsets
                .map(|offsets| Offsets { columns: &offsets.columns[deep..][..panel.b.rows], ..offsets });
            let (Some(offsets), Some(blanks)) = (offsets, blanks.filter(|_| panel.b.is_finite(s))) else {
                return by_width(s, &panel, offsets);
            };
            let per_row = panel.prefetches_per_row();
            blanks.runs(a.rows, deep..deep + panel.b.rows, &mut |rows, is_blank| {
                if is_blank && panel.start == Start::Onward {
                    return panel.prefetch_beside(rows, per_row);
                }
                // A sum of no terms still writes its zeros.
                let columns = if is_blank { &[] } else { offsets.columns };
                let offsets = Offsets { rows: &offsets.rows[rows.clone()], columns };
                panel.with_rows(rows, per_row, |part| by_width(s, &part, Some(offsets)));
            });
        });
    }
}

/// # Safety
/// As for `multiply`; the rows of `b` must be in line, and no wider than the widest tile.
#[inline(always)]
unsafe fn by_width<S: Simd, T: Number>(s: S, panel: &Panel<'_, T>, offsets: Option<Offsets<'_>>) {
    let vectors = panel.b.columns.div_ceil(lanes::<S, T>());
    // SAFETY: by this function's contract.
    unsafe {
        if vectors == 1 {
            panel_product::<S, T, 8, 1>(s, panel, offsets);
        } else if const { has_32_registers::<S>() } {
            match vectors {
                2 => panel_product::<S, T, 8, 2>(s, panel, offsets),
                3 => panel_product::<S, T, 8, 3>(s, panel, offsets),
                _ => panel_product::<S, T, 6, 4>(s, panel, offsets),
            }
        } else {
            panel_product::<S, T, 6, 2>(s, panel, offsets);
        }
    }
}

/// # Safety
/// As for `multiply`; the rows of `b` must be in line and take `VECTORS` vectors.
#[inline(never)]
unsafe fn panel_product<S: Simd, T: Number, const ROWS: usize, const VECTORS: usize>(
    s: S,
    panel: &Panel<'_, T>,
    offsets: Option<Offsets<'_>>,
) {
    s.vectorize(
        #[inline(always)]
        move || {
            let (Panel { a, b, c, start, .. }, per_row, mut row) = (*panel, panel.prefetches_per_row(), 0);
            macro_rules! tiles {
                ($($rows:tt)*) => {$(
                    // Seven or eight rows are better begun with four than left with one or two.
                    while a.rows - row >= $rows
                        && ($rows != 6 || !matches!(a.rows - row, 7 | 8))
                        && (b.columns == VECTORS * lanes::<S, T>() || !takes_every_register::<S>($rows * VECTORS))
                    {
                        panel.prefetch_beside(row..row + $rows, per_row);
                        let offsets = offsets.map(|offsets| Offsets { rows: &offsets.rows[row..][..$rows], ..offsets });
                        // SAFETY: these rows lie within `a` and `c`.
                        unsafe { tile::<S, T, $rows, VECTORS>(s, (a.part(row..row + $rows, 0..a.columns), offsets), b, c.at(row, 0), start) };
                        row += $rows;
                    }
                )*};
            }
            if const { T::ELEM.is_float() && VECTORS <= 2 } && a.rows == 1 && offsets.is_none() {
                // SAFETY: by this function's contract.
                return unsafe { lone_row::<S, T, VECTORS>(s, a, b, c, start) };
            }
            tiles!(ROWS 4 3 2 1);
        },
    );
}

/// # Safety
/// As for `panel_product`, with one row and `WIDE_ROW` vectors.
#[inline(never)]
unsafe fn wide_row<S: Simd, T: Number>(s: S, a: View<T>, b: View<T>, c: Target<T>) {
    // SAFETY: by this function's contract.
    s.vectorize(
        #[inline(always)]
        move || unsafe { tile::<S, T, 1, WIDE_ROW>(s, (a, None), b, c, Start::Afresh) },
    );
}

/// Whether a tile of this many sums leaves no register for a mask, and so needs whole vectors.
#[inline(always)]
const fn takes_every_register<S: Simd>(sums: usize) -> bool {
    !has_32_registers::<S>() && sums >= 12
}

/// # Safety
/// As for `panel_product`, with `ROWS` rows, and with whole vectors if it takes every register.
#[inline(always)]
unsafe fn tile<S: Simd, T: Number, const ROWS: usize, const VECTORS: usize>(
    s: S,
    (a, offsets): (View<T>, Option<Offsets<'_>>),
    b: View<T>,
    c: Target<T>,
    start: Start,
) {
    let (lanes, zero) = (lanes::<S, T>(), splat(s, T::ZERO));
    let tail = Tail::of::<S, T>(b.columns - (VECTORS - 1) * lanes);
    let mut sums = [[zero; VECTORS]; ROWS];
    // SAFETY: by this function's contract; the tail keeps the last vector within each row.
    unsafe {
        let (mut left, mut right) = ([a.start; ROWS], b.start);
        macro_rules! step {
            ($column:expr) => {
                let mut row_of_b = [zero; VECTORS];
                for v in 0..VECTORS {
                    row_of_b[v] = if v + 1 < VECTORS || const { takes_every_register::<S>(ROWS * VECTORS) } {
                        load(s, right.add(v * lanes))
                    } else {
                        load_tail(s, right.add(v * lanes), tail)
                    };
                }
                for row in 0..ROWS {
                    let factor = splat(s, *left[row].add($column));
                    for v in 0..VECTORS {
                        sums[row][v] = T::mul_add::<S>(factor, row_of_b[v], sums[row][v]);
                    }
                }
                right = right.wrapping_add(b.row_stride);
            };
        }
        if const { T::ELEM.is_float() }
            && let Some(offsets) = offsets
        {
            for row in 0..ROWS {
                left[row] = a.start.add(offsets.rows[row] as usize);
            }
            for &column in offsets.columns {
                step!(column as usize);
            }
        } else {
            // Knowing how the rows are related, the compiler would reach each from the last, in a chain
            // of additions that takes longer than a narrow tile's multiplications.
            for row in 1..ROWS {
                left[row] =
                    if ROWS > 4 && VECTORS <= 2 { std::hint::black_box(a.at(row, 0)) } else { a.at(row, 0) };
            }
            if const { T::ELEM.is_float() && ROWS > 4 } && a.upcoming > 0 && a.has_rows_in_line() {
                // A line of the next batch for each line of this one, spread out so that no request waits.
                let line = CACHE_LINE / size_of::<T>();
                for first in (0..b.rows).step_by(line) {
                    for row in 0..ROWS {
                        prefetch(left[row].add(first).wrapping_byte_add(a.upcoming));
                    }
                    for column in first..b.rows.min(first + line) {
                        step!(column);
                    }
                }
            } else {
                for column in 0..b.rows {
                    step!(column * a.column_stride);
                }
            }
        }
        for row in 0..ROWS {
            write_row(s, c.at(row, 0).start, sums[row], tail, start);
        }
    }
}

/// One narrow row has too few sums to hide an addition's latency, so its terms take turns among four.
///
/// # Safety
/// As for `panel_product`, with one row.
#[inline(always)]
unsafe fn lone_row<S: Simd, T: Number, const VECTORS: usize>(
    s: S,
    a: View<T>,
    b: View<T>,
    c: Target<T>,
    start: Start,
) {
    let tail = Tail::of::<S, T>(b.columns - (VECTORS - 1) * lanes::<S, T>());
    let mut sums = [[splat(s, T::ZERO); VECTORS]; 4];
    // SAFETY: by this function's contract; the tail keeps the last vector within each row.
    unsafe {
        let (mut left, mut right) = (a.start, b.start);
        macro_rules! step {
            ($turn:expr) => {{
                for v in 0..VECTORS {
                    let from = right.add(v * lanes::<S, T>());
                    let terms = if v + 1 < VECTORS { load(s, from) } else { load_tail(s, from, tail) };
                    sums[$turn][v] = T::mul_add::<S>(splat(s, *left), terms, sums[$turn][v]);
                }
                (left, right) = (left.wrapping_add(a.column_stride), right.wrapping_add(b.row_stride));
            }};
        }
        for _ in 0..b.rows / 4 {
            unrolled!(turn < 4 => step!(turn));
        }
        for _ in 0..b.rows % 4 {
            step!(0);
        }
        for v in 0..VECTORS {
            sums[0][v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
        }
        write_row(s, c.start, sums[0], tail, start);
    }
}

/// # Safety
/// `to` must hold `VECTORS` vectors, of which the last only needs the lanes of `tail`.
#[inline(always)]
pub(super) unsafe fn write_row<S: Simd, T: Number, const VECTORS: usize>(
    s: S,
    to: *mut T,
    sums: [T::Vector<S>; VECTORS],
    tail: Tail,
    start: Start,
) {
    for v in 0..VECTORS {
        // SAFETY: by this function's contract.
        unsafe {
            let to = to.add(v * lanes::<S, T>());
            if v + 1 < VECTORS {
                store::<S, T>(to, if start == Start::Onward { sums[v] + load(s, to) } else { sums[v] });
            } else {
                store_tail::<S, T>(
                    to,
                    if start == Start::Onward { sums[v] + load_tail(s, to, tail) } else { sums[v] },
                    tail,
                );
            }
        }
    }
}
