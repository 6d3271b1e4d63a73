use gradflow_graph::{Expr, Variable};

use crate::{Init, Initializer, Layer, Mode, Weights};

/// A fully connected layer: `x · weights + bias`, over the last axis of `x`.
///
/// Its variables are `dense/weights` (Glorot uniform) and `dense/bias` (zeros); later layers are
/// `dense_1` and so on, unless [`named`](Self::named).
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Dense, Init};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_, 784]);
/// x.apply(Dense::new(392).named("hidden").weights(Init::Normal(0.03)));
/// assert_eq!(graph.variables()[0].to_string(), "hidden/weights: f32 [784, 392]");
/// ```
pub struct Dense {
    units: usize,
    weights_start: Box<dyn Initializer>,
    bias_start: Option<Box<dyn Initializer>>,
    variables: Weights,
}

impl Dense {
    /// A layer with this many outputs.
    pub fn new(units: usize) -> Self {
        Self {
            units,
            weights_start: Box::new(Init::GlorotUniform),
            bias_start: Some(Box::new(Init::Zeros)),
            variables: Weights::default(),
        }
    }

    /// Sets the name scope of its variables.
    pub fn named(self, name: &str) -> Self {
        Self { variables: Weights::named(name), ..self }
    }

    /// Sets how the weights start.
    pub fn weights(self, start: impl Initializer + 'static) -> Self {
        Self { weights_start: Box::new(start), ..self }
    }

    /// Sets how the bias starts.
    pub fn bias(self, start: impl Initializer + 'static) -> Self {
        Self { bias_start: Some(Box::new(start)), ..self }
    }

    /// Leaves out the bias.
    pub fn without_bias(self) -> Self {
        Self { bias_start: None, ..self }
    }
}

impl Layer for Dense {
    #[track_caller]
    fn build(&self, x: Expr, mode: Mode) -> Expr {
        self.variables.build("dense", x, mode, |layer| {
            let weights = layer.weight("weights", [layer.features()?, self.units], &*self.weights_start)?;
            let product = match x.shape().ok().and_then(|shape| shape.rank()) {
                Some(1) => x.expand_dims(0).matmul(weights).squeeze(0),
                _ => x.matmul(weights),
            };
            let Some(start) = self.bias_start.as_deref() else { return Ok(product) };
            Ok(product + layer.weight("bias", [self.units], start)?)
        })
    }

    fn variables(&self) -> Vec<Variable> {
        self.variables.to_vec()
    }
}
