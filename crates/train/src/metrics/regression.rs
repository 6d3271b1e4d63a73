//! Scores of predicted numbers. With several columns, each is the mean of the columns' scores.

use gradflow_graph::Values;

use super::columns::Columns;
use super::mean;
use crate::Result;
use crate::error::require;

fn matched(targets: Values<'_>, predictions: Values<'_>) -> Result<(Columns, Columns)> {
    let (targets, predictions) = Columns::pair(&targets, &predictions)?;
    let (left, right) = (targets.width, predictions.width);
    require!(left == right, "the targets have {left} columns, but the predictions have {right}");
    Ok((targets, predictions))
}

/// Each column's mean of `term(column, target, prediction)`. It goes row by row, as the values lie in memory.
fn column_means(
    (targets, predictions): &(Columns, Columns),
    term: impl Fn(usize, f64, f64) -> f64,
) -> Vec<f64> {
    let mut sums = vec![0.0; targets.width];
    for (wanted, got) in targets.rows().zip(predictions.rows()) {
        for (column, ((sum, &wanted), &got)) in sums.iter_mut().zip(wanted).zip(got).enumerate() {
            *sum += term(column, wanted, got);
        }
    }
    sums.into_iter().map(|sum| sum / targets.rows().len() as f64).collect()
}

fn squared_errors(pair: &(Columns, Columns)) -> Vec<f64> {
    column_means(pair, |_, wanted, got| (got - wanted).powi(2))
}

/// The root of the mean squared error.
///
/// ```
/// # use gradflow_train::metrics::rmse;
/// assert_eq!(rmse([0, 0], [1, -7])?, 5.0);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn rmse<'a>(targets: impl Into<Values<'a>>, predictions: impl Into<Values<'a>>) -> Result<f64> {
    Ok(mean(squared_errors(&matched(targets.into(), predictions.into())?).into_iter().map(f64::sqrt)))
}

/// The mean absolute error.
///
/// ```
/// # use gradflow_train::metrics::mae;
/// assert_eq!(mae([0, 0], [1, -7])?, 4.0);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn mae<'a>(targets: impl Into<Values<'a>>, predictions: impl Into<Values<'a>>) -> Result<f64> {
    Ok(mean(column_means(&matched(targets.into(), predictions.into())?, |_, wanted, got| {
        (got - wanted).abs()
    })))
}

/// The share of the targets' variance that the predictions explain.
///
/// Constant targets give 1 if they are predicted exactly and 0 if not. A single row gives NaN.
///
/// ```
/// # use gradflow_train::metrics::r2;
/// assert_eq!(r2([0, 4], [1, 3])?, 0.75);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn r2<'a>(targets: impl Into<Values<'a>>, predictions: impl Into<Values<'a>>) -> Result<f64> {
    let pair = matched(targets.into(), predictions.into())?;
    let mut rows = pair.0.rows();
    let (Some(first), Some(_)) = (rows.next(), rows.next()) else { return Ok(f64::NAN) };
    // Measured from the first, constant targets have a variance of exactly 0.
    let centres = column_means(&pair, |column, wanted, _| wanted - first[column]);
    let variances =
        column_means(&pair, |column, wanted, _| (wanted - first[column] - centres[column]).powi(2));
    Ok(mean(variances.into_iter().zip(squared_errors(&pair)).map(|(variance, error)| match variance {
        0.0 => f64::from(error == 0.0),
        _ => 1.0 - error / variance,
    })))
}
