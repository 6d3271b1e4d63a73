//! Gathers and scatters. Their indices have been checked by an earlier step.

use crate::buffer::CACHE_LINE;
use crate::copy::copy_row;
use crate::simd::prefetch;
use crate::split::per_piece;
use crate::team::Team;
use crate::{Axis, Number, mix};

/// Which elements of a table a list of indices picks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Picks {
    /// The table, around the axis that the indices run along.
    pub table: Axis,
    /// How many positions along that axis are picked.
    pub count: usize,
    /// Whether each picked element has its own index, rather than each position one for all.
    pub elementwise: bool,
}

impl Picks {
    pub(crate) fn picked_len(self) -> usize {
        Axis { size: self.count, ..self.table }.len()
    }

    pub(crate) fn index_count(self) -> usize {
        if self.elementwise { self.picked_len() } else { self.count }
    }

    /// Calls `visit` with a start in the table, a start among the picked, and the length of each run.
    #[inline(always)]
    fn each_run(self, indices: &[i64], mut visit: impl FnMut(usize, usize, usize)) {
        let Axis { outer, size, inner } = self.table;
        for layer in 0..outer {
            let (table, picked) = (layer * size * inner, layer * self.count * inner);
            if self.elementwise {
                for (position, row) in indices[picked..][..self.count * inner].chunks_exact(inner).enumerate()
                {
                    for (column, &index) in row.iter().enumerate() {
                        visit(table + index as usize * inner + column, picked + position * inner + column, 1);
                    }
                }
            } else if inner == 1 {
                indices
                    .iter()
                    .enumerate()
                    .for_each(|(position, &index)| visit(table + index as usize, picked + position, 1));
            } else {
                for (position, &index) in indices.iter().enumerate() {
                    visit(table + index as usize * inner, picked + position * inner, inner);
                }
            }
        }
    }

    pub(crate) fn gather<T: Number>(self, table: &[T], indices: &[i64], picked: &mut [T], team: &mut Team) {
        let Axis { outer, size, inner } = self.table;
        if outer == 1 && !self.elementwise {
            let rows = per_piece(inner);
            return team.run_pieces(picked, rows * inner, &|piece, picked| {
                gather_rows(
                    table,
                    inner,
                    indices[piece * rows..].iter().map(|&index| index as usize),
                    picked,
                );
            });
        }
        let layer = self.count * inner;
        let layers = per_piece(layer);
        team.run_pieces(picked, layers * layer, &|piece, picked| {
            let table = &table[piece * layers * size * inner..];
            let indices = if self.elementwise { &indices[piece * layers * layer..] } else { indices };
            let part = Self { table: Axis { outer: picked.len() / layer, ..self.table }, ..self };
            part.each_run(indices, |from, to, len| copy_row(&table[from..][..len], &mut picked[to..][..len]));
        });
    }

    pub(crate) fn scatter<T: Number>(
        self,
        table: &mut [T],
        indices: &[i64],
        updates: &[T],
        merge: impl Fn(T, T) -> T,
    ) {
        self.each_run(indices, |to, from, len| {
            table[to..][..len]
                .iter_mut()
                .zip(&updates[from..][..len])
                .for_each(|(old, &new)| *old = merge(*old, new));
        });
    }
}

/// Starts bringing the elements into the cache.
#[inline]
fn prefetch_all<T>(elements: &[T]) {
    elements
        .iter()
        .step_by(CACHE_LINE / size_of::<T>().clamp(1, CACHE_LINE))
        .for_each(|element| prefetch(element));
}

/// Copies the rows at `indices` of a table `width` wide. It panics at an index past the table.
pub(crate) fn gather_rows<T: Copy>(
    table: &[T],
    width: usize,
    indices: impl Iterator<Item = usize> + Clone,
    rows: &mut [T],
) {
    if width == 1 {
        return rows.iter_mut().zip(indices).for_each(|(element, index)| *element = table[index]);
    }
    // Rows in random order defeat the CPU's own prefetching.
    let ahead = (8192 / (width * size_of::<T>()).max(1)).clamp(1, 8);
    let mut upcoming = indices.clone().skip(ahead);
    for (index, row) in indices.zip(rows.chunks_exact_mut(width.max(1))) {
        if let Some(next) = upcoming.next() {
            prefetch_all(&table[next * width..][..width.min(4096 / size_of::<T>())]);
        }
        copy_row(&table[index * width..][..width], row);
    }
}

/// The length of the scratch that summing duplicates among this many indices needs.
pub fn duplicates_scratch_len(indices: usize) -> usize {
    indices + (2 * indices).next_power_of_two()
}

/// Gives each row the sum of all the rows that share its index.
pub(crate) fn sum_duplicates<T: Number>(indices: &[i64], rows: &[T], scratch: &mut [i64], sums: &mut [T]) {
    const EMPTY: i64 = -1;
    let width = rows.len() / indices.len();
    let row = |position: i64| position as usize * width..(position as usize + 1) * width;
    // A hash table of the position at which each index first stands.
    let (firsts, table) = scratch.split_at_mut(indices.len());
    table.fill(EMPTY);
    sums.copy_from_slice(rows);
    for ((position, &index), first) in (0..).zip(indices).zip(&mut *firsts) {
        let mut at = mix(index as u64, 0) as usize & (table.len() - 1);
        while table[at] != EMPTY && indices[table[at] as usize] != index {
            at = (at + 1) & (table.len() - 1);
        }
        if table[at] == EMPTY {
            table[at] = position;
        } else {
            sums[row(table[at])]
                .iter_mut()
                .zip(&rows[row(position)])
                .for_each(|(sum, &value)| *sum = sum.plus(value));
        }
        *first = table[at];
    }
    for (position, &first) in (0..).zip(&*firsts).filter(|&(position, &first)| position != first) {
        sums.copy_within(row(first), row(position).start);
    }
}

/// The position and value of the first index outside `0..bound`.
#[inline(always)]
pub(crate) fn first_out_of_range<T: Number>(indices: &[T], bound: usize) -> Option<(usize, i64)> {
    let is_bad = |index: &T| index.cast::<i64>() as u64 >= bound as u64;
    // Without an early exit, the usual case vectorizes.
    let any_bad = indices.iter().fold(false, |any, index| any | is_bad(index));
    any_bad
        .then(|| indices.iter().position(is_bad))
        .flatten()
        .map(|position| (position, indices[position].cast()))
}
