use std::sync::OnceLock;

use gradflow_graph::{Expr, Graph, Mode, Variable};

/// A piece of a network.
///
/// A layer makes its variables when it is first applied, from the shape of its input. Apply it by
/// reference to use the same weights again.
///
/// ```
/// use gradflow_graph::{Expr, Graph, Variable};
/// use gradflow_nn::{Apply, Layer, Mode, Weights};
///
/// #[derive(Default)]
/// struct Gain(Weights);
///
/// impl Layer for Gain {
///     fn build(&self, x: Expr, _: Mode) -> Expr {
///         x.compose("gain", |graph, _| {
///             Ok(x * self.0.get_or_make(graph, "gain", || vec![graph.variable::<f32>("gain", 1.0)])[0])
///         })
///     }
///     fn variables(&self) -> Vec<Variable> {
///         self.0.to_vec()
///     }
/// }
///
/// let graph = Graph::new();
/// let gain = Gain::default();
/// graph.placeholder::<f32>("x", [4]).apply(&gain).apply(&gain);
/// assert_eq!(graph.variables(), gain.variables());
/// ```
pub trait Layer {
    /// Adds the layer's ops to the graph of `x`. Users call [`apply`](Apply::apply).
    fn build(&self, x: Expr, mode: Mode) -> Expr;

    /// The layer's variables; none before it is first applied.
    fn variables(&self) -> Vec<Variable> {
        Vec::new()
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

/// A layer's variables, made on first use.
#[derive(Debug, Default)]
pub struct Weights(OnceLock<Vec<Variable>>);

impl Weights {
    /// The variables. The first call runs `make` in a new name scope such as `dense` or `dense_1`.
    pub fn get_or_make(
        &self,
        graph: &Graph,
        scope: &str,
        make: impl FnOnce() -> Vec<Variable>,
    ) -> &[Variable] {
        self.0.get_or_init(|| graph.fresh_scope(scope, make))
    }

    /// The variables made so far.
    pub fn to_vec(&self) -> Vec<Variable> {
        self.0.get().cloned().unwrap_or_default()
    }
}
