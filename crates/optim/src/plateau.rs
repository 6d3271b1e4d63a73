//! A rate that falls when a metric stops improving.

use gradflow_graph::{Expr, Graph, Variable, composite};

use crate::hyper::Allowed::{Factor, Fraction, Size};
use crate::{Hyper, OptimError};

/// The settings of a rate that falls whenever a metric has stopped improving.
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_optim::{Adam, OnPlateau, Optimizer};
/// use gradflow_runtime::Session;
///
/// let graph = Graph::new();
/// let plateau = OnPlateau::new(0.5).factor(0.5).patience(1).build(&graph)?;
/// let train = Adam::new(plateau).minimize(graph.variable::<f32>("w", 1.0).square())?;
///
/// let mut session = Session::new(&graph);
/// for validation_loss in [0.9, 0.7, 0.8, 0.8] {
///     session.run(train, [])?;
///     session.run(plateau.observe, [plateau.metric.feed(validation_loss)])?;
/// }
/// assert_eq!(session.get(plateau.rate)?.item::<f64>()?, 0.25);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OnPlateau {
    rate: f64,
    factor: f64,
    patience: u32,
    threshold: f64,
    min_rate: f64,
    /// 1 if lower is better, and -1 if higher is.
    sign: f64,
}

/// An [`OnPlateau`] rate in a graph. Pass it wherever a rate is taken.
///
/// All its state is in the variables `plateau/rate`, `plateau/best` and `plateau/wait`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plateau {
    /// The current rate, an f64 scalar.
    pub rate: Variable,
    /// The f64 scalar placeholder that takes the metric.
    pub metric: Expr,
    /// Run this once an epoch, with `metric` fed. Its value is the new rate.
    pub observe: Expr,
    /// Whether it was built to [`maximize`](OnPlateau::maximize).
    pub maximizes: bool,
}

impl OnPlateau {
    /// Starts at this rate, and watches a metric that should fall.
    pub fn new(rate: f64) -> Self {
        Self { rate, factor: 0.1, patience: 10, threshold: 1e-4, min_rate: 0.0, sign: 1.0 }
    }

    /// What each cut multiplies the rate by. By default 0.1.
    pub fn factor(self, factor: f64) -> Self {
        Self { factor, ..self }
    }

    /// How many observations in a row may fail to improve; one more cuts the rate. By default 10.
    pub fn patience(self, patience: u32) -> Self {
        Self { patience, ..self }
    }

    /// The share of the best value by which a metric must beat it. By default 1e-4.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// The rate below which no cut goes. By default 0.
    pub fn min_rate(self, min_rate: f64) -> Self {
        Self { min_rate, ..self }
    }

    /// Watches a metric that should rise, such as accuracy.
    pub fn maximize(self) -> Self {
        Self { sign: -1.0, ..self }
    }

    /// Adds the state, the placeholder and the observing expression to a graph.
    #[track_caller]
    pub fn build(self, graph: &Graph) -> Result<Plateau, OptimError> {
        if let Err(cause) = self.check() {
            graph.invalid("on_plateau", cause).check()?;
        }
        Ok(composite("on_plateau", || graph.fresh_scope("plateau", || self.add_to(graph))))
    }

    fn check(self) -> Result<f64, String> {
        Size.check("the rate", self.rate)?;
        Size.check("the least rate", self.min_rate)?;
        Factor.check("the factor", self.factor)?;
        Fraction.check("the threshold", self.threshold)
    }

    fn add_to(self, graph: &Graph) -> Plateau {
        let rate = graph.state::<f64>("rate", self.rate);
        let best = graph.state::<f64>("best", self.sign * f64::INFINITY);
        let wait = graph.state::<i64>("wait", 0);
        let metric = graph.placeholder::<f64>("metric", []);

        // The margin stays finite while `best` is not, and NaN improves on nothing.
        let margin = self.threshold * best.abs().minimum(f64::MAX);
        let improved = (self.sign * metric).less(self.sign * best - margin);
        let waited = improved.select(0, wait + 1);
        let cuts = waited.greater(self.patience);
        let lowered = (rate * self.factor).maximum(self.min_rate).minimum(rate);
        let bookkeeping = [best.assign(improved.select(metric, best)), wait.assign(cuts.select(0, waited))];
        let observe = rate.assign(cuts.select(lowered, rate)).after(bookkeeping);
        Plateau { rate, metric, observe, maximizes: self.sign < 0.0 }
    }
}

impl From<Plateau> for Hyper {
    fn from(plateau: Plateau) -> Self {
        plateau.rate.into()
    }
}
