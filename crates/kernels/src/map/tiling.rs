//! Covers a block with as few tiles as it can: rows of vectors where they are long enough, and
//! columns of vectors where not.

use std::ops::Range;

/// The numbers of vectors in a tile for which the interpreter is compiled.
const SIZES: [usize; 6] = [16, 8, 4, 3, 2, 1];

/// How the vectors of a tile lie: side by side in one row, or one in each of several rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Across,
    Down,
}

/// A rectangle that whole tiles of one size and direction cover. Only its last lanes may be missing.
pub(super) struct Region {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    pub(super) direction: Direction,
    pub(super) vectors: usize,
}

/// Cuts `count` vectors into runs of tiles, the largest first. Gives each run's tile size and span.
#[inline(always)]
fn peel(count: usize, most: usize, mut visit: impl FnMut(usize, Range<usize>)) {
    let mut start = 0;
    for size in SIZES {
        let taken = if size <= most { (count - start) / size * size } else { 0 };
        if taken > 0 {
            visit(size, start..start + taken);
            start += taken;
        }
    }
}

/// The tile that reaches a row or a column first is the one at the block's first column or row.
#[inline(always)]
pub(super) fn cover(lanes: usize, most: usize, rows: Range<usize>, columns: Range<usize>, mut visit: impl FnMut(Region)) {
    let tiles_for = |count: usize, most: usize| {
        let mut tiles = 0;
        peel(count, most, |size, span| tiles += span.len() / size);
        tiles
    };
    let vectors = columns.len().div_ceil(lanes);
    // Sixteen rows at once would evict each other where rows are a power of two apart.
    let tallest = most.min(8);
    let left_over = vectors % tallest;
    let down = left_over > 0 && left_over * tiles_for(rows.len(), tallest) < rows.len() * tiles_for(left_over, tallest);
    let across = if down { vectors - left_over } else { vectors };

    let column = |vector: usize| columns.end.min(columns.start + vector * lanes);
    peel(across, most, |vectors, span| {
        visit(Region { rows: rows.clone(), columns: column(span.start)..column(span.end), direction: Direction::Across, vectors });
    });
    peel(if down { rows.len() } else { 0 }, tallest, |vectors, span| {
        let rows = rows.start + span.start..rows.start + span.end;
        visit(Region { rows, columns: column(across)..columns.end, direction: Direction::Down, vectors });
    });
}
