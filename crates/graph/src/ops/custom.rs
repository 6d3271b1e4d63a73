//! Ops that users write.

use std::fmt;
use std::sync::Arc;

use gradflow_tensor::Tensor;

use crate::infer::Inferred;
use crate::{Expr, Graph, Op, TensorType};

/// Any error. A `&str` or a `String` converts to it.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A user's own op, computed in plain Rust, with its own gradient.
///
/// ```
/// use gradflow_graph::{BoxError, CustomOp, Expr, Graph, Tensor, shape};
///
/// struct CubeRoot;
///
/// impl CustomOp for CubeRoot {
///     fn name(&self) -> &str {
///         "cube_root"
///     }
///     fn compute(&self, inputs: &[Tensor]) -> Result<Tensor, BoxError> {
///         Ok(inputs[0].view::<f64>()?.mapv(f64::cbrt).into())
///     }
///     fn gradient(&self, _input: usize, _inputs: &[Expr], output: Expr, upstream: Expr) -> Option<Expr> {
///         Some(upstream / (3.0 * output.square()))
///     }
/// }
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f64>("x", shape![_]);
/// assert_eq!(graph.custom(CubeRoot, [x]).shape()?, shape![_]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub trait CustomOp: Send + Sync + 'static {
    /// The op's name in messages.
    fn name(&self) -> &str;

    /// The dtype and shape of the result; by default those of the first input.
    ///
    /// It is asked while the graph is built, and again when all sizes are known.
    fn output(&self, inputs: &[TensorType]) -> Result<TensorType, BoxError> {
        inputs.first().cloned().ok_or_else(|| "an op with no inputs must implement `output`".into())
    }

    /// Computes the result. An error fails the call before any variable changes.
    fn compute(&self, inputs: &[Tensor]) -> Result<Tensor, BoxError>;

    /// The gradient for `inputs[input]`, as more graph, or `None` if there is none.
    fn gradient(&self, input: usize, inputs: &[Expr], output: Expr, upstream: Expr) -> Option<Expr> {
        let _ = (input, inputs, output, upstream);
        None
    }
}

impl fmt::Debug for dyn CustomOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Graph {
    /// Applies a user's own op.
    #[track_caller]
    pub fn custom(&self, op: impl CustomOp, inputs: impl IntoIterator<Item = impl Into<Expr>>) -> Expr {
        self.add(Op::Custom(Arc::new(op)), &inputs.into_iter().map(Into::into).collect::<Vec<_>>())
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    let Op::Custom(op) = op else { return Ok(None) };
    let output = op.output(&Vec::from_iter(inputs.iter().copied().cloned())).map_err(|e| e.to_string())?;
    Ok(Some((output.dtype, output.shape)))
}
