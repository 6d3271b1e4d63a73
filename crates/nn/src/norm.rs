//! Layers that standardize their input, and then scale and shift each feature.

use std::sync::atomic::{AtomicI32, Ordering};

use gradflow_graph::{Expr, Variable, keep};

use crate::settings::{positive, share};
use crate::{Builder, Init, Layer, Mode, Weights};

const EPSILON: f64 = 1e-5;

/// Gives each row a mean of 0 and a variance of 1 over the last axis, then scales and shifts it.
///
/// Its variables are `layer_norm/scale` (ones) and `layer_norm/shift` (zeros).
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, LayerNorm};
///
/// let graph = Graph::new();
/// graph.placeholder::<f32>("x", shape![_, 64]).apply(LayerNorm::new()).check()?;
/// assert_eq!(graph.variables()[0].to_string(), "layer_norm/scale: f32 [64]");
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug, Default)]
pub struct LayerNorm {
    epsilon: Option<f64>,
    variables: Weights,
}

impl LayerNorm {
    /// A layer with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the name scope of its variables.
    pub fn named(self, name: &str) -> Self {
        Self { variables: Weights::named(name), ..self }
    }

    /// Sets what is added to the variance. By default 1e-5.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), ..self }
    }
}

impl Layer for LayerNorm {
    #[track_caller]
    fn build(&self, x: Expr, mode: Mode) -> Expr {
        self.variables.build("layer_norm", x, mode, |layer| {
            let finish = Finish::new(layer, self.epsilon)?;
            // Centring comes first: `mean(x²) - mean(x)²` cancels when the mean is large.
            let centred = x - x.mean_over(keep(-1));
            Ok(finish.apply(centred, centred.square().mean_over(keep(-1))))
        })
    }

    fn variables(&self) -> Vec<Variable> {
        self.variables.to_vec()
    }
}

/// Gives each feature of the last axis a mean of 0 and a variance of 1, then scales and shifts it.
///
/// Training uses the batch's statistics, over all other axes, and keeps running averages of them.
/// Predicting uses those averages, so one row's result does not depend on the others. A training batch
/// of one row has no variance: it gives the shift, and leaves the averages alone.
///
/// Its variables are `batch_norm/scale` and `batch_norm/shift`, and the untrained `batch_norm/mean`
/// and `batch_norm/variance`.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, BatchNorm, Layer};
///
/// let graph = Graph::new();
/// let norm = BatchNorm::new().decay(0.99);
/// graph.placeholder::<f32>("x", shape![_, 64]).apply(&norm).check()?;
/// assert_eq!((norm.variables().len(), norm.trainable_variables().len()), (4, 2));
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug, Default)]
pub struct BatchNorm {
    decay: Option<f64>,
    epsilon: Option<f64>,
    variables: Weights,
    training_uses: AtomicI32,
}

impl BatchNorm {
    /// A layer with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the share of the running averages that each step keeps. By default 0.9.
    pub fn decay(self, decay: f64) -> Self {
        Self { decay: Some(decay), ..self }
    }

    /// Sets what is added to the variance. By default 1e-5.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), ..self }
    }

    /// Sets the name scope of its variables.
    pub fn named(self, name: &str) -> Self {
        Self { variables: Weights::named(name), ..self }
    }

    /// How far a new use moves the averages. The moves of one call add up, so the shares shrink as
    /// in a chain of updates, and together never pass 1, which could make the variance negative.
    fn next_share(&self, decay: f64) -> f64 {
        (1.0 - decay) * decay.powi(self.training_uses.fetch_add(1, Ordering::Relaxed))
    }
}

impl Layer for BatchNorm {
    #[track_caller]
    fn build(&self, x: Expr, mode: Mode) -> Expr {
        self.variables.build("batch_norm", x, mode, |layer| {
            let decay = share("the decay", self.decay.unwrap_or(0.9))?;
            let (finish, features) = (Finish::new(layer, self.epsilon)?, layer.features()?);
            let running_mean = layer.state("mean", [features], Init::Zeros)?;
            let running_variance = layer.state("variance", [features], Init::Constant(1.0))?;

            let training = || {
                let rows = x.reshape([-1, features as i64]);
                let centred = rows - rows.mean_over(0);
                let (count, variance) = (rows.count(0).cast_like(x), centred.square().mean_over(0));
                let share = count.greater(1).cast_like(x) * self.next_share(decay);
                let update = |average: Variable, sample: Expr| {
                    average
                        .assign_add(share.mul_or_zero(sample - average).flush_subnormal())
                        .if_training(average)
                };
                let unbiased = variance * (count / (count - 1.0));
                let updates = [update(running_mean, rows.mean_over(0)), update(running_variance, unbiased)];
                // A step may not need the output itself, but the backward pass needs the variance.
                finish.apply(centred, variance.after(updates)).reshape_like(x)
            };
            let predicting =
                || finish.apply(x - running_mean.stop_gradient(), running_variance.stop_gradient());
            Ok(mode.choose(training, predicting))
        })
    }

    fn variables(&self) -> Vec<Variable> {
        self.variables.to_vec()
    }
}

/// What both layers do once they have centred values and a variance.
struct Finish {
    epsilon: f64,
    scale: Variable,
    shift: Variable,
}

impl Finish {
    fn new(layer: &mut Builder, epsilon: Option<f64>) -> Result<Self, String> {
        Ok(Self {
            epsilon: positive("epsilon", epsilon.unwrap_or(EPSILON))?,
            scale: layer.weight("scale", [layer.features()?], Init::Constant(1.0))?,
            shift: layer.weight("shift", [layer.features()?], Init::Zeros)?,
        })
    }

    fn apply(&self, centred: Expr, variance: Expr) -> Expr {
        centred * (1.0 / (variance + self.epsilon).sqrt()) * self.scale + self.shift
    }
}
