use gradflow_graph::{Expr, Variable};

use crate::{Layer, Mode};

/// Layers applied one after another.
///
/// ```
/// use gradflow_graph::{Expr, Graph, shape};
/// use gradflow_nn::{Apply, Dense, Layer, Sequential};
///
/// let network = Sequential::new().then(Dense::new(16)).map(Expr::relu).then(Dense::new(1));
/// let graph = Graph::new();
/// let y = graph.placeholder::<f32>("x", shape![_, 2]).apply(&network);
/// assert_eq!((y.shape()?, network.variables().len()), (shape![_, 1], 4));
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Default)]
pub struct Sequential {
    layers: Vec<Box<dyn Layer + Send + Sync>>,
    scope: Option<String>,
}

struct Function<F>(F);

impl<F: Fn(Expr) -> Expr> Layer for Function<F> {
    fn build(&self, x: Expr, _: Mode) -> Expr {
        self.0(x)
    }
}

impl Sequential {
    /// No layers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts its layers' variables in this name scope, as in `encoder/dense/weights`.
    pub fn named(self, name: &str) -> Self {
        Self { scope: Some(name.into()), ..self }
    }

    /// Adds a layer at the end.
    pub fn then(mut self, layer: impl Layer + Send + Sync + 'static) -> Self {
        self.layers.push(Box::new(layer));
        self
    }

    /// Adds a function at the end, such as `Expr::relu`.
    pub fn map(self, function: impl Fn(Expr) -> Expr + Send + Sync + 'static) -> Self {
        self.then(Function(function))
    }
}

impl Layer for Sequential {
    #[track_caller]
    fn build(&self, x: Expr, mode: Mode) -> Expr {
        x.compose("sequential", |graph, _| {
            let apply_all = || self.layers.iter().fold(x, |x, layer| layer.build(x, mode));
            Ok(match &self.scope {
                Some(scope) => graph.scope(scope, apply_all),
                None => apply_all(),
            })
        })
    }

    fn variables(&self) -> Vec<Variable> {
        self.layers.iter().flat_map(|layer| layer.variables()).collect()
    }
}
