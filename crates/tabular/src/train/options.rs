use std::time::Duration;

use crate::schema::Schema;
use crate::{ColumnType, Optimizer, Problem, Result, Table, Task, Threshold};

const MAX_LAYERS: usize = 64;

/// How to train. The defaults suit any table.
///
/// ```
/// use gradflow_tabular::{ColumnType, Options, Prepared, Table, Validation};
///
/// let options = Options {
///     types: vec![("zip".into(), ColumnType::Code), ("notes".into(), ColumnType::Ignored)],
///     validation: Validation::Groups("patient".into()),
///     ..Options::default()
/// };
/// let visits = (0..30).map(|visit| [visit / 3, 8000 + visit % 4, visit, visit % 2]);
/// let table = Table::from_rows(["patient", "zip", "notes", "ill"], visits)?;
/// assert_eq!(Prepared::new(&table, "ill", &options)?.schema().inputs().len(), 1);
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// By default, text and whole numbers with at most ten values are classes, and so is any target with two.
    pub task: Option<Task>,
    /// The same table, options and seed give the same model, on any number of threads.
    pub seed: u64,
    /// Columns, and the types to force on them. The last for a column wins.
    pub types: Vec<(String, ColumnType)>,
    /// An earlier model's columns, whose task and types hold where `task` and `types` say nothing.
    pub like: Option<Schema>,
    /// Which rows are held out.
    pub validation: Validation,
    /// Weights the rows so that each class counts the same. The probabilities then assume equal shares.
    pub balance_classes: bool,
    /// Decides between two classes by a threshold.
    pub threshold: Option<Threshold>,
    /// One design of network, in place of the recipe's. An empty list is logistic or linear regression.
    pub layers: Option<Vec<usize>>,
    /// The rule of the updates.
    pub optimizer: Optimizer,
    /// The peak of the learning rate.
    pub rate: Option<f64>,
    /// The length of the schedule.
    pub epochs: Option<usize>,
    /// Keeps the best model so far after this long. Whether it is reached depends on the machine.
    pub time_limit: Option<Duration>,
}

/// Which rows to hold out, for choosing the best epoch, for calibration and for the scores.
#[derive(Debug, Clone, Default)]
pub enum Validation {
    /// Each network leaves out another shuffled, stratified fold, so the model learns from every row.
    #[default]
    Folds,
    /// As folds, but rows that share a value of this column stay together. It is not a feature.
    Groups(String),
    /// The latest fifth of the rows by this column of dates or numbers.
    Latest(String),
    /// These rows.
    Table(Box<Table>),
}

impl Options {
    pub(super) fn check(&self) -> Result<()> {
        let layers = self.layers.as_deref().unwrap_or_default();
        let cause = match self.rate {
            Some(rate) if !(rate > 0.0 && rate.is_finite()) => {
                format!("the rate must be above 0, not {rate}")
            }
            _ if self.epochs == Some(0) => "there must be at least one epoch".into(),
            _ if layers.contains(&0) => "each layer must have at least one unit".into(),
            _ if layers.len() > MAX_LAYERS => {
                format!("there may be {MAX_LAYERS} layers, not {}", layers.len())
            }
            _ => return Ok(()),
        };
        Err(Problem::Setting(cause).into())
    }
}
