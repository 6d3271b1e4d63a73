//! What can go wrong, and the checks that several modules share.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::ToySet;

/// The most values that a generated set or a one-hot matrix may hold (2 GiB of `f64`).
pub const MAX_VALUES: usize = 1 << 28;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a data set could not be made, read or transformed.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: FileProblem },
    /// An argument is outside its range.
    #[error("{name} must be {expected}, but is {found}")]
    Argument { name: &'static str, expected: String, found: String },
    /// Features and targets differ in length.
    #[error("the features have {features} rows but the targets have {targets}; give one target for each row")]
    RowMismatch { features: usize, targets: usize },
    /// An array has other columns than the one that was fitted.
    #[error(
        "expected {expected} columns, as when fitted, but found {found}; give the same columns in the same order"
    )]
    ColumnMismatch { expected: usize, found: usize },
    /// One value of an array cannot be used.
    #[error("row {row}, column {column}: {cause}")]
    Cell { row: usize, column: usize, cause: String },
    /// A label is not a class number.
    #[error("row {row}: the label {label} is not in 0..{classes}; classes count from 0")]
    Label { row: usize, label: String, classes: usize },
    /// A split would leave one side without rows.
    #[error("the split leaves {train} rows to train and {test} to test, but each side needs at least one")]
    EmptySplit { train: usize, test: usize },
    /// The result would hold more than [`MAX_VALUES`].
    #[error("{rows} rows of {columns} columns are past the limit of {MAX_VALUES} values")]
    TooLarge { rows: usize, columns: usize },
    /// No [`ToySet`] has this name.
    #[error("no data set is named {name:?}; choose one of {}", ToySet::ALL.map(ToySet::name).join(", "))]
    UnknownSet { name: String },
    /// No mirror gave a sound copy of a file. `failures` holds each URL with its cause.
    #[cfg(feature = "download")]
    #[error(
        "could not download {}; try again, or put a copy there yourself:\n  {}",
        path.display(),
        failures.join("\n  ")
    )]
    Download { path: PathBuf, failures: Vec<String> },
    /// The user has no cache folder.
    #[cfg(feature = "download")]
    #[error("there is no home folder to cache downloads in; name a folder with `Download::cache_dir`")]
    NoCacheDir,
}

/// The message itself, since this is what `unwrap` and an error returned from `main` print.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self}")
    }
}

/// What is wrong with the file that an [`Error::File`] names.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum FileProblem {
    /// The operating system or the decompressor refused.
    #[error("{0}{advice}", advice = path_advice(.0))]
    Io(io::Error),
    /// It holds a web page.
    #[error("it holds HTML or XML, probably an error page saved by a failed download; download it again")]
    WebPage,
    /// It ends in the middle of a header or of a compressed stream.
    #[error("it ends early, so it is truncated")]
    Truncated,
    /// It holds less data than its header promises.
    #[error("it is truncated: the header promises {promised} bytes of data, but only {found} follow")]
    MissingData { promised: u64, found: u64 },
    /// It breaks its format's rules, or uses a part of the format that is not supported.
    #[error("{0}")]
    Malformed(String),
    /// It is sound, but does not hold what was asked for.
    #[error("{0}")]
    Contents(String),
    /// One array of an archive is at fault.
    #[error("array {name:?}: {problem}")]
    InArray { name: String, problem: Box<FileProblem> },
}

fn path_advice(error: &io::Error) -> &'static str {
    if error.kind() == io::ErrorKind::NotFound { "; check the path and the working folder" } else { "" }
}

impl From<io::Error> for FileProblem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            _ => Self::Io(error),
        }
    }
}

/// Runs `job`, and names `path` in its error.
pub(crate) fn in_file<T>(path: &Path, job: impl FnOnce() -> Result<T, FileProblem>) -> Result<T> {
    job().map_err(|problem| Error::File { path: path.to_owned(), problem })
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    expected: impl Display,
    found: impl Display,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::Argument { name, expected: expected.to_string(), found: found.to_string() })
}

pub(crate) fn require_non_negative(name: &'static str, value: f64) -> Result<()> {
    require(value.is_finite() && value >= 0.0, name, "finite and not negative", value)
}

pub(crate) fn require_size(rows: usize, columns: usize) -> Result<()> {
    // An axis of length zero must not excuse a giant one beside it.
    match rows.max(1).checked_mul(columns.max(1)) {
        Some(..=MAX_VALUES) => Ok(()),
        _ => Err(Error::TooLarge { rows, columns }),
    }
}
