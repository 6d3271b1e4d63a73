//! Convolution: a product whose left factor is written out from its images, a piece at a time.

use std::ops::Range;

use fearless_simd::Simd;

use super::MatMul;
use super::scratch::{Scratch, WINDOWS_BYTES};
use super::view::{Target, View};
use crate::split::Split;
use crate::{Number, Windows};

/// A piece of this size stays in L1 beside a right factor or a result of this size.
const IN_L1: usize = 20 * 1024;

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
        let (transposed, near) = (self.product.left.transposed, IN_L1 / size_of::<T>());
        let fits_l1 =
            if transposed { rows.len() * 128 <= near } else { depth.len() * b.columns.max(16) <= near };
        let bands = Split::by_size(
            rows.len(),
            8,
            if fits_l1 && !transposed { near / depth.len() / 8 * 8 } else { rows.len() },
        );
        let room = if fits_l1 && transposed { near } else { WINDOWS_BYTES / size_of::<T>() };
        let pieces = Split::by_size(depth.len(), 16, (room / padded(bands.part(0).len()) - 16) / 16 * 16);
        let shifted = |part: Range<usize>, by: usize| by + part.start..by + part.end;
        for band in (0..bands.parts).map(|index| bands.part(index)) {
            let (c, more) = (c.at(band.start, 0), Target { start: scratch.third_tile(), stride: b.columns });
            for piece in (0..pieces.parts).map(|index| pieces.part(index)) {
                let mut stored = [shifted(band.clone(), rows.start), shifted(piece.clone(), depth.start)];
                stored.rotate_left(transposed.into());
                let (start, [height, width]) = (scratch.windows::<T>(), stored.each_ref().map(Range::len));
                let a =
                    View { start, rows: height, columns: width, row_stride: padded(width), column_stride: 1 };
                let (is_first, b) = (piece.start == 0, b.part(piece, 0..b.columns));
                // SAFETY: by this function's contract, and the pieces were cut to fit.
                unsafe {
                    windows.unfold(s, images, stored, (start, a.row_stride));
                    let a = if transposed { a.transposed() } else { a };
                    self.multiply(s, a, b, if is_first { c } else { more }, scratch);
                    if !is_first {
                        s.vectorize(
                            #[inline(always)]
                            || c.add(more, [a.rows, b.columns]),
                        );
                    }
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
