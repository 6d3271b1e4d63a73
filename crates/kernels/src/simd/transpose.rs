//! Transposition of a matrix, a square of vectors at a time.

use std::hint::black_box;

use fearless_simd::prelude::*;

use super::{Lane, Tail, lanes, load, load_tail, splat, store, store_tail};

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
                        let (from, to) = (
                            from.wrapping_add(row * from_stride + column),
                            to.wrapping_add(column * to_stride + row),
                        );
                        // Otherwise the compiler keeps a pointer on the stack for each row of a square.
                        let (from, to) = (
                            (black_box(from), black_box(from_stride)),
                            (black_box(to), black_box(to_stride)),
                        );
                        // SAFETY: the tails keep the square within both matrices.
                        unsafe {
                            if rows - row >= lanes && columns - column >= lanes {
                                square::<S, T, true>(s, from, to, tails);
                            } else {
                                square::<S, T, false>(s, from, to, tails);
                            }
                        }
                    }
                }
            }
        },
    );
}

/// # Safety
/// As for `transpose`, with the tails giving the rows and columns, which are all lanes if `WHOLE`.
#[inline(always)]
unsafe fn square<S: Simd, T: Lane, const WHOLE: bool>(
    s: S,
    from: (*const T, usize),
    to: (*mut T, usize),
    [rows, columns]: [Tail; 2],
) {
    let lanes = lanes::<S, T>();
    let mut vectors = [splat(s, T::ZERO); MAX_LANES];
    for row in 0..lanes {
        if WHOLE || row < rows.count() {
            // SAFETY: this row of `from` exists, and has `columns` elements.
            vectors[row] = unsafe {
                let from = from.0.add(row * from.1);
                if WHOLE { load(s, from) } else { load_tail(s, from, columns) }
            };
        }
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
        if WHOLE || column < columns.count() {
            // SAFETY: this row of `to` exists, and has `rows` elements.
            unsafe {
                let to = to.0.add(column * to.1);
                if WHOLE {
                    store::<S, T>(to, vectors[column])
                } else {
                    store_tail::<S, T>(to, vectors[column], rows)
                }
            };
        }
    }
}
