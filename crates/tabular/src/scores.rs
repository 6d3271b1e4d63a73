use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wording::{aligned, counted, printable, rounded};

/// How well a model did on some rows, beside a baseline that ignores the columns: the shares of the
/// classes in training, or the mean of the target. It prints as a table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// The rows scored.
    pub rows: usize,
    /// The model's.
    #[serde(flatten)]
    pub model: Metrics,
    /// The baseline's.
    pub baseline: Metrics,
    /// One for each class. A regression has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<ClassScores>,
}

/// The scores of a classification or of a regression.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Metrics {
    /// Of predicted classes.
    Classification {
        /// The mean of `-ln p`, where `p` is the probability given to a row's class.
        log_loss: f64,
        /// The share of rows that are right.
        accuracy: f64,
        /// The mean recall of the classes that occur.
        balanced_accuracy: f64,
        /// The area under the ROC curve, if there are two classes and both occur.
        #[serde(skip_serializing_if = "Option::is_none")]
        roc_auc: Option<f64>,
    },
    /// Of predicted numbers.
    Regression {
        /// The root of the mean squared error.
        rmse: f64,
        /// The mean absolute error.
        mae: f64,
        /// The share of the variance that is explained, if there is more than one row.
        #[serde(skip_serializing_if = "Option::is_none")]
        r2: Option<f64>,
    },
}

impl Metrics {
    /// The log loss or the RMSE, which is what training lowers.
    pub fn loss(self) -> f64 {
        let (Self::Classification { log_loss: loss, .. } | Self::Regression { rmse: loss, .. }) = self;
        loss
    }

    fn named(self) -> Vec<(&'static str, Option<f64>)> {
        match self {
            Self::Classification { log_loss, accuracy, balanced_accuracy, roc_auc } => vec![
                ("log loss", Some(log_loss)),
                ("accuracy", Some(accuracy)),
                ("balanced accuracy", Some(balanced_accuracy)),
                ("ROC AUC", roc_auc),
            ],
            Self::Regression { rmse, mae, r2 } => vec![("RMSE", Some(rmse)), ("MAE", Some(mae)), ("R²", r2)],
        }
    }
}

/// How well one class was found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// Its name.
    pub class: String,
    /// The rows that have it.
    pub rows: usize,
    /// The share of those that were predicted as it, if there are any.
    pub recall: Option<f64>,
    /// The share of its predictions that were right, if there are any.
    pub precision: Option<f64>,
}

impl Scores {
    /// Such as `77 rows`.
    pub fn counted_rows(&self) -> String {
        counted(self.rows, "row")
    }

    /// The table of metrics and that of classes, each with a header.
    pub(crate) fn tables(&self) -> Vec<Vec<Vec<String>>> {
        let header = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let baseline = if self.classes.is_empty() { "baseline (mean)" } else { "baseline (majority)" };
        let mut metrics = vec![header(&["", "model", baseline])];
        for ((name, model), (_, baseline)) in self.model.named().into_iter().zip(self.baseline.named()) {
            let shown = |value: f64| {
                if name == "RMSE" || name == "MAE" { rounded(value) } else { format!("{value:.4}") }
            };
            metrics.extend(
                model.zip(baseline).map(|(model, baseline)| vec![name.into(), shown(model), shown(baseline)]),
            );
        }
        let share = |share: Option<f64>| share.map_or("-".into(), |share| format!("{share:.4}"));
        let mut classes = vec![header(&["class", "rows", "recall", "precision"])];
        for it in &self.classes {
            classes.push(vec![
                printable(&it.class),
                it.rows.to_string(),
                share(it.recall),
                share(it.precision),
            ]);
        }
        [metrics, classes].into_iter().filter(|table| table.len() > 1).collect()
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tables().iter().map(|table| aligned(table)).collect::<Vec<_>>().join("\n"))
    }
}
