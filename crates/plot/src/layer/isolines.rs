//! Marching squares: the outlines of the areas where a field reaches a level.

use std::collections::BTreeMap;

use crate::{Grid, interval::Interval};

#[derive(Clone, Copy)]
pub struct Vertex {
    pub at: [f64; 2],
    /// Whether the field crosses the level here, rather than ending at the grid's edge or at a missing value.
    pub crossing: bool,
}

/// A column and a row, counted from a border of missing values laid around the grid so that every ring closes.
type Node = (usize, usize);
/// Two neighbouring nodes: one that reaches the level, then one that does not.
type Edge = (Node, Node);

/// Closed rings that all keep the area at or above `level` on the same side.
pub fn rings(grid: &Grid, values: &[f64], level: f64) -> Vec<Vec<Vertex>> {
    let [columns, rows] = grid.resolution();
    let value = |(column, row): Node| {
        let inside = (1..=columns).contains(&column) && (1..=rows).contains(&row);
        inside.then(|| values[(row - 1) * columns + column - 1]).filter(|value| value.is_finite())
    };
    let position = |(column, row): Node| [grid.xs[column - 1], grid.ys[row - 1]];
    let vertex = |(high, low): Edge| match value(high).zip(value(low)) {
        Some((above, below)) => {
            let fraction = Interval::new(below, above).fraction(level);
            let at = [0, 1].map(|axis| Interval::new(position(low)[axis], position(high)[axis]).at(fraction));
            Vertex { at, crossing: true }
        }
        None => Vertex { at: position(high), crossing: false },
    };

    let mut next = BTreeMap::<Edge, Edge>::new();
    for (column, row) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (column, row))) {
        let corners = [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)];
        let reaches = corners.map(|node| value(node).is_some_and(|value| value >= level));
        // Going round the cell, each run of high corners is cut off by one segment.
        for before in (0..4).filter(|&corner| !reaches[corner] && reaches[(corner + 1) % 4]) {
            let after = (before + 2..before + 4).find(|corner| !reaches[corner % 4]).unwrap_or(before + 4);
            let edge = |high: usize, low: usize| (corners[high % 4], corners[low % 4]);
            next.insert(edge(before + 1, before), edge(after - 1, after));
        }
    }

    let mut rings = Vec::new();
    while let Some((_, start)) = next.pop_first() {
        rings.push(std::iter::successors(Some(start), |edge| next.remove(edge)).map(vertex).collect());
    }
    rings
}

/// The stretches of a ring that are true level lines.
pub fn level_lines(ring: &[Vertex]) -> Vec<Vec<[f64; 2]>> {
    let start = ring.iter().position(|vertex| !vertex.crossing).unwrap_or(0);
    let closed = [&ring[start..], &ring[..=start]].concat();
    let stretches = closed.split(|vertex| !vertex.crossing).filter(|stretch| stretch.len() > 1);
    stretches.map(|stretch| stretch.iter().map(|vertex| vertex.at).collect()).collect()
}
