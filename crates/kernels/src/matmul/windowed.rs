//! Convolution: a product whose left factor is written out from its images, a piece at a time.

use std::ops::Range;

use fearless_simd::Simd;

use super::MatMul;
use super::scratch::{Scratch, WINDOWS_BYTES};
use super::view::{Target, View};
use crate::split::Split;
use crate::{Number, Windows};

impl MatMul {
    /// Like `multiply`, with some rows and some of the depth of a matrix of windows as the left factor.
    ///
    /// # Safety
    /// As for `multiply` and for `Windows::unfold`, and the block must fit a scratch tile.
    #[inline(never)]
    pub(super) unsafe fn multiply_windows<S: Simd, T: Number>(
        &self,
        s: S,
        (windows, images, [rows, depth]): (&Windows, *const T, [Range<usize>; 2]),
        b: View<T>,
        c: Target<T>,
        scratch: Scratch,
    ) {
        // Rows a power of two apart would evict each other.
        let padded = |len: usize| if len.is_multiple_of(64) { len + 16 } else { len };
        let room = WINDOWS_BYTES / size_of::<T>();
        let pieces = Split::by_size(depth.len(), 16, (room / padded(rows.len()) - 16) / 16 * 16);
        for index in 0..pieces.parts {
            let piece = pieces.part(index);
            let deep = depth.start + piece.start..depth.start + piece.end;
            let transposed = self.product.left.transposed;
            let stored = if transposed { [deep, rows.clone()] } else { [rows.clone(), deep] };
            let (start, stride) = (scratch.windows::<T>(), padded(stored[1].len()));
            let a = View {
                start,
                rows: stored[0].len(),
                columns: stored[1].len(),
                row_stride: stride,
                column_stride: 1,
            };
            let more = Target { start: scratch.third_tile(), stride: b.columns };
            // SAFETY: by this function's contract, and the pieces were cut to fit.
            unsafe {
                windows.unfold(s, images, stored, (start, stride));
                let a = if transposed { a.transposed() } else { a };
                self.multiply(s, a, b.part(piece, 0..b.columns), if index == 0 { c } else { more }, scratch);
                if index > 0 {
                    s.vectorize(
                        #[inline(always)]
                        || c.add(more, [a.rows, b.columns]),
                    );
                }
            }
        }
    }
}

impl<T: Number> Target<T> {
    /// # Safety
    /// Both must hold a matrix of this size, and not overlap.
    #[inline(always)]
    unsafe fn add(self, more: Self, [rows, columns]: [usize; 2]) {
        for row in 0..rows {
            // SAFETY: by this function's contract.
            let (sums, more) = unsafe {
                let sums = std::slice::from_raw_parts_mut(self.at(row, 0).start, columns);
                (sums, std::slice::from_raw_parts(more.at(row, 0).start, columns))
            };
            sums.iter_mut().zip(more).for_each(|(sum, &more)| *sum = sum.plus(more));
        }
    }
}
