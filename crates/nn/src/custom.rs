use gradflow_graph::{Expr, Variable};

use crate::{Builder, Layer, Mode, Weights};

/// A layer of your own, from a closure. The [`Builder`] makes its variables and applies inner layers.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Custom, Dense, Init, Layer};
///
/// let dense = Dense::new(8);
/// let residual = Custom::new("residual", move |x, layer| {
///     let gate = layer.weight("gate", [layer.features()?], Init::Zeros)?;
///     Ok(x + gate * layer.apply(x, &dense).tanh())
/// });
///
/// let graph = Graph::new();
/// graph.placeholder::<f32>("x", shape![_, 8]).apply(&residual).apply(&residual).check()?;
/// let names: Vec<_> = residual.variables().iter().flat_map(|variable| variable.name()).collect();
/// assert_eq!(names, ["residual/gate", "residual/dense/weights", "residual/dense/bias"]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub struct Custom {
    name: &'static str,
    body: Box<Body>,
    variables: Weights,
}

type Body = dyn Fn(Expr, &mut Builder) -> Result<Expr, String> + Send + Sync;

impl Custom {
    /// `name` is the scope of its variables and its name in messages. An error from `body` poisons
    /// the output.
    pub fn new(
        name: &'static str,
        body: impl Fn(Expr, &mut Builder) -> Result<Expr, String> + Send + Sync + 'static,
    ) -> Self {
        Self { name, body: Box::new(body), variables: Weights::default() }
    }
}

impl Layer for Custom {
    #[track_caller]
    fn build(&self, x: Expr, mode: Mode) -> Expr {
        self.variables.build(self.name, x, mode, |layer| (self.body)(x, layer))
    }

    fn variables(&self) -> Vec<Variable> {
        self.variables.to_vec()
    }
}
