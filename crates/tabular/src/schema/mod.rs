//! How each column of a table is read, as training settled it.

mod categories;
mod describe;
#[cfg(feature = "train")]
pub(crate) mod fitted;
#[cfg(feature = "train")]
mod identifiers;
#[cfg(feature = "train")]
pub(crate) mod infer;
#[cfg(feature = "train")]
mod levels;
#[cfg(feature = "train")]
pub(crate) mod target;

pub use categories::{Categories, Level, Matching};
use serde::{Deserialize, Serialize};

use crate::cell::text::name_key;
use crate::{DateOrder, Decimal};

/// The columns of the training table. It prints as a line for each.
///
/// ```
/// use gradflow_tabular::{ColumnType, Task, TableModel};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.gradflow");
/// let model = TableModel::load(path)?;
/// let schema = model.schema();
/// assert_eq!((schema.task(), schema.classes().len()), (Task::Classification, 2));
/// assert!(schema.columns.iter().any(|it| it.name == "day" && it.kind.column_type() == ColumnType::Date));
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// All but the target, in the order of the table.
    pub columns: Vec<Column>,
    /// What is predicted: categories, which are the classes, or a number.
    pub target: Column,
    /// The decimal mark of the table, if it was a comma.
    pub decimal: Option<Decimal>,
    /// The order of day and month in the table, if it had one.
    pub date_order: Option<DateOrder>,
}

impl Schema {
    /// The columns that the model reads, sorted by name, so that their order in a file changes nothing.
    pub fn inputs(&self) -> Vec<&Column> {
        self.input_positions().into_iter().map(|position| &self.columns[position]).collect()
    }

    pub(crate) fn input_positions(&self) -> Vec<usize> {
        let is_read = |&position: &usize| !matches!(self.columns[position].kind, Kind::Ignored(_));
        let mut positions: Vec<_> = (0..self.columns.len()).filter(is_read).collect();
        positions.sort_by_cached_key(|&position| {
            (name_key(&self.columns[position].name), &self.columns[position].name)
        });
        positions
    }

    /// What kind of thing is predicted.
    pub fn task(&self) -> Task {
        self.target.task()
    }

    /// The classes in their order, which is by value or by name. A regression has none.
    pub fn classes(&self) -> &[Level] {
        if let Kind::Category(classes) = &self.target.kind { &classes.levels } else { &[] }
    }

    pub(crate) fn class_names(&self) -> Vec<String> {
        self.classes().iter().map(|class| class.name.clone()).collect()
    }
}

/// What kind of thing a model predicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// One of a few classes.
    Classification,
    /// A number.
    Regression,
}

/// One column of the training table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// As the header spelled it, trimmed.
    pub name: String,
    /// How it is read.
    pub kind: Kind,
    /// The training rows that had no value in it.
    pub missing: usize,
}

impl Column {
    /// What predicting it would be.
    pub(crate) fn task(&self) -> Task {
        if matches!(self.kind, Kind::Category(_)) { Task::Classification } else { Task::Regression }
    }
}

/// How a column is read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// As numbers.
    Number(Quantity),
    /// As seconds since 1970 in UTC.
    Date(Quantity),
    /// As the position of a level. Booleans and codes are categories too.
    Category(Categories),
    /// Not at all.
    Ignored(Reason),
}

impl Kind {
    /// The type that, when forced, reads another table's column in the same way.
    pub fn column_type(&self) -> ColumnType {
        match self {
            Self::Number(_) => ColumnType::Number,
            Self::Date(_) => ColumnType::Date,
            Self::Category(categories) => categories.matching.column_type(),
            Self::Ignored(_) => ColumnType::Ignored,
        }
    }
}

/// A column of numbers or dates.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quantity {
    /// The least and the greatest value in training.
    pub range: [f64; 2],
    /// What stood beside the numbers, such as `kg` or `%`. It does not change their values.
    pub unit: Option<String>,
    /// Whether other text is missing, as it is when the type was forced, rather than an error.
    pub is_lenient: bool,
}

/// Why a column is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// The options said so.
    Asked,
    /// The rows are split by it.
    Group,
    /// It has no values.
    Empty,
    /// It has the same value in every row.
    Constant,
    /// It numbers the rows.
    RowNumber,
    /// Its values hardly repeat.
    Identifier,
}

/// A type to force on a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnType {
    /// Numbers. Any other text is missing.
    Number,
    /// Dates or times. Any other text is missing.
    Date,
    /// Categories in which letter case means nothing.
    Category,
    /// Categories in which letter case matters.
    Code,
    /// True or false, yes or no, 1 or 0.
    Boolean,
    /// Left out.
    Ignored,
}
