use gradflow_graph::{Expr, GraphError, Mode, Variable};

use crate::Summary;
use crate::summary::is_trainable;

/// A piece of a network.
///
/// A layer makes its variables when it is first applied, from the shape of its input. Apply it by
/// reference to use the same weights again.
///
/// Write your own as a closure with [`Custom`](crate::Custom), or as a type that holds
/// [`Weights`](crate::Weights).
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Dense, Layer};
///
/// let (graph, shared) = (Graph::new(), Dense::new(4));
/// graph.placeholder::<f32>("x", shape![_, 4]).apply(&shared).tanh().apply(&shared);
/// assert_eq!((shared.variables().len(), shared.summary()?.parameters()), (2, 20));
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a layer",
    note = "an activation is a method, as in `x.relu()`; a `Sequential` takes it as `.map(Expr::relu)`"
)]
pub trait Layer {
    /// Adds the layer's ops to the graph of `x`. Users call [`apply`](Apply::apply).
    fn build(&self, x: Expr, mode: Mode) -> Expr;

    /// The layer's variables, running statistics included; none before it is first applied.
    fn variables(&self) -> Vec<Variable> {
        Vec::new()
    }

    /// Those of its [`variables`](Self::variables) that optimizers update.
    fn trainable_variables(&self) -> Vec<Variable> {
        self.variables().into_iter().filter(|&variable| is_trainable(variable)).collect()
    }

    /// A printable table of its variables.
    fn summary(&self) -> Result<Summary, GraphError> {
        Summary::of_variables(self.variables())
    }
}

impl<L: Layer + ?Sized> Layer for &L {
    #[track_caller]
    fn build(&self, x: Expr, mode: Mode) -> Expr {
        L::build(self, x, mode)
    }

    fn variables(&self) -> Vec<Variable> {
        L::variables(self)
    }
}

/// Applies layers to expressions.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Dense, Dropout, Mode};
///
/// let graph = Graph::new();
/// let hidden = graph.placeholder::<f32>("x", shape![_, 4]).apply(Dense::new(8));
/// let noisy_even_when_predicting = hidden.apply_in(Mode::Training, Dropout::rate(0.5));
/// assert_eq!(noisy_even_when_predicting.shape()?, shape![_, 8]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub trait Apply: Into<Expr> {
    /// The output of `layer`, or of `&layer`, for this input.
    #[track_caller]
    fn apply(self, layer: impl Layer) -> Expr {
        self.apply_in(Mode::Auto, layer)
    }

    /// [`apply`](Self::apply), overriding whether this use of the layer is training.
    #[track_caller]
    fn apply_in(self, mode: Mode, layer: impl Layer) -> Expr {
        layer.build(self.into(), mode)
    }
}

impl Apply for Expr {}
impl Apply for Variable {}
