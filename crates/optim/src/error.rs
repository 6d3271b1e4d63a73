use gradflow_graph::{GraphError, Place, Shape};

/// Why an optimizer step could not be built.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OptimError {
    /// The loss or an update holds a mistake.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// The variable of this name and place would never change.
    #[error(
        "no gradient reaches `{0}`{1}: the loss ignores it, or reads it only through ops such as argmax, comparisons \
         and casts to integers; to leave it untrained, wrap it in `stop_gradient` or choose variables with `minimize_over`"
    )]
    NoGradient(String, Place),
    /// There is nothing to update.
    #[error(
        "there is nothing to train: the loss reads no trainable variable; build it from a layer or a `graph.variable`"
    )]
    NoVariables,
    /// The named variable is listed more than once.
    #[error("`{0}` is listed twice; list each variable once")]
    Repeated(String),
    /// The named method was given no variables.
    #[error("`{0}` was given no variables; a layer has none until it is applied")]
    EmptyList(&'static str),
    /// The loss has this shape and place.
    #[error("the loss{1} must be one number, but its shape is {0}; reduce it with `.mean()` or `.sum()`")]
    NotScalar(Shape, Place),
}

gradflow_graph::debug_as_display!(OptimError);
