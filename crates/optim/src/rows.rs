//! Recognizes a gradient that is zero outside some rows, as that of `gather` is.

use gradflow_graph::{BinaryOp, Expr, Graph, Indexing, Node, Op};

/// Some rows of a variable's gradient. An index may repeat, and then its rows add up.
pub(crate) struct Rows {
    pub(crate) indices: Expr,
    pub(crate) values: Expr,
}

fn is_zeros(graph: &Graph, node: &Node) -> bool {
    matches!(node.op, Op::Broadcast(_))
        && matches!(&graph.node(node.inputs[0]).op, Op::Constant(value) if value.item::<f64>() == Ok(0.0))
}

/// `gradient` as rows, if it is a sum of scatters along axis 0 into zeros.
pub(crate) fn as_rows(graph: &Graph, gradient: Expr) -> Option<Rows> {
    let last = graph.resolve(gradient).ok()?;
    if let Op::IfTraining = last.op {
        let [training, predicting] = [0, 1].map(|branch| as_rows(graph, graph.expr(last.inputs[branch])));
        return training.zip(predicting).map(|(training, predicting)| Rows {
            indices: training.indices.if_training(predicting.indices),
            values: training.values.if_training(predicting.values),
        });
    }
    let dims = last.output.shape.known()?;
    let row_shape: Vec<i64> =
        [-1].into_iter().chain(dims.get(1..)?.iter().map(|&size| size as i64)).collect();
    if dims.contains(&0) {
        return None;
    }

    let (mut indices, mut values, mut pending) = (Vec::new(), Vec::new(), vec![last]);
    while let Some(node) = pending.pop() {
        match node.op {
            _ if node.output.shape.known()? != dims => return None,
            Op::Binary(BinaryOp::Add) if node.inputs[0] != node.inputs[1] => {
                pending.extend(node.inputs.iter().map(|&input| graph.node(input)));
            }
            Op::ScatterAdd(0, Indexing::Slices) if is_zeros(graph, &graph.node(node.inputs[0])) => {
                indices.push(graph.expr(node.inputs[1]).cast::<i64>().reshape([-1]));
                values.push(graph.expr(node.inputs[2]).reshape(&row_shape));
            }
            _ => return None,
        }
    }
    Some(Rows { indices: graph.concat(indices, 0), values: graph.concat(values, 0) })
}
