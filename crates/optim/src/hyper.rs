use std::fmt;
use std::sync::Arc;

use gradflow_graph::{Expr, Variable};

use crate::Schedule;

/// A hyperparameter: a number, a scalar expression such as a placeholder, or a [`Schedule`].
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_optim::{Cosine, Momentum, Optimizer};
///
/// let graph = Graph::new();
/// let (w, fed) = (graph.variable::<f32>("w", 1), graph.placeholder::<f32>("momentum", []));
/// let step = Momentum::new(Cosine::new(0.1, 1000)).momentum(fed).minimize(w.square())?;
/// # Ok::<(), gradflow_optim::OptimError>(())
/// ```
#[derive(Clone)]
pub enum Hyper {
    /// Fixed, and checked when the step is built.
    Number(f64),
    /// Computed in each step.
    Expr(Expr),
    /// Computed from the number of steps taken.
    Schedule(Arc<dyn Schedule>),
}

/// The numbers that a setting may take.
#[derive(Clone, Copy)]
pub(crate) enum Allowed {
    Size,
    Positive,
    Fraction,
    Factor,
}

impl Allowed {
    pub(crate) fn check(self, name: &str, number: f64) -> Result<f64, String> {
        let (fits, wanted) = match self {
            Self::Size => (number >= 0.0 && number.is_finite(), "finite and not negative"),
            Self::Positive => (number > 0.0, "above 0"),
            Self::Fraction => ((0.0..1.0).contains(&number), "at least 0 and below 1"),
            Self::Factor => (number > 0.0 && number <= 1.0, "above 0 and at most 1"),
        };
        if fits { Ok(number) } else { Err(format!("{name} must be {wanted}, not {number}")) }
    }
}

impl fmt::Debug for Hyper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Expr(expr) => expr.fmt(f),
            Self::Schedule(_) => f.write_str("Schedule"),
        }
    }
}

impl<S: Schedule + 'static> From<S> for Hyper {
    fn from(schedule: S) -> Self {
        Self::Schedule(Arc::new(schedule))
    }
}

impl From<f64> for Hyper {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<f32> for Hyper {
    fn from(number: f32) -> Self {
        Self::Number(number.into())
    }
}

impl From<Expr> for Hyper {
    fn from(expr: Expr) -> Self {
        Self::Expr(expr)
    }
}

impl From<Variable> for Hyper {
    fn from(variable: Variable) -> Self {
        Self::Expr(*variable)
    }
}
