//! Covers a block with as few tiles as it can: rows of vectors where they are long enough, and
//! columns of vectors where not.

use std::ops::Range;

/// Whether the interpreter has tiles of this many vectors, for vectors of this many bytes. Each size
/// costs build time, so narrow vectors, whose rows take many anyway, get few.
pub(super) const fn is_compiled(vectors: usize, vector_bytes: usize) -> bool {
    match vectors {
        GROUPED_TILE | 3 => vector_bytes == 64,
        8 | 2 => vector_bytes >= 32,
        _ => true,
    }
}

/// With 32 registers, the largest tile is four groups, each of this many whole vectors side by side.
pub(super) const GROUP: usize = 4;
pub(super) const GROUPED_TILE: usize = 4 * GROUP;

/// How the vectors (or groups) of a tile lie: side by side in one row, or one in each of several rows.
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
fn peel(count: usize, bytes: usize, mut visit: impl FnMut(usize, Range<usize>)) {
    let mut start = 0;
    for size in [8, 4, 3, 2, 1] {
        let taken = if is_compiled(size, bytes) { (count - start) / size * size } else { 0 };
        if taken > 0 {
            visit(size, start..start + taken);
            start += taken;
        }
    }
}

/// The tile that reaches a row or a column first is the one at the block's first column or row.
#[inline(always)]
pub(super) fn cover(
    lanes: usize,
    bytes: usize,
    rows: Range<usize>,
    mut columns: Range<usize>,
    visit: &mut dyn FnMut(Region),
) {
    if is_compiled(GROUPED_TILE, bytes) {
        let mut take = |unit: usize| {
            let taken = columns.start..columns.end - columns.len() % (unit * lanes);
            columns.start = taken.end;
            Some(taken).filter(|taken| !taken.is_empty())
        };
        if let Some(columns) = take(GROUPED_TILE) {
            visit(Region {
                rows: rows.clone(),
                columns,
                direction: Direction::Across,
                vectors: GROUPED_TILE,
            });
        }
        if let Some(columns) = (rows.len() >= 4).then(|| take(GROUP)).flatten() {
            let end = rows.end - rows.len() % 4;
            visit(Region {
                rows: rows.start..end,
                columns: columns.clone(),
                direction: Direction::Down,
                vectors: GROUPED_TILE,
            });
            cover_with_single_vectors(lanes, bytes, end..rows.end, columns, visit);
        }
    }
    cover_with_single_vectors(lanes, bytes, rows, columns, visit);
}

fn cover_with_single_vectors(
    lanes: usize,
    bytes: usize,
    rows: Range<usize>,
    columns: Range<usize>,
    visit: &mut dyn FnMut(Region),
) {
    if rows.is_empty() {
        return;
    }
    let tiles_for = |count: usize| {
        let mut tiles = 0;
        peel(count, bytes, |size, span| tiles += span.len() / size);
        tiles
    };
    let vectors = columns.len().div_ceil(lanes);
    let left_over = vectors % if is_compiled(8, bytes) { 8 } else { 4 };
    let down = left_over > 0 && left_over * tiles_for(rows.len()) < rows.len() * tiles_for(left_over);
    let across = if down { vectors - left_over } else { vectors };

    let column = |vector: usize| columns.end.min(columns.start + vector * lanes);
    peel(across, bytes, |vectors, span| {
        visit(Region {
            rows: rows.clone(),
            columns: column(span.start)..column(span.end),
            direction: Direction::Across,
            vectors,
        });
    });
    peel(if down { rows.len() } else { 0 }, bytes, |vectors, span| {
        let rows = rows.start + span.start..rows.start + span.end;
        visit(Region { rows, columns: column(across)..columns.end, direction: Direction::Down, vectors });
    });
}
