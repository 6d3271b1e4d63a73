use std::{fmt, io};

use gradflow_runtime::{ModelError, RunError};

use crate::limits::{MAX_CELL_BYTES, MAX_CLASSES, MAX_COLUMNS, MAX_ROW_BYTES, MAX_ROWS, MAX_WEIGHTS};
use crate::wording::{listed, quoted};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where in the input something is, as far as that is known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file's name. A table made in memory has none.
    pub file: Option<String>,
    /// The line of the file, or else the row of the table, from 1.
    pub line: Option<u64>,
    /// The column's name.
    pub column: Option<String>,
}

impl Place {
    pub(crate) fn file(name: impl fmt::Display) -> Self {
        Self { file: Some(name.to_string()), ..Self::default() }
    }

    pub(crate) fn line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn column(self, name: &str) -> Self {
        Self { column: Some(name.into()), ..self }
    }

    pub(crate) fn error(self, problem: Problem) -> Error {
        Error(Box::new((self, problem)))
    }
}

/// Ends in a colon and a space unless it is empty, so that it can start a message.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.file.is_some() { "line" } else { "row" };
        let line = self.line.map(|line| format!("{unit} {line}"));
        let column = self.column.as_ref().map(|name| format!("column {}", quoted(name)));
        let parts: Vec<_> = [self.file.clone(), line, column].into_iter().flatten().collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "{}: ", parts.join(", ")) }
    }
}

/// A [`Problem`] and its [`Place`].
///
/// ```
/// use gradflow_tabular::{Problem, Table};
///
/// let error = Table::from_rows(["x", "y"], [vec![1, 2], vec![3]]).unwrap_err();
/// assert!(matches!(error.problem(), Problem::ShortRow { .. }));
/// assert_eq!((error.place().line, error.place().column.as_deref()), (Some(2), Some("y")));
/// ```
#[derive(thiserror::Error)]
#[error("{}{}", .0.0, .0.1)]
pub struct Error(Box<(Place, Problem)>);

impl Error {
    /// Where it is.
    pub fn place(&self) -> &Place {
        &self.0.0
    }

    /// What is wrong.
    pub fn problem(&self) -> &Problem {
        &self.0.1
    }
}

/// The message itself, since this is what an error returned from `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<P: Into<Problem>> From<P> for Error {
    fn from(problem: P) -> Self {
        Place::default().error(problem.into())
    }
}

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Problem {
    #[error("cannot read it: {0}")]
    Read(io::Error),
    #[error("cannot write the predictions: {0}")]
    Write(io::Error),
    #[error("it is {kind}, not a table of text; {remedy}")]
    NotText { kind: &'static str, remedy: &'static str },
    #[error("it is not text, or it is UTF-16 without a byte-order mark; save it as CSV in UTF-8")]
    Binary,
    #[error("this is not valid UTF-8; save the file as UTF-8")]
    Encoding,
    #[error("it is empty; export it again")]
    Empty,
    #[error("it has a header but no rows")]
    NoRows,
    #[error("this looks like data, not column names; add a first line that names each column")]
    NoHeader,
    #[error("columns {first} and {second} both go by this name; rename one")]
    DuplicateColumn { first: usize, second: usize },
    #[error(
        "the row ends before this column, with {found} of {expected} cells; keep the separators of empty cells"
    )]
    ShortRow { found: usize, expected: usize },
    #[error(
        "the row goes on past this last column, with {found} cells for {expected}; \
         put quotes around a cell that holds the separator"
    )]
    LongRow { found: usize, expected: usize },
    #[error("a quote opens here and takes in the rows below; close it, or double it inside a quoted cell")]
    OpenQuote,
    #[error("it has {0} columns, and the limit is {MAX_COLUMNS}")]
    TooManyColumns(usize),
    #[error("it has more than {MAX_ROWS} rows, which is the limit")]
    TooManyRows,
    #[error("the cell is longer than the limit of {MAX_CELL_BYTES} bytes; look for an unclosed quote")]
    CellTooLong,
    #[error("the row is longer than the limit of {MAX_ROW_BYTES} bytes; look for an unclosed quote")]
    RowTooLong,
    #[error("there is no column {}; {}", quoted(name), suggestion(name, known))]
    UnknownColumn { name: String, known: Vec<String> },
    #[error("the model needs {}, but the columns are {}", listed(missing), listed(found))]
    MissingColumns { missing: Vec<String>, found: Vec<String> },
    #[error("{} is not {expected}; correct it or leave it empty", quoted(value))]
    BadCell { value: String, expected: &'static str },
    #[error(
        "{} is not {expected}, though most of the column is; correct it or leave it empty",
        quoted(value)
    )]
    StrayCell { value: String, expected: &'static str, is_target: bool },
    #[error("{} may be {point} or {comma}; say which decimal mark the file uses", quoted(value))]
    AmbiguousNumber { value: String, point: f64, comma: f64 },
    #[error("{} may have the day or the month first; say which, or write dates as 2024-01-31", quoted(.0))]
    AmbiguousDate(String),
    #[error(
        "{} is not one of the model's classes, which are {}; spell labels as in training",
        quoted(label),
        listed(classes)
    )]
    UnknownLabel { label: String, classes: Vec<String> },
    #[error("the target {0}")]
    Target(String),
    #[error(
        "the target has {0} classes, and the limit is {MAX_CLASSES}; merge rare ones, or choose another target"
    )]
    TooManyClasses(usize),
    #[error("no column is left to learn from: {0}")]
    NoFeatures(String),
    #[error("no rows can be held out: {0}")]
    Split(String),
    #[error(
        "a network would have {0} weights, and the limit is {MAX_WEIGHTS}; use smaller layers or fewer columns"
    )]
    TooManyWeights(usize),
    /// An option has a value that cannot work.
    #[error("{0}")]
    Setting(String),
    #[error("training diverged; lower the rate")]
    Diverged,
    #[error("a record must be a struct or a map of plain values: {0}")]
    Record(String),
    #[error("it is a gradflow model, but not one of a table; load it with `gradflow_runtime::Model`")]
    NotATableModel,
    #[error("its description of the table has the newer format {0}; upgrade gradflow")]
    NewerModel(u64),
    #[error("its description of the table is malformed: {0}")]
    MalformedModel(String),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[cfg(feature = "train")]
    #[error(transparent)]
    Optimizer(#[from] gradflow_optim::OptimError),
    #[cfg(feature = "train")]
    #[error(transparent)]
    Metric(#[from] gradflow_train::TrainError),
    #[cfg(feature = "report")]
    #[error(transparent)]
    Plot(#[from] gradflow_plot::Error),
    #[cfg(feature = "onnx")]
    #[error(transparent)]
    Onnx(#[from] gradflow_onnx::OnnxError),
}

/// Unlike the csv crate's own conversion, this keeps the kind of the error.
pub(crate) fn io_cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn suggestion(name: &str, known: &[String]) -> String {
    let likeness = |other: &String| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(close) if likeness(close) > 0.85 => format!("did you mean {}?", quoted(close)),
        _ => format!("the columns are {}", listed(known)),
    }
}
