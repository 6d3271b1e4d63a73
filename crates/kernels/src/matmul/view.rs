//! Strided views of the factors, and their packing into panels.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Factor;
use crate::Number;
use crate::program::Frame;
use crate::simd::{Tail, Vector, lanes, load, load_tail, splat, store, transpose};

/// The most vectors in a row of a packed panel.
pub(super) const WIDEST_PANEL: usize = 13;

/// A matrix to read. One of its strides is 1, unless [`Offsets`] take their place.
#[derive(Clone, Copy)]
pub(super) struct View<T> {
    pub(super) start: *const T,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
    /// The bytes from each element to the one that takes its place in the next run, or 0.
    pub(super) upcoming: usize,
}

/// For a matrix of windows, how far from its view's start each row and each column is.
#[derive(Clone, Copy)]
pub(super) struct Offsets<'a> {
    pub(super) rows: &'a [u32],
    pub(super) columns: &'a [u32],
}

impl Offsets<'_> {
    #[inline(always)]
    pub(super) fn from(self, row: usize, column: usize) -> Self {
        Self { rows: &self.rows[row..], columns: &self.columns[column..] }
    }

    /// Whether each vector of the first `columns` is of adjacent elements.
    #[inline]
    pub(super) fn has_whole_vectors(self, columns: usize, lanes: usize) -> bool {
        self.columns[..columns]
            .chunks(lanes)
            .all(|vector| vector.is_sorted_by(|a, b| a.wrapping_add(1) == *b))
    }
}

/// A row-major matrix to write.
#[derive(Clone, Copy)]
pub(super) struct Target<T> {
    pub(super) start: *mut T,
    pub(super) stride: usize,
}

impl<T> Target<T> {
    #[inline(always)]
    pub(super) fn at(self, row: usize, column: usize) -> Self {
        Self { start: self.start.wrapping_add(row * self.stride + column), ..self }
    }
}

impl<T: Number> View<T> {
    #[inline(always)]
    pub(super) fn of(frame: Frame<'_>, factor: Factor, member: usize, [rows, columns]: [usize; 2]) -> Self {
        let start = frame.start::<T>(factor.slot).wrapping_add(if factor.batched {
            member * rows * columns
        } else {
            0
        });
        let (row_stride, column_stride) = if factor.transposed { (1, rows) } else { (columns, 1) };
        Self { start, rows, columns, row_stride, column_stride, upcoming: frame.stride(factor.slot) }
    }

    #[inline(always)]
    pub(super) fn row_major(start: *const T, [rows, columns]: [usize; 2]) -> Self {
        Self { start, rows, columns, row_stride: columns, column_stride: 1, upcoming: 0 }
    }

    #[inline(always)]
    pub(super) fn at(self, row: usize, column: usize) -> *const T {
        self.start.wrapping_add(row * self.row_stride + column * self.column_stride)
    }

    #[inline(always)]
    pub(super) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self { start: self.at(rows.start, columns.start), rows: rows.len(), columns: columns.len(), ..self }
    }

    #[inline(always)]
    pub(super) fn transposed(self) -> Self {
        let Self { rows, columns, row_stride, column_stride, .. } = self;
        Self { rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride, ..self }
    }

    /// Whether the elements of a row are adjacent, so that vectors can load them.
    #[inline(always)]
    pub(super) fn has_rows_in_line(self) -> bool {
        self.column_stride == 1
    }

    /// Itself or its transpose, whichever has its rows in line.
    #[inline(always)]
    pub(super) fn as_stored(self) -> Self {
        if self.has_rows_in_line() { self } else { self.transposed() }
    }

    /// Zero times an infinity is NaN, so zeros may be skipped only against a finite panel.
    ///
    /// # Safety
    /// The view must be a packed panel.
    #[inline(never)]
    pub(super) unsafe fn is_finite<S: Simd>(self, s: S) -> bool {
        s.vectorize(
            #[inline(always)]
            move || {
                let (zero, count) = (splat(s, T::ZERO), self.rows * self.row_stride / lanes::<S, T>());
                // SAFETY: a packed panel is that many aligned vectors in a row.
                let vectors = unsafe { std::slice::from_raw_parts(self.start.cast::<Vector<S, T>>(), count) };
                let (mut probes, (eights, rest)) = ([zero; 8], vectors.as_chunks::<8>());
                for eight in eights {
                    for at in 0..8 {
                        probes[at] = T::mul_add::<S>(eight[at], zero, probes[at]);
                    }
                }
                for &vector in rest {
                    probes[0] = T::mul_add::<S>(vector, zero, probes[0]);
                }
                for at in 1..8 {
                    probes[0] += probes[at];
                }
                probes[0].simd_eq(zero).all_true()
            },
        )
    }

    /// Like `packed`, for a matrix of windows.
    ///
    /// # Safety
    /// As for `packed`, and the offsets must have whole vectors.
    #[inline(never)]
    pub(super) unsafe fn gathered<S: Simd>(self, s: S, offsets: Offsets<'_>, panel: *mut T) -> Self {
        let lanes = lanes::<S, T>();
        let stride = self.columns.next_multiple_of(lanes);
        s.vectorize(
            #[inline(always)]
            move || {
                for column in (0..self.columns).step_by(lanes) {
                    let (from, tail) = (
                        self.start.wrapping_add(offsets.columns[column] as usize),
                        Tail::of::<S, T>(self.columns - column),
                    );
                    for (row, &offset) in offsets.rows[..self.rows].iter().enumerate() {
                        // SAFETY: by this function's contract; the tail keeps the load within the row.
                        unsafe {
                            store::<S, T>(
                                panel.add(row * stride + column),
                                load_tail(s, from.add(offset as usize), tail),
                            )
                        };
                    }
                }
            },
        );
        Self { start: panel, row_stride: stride, column_stride: 1, ..self }
    }

    /// A row-major copy at `panel`, with each row padded with zeros to whole vectors.
    ///
    /// # Safety
    /// The view must be valid, and the padded copy must fit the panel and `WIDEST_PANEL`.
    #[inline(never)]
    pub(super) unsafe fn packed<S: Simd>(self, s: S, panel: *mut T) -> Self {
        let lanes = lanes::<S, T>();
        let (stride, last) = (self.columns.next_multiple_of(lanes), (self.columns - 1) / lanes * lanes);
        let tail = Tail::of::<S, T>(self.columns - last);
        // SAFETY: by this function's contract; the tail keeps loads within each row.
        s.vectorize(
            #[inline(always)]
            move || unsafe {
                if self.has_rows_in_line() {
                    for row in 0..self.rows {
                        let (from, to) = (self.at(row, 0), panel.add(row * stride));
                        // A bounded, unrolled loop; an open one would become a call to `memcpy` for each row.
                        for vector in 0..WIDEST_PANEL - 1 {
                            if vector * lanes < last {
                                store::<S, T>(to.add(vector * lanes), load(s, from.add(vector * lanes)));
                            }
                        }
                        store::<S, T>(to.add(last), load_tail(s, from.add(last), tail));
                    }
                } else {
                    if !tail.is_whole::<S, T>() {
                        for row in 0..self.rows {
                            store::<S, T>(panel.add(row * stride + last), splat(s, T::ZERO));
                        }
                    }
                    transpose(
                        s,
                        (self.start, self.column_stride),
                        (panel, stride),
                        [self.columns, self.rows],
                    );
                }
            },
        );
        Self { start: panel, row_stride: stride, column_stride: 1, ..self }
    }
}
