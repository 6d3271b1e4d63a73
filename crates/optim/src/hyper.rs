use gradflow_graph::{Expr, Variable};

/// A hyperparameter: a number, or a scalar expression such as a placeholder.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hyper {
    /// Fixed, and checked when the step is built.
    Number(f64),
    /// Computed in each step.
    Expr(Expr),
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
