//! Tells columns that only name or number the rows from those that describe them.

use super::Categories;
use crate::cell::text::{is_among, name_key};

/// In fewer rows than this, values fail to repeat by chance.
const TELLING_ROWS: usize = 20;

/// `id`, `user_id` and `PassengerId`, but not `paid`.
pub(super) fn is_named_as_id(name: &str) -> bool {
    const NAMES: &[&str] =
        &["index", "idx", "row", "rowid", "rownames", "rownumber", "rownum", "unnamed:0", "#"];
    let words = || name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_camel_case = |stem: &str| stem.ends_with(char::is_lowercase);
    is_among(&name_key(name), NAMES)
        || words().next().into_iter().chain(words().next_back()).any(|word| is_among(word, &["id", "uuid"]))
        || name.strip_suffix("Id").or(name.strip_suffix("ID")).is_some_and(is_camel_case)
}

/// Whether too few rows share a value with another for anything to be learned.
pub(super) fn hardly_repeats(categories: &Categories, is_named_as_id: bool) -> bool {
    let counts = || categories.levels.iter().filter(|level| !level.name.is_empty()).map(|level| level.rows);
    let (rows, alone) = (counts().sum::<usize>(), counts().filter(|&rows| rows == 1).count());
    let most = counts().max().unwrap_or(0);
    (is_named_as_id || rows >= TELLING_ROWS) && 10 * alone >= 9 * rows && most < 10
}

/// Whether the values are whole, all different, and denser than those of a measurement could be.
pub(super) fn is_row_number(name: &str, values: &[f64]) -> bool {
    const TIMES: &[&str] = &["t", "time", "step", "hour", "day", "week", "month", "year", "period", "age"];
    if values.len() < TELLING_ROWS / 2 || is_among(name, TIMES) || values.iter().any(|it| it.fract() != 0.0) {
        return false;
    }
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let (rows, first, last) = (values.len() as f64, sorted[0], sorted[values.len() - 1]);
    let least_step = sorted.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
    // Drawn at random from the span, this many pairs would be equal.
    let expected_repeats = rows * rows / (2.0 * (last - first));
    let is_years = first >= 1500.0 && last <= 2200.0;
    least_step == 1.0
        && expected_repeats >= 5.0
        && last - first <= 20.0 * rows
        && (0.0..1e7).contains(&first)
        && !is_years
}

/// Whether a numeric target follows the counter, other than because the file was sorted by the target.
pub(super) fn is_trend(counter: &[f64], targets: &[f64]) -> bool {
    let centred = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter().map(|value| value - mean).collect::<Vec<_>>()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (x, y) = (centred(counter), centred(targets));
    let explained = dot(&x, &y).powi(2) / (dot(&x, &x) * dot(&y, &y));
    let is_sorted = targets.is_sorted() || targets.iter().rev().is_sorted();
    explained > if is_sorted { 0.9999 } else { 0.5 }
}
