use gradflow_graph::{BoxError, GraphError, Place, Shape, TensorError};
use gradflow_kernels::{OutOfMemory, UnknownIsa};

/// Why a call failed. A failed call changes no variable.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum RunError {
    /// A mistake in the graph, which may show only once the fed sizes are known.
    #[error(transparent)]
    Graph(#[from] GraphError),
    #[error(
        "the placeholder `{name}`{place} is needed but not fed; add `.feed(values)` of it to the call's feeds"
    )]
    MissingFeed { name: String, place: Place },
    #[error("`{name}` is fed twice in one call")]
    FedTwice { name: String },
    #[error("`{name}`{place} has shape {expected}, but was given {given}")]
    WrongShape { name: String, place: Place, expected: Shape, given: Shape },
    #[error("`{name}`{place} cannot take these values: {cause}")]
    WrongValue { name: String, place: Place, cause: TensorError },
    #[error("{op}{place}: the {what} {value} in row {row} is outside 0..{bound}")]
    OutOfRange { op: String, place: Place, what: &'static str, value: i64, row: usize, bound: usize },
    /// An assertion or a user's own op failed.
    #[error("{op}{place}: {cause}")]
    Failed { op: String, place: Place, cause: BoxError },
    #[error("there is no variable `{name}`; the variables are: {known}")]
    UnknownVariable { name: String, known: String },
    #[error("the saved state is of another model: {0}")]
    SnapshotMismatch(String),
    #[error("cannot cut these feeds into batches: {0}")]
    Batching(String),
    /// The steps before this one have taken effect.
    #[error("in step {step} of the epoch: {cause}")]
    InEpoch { step: usize, cause: Box<RunError> },
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    #[error(transparent)]
    Simd(#[from] UnknownIsa),
}
