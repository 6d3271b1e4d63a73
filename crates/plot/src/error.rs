use std::{io, path::PathBuf, sync::Arc};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a figure could not be drawn or written.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields are")]
pub enum Error {
    /// An array has the wrong shape.
    #[error("the {what} must have shape {expected}, not {found:?}")]
    Shape { what: &'static str, expected: &'static str, found: Vec<usize> },
    /// Nested slices or vectors differ in length.
    #[error("the rows of the {what} differ in length")]
    Ragged { what: &'static str },
    /// Two inputs that go together differ in length.
    #[error("the number of {what} is {found}, but the number of {per} is {expected}; give as many of each")]
    Count { what: &'static str, found: usize, per: &'static str, expected: usize },
    /// A class is not a whole number.
    #[error(
        "the {what} must be whole numbers, but the one at index {index} is {value}; \
         threshold probabilities first, or give one column of scores for each class"
    )]
    FractionalClass { what: &'static str, index: usize, value: f64 },
    /// There are fewer colours or names than classes.
    #[error("class {class} is drawn, but the {what} stop after {given}")]
    UncoveredClass { class: i64, what: &'static str, given: usize },
    /// A setting is outside the values that make sense for it.
    #[error("the {what} must be {expected}, not {found}")]
    Setting { what: &'static str, expected: &'static str, found: String },
    /// The input is past a documented limit.
    #[error("too many {what}: the limit is {limit}")]
    TooMany { what: &'static str, limit: usize },
    /// There is nothing to work from.
    #[error("there are no {what}")]
    Empty { what: &'static str },
    /// A layer of evenly spaced cells was given a logarithmic axis.
    #[error("{what} cannot be drawn on a logarithmic axis")]
    NotLogarithmic { what: &'static str },
    /// The labels leave no room for the data.
    #[error("{width}×{height} pixels leave no room for a plot beside its labels; give a larger size")]
    TooSmall { width: u32, height: u32 },
    /// One plot among several failed. Panels count from 1.
    #[error("panel {number}: {cause}")]
    Panel { number: usize, cause: Box<Error> },
    /// The file name does not end in an extension that names a format.
    #[error("cannot tell the format of {}: the name must end in {expected}", path.display())]
    Extension { path: PathBuf, expected: &'static str },
    /// The file could not be written.
    #[error("cannot write {}: {cause}{}", path.display(), folder_advice(cause))]
    Write { path: PathBuf, cause: Arc<io::Error> },
    /// The chart or image library refused the figure.
    #[error("cannot render the figure: {0}")]
    Render(String),
}

/// The message itself, since this is what `unwrap` and an error returned from `main` print.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self}")
    }
}

impl Error {
    pub(crate) fn render(cause: impl std::fmt::Display) -> Self {
        Self::Render(cause.to_string())
    }

    pub(crate) fn setting(what: &'static str, expected: &'static str, found: impl std::fmt::Debug) -> Self {
        Self::Setting { what, expected, found: format!("{found:?}") }
    }
}

fn folder_advice(cause: &io::Error) -> &'static str {
    if cause.kind() == io::ErrorKind::NotFound { "; create its folder first" } else { "" }
}

pub(crate) fn same_count(what: &'static str, found: usize, per: &'static str, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Count { what, found, per, expected }) }
}

pub(crate) fn at_most(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found <= limit { Ok(()) } else { Err(Error::TooMany { what, limit }) }
}

pub(crate) fn valid_opacity(opacity: f64) -> Result<f64> {
    if (0.0..=1.0).contains(&opacity) {
        Ok(opacity)
    } else {
        Err(Error::setting("opacity", "from 0 to 1", opacity))
    }
}

pub(crate) fn valid_thickness(what: &'static str, pixels: f64) -> Result<f64> {
    if pixels > 0.0 && pixels <= 50.0 {
        Ok(pixels)
    } else {
        Err(Error::setting(what, "above 0 and at most 50 pixels", pixels))
    }
}

pub(crate) fn valid_columns(columns: usize) -> Result<usize> {
    if columns > 0 { Ok(columns) } else { Err(Error::setting("number of columns", "at least 1", columns)) }
}

/// The first error of a builder chain, held until the figure is rendered so that the chain needs one `?`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Deferred(Option<Error>);

impl Deferred {
    /// The value, or a placeholder that is never drawn.
    pub fn take<T: Default>(&mut self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.0.get_or_insert(error);
            T::default()
        })
    }

    pub fn check(&self) -> Result<()> {
        self.0.clone().map_or(Ok(()), Err)
    }
}
