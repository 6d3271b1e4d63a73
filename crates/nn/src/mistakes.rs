//! Arguments of losses that would train on nonsense. Each check gives its argument back, or poisons it.

use std::sync::Arc;

use gradflow_graph::{BinaryOp, Expr, Graph, Node, NodeId, Op, UnaryOp};

/// The node that computes a value, behind any names.
fn producer(graph: &Graph, id: NodeId) -> Arc<Node> {
    let mut node = graph.node(id);
    while let Op::Identity = node.op {
        node = graph.node(node.inputs[0]);
    }
    node
}

pub(crate) fn as_logits(x: Expr) -> Expr {
    x.compose("logits", |graph, node| match &producer(graph, node.id).op {
        op @ (Op::Softmax(_) | Op::Unary(UnaryOp::Sigmoid)) => {
            Err(format!("needs logits, but these are probabilities; leave out the last `{}`", op.name()))
        }
        _ => Ok(x),
    })
}

/// A network with one output cannot learn through a softmax. Given numbers may have any shape.
pub(crate) fn as_class_logits(x: Expr) -> Expr {
    as_logits(x).compose("logits", |_, node| match node.output.shape.last() {
        Some(1) if !node.inputs.is_empty() => Err("the softmax of one logit a row is always 1; \
                        give each class a column, or use `sigmoid_cross_entropy`"
            .into()),
        _ => Ok(x),
    })
}

/// Only the bare output of a dense layer is sure not to be probabilities.
pub(crate) fn as_probabilities(x: Expr, squash: &str) -> Expr {
    x.compose("probabilities", |graph, node| {
        let last = producer(graph, node.id);
        let is_dense = matches!(last.op, Op::Binary(BinaryOp::Add))
            && matches!(graph.node(last.inputs[0]).op, Op::MatMul)
            && matches!(graph.node(last.inputs[1]).op, Op::Variable { .. });
        if is_dense {
            return Err(format!("needs probabilities, but these are logits; use `{squash}_cross_entropy`"));
        }
        Ok(x)
    })
}

pub(crate) fn as_targets(targets: Expr, predicted: Expr) -> Expr {
    predicted.compose("targets", |_, node| {
        let wanted = &node.output.shape;
        let Some(given) = targets.shape().ok().filter(|given| given.merge(wanted).is_err()) else {
            return Ok(targets.same_shape_as(predicted));
        };
        let advice = match (wanted.dims().unwrap_or_default(), given.dims().unwrap_or_default()) {
            ([_, Some(1)], [_]) => "make them a column with `.expand_dims(1)`",
            ([_], [_, Some(1)]) => "make them flat with `.squeeze(1)`",
            ([_, _], [_] | [_, Some(1)]) => {
                "for class numbers use `sparse_softmax_cross_entropy`, or encode them with `one_hot`"
            }
            (_, []) => "repeat one target with `predicted.full_like(target)`",
            _ => "give one target for each prediction",
        };
        Err(format!("the predictions are {wanted}, but the targets are {given}; {advice}"))
    })
}
