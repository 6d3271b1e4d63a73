//! Transposition of a matrix, a square of vectors at a time.

use fearless_simd::prelude::*;

use super::{Lane, Tail, lanes, load_tail, splat, store_tail};

const MAX_LANES: usize = 16;

/// Writes element `(row, column)` of `from` to `(column, row)` of `to`. Each is a start and a row stride.
///
/// # Safety
/// `from` must hold `rows × columns` elements, `to` must hold `columns × rows`, and they must not overlap.
#[inline(never)]
pub(crate) unsafe fn transpose<S: Simd, T: Lane>(
    s: S,
    (from, from_stride): (*const T, usize),
    (to, to_stride): (*mut T, usize),
    [rows, columns]: [usize; 2],
) {
    let lanes = lanes::<S, T>();
    if rows.min(lanes) * columns.min(lanes) <= lanes * lanes / 5 {
        // So little of each square is in use that single moves beat its shuffles.
        let ([short, long], from_steps, to_steps) = match rows < columns {
            true => ([rows, columns], [from_stride, 1], [1, to_stride]),
            false => ([columns, rows], [1, from_stride], [to_stride, 1]),
        };
        for i in 0..short {
            for j in 0..long {
                // SAFETY: the element is within both matrices.
                unsafe {
                    *to.add(i * to_steps[0] + j * to_steps[1]) =
                        *from.add(i * from_steps[0] + j * from_steps[1])
                };
            }
        }
        return;
    }
    // Bands of rows keep the lines that are being written, and their pages, few enough to stay cached.
    const BAND: usize = 64;
    s.vectorize(
        #[inline(always)]
        move || {
            for band in (0..rows).step_by(BAND) {
                for column in (0..columns).step_by(lanes) {
                    for row in (band..rows.min(band + BAND)).step_by(lanes) {
                        let tails = [Tail::of::<S, T>(rows - row), Tail::of::<S, T>(columns - column)];
                        // SAFETY: the tails keep the square within both matrices.
                        unsafe {
                            let from = (from.add(row * from_stride + column), from_stride);
                            square(s, from, (to.add(column * to_stride + row), to_stride), tails);
                        }
                    }
                }
            }
        },
    );
}

/// # Safety
/// As for `transpose`, with the tails giving the rows and columns.
#[inline(always)]
unsafe fn square<S: Simd, T: Lane>(
    s: S,
    from: (*const T, usize),
    to: (*mut T, usize),
    [rows, columns]: [Tail; 2],
) {
    let lanes = lanes::<S, T>();
    let mut vectors = [splat(s, T::ZERO); MAX_LANES];
    for row in 0..lanes {
        // SAFETY: rows past the last repeat it; their lanes are never stored.
        vectors[row] = unsafe { load_tail(s, from.0.add(row.min(rows.count() - 1) * from.1), columns) };
    }
    // A perfect shuffle, done log2(lanes) times, is a transposition.
    macro_rules! shuffle {
        ($($least_lanes:literal)*) => {$(if lanes >= $least_lanes {
            let before = vectors;
            for pair in 0..lanes / 2 {
                (vectors[2 * pair], vectors[2 * pair + 1]) = before[pair].interleave(before[pair + lanes / 2]);
            }
        })*};
    }
    shuffle!(2 4 8 16);
    for column in 0..lanes {
        if column < columns.count() {
            // SAFETY: this row of `to` exists, and has `rows` elements.
            unsafe { store_tail::<S, T>(to.0.add(column * to.1), vectors[column], rows) };
        }
    }
}
