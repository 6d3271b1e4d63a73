use gradflow_graph::{BoxError, GraphError, Place, Shape, TensorError, element_count};
use gradflow_kernels::{OutOfMemory, UnknownIsa};

/// Why a call failed. A failed call changes no variable.
///
/// ```
/// use gradflow_runtime::{Graph, RunError, Session};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", [2]);
/// let error = Session::new(&graph).run(x.sum(), []).unwrap_err();
/// assert!(matches!(error, RunError::MissingFeed { name, .. } if name == "x"));
/// ```
#[derive(thiserror::Error)]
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
    #[error(
        "`{name}` is fed twice in one call; remove one of the feeds, or give it to the placeholder that it was meant for"
    )]
    FedTwice { name: String },
    #[error("`{name}`{place} has shape {expected}, but was given {given}; {}", shape_advice(expected, given))]
    WrongShape { name: String, place: Place, expected: Shape, given: Shape },
    #[error("`{name}`{place} cannot take these values: {cause}")]
    WrongValue { name: String, place: Place, cause: TensorError },
    #[error("{op}{place}: the {what} {value} in row {row} is outside 0..{bound}; {}", range_advice(op, what))]
    OutOfRange { op: String, place: Place, what: &'static str, value: i64, row: usize, bound: usize },
    /// An assertion or a user's own op failed.
    #[error("{op}{place}: {cause}")]
    Failed { op: String, place: Place, cause: BoxError },
    #[error("there is no variable `{name}`; the variables are: {known}")]
    UnknownVariable { name: String, known: String },
    #[error("the saved state is of another model: {0}; restore it into a graph built the same way")]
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

gradflow_graph::debug_as_display!(RunError);

/// What most likely went wrong, to judge by the shapes.
fn shape_advice(expected: &Shape, given: &Shape) -> String {
    let (sizes, dims) = (expected.dims().unwrap_or_default(), given.known().unwrap_or_default());
    let fits = |dims: &[usize]| expected.merge(&dims.into()).is_ok();
    let as_one_row = [&[1], &dims[..]].concat();
    let row_len =
        |sizes: &[Option<usize>]| sizes.iter().try_fold(1usize, |len, &size| len.checked_mul(size?));
    match (sizes, &dims[..]) {
        _ if fits(&as_one_row) => {
            format!("even one sample needs the axis of rows, so give it as {as_one_row:?}")
        }
        (_, &[rows, columns]) if fits(&[columns, rows]) => "transpose the values".into(),
        ([None, row @ ..], [rows, rest @ ..])
            if row_len(row).is_some() && row_len(row) == element_count(rest) =>
        {
            let wanted: Vec<usize> = [*rows].into_iter().chain(row.iter().flatten().copied()).collect();
            format!("reshape the values to {wanted:?}")
        }
        ([None], [_, _]) => "give one number a row: for classes, their numbers and not one-hot rows".into(),
        ([None, Some(columns)], [_]) => {
            format!("give rows of {columns} numbers: for classes, one-hot rows and not their numbers")
        }
        ([Some(rows), ..], [_, rest @ ..]) if fits(&[&[*rows], rest].concat()) => {
            "give that many rows, or let a placeholder take any number, as `shape![_, 2]` does".into()
        }
        _ => "change the values or the declared shape, in which `?` is any size".into(),
    }
}

fn range_advice(op: &str, what: &str) -> &'static str {
    match (op, what) {
        ("embedding", _) => "ids count from 0, so the table needs one more row than the largest id",
        (_, "label") => "classes count from 0, and the scores need a column for each",
        _ => "indices count from 0",
    }
}
