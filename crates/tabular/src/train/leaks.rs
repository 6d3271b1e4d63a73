//! Finds columns that alone give the target away.

use super::split::shuffled;

const TELLING_ROWS: usize = 20;
const SAMPLED_ROWS: usize = 20_000;

/// Compares rows that are neighbours by a column with rows paired by chance.
pub(super) struct Detector<'a> {
    targets: &'a [f64],
    has_classes: bool,
    sample: Vec<usize>,
}

impl<'a> Detector<'a> {
    pub(super) fn new(targets: &'a [f64], has_classes: bool) -> Self {
        // Shuffled, or a file sorted by its target would make neighbours of equal targets.
        let mut sample = shuffled(targets.len(), 0);
        sample.truncate(SAMPLED_ROWS);
        Self { targets, has_classes, sample }
    }

    fn mismatch(&self, a: usize, b: usize) -> f64 {
        let difference = self.targets[a] - self.targets[b];
        if self.has_classes { f64::from(difference != 0.0) } else { difference * difference }
    }

    pub(super) fn gives_away(&self, values: &[f64]) -> bool {
        let mut order = self.sample.clone();
        let by_chance: f64 = order.windows(2).map(|pair| self.mismatch(pair[0], pair[1])).sum();
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let mut by_column = 0.0;
        for (at, &row) in order.iter().enumerate() {
            // The first of several equal values is compared with the second.
            let next =
                order.get(at + 1).filter(|&&next| at == 0 || values[next].to_bits() == values[row].to_bits());
            by_column += self.mismatch(row, next.copied().unwrap_or(order[at.saturating_sub(1)]));
        }
        order.len() >= TELLING_ROWS && by_column < by_chance * if self.has_classes { 0.08 } else { 0.01 }
    }
}
