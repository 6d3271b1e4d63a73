//! Walks the right factor panel by panel, for the dense and the sparse kernel alike.

use std::ops::Range;

use fearless_simd::Simd;

use super::scratch::Scratch;
use super::view::{Offsets, Target, View};
use crate::Number;
use crate::buffer::CACHE_LINE;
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
pub(super) struct Panel<'a, T> {
    pub(super) a: View<T>,
    pub(super) b: View<T>,
    pub(super) c: Target<T>,
    pub(super) start: Start,
    /// The next pieces of the two factors, as they are stored.
    pub(super) next: Option<&'a [View<T>; 2]>,
}

impl<T: Number> Panel<'_, T> {
    /// Prefetches the share of the next pieces that goes with these rows of this panel.
    #[inline(always)]
    pub(super) fn prefetch_beside(&self, rows: Range<usize>, per_row: [usize; 2]) {
        for (next, per_row) in self.next.into_iter().flatten().zip(per_row) {
            for row in rows.start * per_row..next.rows.min(rows.end * per_row) {
                let (mut line, end) = (next.at(row, 0), next.at(row, next.columns));
                while line < end {
                    prefetch(line);
                    line = line.wrapping_byte_add(CACHE_LINE);
                }
            }
        }
    }

    /// Calls `visit` with these rows of it, and their share of the prefetching.
    #[inline(always)]
    pub(super) fn with_rows(
        &self,
        rows: Range<usize>,
        per_row: [usize; 2],
        visit: impl FnOnce(Panel<'_, T>),
    ) {
        let share = |next: &[View<T>; 2]| {
            [0, 1].map(|side| {
                let [start, end] = [rows.start, rows.end].map(|row| next[side].rows.min(row * per_row[side]));
                next[side].part(start..end, 0..next[side].columns)
            })
        };
        let (a, next) = (self.a.part(rows.clone(), 0..self.a.columns), self.next.map(share));
        visit(Panel { a, c: self.c.at(rows.start, 0), next: next.as_ref(), ..*self });
    }

    /// The rows of each next piece to prefetch beside each row of this panel.
    #[inline(always)]
    pub(super) fn prefetches_per_row(&self) -> [usize; 2] {
        self.next.map_or([0; 2], |next| next.map(|next| next.rows.div_ceil(self.a.rows)))
    }
}

pub(super) struct Walk<'a> {
    pub(super) depth: Split,
    pub(super) columns: Split,
    pub(super) packs_left: bool,
    pub(super) packs_right: bool,
    pub(super) right_offsets: Option<Offsets<'a>>,
}

impl Walk<'_> {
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
        mut visit: impl FnMut(Panel<'_, T>, [usize; 2]),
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
                let mut next = [b.part(0..0, 0..0); 2];
                if self.packs_right {
                    // SAFETY: by this function's contract.
                    right = unsafe {
                        match self.right_offsets {
                            Some(offsets) => {
                                right.gathered(s, offsets.from(depth.start, columns.start), scratch.panel())
                            }
                            None => right.packed(s, scratch.panel()),
                        }
                    };
                    // A matrix of windows has no strides to follow.
                    if wide == 0 && deep + 1 < self.depth.parts && a.row_stride + a.column_stride > 0 {
                        next[0] = a.part(0..a.rows, self.depth.part(deep + 1)).as_stored();
                    }
                    if self.right_offsets.is_some() {
                        // Neighbouring windows overlap, so the next ones are mostly cached already.
                    } else if wide + 1 < self.columns.parts {
                        next[1] = b.part(depth.clone(), self.columns.part(wide + 1)).as_stored();
                    } else if deep + 1 < self.depth.parts {
                        next[1] = b.part(self.depth.part(deep + 1), self.columns.part(0)).as_stored();
                    }
                }
                if wide > 0 || self.packs_left {
                    left.upcoming = 0;
                }
                let start = if deep == 0 { Start::Afresh } else { Start::Onward };
                let next = Some(&next).filter(|next| next[0].rows + next[1].rows > 0);
                visit(
                    Panel { a: left, b: right, c: c.at(0, columns.start), start, next },
                    [depth.start, columns.start],
                );
            }
        }
    }
}
