//! Strided copies: transposes, slices, concatenations and broadcasts.

use fearless_simd::Simd;

use crate::Number;
use crate::simd::transpose;

/// One dimension of a [`Strided`] copy, with the distance between its elements on each side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the type's doc names each field")]
pub struct CopyAxis {
    pub size: usize,
    pub from: usize,
    pub to: usize,
}

/// A copy of a box of elements, outermost axis first.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Strided {
    /// The first element read.
    pub from_start: usize,
    /// The first element written.
    pub to_start: usize,
    /// No size may be 0.
    pub axes: Vec<CopyAxis>,
}

impl Strided {
    /// Whether buffers of these lengths hold every element that is read and written.
    pub(crate) fn fits(&self, from_len: usize, to_len: usize) -> bool {
        let last = |start: usize, stride: fn(&CopyAxis) -> usize| {
            self.axes.iter().try_fold(start, |at, axis| {
                at.checked_add(axis.size.checked_sub(1)?.checked_mul(stride(axis))?)
            })
        };
        last(self.from_start, |axis| axis.from).is_some_and(|last| last < from_len)
            && last(self.to_start, |axis| axis.to).is_some_and(|last| last < to_len)
    }

    /// The same copy with the fewest axes, and with the one that is read in line next to the last.
    pub(crate) fn simplified(mut self) -> Self {
        self.axes.retain(|axis| axis.size != 1);
        self.axes.dedup_by(|inner, outer| {
            let joins = outer.from == inner.from * inner.size && outer.to == inner.to * inner.size;
            if joins {
                *outer = CopyAxis { size: outer.size * inner.size, ..*inner };
            }
            joins
        });
        if let Some((_, outer)) = self.axes.split_last_mut()
            && let Some(in_line) = outer.iter().position(|axis| axis.from == 1)
        {
            outer[in_line..].rotate_left(1);
        }
        self
    }

    pub(crate) fn run<S: Simd, T: Number>(&self, s: S, from: &[T], to: &mut [T]) {
        copy(s, &self.axes, &from[self.from_start..], &mut to[self.to_start..]);
    }
}

fn copy<S: Simd, T: Number>(s: S, axes: &[CopyAxis], from: &[T], to: &mut [T]) {
    match *axes {
        [] => to[0] = from[0],
        [CopyAxis { size, from: 1, to: 1 }] => to[..size].copy_from_slice(&from[..size]),
        [CopyAxis { size, from: 0, to: 1 }] => to[..size].fill(from[0]),
        [axis] => (0..axis.size).for_each(|i| to[i * axis.to] = from[i * axis.from]),
        [columns @ CopyAxis { from: 1, .. }, rows @ CopyAxis { to: 1, .. }] => {
            let from = &from[..(rows.size - 1) * rows.from + columns.size];
            let to = &mut to[..(columns.size - 1) * columns.to + rows.size];
            // SAFETY: the slices were just cut to hold both matrices, and one is exclusive.
            unsafe {
                transpose(
                    s,
                    (from.as_ptr(), rows.from),
                    (to.as_mut_ptr(), columns.to),
                    [rows.size, columns.size],
                )
            }
        }
        [outer, CopyAxis { size, from: 1, to: 1 }] => {
            (0..outer.size)
                .for_each(|i| copy_row(&from[i * outer.from..][..size], &mut to[i * outer.to..][..size]));
        }
        [outer, ref inner @ ..] => {
            (0..outer.size).for_each(|i| copy(s, inner, &from[i * outer.from..], &mut to[i * outer.to..]))
        }
    }
}

/// `copy_from_slice`, without the call to `memcpy` that would dominate a short row.
#[inline(always)]
pub(crate) fn copy_row<T: Copy>(from: &[T], to: &mut [T]) {
    macro_rules! by_overlapping_halves {
        ($($half:literal)*) => {
            match from.len() {
                $(len if ($half..=2 * $half).contains(&len) => {
                    to[..$half].copy_from_slice(&from[..$half]);
                    to[len - $half..len].copy_from_slice(&from[len - $half..]);
                })*
                _ => to.copy_from_slice(from),
            }
        };
    }
    by_overlapping_halves!(1 2 4 8 16);
}
