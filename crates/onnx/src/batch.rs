//! Which inputs and outputs have the same number of rows in every call.
//!
//! Runtimes rely on sizes of one name being equal, so a name is shared only where the graph demands it.

use std::sync::Arc;

use gradflow_graph::{Indexing, Node, NodeId, Op, TensorType, resolve_axis};

/// Sizes to try an op's shape rule on: one that broadcasts, and one that most numbers divide.
const TRIALS: [usize; 2] = [1, 5040];

pub struct Batches {
    /// For each node whose first size is that of an input, which.
    rows: Vec<Option<usize>>,
    /// For each input, an earlier one with as many rows, or itself.
    ties: Vec<usize>,
}

impl Batches {
    /// `nodes` are in order, and follow the inputs.
    pub fn new(inputs: &[TensorType], nodes: &[Arc<Node>]) -> Self {
        let len = nodes.last().map_or(0, |last| last.id.index() + 1).max(inputs.len());
        let mut types: Vec<Option<&TensorType>> = inputs.iter().map(Some).collect();
        let mut rows: Vec<_> = (0..).zip(inputs).map(|(at, input)| has_rows(input).then_some(at)).collect();
        types.resize(len, None);
        rows.resize(len, None);
        let mut batches = Self { rows, ties: (0..inputs.len()).collect() };
        for node in nodes.iter().filter(|node| node.id.index() >= inputs.len()) {
            let operands: Vec<_> = node.inputs.iter().filter_map(|input| types[input.index()]).collect();
            batches.follow(node, &operands);
            types[node.id.index()] = Some(&node.output);
        }
        batches
    }

    /// The first input that has as many rows as this node.
    pub fn of(&self, node: NodeId) -> Option<usize> {
        let mut input = self.rows[node.index()]?;
        while self.ties[input] != input {
            input = self.ties[input];
        }
        Some(input)
    }

    fn follow(&mut self, node: &Node, operands: &[&TensorType]) {
        let batches: Vec<_> = node.inputs.iter().map(|&input| self.of(input)).collect();
        let Some(&first) = batches.iter().flatten().min() else { return };
        if demands_equal_rows(node) {
            batches.iter().flatten().for_each(|&other| self.ties[other] = first);
        }
        let keeps = |rows: usize| {
            let sized = node.inputs.iter().zip(operands).map(|(&input, &operand)| match self.of(input) {
                Some(batch) if batch == first => with_rows(operand, rows),
                _ => operand.clone(),
            });
            let result = node.op.infer(&Vec::from_iter(&Vec::from_iter(sized)));
            result.is_ok_and(|result| result.shape.dims().and_then(<[_]>::first) == Some(&Some(rows)))
        };
        if has_rows(&node.output) && TRIALS.into_iter().all(keeps) {
            self.rows[node.id.index()] = Some(first);
        }
    }
}

fn has_rows(of_type: &TensorType) -> bool {
    matches!(of_type.shape.dims(), Some([None, ..]))
}

fn with_rows(of_type: &TensorType, rows: usize) -> TensorType {
    let others = of_type.shape.dims().unwrap_or_default().iter().skip(1).copied();
    TensorType { dtype: of_type.dtype, shape: [Some(rows)].into_iter().chain(others).collect() }
}

fn demands_equal_rows(node: &Node) -> bool {
    match node.op {
        Op::SameShape | Op::OneHot => true,
        Op::Concat(axis) | Op::Gather(axis, Indexing::Elements) => {
            resolve_axis(axis, node.output.shape.rank().unwrap_or(0)).is_ok_and(|axis| axis > 0)
        }
        _ => false,
    }
}
