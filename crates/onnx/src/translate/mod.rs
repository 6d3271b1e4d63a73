//! From gradflow's ops to ONNX's. A node becomes a constant if it can, else one ONNX op, else several.

mod composed;
mod direct;
mod elementwise;
mod images;
mod windows;

use std::sync::Arc;

use gradflow_graph::ndarray::Array1;
use gradflow_graph::{
    BinaryOp, DType, Expr, Feed, Graph, Node, NodeId, Op, Target, Tensor, element_count, without_place,
};
use gradflow_runtime::Session;

use crate::OnnxError;
use crate::value::{Value, plain_order};
use crate::writer::{Wire, Writer};

/// A constant may grow to this many elements. Beyond, the file holds the op that grows it.
const SMALL: usize = 64;

/// A value, or why there is none.
type Translated<T = Value> = Result<T, String>;

/// The nodes that `outputs` need, each after its inputs, and how often each of the graph's nodes is read.
pub fn needed(graph: &Graph, outputs: &[NodeId]) -> (Vec<Arc<Node>>, Vec<usize>) {
    let mut nodes = graph.nodes();
    let mut reads = vec![0; nodes.len()];
    outputs.iter().for_each(|output| reads[output.index()] += 1);
    for node in nodes.iter().rev() {
        if reads[node.id.index()] > 0 {
            node.inputs.iter().for_each(|input| reads[input.index()] += 1);
        }
    }
    nodes.retain(|node| reads[node.id.index()] > 0);
    (nodes, reads)
}

/// The values of `outputs`, given those of the graph's first nodes.
pub fn translate(
    writer: &mut Writer,
    graph: &Graph,
    inputs: &[Value],
    outputs: &[NodeId],
) -> Result<Vec<Value>, OnnxError> {
    walk(graph, inputs, outputs, |node, operands| {
        if multiplies_by_ones(graph, node) {
            return Ok(operands[1].clone());
        }
        // A runtime names the node that fails, which is the only way to show an assertion's message.
        writer.label = if let Op::Assert(message) = &node.op { message.clone() } else { node.name() }.into();
        let failed = |cause| OnnxError::Op { op: node.op.name().into(), node: node.name(), cause };
        Step::run(writer, node, operands).map_err(failed)
    })
}

/// Whether it is `x.ones_like().mul_or_zero(x)`, which is what is left of dropout.
fn multiplies_by_ones(graph: &Graph, node: &Node) -> bool {
    let (Op::Binary(BinaryOp::MulOrZero), &[mask, x]) = (&node.op, &node.inputs[..]) else { return false };
    let mask = graph.node(mask);
    let (Op::Broadcast(Target::Like), &[fill, like]) = (&mask.op, &mask.inputs[..]) else { return false };
    like == x && matches!(&graph.node(fill).op, Op::Constant(fill) if fill.item::<f64>() == Ok(1.0))
}

fn walk<E>(
    graph: &Graph,
    inputs: &[Value],
    outputs: &[NodeId],
    mut visit: impl FnMut(&Node, &[Value]) -> Result<Value, E>,
) -> Result<Vec<Value>, E> {
    let (nodes, reads) = needed(graph, outputs);
    let mut values = vec![None; reads.len()];
    let of = |values: &[Option<Value>], ids: &[NodeId]| {
        ids.iter().filter_map(|id| values[id.index()].clone()).collect::<Vec<_>>()
    };
    for node in nodes {
        let at = node.id.index();
        let mut value = match inputs.get(at) {
            Some(input) => input.clone(),
            None => visit(&node, &of(&values, &node.inputs))?,
        };
        value.is_shared |= reads[at] > 1;
        values[at] = Some(value);
    }
    Ok(of(&values, outputs))
}

/// The translation of one node, whose result has this dtype and these sizes.
struct Step<'a> {
    writer: &'a mut Writer,
    dtype: DType,
    sizes: &'a [Option<usize>],
}

impl Step<'_> {
    fn run(writer: &mut Writer, node: &Node, operands: &[Value]) -> Translated {
        let sizes =
            node.output.shape.dims().ok_or("the number of its dimensions changes from call to call")?;
        let mut step = Step { writer, dtype: node.output.dtype, sizes };
        if let Some(tensor) = step.folded(&node.op, operands)? {
            return Ok(Value::constant(tensor, step.writer.label.clone()));
        }
        let mut value = match step.direct(&node.op, operands)? {
            Some(value) => value,
            None => step.expand(operands, |graph, operands| composed::compose(graph, &node.op, operands))?,
        };
        value.sizes.iter_mut().zip(sizes).for_each(|(found, &stated)| *found = found.or(stated));
        Ok(value)
    }

    /// The result, if it is the same in every call and would not bloat the file.
    fn folded(&self, op: &Op, operands: &[Value]) -> Translated<Option<Tensor>> {
        let size = |size: &Option<usize>| size.map(|size| size as i64);
        Ok(match (op, operands) {
            (Op::Constant(tensor), _) => Some(tensor.clone()),
            (Op::Identity | Op::StopGradient, _) => None,
            (Op::Dims, [x]) => x.sizes.iter().map(size).collect::<Option<Array1<_>>>().map(Tensor::from),
            (Op::Count(axes), [x]) => {
                let counted = x.sizes.iter().zip(axes.mask(x.rank())?).filter(|(_, counted)| *counted);
                let sizes = counted.map(|(&size, _)| size).collect::<Option<Vec<_>>>();
                sizes.and_then(|sizes| element_count(&sizes)).map(|count| Tensor::scalar(count as i64))
            }
            _ => {
                let before = operands.iter().map(Value::constant_len).sum::<Option<usize>>();
                let after = self.sizes.iter().try_fold(1usize, |count, &size| count.checked_mul(size?));
                let is_small = before.zip(after).is_some_and(|(before, after)| after <= before.max(SMALL));
                is_small.then(|| evaluate(op, operands)).transpose()?
            }
        })
    }

    /// Translates what `build` makes of the operands, in a graph of its own.
    fn expand(
        &mut self,
        operands: &[Value],
        build: impl FnOnce(&Graph, &[Expr]) -> Translated<Expr>,
    ) -> Translated {
        let graph = Graph::new();
        let placeholders = operands.iter().map(|operand| graph.placeholder_of("x", operand.tensor_type()));
        let result = build(&graph, &Vec::from_iter(placeholders))?;
        let result = graph.resolve(result).map_err(|error| error.to_string())?.id;
        let values = walk(&graph, operands, &[result], |node, values| Step::run(self.writer, node, values));
        Ok(values?.remove(0))
    }

    fn result(&self, wire: Wire, order: Vec<usize>) -> Value {
        Value::new(wire, self.dtype, self.sizes, order)
    }

    fn plain_result(&self, wire: Wire) -> Value {
        self.result(wire, plain_order(self.sizes.len()))
    }
}

fn evaluate(op: &Op, constants: &[Value]) -> Translated<Tensor> {
    let graph = Graph::new();
    let tensors = constants.iter().filter_map(|constant| constant.elements(&plain_order(constant.rank())));
    let operands: Vec<Expr> = tensors.map(|tensor| graph.add(Op::Constant(tensor), &[])).collect();
    let result = without_place(|| graph.add(op.clone(), &operands));
    let no_feeds: [Feed; 0] = [];
    Session::new(&graph).eval(result, no_feeds).map_err(|error| format!("it fails on any input: {error}"))
}
