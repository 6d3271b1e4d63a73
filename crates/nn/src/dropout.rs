use gradflow_graph::{Distribution, Expr};

use crate::{Layer, Mode};

/// Zeroes random elements while training and scales the rest up, so that the mean is unchanged.
/// When predicting it does nothing.
///
/// There is no `new`, since libraries disagree on whether its argument is kept or dropped.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Dropout};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_, 64]);
/// x.apply(Dropout::rate(0.25)).check()?;
/// x.apply(Dropout::keep_probability(graph.placeholder::<f32>("keep", []))).check()?;
/// assert!(x.apply(Dropout::rate(1.0)).check().is_err());
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Dropout(Strength);

#[derive(Debug, Clone, Copy)]
enum Strength {
    Rate(f64),
    Keep(Expr),
}

impl Dropout {
    /// Drops this share of the elements: at least 0 and below 1.
    pub fn rate(rate: f64) -> Self {
        Self(Strength::Rate(rate))
    }

    /// Keeps each element with a probability that the graph computes or is fed: above 0 and at most 1.
    pub fn keep_probability(keep: impl Into<Expr>) -> Self {
        Self(Strength::Keep(keep.into()))
    }
}

impl Layer for Dropout {
    #[track_caller]
    fn build(&self, x: Expr, mode: Mode) -> Expr {
        x.compose("dropout", |_, _| {
            let keep = match self.0 {
                Strength::Rate(0.0) => return Ok(x),
                Strength::Rate(rate @ 0.0..1.0) => x.operand(1.0 - rate),
                Strength::Rate(rate) => {
                    return Err(format!("the rate is the share dropped, in [0, 1), not {rate}"));
                }
                Strength::Keep(keep) => {
                    let valid = keep.greater(0) & keep.less_equal(1);
                    keep.assert(valid, "the keep probability must be above 0 and at most 1").cast_like(x)
                }
            };
            let mask = || x.random_like(Distribution::Uniform).less(keep).select(1.0 / keep, 0);
            Ok(mode.choose(mask, || x.ones_like()).mul_or_zero(x))
        })
    }
}
