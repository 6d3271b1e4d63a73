//! The matrix product.

use gradflow_tensor::Shape;

use crate::infer::{Checked, Inferred, number, same_dtype};
use crate::{Expr, Op, Operand, TensorType};

impl Expr {
    /// The matrix product over the last two dimensions. Those before them broadcast.
    ///
    /// ```
    /// use gradflow_graph::{Graph, shape};
    ///
    /// let graph = Graph::new();
    /// let sequences = graph.placeholder::<f32>("sequences", shape![_, 20, 8]);
    /// assert_eq!(sequences.matmul(graph.zeros::<f32>([8, 3])).shape()?, shape![_, 20, 3]);
    /// assert_eq!(sequences.matmul(sequences.t()).shape()?, shape![_, 20, 20]);
    /// # Ok::<(), gradflow_graph::GraphError>(())
    /// ```
    #[track_caller]
    pub fn matmul(self, other: impl Operand) -> Self {
        self.primitive(Op::MatMul, &[self.operand(other)])
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    let (Op::MatMul, &[left, right]) = (op, inputs) else { return Ok(None) };
    Ok(Some((number(left).and(same_dtype(left, right))?, product(&left.shape, &right.shape)?)))
}

fn product(left: &Shape, right: &Shape) -> Checked<Shape> {
    let cannot = |why: &str| format!("cannot multiply {left} by {right}: {why}");
    if [left, right].iter().any(|side| side.rank().is_some_and(|rank| rank < 2)) {
        return Err(cannot(
            "each needs two dimensions or more; `expand_dims` makes a row or a column of a vector",
        ));
    }
    let (Some([left_batch @ .., rows, inner]), Some([right_batch @ .., depth, columns])) =
        (left.dims(), right.dims())
    else {
        return Ok(Shape::unknown());
    };
    if let (Some(inner), Some(depth)) = (inner, depth)
        && inner != depth
    {
        let advice = match *columns {
            Some(columns) if columns == *inner => "`.t()` would transpose the right",
            _ => "weights are [inputs, outputs]",
        };
        return Err(cannot(&format!(
            "the left has {inner} columns and the right {depth} rows, which must be as many; {advice}"
        )));
    }
    let [left_batch, right_batch] =
        [left_batch, right_batch].map(|sizes| sizes.iter().copied().collect::<Shape>());
    let batch =
        left_batch.broadcast(&right_batch).map_err(|_| cannot("the batch dimensions do not broadcast"))?;
    Ok(batch.dims().unwrap_or_default().iter().chain([rows, columns]).copied().collect())
}
