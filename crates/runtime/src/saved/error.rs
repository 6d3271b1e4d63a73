use std::path::PathBuf;

use gradflow_graph::wire::WireError;
use gradflow_graph::{GraphError, Place};

use super::file::FORMAT;
use crate::{FileError, RunError};

/// Why a [`Model`](crate::Model) could not be made, saved, loaded or run.
///
/// ```
/// use gradflow_runtime::{FormatError, Model, ModelError};
///
/// let error = Model::from_bytes(b"age,height").unwrap_err();
/// assert!(matches!(error, ModelError::Format { cause: FormatError::NotAModel, .. }));
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum ModelError {
    #[error("the outputs need the placeholder `{name}`{place}; list it among the model's inputs")]
    UnlistedPlaceholder { name: String, place: Place },
    #[error("a model cannot hold `{name}`{place}: {cause}")]
    Unsaveable { name: String, place: Place, cause: String },
    /// The lists of inputs and outputs are at fault.
    #[error("cannot make a model: {0}")]
    Signature(String),
    #[error("cannot load {}: {cause}", path.as_deref().unwrap_or("the model".as_ref()).display())]
    Format { path: Option<PathBuf>, cause: FormatError },
    #[error("the model has no input `{name}`; its inputs are {known}")]
    UnknownInput { name: String, known: String },
    #[error("the model has no output `{name}`; its outputs are {known}")]
    UnknownOutput { name: String, known: String },
    #[error("the input `{name}` is needed but not given; the model's inputs are {known}")]
    MissingInput { name: String, known: String },
    #[error("the output `{name}` needs a slice of {needed}, but was given one of {given}")]
    WrongSlice { name: String, needed: String, given: String },
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Run(#[from] RunError),
}

gradflow_graph::debug_as_display!(ModelError);

impl From<GraphError> for ModelError {
    fn from(error: GraphError) -> Self {
        Self::Run(error.into())
    }
}

/// What is wrong with the contents of a model file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum FormatError {
    #[error("it is not a gradflow model; give a saved model, not a checkpoint, an export or data")]
    NotAModel,
    #[error(
        "it has the newer format {found}, and this gradflow reads up to format {FORMAT}; upgrade gradflow"
    )]
    Newer { found: u32 },
    #[error("it is cut short after {found} bytes; copy or save it again")]
    CutShort { found: usize },
    #[error("it is damaged: it goes on past the {expected} bytes that it should have; copy or save it again")]
    TooLong { expected: u64 },
    #[error("it is damaged: its checksum does not match; copy or save it again")]
    Checksum,
    /// Ops are added without a new format, so this is how an older gradflow meets one.
    #[error("it uses the {what} {name:?}, which this gradflow does not know; upgrade gradflow")]
    Unknown { what: &'static str, name: String },
    /// The checksum matches, so whatever wrote the file is at fault.
    #[error("it is malformed: {0}")]
    Malformed(String),
}

impl From<WireError> for FormatError {
    fn from(error: WireError) -> Self {
        match error {
            WireError::Unknown { what, name } => Self::Unknown { what, name },
            WireError::Malformed(cause) => Self::Malformed(cause),
        }
    }
}
