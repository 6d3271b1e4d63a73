//! Scores of predicted numbers. With several columns, each is the mean of the columns' scores.

use gradflow_graph::Values;

use super::columns::Columns;
use super::mean;
use crate::Result;
use crate::error::require;

/// The mean over the columns of `score(targets, errors)`.
fn by_column(
    targets: Values<'_>,
    predictions: Values<'_>,
    score: impl Fn(&[f64], &[f64]) -> f64,
) -> Result<f64> {
    let (targets, predictions) = Columns::pair(&targets, &predictions)?;
    let (left, right) = (targets.width, predictions.width);
    require!(left == right, "the targets have {left} columns, but the predictions have {right}");
    Ok(mean((0..left).map(|column| {
        let wanted: Vec<f64> = targets.column(column).collect();
        let errors: Vec<f64> =
            predictions.column(column).zip(&wanted).map(|(got, wanted)| got - wanted).collect();
        score(&wanted, &errors)
    })))
}

fn mean_square(values: &[f64]) -> f64 {
    mean(values.iter().map(|value| value * value))
}

/// The root of the mean squared error.
pub fn rmse<'a>(targets: impl Into<Values<'a>>, predictions: impl Into<Values<'a>>) -> Result<f64> {
    by_column(targets.into(), predictions.into(), |_, errors| mean_square(errors).sqrt())
}

/// The mean absolute error.
pub fn mae<'a>(targets: impl Into<Values<'a>>, predictions: impl Into<Values<'a>>) -> Result<f64> {
    by_column(targets.into(), predictions.into(), |_, errors| mean(errors.iter().map(|error| error.abs())))
}

/// The share of the targets' variance that the predictions explain.
///
/// Constant targets give 1 if they are predicted exactly and 0 if not. A single row gives NaN.
pub fn r2<'a>(targets: impl Into<Values<'a>>, predictions: impl Into<Values<'a>>) -> Result<f64> {
    by_column(targets.into(), predictions.into(), |targets, errors| {
        // Measured from the first, constant targets have a variance of exactly 0.
        let offsets = || targets.iter().map(|target| target - targets[0]);
        let centre = mean(offsets());
        match mean(offsets().map(|offset| (offset - centre).powi(2))) {
            _ if targets.len() < 2 => f64::NAN,
            0.0 => f64::from(mean_square(errors) == 0.0),
            variance => 1.0 - mean_square(errors) / variance,
        }
    })
}
