//! The logarithm, which recognizes the hand-written losses that would take log 0.

use crate::{BinaryOp, Expr, Graph, Node, Op, UnaryOp, composite, keep};

impl Expr {
    /// The natural logarithm.
    ///
    /// `log(p)` and `log(1 - p)`, where `p` is a sigmoid or a softmax, are computed from its logits.
    /// They and their gradients stay finite when `p` rounds to 0 or 1.
    #[track_caller]
    pub fn log(self) -> Self {
        self.compose("log", |graph, _| {
            let as_written = self.primitive(Op::Unary(UnaryOp::Log), &[]);
            let mut bypassed = Vec::new();
            Ok(match stable_log(graph, self, &mut bypassed) {
                Some(stable) => stable.primitive(Op::Rewritten, &[&[as_written], &bypassed[..]].concat()),
                None => as_written,
            })
        })
    }

    /// `log(sigmoid(x))`.
    #[track_caller]
    pub fn log_sigmoid(self) -> Self {
        composite("log_sigmoid", || -(-self).softplus())
    }
}

/// The node that computes `expr`, behind any names.
fn producer(graph: &Graph, mut expr: Expr, bypassed: &mut Vec<Expr>) -> Option<std::sync::Arc<Node>> {
    loop {
        bypassed.push(expr);
        let node = graph.resolve(expr).ok()?;
        if !matches!(node.op, Op::Identity) {
            return Some(node);
        }
        expr = graph.expr(node.inputs[0]);
    }
}

fn is_one(node: &Node) -> bool {
    matches!(&node.op, Op::Constant(value) if value.dims().is_empty() && value.item::<f64>() == Ok(1.0))
}

fn stable_log(graph: &Graph, x: Expr, bypassed: &mut Vec<Expr>) -> Option<Expr> {
    let mut node = producer(graph, x, bypassed)?;
    let complement = matches!(node.op, Op::Binary(BinaryOp::Sub)) && is_one(&graph.node(node.inputs[0]));
    if complement {
        node = producer(graph, graph.expr(node.inputs[1]), bypassed)?;
    }
    let logits = graph.expr(*node.inputs.first()?);
    match (&node.op, complement) {
        (Op::Unary(UnaryOp::Sigmoid), false) => Some(logits.log_sigmoid()),
        (Op::Unary(UnaryOp::Sigmoid), true) => Some(-logits.softplus()),
        (&Op::Softmax(axis), false) => Some(logits.log_softmax_over(axis)),
        (&Op::Softmax(axis), true) => Some(log_one_minus_softmax(logits, axis)),
        _ => None,
    }
}

/// `1 - p` cancels only for a class that takes most of the probability, and at most one does.
/// For it, `1 - p` is the share of all the others.
fn log_one_minus_softmax(logits: Expr, axis: isize) -> Expr {
    let log_p = logits.log_softmax_over(axis);
    let p = log_p.exp();
    let dominant = p.greater(0.75);
    let others = dominant.select(f64::NEG_INFINITY, log_p).logsumexp_over(keep(axis));
    dominant.select(others, (-dominant.select(0.0, p)).log1p())
}
