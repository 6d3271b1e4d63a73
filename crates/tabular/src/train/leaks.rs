//! Finds columns that alone give the target away.

use super::data::Data;
use super::split::shuffled;

const TELLING_ROWS: usize = 20;
const SAMPLED_ROWS: usize = 20_000;

/// The positions of the inputs by which neighbours among `rows` nearly always have the same target.
pub(super) fn giveaways(data: &Data, rows: &[usize], has_classes: bool) -> Vec<usize> {
    // Shuffled, or a file sorted by its target would make neighbours of equal targets.
    let sample: Vec<usize> =
        shuffled(rows.len(), 0).into_iter().take(SAMPLED_ROWS).map(|at| rows[at]).collect();
    let mismatch = |a: f64, b: f64| if has_classes { f64::from(a != b) } else { (a - b).powi(2) };
    let by_chance: f64 =
        sample.windows(2).map(|pair| mismatch(data.targets[pair[0]], data.targets[pair[1]])).sum();
    let gives_away = |&input: &usize| {
        let mut pairs =
            Vec::from_iter(sample.iter().map(|&row| (data.rows.row(row)[input], data.targets[row])));
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut by_column = 0.0;
        for (at, &(value, target)) in pairs.iter().enumerate() {
            // The first of several equal values is compared with the second.
            let next = pairs.get(at + 1).filter(|next| at == 0 || next.0.to_bits() == value.to_bits());
            by_column += mismatch(target, next.unwrap_or(&pairs[at.saturating_sub(1)]).1);
        }
        by_column < by_chance * if has_classes { 0.08 } else { 0.01 }
    };
    (0..data.rows.width).filter(|_| sample.len() >= TELLING_ROWS).filter(gives_away).collect()
}
