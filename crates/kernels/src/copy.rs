//! Strided copies: transposes, slices, concatenations and broadcasts.

use fearless_simd::Simd;

use crate::Number;
use crate::simd::transpose;
use crate::split::{PIECE, per_piece};
use crate::team::Team;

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
    /// Copies `len` elements in order.
    pub fn whole(len: usize) -> Self {
        Self { from_start: 0, to_start: 0, axes: vec![CopyAxis { size: len, from: 1, to: 1 }] }
    }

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

    pub(crate) fn len(&self) -> usize {
        self.axes.iter().fold(1, |len, axis| len.saturating_mul(axis.size))
    }

    /// The distance from the first element written to just past the last.
    fn extent(axes: &[CopyAxis]) -> usize {
        axes.iter().map(|axis| (axis.size - 1) * axis.to).sum::<usize>() + 1
    }

    /// Whether these copies are large, and all fill the same steps of their outermost axis.
    pub(crate) fn fill_the_same_steps<'a>(layouts: impl Iterator<Item = &'a Self> + Clone) -> bool {
        let outer = |layout: &Self| {
            let (outer, inner) = layout.axes.split_first()?;
            (outer.size > 1 && layout.to_start + Self::extent(inner) <= outer.to)
                .then_some((outer.size, outer.to))
        };
        let first = layouts.clone().next().and_then(outer);
        layouts.clone().map(Self::len).fold(0, usize::saturating_add) > PIECE
            && first.is_some()
            && layouts.into_iter().all(|layout| outer(layout) == first)
    }

    /// Runs copies that `fill_the_same_steps` together, so that each stretch of `to` is written once, by one thread.
    pub(crate) fn run_together<'a, S: Simd, T: Number>(
        s: S,
        parts: impl Iterator<Item = (&'a [T], &'a Self)> + Clone + Sync,
        to: &mut [T],
        team: &mut Team,
    ) {
        let Some((_, Self { axes, .. })) = parts.clone().next() else { return };
        let (CopyAxis { size, to: stride, .. }, len) = (axes[0], to.len());
        let steps = per_piece(stride);
        team.run_pieces(&mut to[..len.min(size * stride)], steps * stride, &|piece, to| {
            for (from, Self { from_start, to_start, axes }) in parts.clone() {
                let outer = CopyAxis { size: steps.min(size - piece * steps), ..axes[0] };
                copy(
                    s,
                    outer,
                    &axes[1..],
                    &from[from_start + piece * steps * outer.from..],
                    &mut to[*to_start..],
                );
            }
        });
    }

    pub(crate) fn run<S: Simd, T: Number>(&self, s: S, from: &[T], to: &mut [T], team: &mut Team) {
        let (from, to) = (&from[self.from_start..], &mut to[self.to_start..]);
        match self.axes[..] {
            // Threads can divide the outermost axis if its steps are written apart.
            [outer, ref inner @ ..] if self.len() > PIECE && outer.to >= Self::extent(inner) => {
                // A transposition needs whole cache lines of its input.
                let steps =
                    per_piece(self.len() / outer.size).next_multiple_of(if outer.from == 1 { 64 } else { 1 });
                team.run_pieces(&mut to[..Self::extent(&self.axes)], steps * outer.to, &|piece, to| {
                    let outer = CopyAxis { size: steps.min(outer.size - piece * steps), ..outer };
                    copy(s, outer, inner, &from[piece * steps * outer.from..], to);
                });
            }
            [outer, ref inner @ ..] => copy(s, outer, inner, from, to),
            [] => to[0] = from[0],
        }
    }
}

fn copy<S: Simd, T: Number>(s: S, outer: CopyAxis, inner: &[CopyAxis], from: &[T], to: &mut [T]) {
    match (outer, inner) {
        (CopyAxis { size, from: 1, to: 1 }, []) => to[..size].copy_from_slice(&from[..size]),
        (CopyAxis { size, from: 0, to: 1 }, []) => to[..size].fill(from[0]),
        (axis, []) => (0..axis.size).for_each(|i| to[i * axis.to] = from[i * axis.from]),
        (columns @ CopyAxis { from: 1, .. }, &[rows @ CopyAxis { to: 1, .. }]) => {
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
        (_, &[CopyAxis { size, from: 1, to: 1 }]) => {
            (0..outer.size)
                .for_each(|i| copy_row(&from[i * outer.from..][..size], &mut to[i * outer.to..][..size]));
        }
        (_, &[CopyAxis { size, from: 0, to: 1 }]) => {
            (0..outer.size).for_each(|i| to[i * outer.to..][..size].fill(from[i * outer.from]));
        }
        (_, [next, rest @ ..]) => (0..outer.size)
            .for_each(|i| copy(s, *next, rest, &from[i * outer.from..], &mut to[i * outer.to..])),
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
