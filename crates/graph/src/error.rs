use std::fmt;
use std::panic::Location;

/// Where in the user's source a node was made. Nodes read from a file have no place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Place(pub Option<&'static Location<'static>>);

/// Prints as ` at src/main.rs:12`, or as nothing.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |at| write!(f, " at {}:{}", at.file(), at.line()))
    }
}

/// A mistake made while building a graph.
///
/// ```
/// use gradflow_graph::{Graph, GraphError};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", [2, 3]);
/// let error = x.matmul(x).sum().check().unwrap_err();
/// assert!(matches!(&error, GraphError::Invalid { op, .. } if op == "matmul"));
/// assert!(error.to_string().contains("cannot multiply [2, 3] by [2, 3]"));
/// ```
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// An op was given shapes, dtypes or settings that it cannot take.
    #[error("{op}{place}: {cause}")]
    Invalid {
        /// The op, as the user called it.
        op: String,
        /// The line that called it.
        place: Place,
        /// What is wrong.
        cause: String,
    },
    /// The handle has outlived its graph.
    #[error(
        "this expression's graph was dropped; keep the `Graph` or a `Session` while you use its expressions"
    )]
    Stale,
    /// The handle is not of the graph that it was used with.
    #[error("this expression belongs to another graph; an op or a session takes expressions of one `Graph`")]
    Foreign,
}

gradflow_tensor::debug_as_display!(GraphError);
