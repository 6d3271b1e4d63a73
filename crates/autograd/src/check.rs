//! Gradients against central finite differences.

use gradflow_graph::{BoxError, DType, Expr, Feed, GraphError, Tensor, TensorError, Values};

use crate::gradients;

/// Why [`check_gradients`] failed.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// A gradient is wrong.
    #[error(
        "the gradient for `{input}` is {analytic} at position {index}, but finite differences give {numeric}"
    )]
    Mismatch {
        /// The name of the input.
        input: String,
        /// The element, in row-major order.
        index: usize,
        /// What the gradient rules give.
        analytic: f64,
        /// What finite differences give.
        numeric: f64,
    },
    /// There is nothing to compare, which would pass whatever the gradient.
    #[error("no float input is fed, so there is no gradient to check")]
    NothingToCheck,
    /// The gradient could not be built.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// A value did not convert.
    #[error(transparent)]
    Tensor(#[from] TensorError),
    /// The closure failed.
    #[error(transparent)]
    Evaluation(BoxError),
}

gradflow_graph::debug_as_display!(CheckError);

/// Compares the gradients of `y` for every float feed with finite differences at the fed values.
///
/// `evaluate` computes one expression from feeds. Use f64 where you can: the two must agree to 1e-6
/// of `1 + |gradient|` in f64, but only to 1e-2 in f32.
///
/// ```
/// use gradflow_autograd::check_gradients;
/// use gradflow_graph::Graph;
/// use gradflow_runtime::Session;
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f64>("x", [3]);
/// let mut session = Session::new(&graph);
/// let feeds = [x.feed([0.5, -1.0, 2.0])];
/// check_gradients(x.sin().softmax(), &feeds, |y, feeds| session.eval(y, feeds))?;
/// assert!(check_gradients(x * x.stop_gradient(), &feeds, |y, feeds| session.eval(y, feeds)).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check_gradients<E: Into<BoxError>>(
    y: Expr,
    feeds: &[Feed<'_>],
    mut evaluate: impl FnMut(Expr, &[Feed<'_>]) -> Result<Tensor, E>,
) -> Result<(), CheckError> {
    let mut evaluate =
        |expr, feeds: &[Feed<'_>]| evaluate(expr, feeds).map_err(|e| CheckError::Evaluation(e.into()));
    // Unequal weights, since a plain sum hides errors that cancel, as all do after a softmax.
    let weights = 1.0 + 0.5 * y.ones_like().reshape([-1]).cumsum(0).sin();
    let objective = (y.reshape([-1]) * weights).sum();

    let is_float = |at: &usize| feeds[*at].target.dtype().is_ok_and(DType::is_float);
    let checked: Vec<usize> = (0..feeds.len()).filter(is_float).collect();
    let slopes = gradients(objective, checked.iter().map(|&at| feeds[at].target))?;
    if checked.is_empty() {
        return Err(CheckError::NothingToCheck);
    }

    for (at, slope) in checked.into_iter().zip(slopes) {
        let Feed { target, values } = &feeds[at];
        let precise = target.dtype()? == DType::F64 && y.dtype()? == DType::F64;
        let (step, tolerance) = if precise { (1e-6, 1e-6) } else { (4e-3, 1e-2) };
        let mut point = values.to_tensor(DType::F64)?.to_vec::<f64>()?;
        for (index, analytic) in evaluate(slope, feeds)?.to_vec::<f64>()?.into_iter().enumerate() {
            let centre = point[index];
            let step = step * centre.abs().max(1.0);
            let mut objective_at = |value| {
                point[index] = value;
                let mut moved: Vec<Feed<'_>> =
                    feeds.iter().map(|feed| feed.target.feed(&feed.values)).collect();
                moved[at].values = Values::new(values.dims(), &point)?;
                Ok::<f64, CheckError>(evaluate(objective, &moved)?.item()?)
            };
            let numeric = (objective_at(centre + step)? - objective_at(centre - step)?) / (2.0 * step);
            point[index] = centre;
            let agrees = (analytic - numeric).abs() <= tolerance * (1.0 + numeric.abs());
            if !agrees {
                return Err(CheckError::Mismatch { input: target.name()?, index, analytic, numeric });
            }
        }
    }
    Ok(())
}
