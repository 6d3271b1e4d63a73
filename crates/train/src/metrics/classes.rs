//! Scores of predicted classes and probabilities.

use gradflow_graph::Values;

use super::columns::{Columns, Decisions};
use super::mean;
use crate::Result;
use crate::error::require;

/// How the scores of single classes become one. A score whose denominator is 0 counts as 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Average {
    /// The score of class 1. More than two classes are an error.
    Binary,
    /// The mean over the classes that occur or are predicted.
    Macro,
    /// The mean over the classes, weighted by their rows.
    Weighted,
}

impl Average {
    pub(super) fn suffix(self) -> &'static str {
        match self {
            Self::Binary => "",
            Self::Macro => "_macro",
            Self::Weighted => "_weighted",
        }
    }

    /// Averages the ratio that `parts` gives for each class.
    fn of(self, tallies: &[Tally], parts: impl Fn(&Tally) -> (f64, f64)) -> Result<f64> {
        let score = |tally: &Tally| match parts(tally) {
            (_, 0.0) => 0.0,
            (part, whole) => part / whole,
        };
        Ok(match self {
            Self::Binary => {
                let count = tallies.len();
                require!(
                    count == 2,
                    "there are {count} classes; choose `Average::Macro` or `Average::Weighted`"
                );
                score(&tallies[1])
            }
            Self::Macro => {
                mean(tallies.iter().filter(|tally| tally.actual + tally.predicted > 0.0).map(score))
            }
            Self::Weighted => {
                let rows: f64 = tallies.iter().map(|tally| tally.actual).sum();
                tallies.iter().map(|tally| tally.actual * score(tally)).sum::<f64>() / rows
            }
        })
    }
}

/// The rows of one class.
#[derive(Clone, Default)]
struct Tally {
    actual: f64,
    predicted: f64,
    right: f64,
}

fn tallies(targets: Values<'_>, predictions: Values<'_>) -> Result<Vec<Tally>> {
    let Decisions { pairs, classes } = Decisions::read(&targets, &predictions)?;
    let mut tallies = vec![Tally::default(); classes];
    for (actual, predicted) in pairs {
        tallies[actual].actual += 1.0;
        tallies[predicted].predicted += 1.0;
        tallies[actual].right += f64::from(actual == predicted);
    }
    Ok(tallies)
}

/// The share of rows whose class is predicted.
///
/// ```
/// # use gradflow_train::metrics::accuracy;
/// assert_eq!(accuracy([0, 1], [[0.9, 0.1], [0.6, 0.4]])?, 0.5);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn accuracy<'a>(targets: impl Into<Values<'a>>, predictions: impl Into<Values<'a>>) -> Result<f64> {
    let pairs = Decisions::read(&targets.into(), &predictions.into())?.pairs;
    Ok(mean(pairs.into_iter().map(|(actual, predicted)| f64::from(actual == predicted))))
}

/// The mean recall of the classes that occur in the targets.
///
/// ```
/// # use gradflow_train::metrics::balanced_accuracy;
/// assert_eq!(balanced_accuracy([0, 0, 0, 1], [0, 0, 0, 0])?, 0.5);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn balanced_accuracy<'a>(
    targets: impl Into<Values<'a>>,
    predictions: impl Into<Values<'a>>,
) -> Result<f64> {
    let tallies = tallies(targets.into(), predictions.into())?;
    Ok(mean(tallies.iter().filter(|tally| tally.actual > 0.0).map(|tally| tally.right / tally.actual)))
}

/// The share of a class's predictions that are right.
///
/// ```
/// # use gradflow_train::metrics::{Average, precision};
/// assert_eq!(precision([0, 1, 0], [1, 1, 0], Average::Binary)?, 0.5);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn precision<'a>(
    targets: impl Into<Values<'a>>,
    predictions: impl Into<Values<'a>>,
    average: Average,
) -> Result<f64> {
    average.of(&tallies(targets.into(), predictions.into())?, |tally| (tally.right, tally.predicted))
}

/// The share of a class's rows that are found.
///
/// ```
/// # use gradflow_train::metrics::{Average, recall};
/// assert_eq!(recall([0, 1, 0], [1, 1, 0], Average::Macro)?, 0.75);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn recall<'a>(
    targets: impl Into<Values<'a>>,
    predictions: impl Into<Values<'a>>,
    average: Average,
) -> Result<f64> {
    average.of(&tallies(targets.into(), predictions.into())?, |tally| (tally.right, tally.actual))
}

/// The harmonic mean of a class's precision and recall.
///
/// ```
/// # use gradflow_train::metrics::{Average, f1};
/// assert_eq!(f1([0, 1, 1, 1], [0, 1, 0, 1], Average::Binary)?, 0.8);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn f1<'a>(
    targets: impl Into<Values<'a>>,
    predictions: impl Into<Values<'a>>,
    average: Average,
) -> Result<f64> {
    let tallies = tallies(targets.into(), predictions.into())?;
    average.of(&tallies, |tally| (2.0 * tally.right, tally.actual + tally.predicted))
}

/// The mean of `-ln p`, where `p` is the probability given to a row's class.
///
/// `p` is kept at least the epsilon of its float type away from 0 and 1, so the result is finite.
///
/// ```
/// # use gradflow_train::metrics::log_loss;
/// assert_eq!(log_loss([0, 1], [0.5, 0.5])?, 2f64.ln());
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn log_loss<'a>(targets: impl Into<Values<'a>>, probabilities: impl Into<Values<'a>>) -> Result<f64> {
    let given = probabilities.into();
    let epsilon = if given.as_slice::<f32>().is_some() { f32::EPSILON.into() } else { f64::EPSILON };
    let (targets, probabilities) = Columns::pair(&targets.into(), &given)?;
    probabilities.check_probabilities()?;
    let of_class = |(class, row): (usize, &[f64])| match *row {
        [second] if class == 0 => 1.0 - second,
        [second] => second,
        _ => row[class],
    };
    let given = targets.classes_within(&probabilities)?.into_iter().zip(probabilities.rows()).map(of_class);
    Ok(mean(given.map(|p| -p.clamp(epsilon, 1.0 - epsilon).ln())))
}
