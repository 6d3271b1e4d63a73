//! Walks the right factor panel by panel, for the dense and the sparse kernel alike.

use std::ops::Range;

use fearless_simd::Simd;

use super::scratch::Scratch;
use super::view::{Target, View};
use crate::Number;
use crate::simd::{lanes, prefetch, transpose};
use crate::split::Split;

/// Whether a panel's product replaces the result or adds to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Afresh,
    Onward,
}

/// One panel's share of a product.
#[derive(Clone, Copy)]
pub(super) struct Panel<T> {
    pub(super) a: View<T>,
    pub(super) b: View<T>,
    pub(super) c: Target<T>,
    pub(super) start: Start,
    /// The next piece of the right factor, as it is stored.
    pub(super) next: View<T>,
}

impl<T: Number> Panel<T> {
    /// Prefetches the share of the next panel that goes with these rows of this one.
    #[inline(always)]
    pub(super) fn prefetch_beside(&self, rows: Range<usize>, per_row: usize) {
        for row in rows.start * per_row..self.next.rows.min(rows.end * per_row) {
            let (mut line, end) = (self.next.at(row, 0), self.next.at(row, self.next.columns));
            while line < end {
                prefetch(line);
                line = line.wrapping_byte_add(64);
            }
        }
    }

    /// The rows of the next panel to prefetch beside each row of this one.
    #[inline(always)]
    pub(super) fn prefetches_per_row(&self) -> usize {
        if self.next.rows == 0 { 0 } else { self.next.rows.div_ceil(self.a.rows) }
    }
}

pub(super) struct Walk {
    pub(super) depth: Split,
    pub(super) columns: Split,
    pub(super) packs_left: bool,
    pub(super) packs_right: bool,
}

impl Walk {
    /// Calls `visit` with each panel, and with the row and the column of `b` at which it starts.
    ///
    /// # Safety
    /// The views must be valid, and whatever is packed must fit its part of the scratch memory.
    #[inline(always)]
    pub(super) unsafe fn run<S: Simd, T: Number>(
        &self,
        s: S,
        a: View<T>,
        b: View<T>,
        c: Target<T>,
        scratch: Scratch,
        mut visit: impl FnMut(Panel<T>, [usize; 2]),
    ) {
        for deep in 0..self.depth.parts {
            let depth = self.depth.part(deep);
            let mut left = a.part(0..a.rows, depth.clone());
            if self.packs_left {
                let stride = depth.len().next_multiple_of(lanes::<S, T>());
                // SAFETY: by this function's contract; only a left factor that is stored transposed is packed.
                unsafe {
                    transpose(
                        s,
                        (left.start, left.column_stride),
                        (scratch.left(), stride),
                        [left.columns, left.rows],
                    )
                };
                left = View { start: scratch.left(), row_stride: stride, column_stride: 1, ..left };
            }
            for wide in 0..self.columns.parts {
                let columns = self.columns.part(wide);
                let mut right = b.part(depth.clone(), columns.clone());
                let mut next = b.part(0..0, 0..0);
                if self.packs_right {
                    // SAFETY: by this function's contract.
                    right = unsafe { right.packed(s, scratch.panel()) };
                    if wide + 1 < self.columns.parts {
                        next = b.part(depth.clone(), self.columns.part(wide + 1)).as_stored();
                    } else if deep + 1 < self.depth.parts {
                        next = b.part(self.depth.part(deep + 1), self.columns.part(0)).as_stored();
                    }
                }
                let start = if deep == 0 { Start::Afresh } else { Start::Onward };
                visit(
                    Panel { a: left, b: right, c: c.at(0, columns.start), start, next },
                    [depth.start, columns.start],
                );
            }
        }
    }
}
