//! How a model was trained.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wording::{aligned, counted, printable, quoted};
use crate::{Output, Scores, TableModel};

/// How a model was trained, and how well it did on held-out rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The rows trained on.
    pub rows: usize,
    /// The seed of the split, the starting weights and the order of the rows.
    pub seed: u64,
    /// Which rows were held out.
    pub held_out: HeldOut,
    /// The rule of the updates.
    pub optimizer: Optimizer,
    /// Whether each class counted the same, however rare.
    pub balances_classes: bool,
    /// Why training ended.
    pub ending: Ending,
    /// The kinds of network that were tried.
    pub families: Vec<Family>,
    /// On the held-out rows, each predicted by networks that never trained on it.
    pub scores: Scores,
}

/// Which rows a training held out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum HeldOut {
    /// Each network left out another of so many shuffled, stratified folds.
    Folds(usize),
    /// As folds, with the rows that share a value of the column in the same one.
    Groups { column: String, folds: usize },
    /// The latest rows by this column.
    Latest(String),
    /// A table of their own.
    Table,
}

/// The rule of the updates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Optimizer {
    /// Adam with decoupled weight decay.
    #[default]
    AdamW,
    /// Adam.
    Adam,
    /// RMSProp.
    RmsProp,
    /// Adagrad.
    Adagrad,
    /// Adadelta.
    Adadelta,
    /// Gradient descent with momentum.
    Momentum,
    /// Plain gradient descent.
    Sgd,
}

/// Why a training ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It took its steps, or stopped improving.
    Finished,
    /// Its time ran out.
    TimeLimit,
    /// Its caller stopped it.
    Stopped,
}

/// Networks of one design, of which each left out other rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Family {
    /// What sets it apart.
    pub name: String,
    /// How many there are.
    pub networks: usize,
    /// The width of each hidden layer.
    pub layers: Vec<usize>,
    /// The peak of the learning rate.
    pub rate: f64,
    /// The rows in a step.
    pub batch: usize,
    /// The epoch whose weights were kept.
    pub best_epoch: f64,
    /// The epochs that the schedule had.
    pub epochs: f64,
    /// The factor of its mean output in the model's. With 0 it is not in the model.
    pub weight: f64,
}

impl fmt::Display for HeldOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folds(folds) => write!(f, "held out in {}", counted(*folds, "fold")),
            Self::Groups { column, folds } => write!(f, "held out in {folds} folds, by {}", quoted(column)),
            Self::Latest(column) => write!(f, "held out as the latest by {}", quoted(column)),
            Self::Table => f.write_str("of the validation table"),
        }
    }
}

impl Summary {
    /// What the scores are of.
    pub fn scored_rows(&self) -> String {
        format!("{} {}", self.scores.counted_rows(), self.held_out)
    }

    pub(crate) fn family_table(&self) -> Vec<Vec<String>> {
        let header =
            ["family", "networks", "layers", "rate", "batch", "best epoch", "weight"].map(String::from);
        let row = |family: &Family| {
            let layers: Vec<_> = family.layers.iter().map(usize::to_string).collect();
            vec![
                printable(&family.name),
                family.networks.to_string(),
                if layers.is_empty() { "none".into() } else { layers.join("-") },
                family.rate.to_string(),
                family.batch.to_string(),
                format!("{:.0} of {:.0}", family.best_epoch.max(1.0), family.epochs.max(1.0)),
                format!("{:.3}", family.weight),
            ]
        };
        [header.into()].into_iter().chain(self.families.iter().map(row)).collect()
    }
}

impl TableModel {
    pub(crate) fn setting_table(&self) -> Vec<Vec<String>> {
        let summary = self.summary();
        let mut rows = vec![
            ("rows", summary.rows.to_string()),
            ("seed", summary.seed.to_string()),
            ("optimizer", format!("{:?}, with a cosine schedule", summary.optimizer)),
        ];
        rows.extend(summary.balances_classes.then(|| ("class weights", "balanced".into())));
        if let Output::Threshold { class, probability } = self.output() {
            rows.push((
                "threshold",
                format!("{} from {probability}", quoted(&self.schema().classes()[class].name)),
            ));
        }
        match summary.ending {
            Ending::Finished => {}
            Ending::TimeLimit => rows.push(("cut short", "by the time limit".into())),
            Ending::Stopped => rows.push(("cut short", "by an interruption".into())),
        }
        rows.into_iter().map(|(name, value)| vec![name.into(), value]).collect()
    }
}

impl fmt::Display for TableModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = self.summary();
        write!(f, "Columns\n{}\n", self.schema())?;
        write!(f, "Networks\n{}\n", aligned(&summary.family_table()))?;
        write!(f, "Training\n{}\n", aligned(&self.setting_table()))?;
        write!(f, "Scores on {}\n{}", summary.scored_rows(), summary.scores)
    }
}
