//! Reads and checks targets and predictions.

use std::hint::select_unpredictable;

use gradflow_graph::Values;

use crate::Result;
use crate::data::numbers;
use crate::error::{invalid, require};

const MAX_CLASSES: usize = 1 << 20;

/// Finite numbers in at least one row and one column.
pub(super) struct Columns {
    what: &'static str,
    values: Vec<f64>,
    pub(super) width: usize,
}

impl Columns {
    fn read(what: &'static str, given: &Values<'_>) -> Result<Self> {
        let (dims, values) = (given.dims(), numbers(given)?);
        require!(
            matches!(dims, [_] | [_, _]),
            "the {what} must be `[rows]` or `[rows, columns]`, not {dims:?}"
        );
        require!(!values.is_empty(), "there are no {what}");
        let width = values.len() / dims[0];
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            return Err(invalid!("the {what} hold {} in row {}", values[at], at / width));
        }
        Ok(Self { what, values, width })
    }

    /// Targets and predictions with the same number of rows.
    pub(super) fn pair(targets: &Values<'_>, predictions: &Values<'_>) -> Result<(Self, Self)> {
        let (targets, predictions) =
            (Self::read("targets", targets)?, Self::read("predictions", predictions)?);
        let (left, right) = (targets.rows().len(), predictions.rows().len());
        require!(left == right, "the targets have {left} rows, but the predictions have {right}");
        Ok((targets, predictions))
    }

    pub(super) fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width)
    }

    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.rows().map(move |row| row[column])
    }

    /// The class in each row, or the column of its first highest value.
    pub(super) fn classes(&self) -> Result<Vec<usize>> {
        let class = |(at, row): (usize, &[f64])| match *row {
            [class] if class.fract() == 0.0 && (0.0..MAX_CLASSES as f64).contains(&class) => {
                Ok(class as usize)
            }
            [other] => Err(invalid!(
                "the {} hold {other} in row {at}, but a class is a whole number in 0..{MAX_CLASSES}",
                self.what
            )),
            _ => Ok(first_highest(row)),
        };
        self.rows().enumerate().map(class).collect()
    }

    /// [`classes`](Self::classes) of targets, whose rows must each have exactly one.
    fn labels(&self) -> Result<Vec<usize>> {
        if let Some(row) = self.rows().position(|row| self.width > 1 && !is_distribution(row)) {
            return Err(invalid!(
                "row {row} of the targets is not one-hot; with several labels a row, score each column by itself"
            ));
        }
        self.classes()
    }

    /// [`labels`](Self::labels), each of which these predictions must have a score for.
    pub(super) fn classes_within(&self, predictions: &Self) -> Result<Vec<usize>> {
        let (classes, count) = (self.labels()?, predictions.width.max(2));
        let width = self.width;
        require!(
            width == 1 || width == count,
            "the targets have {width} columns, but the predictions are for {count} classes"
        );
        if let Some(row) = classes.iter().position(|&class| class >= count) {
            return Err(invalid!(
                "row {row} is of class {}, but the predictions are for {count} classes",
                classes[row]
            ));
        }
        Ok(classes)
    }

    pub(super) fn check_probabilities(&self) -> Result<()> {
        for (at, row) in self.rows().enumerate() {
            require!(
                is_distribution(row),
                "the predictions in row {at} are not probabilities; apply a softmax or a sigmoid to logits"
            );
        }
        Ok(())
    }
}

fn first_highest(row: &[f64]) -> usize {
    // Which score leads is as good as random, so a branch would be mispredicted in most rows.
    let lead = |(best, highest): (usize, f64), (at, &score): (usize, &f64)| {
        (select_unpredictable(score > highest, at, best), if score > highest { score } else { highest })
    };
    row.iter().enumerate().fold((0, f64::NEG_INFINITY), lead).0
}

/// Whether a row holds the probability of each class, or only that of the second of two.
fn is_distribution(row: &[f64]) -> bool {
    // Wide enough for the rounding of an f32 softmax, and for probabilities printed with three digits.
    const SLACK: f64 = 0.01;
    let adds_up = row.len() == 1 || (row.iter().sum::<f64>() - 1.0).abs() <= SLACK;
    adds_up && row.iter().all(|value| (0.0..=1.0).contains(value))
}

/// The class of each row of targets.
pub(crate) fn classes_of(targets: &Values<'_>) -> Result<Vec<usize>> {
    Columns::read("targets", targets)?.labels()
}

/// The actual and the predicted class of each row.
pub(super) struct Decisions {
    pub(super) pairs: Vec<(usize, usize)>,
    /// The number of classes: at least two, and at least the number of columns.
    pub(super) classes: usize,
}

impl Decisions {
    pub(super) fn read(targets: &Values<'_>, predictions: &Values<'_>) -> Result<Self> {
        let (targets, predictions) = Columns::pair(targets, predictions)?;
        let (actual, predicted) = if predictions.width > 1 {
            (targets.classes_within(&predictions)?, predictions.classes()?)
        } else if predictions.column(0).all(|value| value.fract() == 0.0) {
            (targets.labels()?, predictions.classes()?)
        } else {
            predictions.check_probabilities()?;
            (
                targets.classes_within(&predictions)?,
                predictions.column(0).map(|p| usize::from(p > 0.5)).collect(),
            )
        };
        let least = targets.width.max(predictions.width).max(2);
        let classes = actual.iter().chain(&predicted).fold(least, |count, class| count.max(class + 1));
        Ok(Self { pairs: actual.into_iter().zip(predicted).collect(), classes })
    }
}
