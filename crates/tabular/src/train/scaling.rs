//! Fits the encoding to the training rows.

use crate::encoding::{Encoding, Levels, Scaled};
use crate::schema::{Column, Kind};

const DAY: f64 = 86_400.0;
/// A day, a week and a mean year, each with its number of bins.
const CYCLES: [(f64, usize); 3] = [(DAY, 24), (7.0 * DAY, 7), (365.2425 * DAY, 12)];
const MOST_ONE_HOT: usize = 64;
const MOST_EMBEDDED: usize = 20_000;

/// `bins` is the most that a number gets.
pub(super) fn fit(inputs: &[(&Column, &[f64])], bins: usize) -> Encoding {
    let mut encoding = Encoding::default();
    for (input, &(column, values)) in inputs.iter().enumerate() {
        match &column.kind {
            Kind::Category(categories) if categories.levels.len() <= MOST_ONE_HOT => {
                encoding.one_hots.push(Levels { input, count: categories.levels.len() });
            }
            Kind::Category(categories) => {
                // Levels seen once teach the networks what to make of an unknown one.
                let count = categories.levels.partition_point(|level| level.rows > 1).min(MOST_EMBEDDED);
                encoding.embedded.push(Levels { input, count });
            }
            kind => {
                encoding.numbers.push(scaled(input, values, None, bins));
                let Kind::Date(dates) = kind else { continue };
                let repeats = |&(period, _): &(f64, usize)| dates.range[1] - dates.range[0] > 1.5 * period;
                let cycles = CYCLES
                    .into_iter()
                    .filter(repeats)
                    .map(|(period, bins)| scaled(input, values, Some(period), bins));
                encoding.numbers.extend(cycles.filter(|cycle| cycle.knots.len() > 1));
            }
        }
    }
    encoding
}

/// The mean and the standard deviation, without overflow or cancellation.
pub(super) fn moments(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, first) = (values.clone().count() as f64, values.clone().next().unwrap_or(0.0));
    let mean = first + values.clone().map(|value| value / count - first / count).sum::<f64>();
    let reach = values.clone().fold(f64::MIN_POSITIVE, |reach, value| reach.max((value - mean).abs()));
    (mean, reach * (values.map(|value| ((value - mean) / reach).powi(2)).sum::<f64>() / count).sqrt())
}

fn scaled(input: usize, values: &[f64], period: Option<f64>, bins: usize) -> Scaled {
    // Beyond this, differences would overflow.
    const LARGEST: f64 = 1e300;
    let present = values.iter().filter(|value| !value.is_nan());
    let mut sorted: Vec<f64> =
        present.map(|&value| Scaled::cyclic(value.clamp(-LARGEST, LARGEST), period)).collect();
    sorted.sort_unstable_by(f64::total_cmp);

    let (low, high) = fences(&sorted);
    let (centre, deviation) = moments(sorted.iter().map(|value| value.clamp(low, high)));
    Scaled {
        input,
        period,
        centre,
        scale: if deviation.is_normal() { deviation } else { 1.0 },
        flags_gaps: period.is_none() && sorted.len() < values.len(),
        knots: if bins == 0 { Vec::new() } else { knots(&sorted, bins) },
    }
}

/// Where outliers start: well beyond the narrowest middle part of the values that has any width.
fn fences(sorted: &[f64]) -> (f64, f64) {
    let middle = |outside: usize| (sorted[outside], sorted[sorted.len() - 1 - outside]);
    let mut parts = [10, 100, usize::MAX].into_iter().map(|share| middle(sorted.len() / share));
    let (low, high) = parts.find(|(low, high)| low < high).unwrap_or(middle(0));
    (low - 2.0 * (high - low), high + 2.0 * (high - low))
}

/// Quantiles in which a value counts by the root of its rows, so that a common one leaves bins for the rest.
fn knots(sorted: &[f64], bins: usize) -> Vec<f64> {
    let runs = || sorted.chunk_by(|a, b| a == b).map(|run| (run[0], (run.len() as f64).sqrt()));
    if runs().count() <= bins + 1 {
        return runs().map(|(value, _)| value).collect();
    }
    let step = runs().map(|(_, weight)| weight).sum::<f64>() / bins as f64;
    let (mut knots, mut passed, mut next) = (Vec::new(), 0.0, 0.0);
    for (value, weight) in runs() {
        passed += weight;
        if passed > next || value == sorted[sorted.len() - 1] {
            knots.push(value);
            next = ((passed / step).floor() + 1.0) * step;
        }
    }
    knots
}
