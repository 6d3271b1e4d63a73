use gradflow_graph::{DType, Distribution, Expr, Graph, Tensor};

/// Makes the starting value of a variable.
///
/// ```
/// use gradflow_graph::{DType, Expr, Graph, shape};
/// use gradflow_nn::{Apply, Dense, Init, Initializer};
///
/// struct Damped(f64);
///
/// impl Initializer for Damped {
///     fn initial(&self, graph: &Graph, dtype: DType, dims: &[usize]) -> Expr {
///         self.0 * Init::HeNormal.initial(graph, dtype, dims)
///     }
/// }
///
/// let graph = Graph::new();
/// graph.placeholder::<f32>("x", shape![_, 4]).apply(Dense::new(2).weights(Damped(0.1))).check()?;
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub trait Initializer: Send + Sync {
    /// An expression of this dtype and these dimensions that needs no feed.
    fn initial(&self, graph: &Graph, dtype: DType, dims: &[usize]) -> Expr;
}

impl<I: Initializer + ?Sized> Initializer for &I {
    fn initial(&self, graph: &Graph, dtype: DType, dims: &[usize]) -> Expr {
        I::initial(self, graph, dtype, dims)
    }
}

/// The usual initializers.
///
/// Fan-out is the last dimension and fan-in the one before it, each times any earlier dimensions.
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_nn::Init;
///
/// let graph = Graph::new();
/// let w = graph.variable::<f32>("w", Init::HeNormal.sample::<f32>(&graph, [784, 10]));
/// assert_eq!(w.to_string(), "w: f32 [784, 10]");
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Init {
    /// All 0.
    Zeros,
    /// All this value.
    Constant(f64),
    /// Uniform between the two values.
    Uniform(f64, f64),
    /// Normal around 0, with this standard deviation.
    Normal(f64),
    /// Like `Normal`, redrawn beyond two standard deviations.
    TruncatedNormal(f64),
    /// Uniform with variance `2 / (fan_in + fan_out)`.
    GlorotUniform,
    /// Normal with variance `2 / (fan_in + fan_out)`.
    GlorotNormal,
    /// Uniform with variance `2 / fan_in`, for ReLU.
    HeUniform,
    /// Normal with variance `2 / fan_in`, for ReLU.
    HeNormal,
    /// Normal with variance `1 / fan_in`.
    LecunNormal,
}

impl Init {
    /// The starting value for a variable of these dimensions.
    #[track_caller]
    pub fn sample<T: gradflow_graph::Element>(self, graph: &Graph, dims: impl AsRef<[usize]>) -> Expr {
        gradflow_graph::composite("initializer", || self.initial(graph, T::DTYPE, dims.as_ref()))
    }
}

fn fans(dims: &[usize]) -> (f64, f64) {
    let (fan_in, fan_out) = match dims {
        [] => (1.0, 1.0),
        &[size] => (size as f64, size as f64),
        [window @ .., inputs, outputs] => {
            let window: f64 = window.iter().map(|&size| size as f64).product();
            (window * *inputs as f64, window * *outputs as f64)
        }
    };
    (fan_in.max(1.0), fan_out.max(1.0))
}

impl Initializer for Init {
    fn initial(&self, graph: &Graph, dtype: DType, dims: &[usize]) -> Expr {
        let filled = |value: f64| graph.constant_of(dtype, value).broadcast(dims);
        let draw = |distribution| filled(0.0).random_like(distribution);
        let uniform = |low: f64, high: f64| draw(Distribution::Uniform) * (high - low) + low;
        let uniform_with = |variance: f64| uniform(-(3.0 * variance).sqrt(), (3.0 * variance).sqrt());
        let normal_with = |variance: f64| draw(Distribution::Normal) * variance.sqrt();
        let (fan_in, fan_out) = fans(dims);
        match *self {
            Self::Zeros => filled(0.0),
            Self::Constant(value) => filled(value),
            Self::Uniform(low, high) if low <= high && (high - low).is_finite() => uniform(low, high),
            Self::Normal(deviation @ 0.0..=f64::MAX) => draw(Distribution::Normal) * deviation,
            Self::TruncatedNormal(deviation @ 0.0..=f64::MAX) => {
                draw(Distribution::TruncatedNormal) * deviation
            }
            Self::Uniform(..) | Self::Normal(_) | Self::TruncatedNormal(_) => {
                graph.invalid("initializer", format!("{self:?} needs a finite spread that is not negative"))
            }
            Self::GlorotUniform => uniform_with(2.0 / (fan_in + fan_out)),
            Self::GlorotNormal => normal_with(2.0 / (fan_in + fan_out)),
            Self::HeUniform => uniform_with(2.0 / fan_in),
            Self::HeNormal => normal_with(2.0 / fan_in),
            Self::LecunNormal => normal_with(1.0 / fan_in),
        }
    }
}

/// A tensor starts a variable at exactly its values.
impl Initializer for Tensor {
    fn initial(&self, graph: &Graph, dtype: DType, dims: &[usize]) -> Expr {
        graph.constant_of(dtype, self).same_shape_as(Init::Zeros.initial(graph, dtype, dims))
    }
}
