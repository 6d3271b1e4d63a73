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
    name: String,
    weights_start: Box<dyn Initializer>,
    bias_start: Option<Box<dyn Initializer>>,
    variables: Weights,
}

impl Dense {
    /// A layer with this many outputs.
    pub fn new(units: usize) -> Self {
        Self {
            units,
            name: "dense".into(),
            weights_start: Box::new(Init::GlorotUniform),
            bias_start: Some(Box::new(Init::Zeros)),
            variables: Weights::default(),
        }
    }

    /// Sets the name scope of its variables.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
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
    fn build(&self, x: Expr, _: Mode) -> Expr {
        x.compose("dense", |graph, node| {
            let (dtype, shape) = (node.output.dtype, &node.output.shape);
            let inputs = shape
                .last()
                .ok_or(format!("the input's last size must be known, as in [?, 784], not {shape}"))?;
            if !dtype.is_float() {
                return Err(format!("needs floats, not {}; convert with `.cast::<f32>()`", node.output));
            }
            let variables = self.variables.get_or_make(graph, &self.name, || {
                let make = |name, start: &dyn Initializer, dims: &[usize]| {
                    graph.variable_from(name, start.initial(graph, dtype, dims))
                };
                let weights = make("weights", &*self.weights_start, &[inputs, self.units]);
                [weights]
                    .into_iter()
                    .chain(self.bias_start.as_deref().map(|start| make("bias", start, &[self.units])))
                    .collect()
            });
            let product = match shape.rank() {
                Some(1) => x.expand_dims(0).matmul(variables[0]).squeeze(0),
                _ => x.matmul(variables[0]),
            };
            Ok(variables.get(1).map_or(product, |&bias| product + bias))
        })
    }

    fn variables(&self) -> Vec<Variable> {
        self.variables.to_vec()
    }
}
