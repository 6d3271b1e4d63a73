use std::f64::consts::FRAC_1_SQRT_2;

use gradflow_graph::{Expr, Variable, composite};

/// Activations beyond [`Expr`]'s own `relu`, `leaky_relu`, `softplus`, `sigmoid` and `tanh`.
///
/// ```
/// use gradflow_graph::{Expr, Graph, shape};
/// use gradflow_nn::{Activations, Apply, Dense, Sequential};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_, 4]);
/// x.silu().apply(Sequential::new().then(Dense::new(8)).map(Expr::gelu)).check()?;
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub trait Activations: Into<Expr> {
    /// `x` where it is positive and `eˣ - 1` elsewhere.
    #[track_caller]
    fn elu(self) -> Expr {
        let x = self.into();
        // Without `minimum`, a large input would overflow the unused side and make the gradient NaN.
        composite("elu", || x.greater(0).select(x, x.minimum(0).expm1()))
    }

    /// `x` times the standard normal probability below `x`: the exact form, not the one with `tanh`.
    #[track_caller]
    fn gelu(self) -> Expr {
        let x = self.into();
        composite("gelu", || (0.5 * (x * FRAC_1_SQRT_2).erf() + 0.5).mul_or_zero(x))
    }

    /// `x * sigmoid(x)`, also called swish.
    #[track_caller]
    fn silu(self) -> Expr {
        let x = self.into();
        composite("silu", || x.sigmoid().mul_or_zero(x))
    }
}

impl Activations for Expr {}
impl Activations for Variable {}
