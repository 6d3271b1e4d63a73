//! Scores of predictions, as functions and as [`Metric`]s for a [`Task`](crate::Task).
//!
//! Each function takes the targets first, as in scikit-learn, whose values it gives.
//!
//! ```
//! use gradflow_train::metrics::{Average, accuracy, f1, roc_auc};
//!
//! let (labels, probabilities) = ([0, 1, 1, 1], [0.2, 0.9, 0.4, 0.7]);
//! assert_eq!(accuracy(labels, probabilities)?, 0.75);
//! assert_eq!(f1(labels, probabilities, Average::Binary)?, 0.8);
//! assert_eq!(roc_auc(labels, probabilities)?, 1.0);
//! # Ok::<(), gradflow_train::TrainError>(())
//! ```
//!
//! Classes are numbered from 0, and there may be 2²⁰ of them. Targets are `[N]` or `[N, 1]` classes, or
//! one-hot rows. Predictions are:
//!
//! | shape | read as |
//! |---|---|
//! | `[N, classes]` | a score for each class, of which the first highest wins |
//! | `[N]` or `[N, 1]` | the probability of class 1, which wins above 0.5; or classes, if all are whole numbers |
//!
//! Unequal lengths, no rows, NaN and infinity are errors.

mod classes;
mod columns;
mod confusion;
mod ranking;
mod regression;

pub use classes::{Average, accuracy, balanced_accuracy, f1, log_loss, precision, recall};
pub(crate) use columns::classes_of;
pub use confusion::ConfusionMatrix;
use gradflow_graph::Tensor;
pub use ranking::{RocCurve, average_precision, roc_auc};
pub use regression::{mae, r2, rmse};

use crate::Result;

/// Whether a score should fall or rise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Lower is better.
    Minimize,
    /// Higher is better.
    Maximize,
}

impl Goal {
    /// The score, negated if need be so that lower is better.
    pub(crate) fn as_loss(self, score: f64) -> f64 {
        if self == Self::Maximize { -score } else { score }
    }
}

/// A score over a whole set of data, never an average of batches.
///
/// ```
/// use gradflow_graph::Tensor;
/// use gradflow_train::{Goal, Metric, Result};
///
/// struct WorstError;
///
/// impl Metric for WorstError {
///     fn name(&self) -> String {
///         "worst_error".into()
///     }
///     fn goal(&self) -> Goal {
///         Goal::Minimize
///     }
///     fn compute(&self, targets: &Tensor, outputs: &Tensor) -> Result<f64> {
///         let pairs = targets.to_vec::<f64>()?.into_iter().zip(outputs.to_vec::<f64>()?);
///         Ok(pairs.map(|(target, output)| (target - output).abs()).fold(0.0, f64::max))
///     }
/// }
///
/// assert_eq!(WorstError.compute(&vec![1, 2].into(), &vec![1, 5].into())?, 3.0);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub trait Metric {
    /// Its name in scores and histories.
    fn name(&self) -> String;

    /// Which way is better.
    fn goal(&self) -> Goal;

    /// The score, from the targets and the task's output for all rows.
    fn compute(&self, targets: &Tensor, outputs: &Tensor) -> Result<f64>;
}

macro_rules! metrics {
    ($($metric:ident $(($average:ident))? = $function:ident, $goal:ident;)*) => {$(
        #[doc = concat!("[`", stringify!($function), "`] as a [`Metric`] of that name.")]
        $(#[doc = concat!("Any other [`", stringify!($average), "`] than the binary one adds `_macro` or `_weighted`.")])?
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub struct $metric $((pub $average))?;

        impl Metric for $metric {
            fn name(&self) -> String {
                [stringify!($function) $(, $average::suffix(self.0))?].concat()
            }

            fn goal(&self) -> Goal {
                Goal::$goal
            }

            fn compute(&self, targets: &Tensor, outputs: &Tensor) -> Result<f64> {
                $function(targets, outputs $(, $average::clone(&self.0))?)
            }
        }
    )*};
}

metrics! {
    Accuracy = accuracy, Maximize;
    BalancedAccuracy = balanced_accuracy, Maximize;
    Precision(Average) = precision, Maximize;
    Recall(Average) = recall, Maximize;
    F1(Average) = f1, Maximize;
    LogLoss = log_loss, Minimize;
    RocAuc = roc_auc, Maximize;
    AveragePrecision = average_precision, Maximize;
    Rmse = rmse, Minimize;
    Mae = mae, Minimize;
    R2 = r2, Maximize;
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
