//! Cuts out of a session's graph the part that predicts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gradflow_graph::{Dims, Expr, Graph, Node, NodeId, Op, Target, Tensor};
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::{Model, ModelError};
use crate::Session;
use crate::lower::Need;

/// What becomes of a node in the model.
enum Fate {
    /// The same op, over these inputs.
    Kept(Vec<NodeId>),
    /// This other node stands in for it.
    Replaced(NodeId),
    /// A variable becomes a constant.
    Frozen,
    /// Only its shape is used, so zeros of that shape do.
    Zeros(Dims),
}

pub(super) fn freeze(
    session: &mut Session,
    inputs: &[(&str, Expr)],
    outputs: &[(&str, Expr)],
) -> Result<Model, ModelError> {
    let graph = session.graph().clone();
    let mut builder = Builder::default();
    let mut copies = FxHashMap::<NodeId, Expr>::default();
    for &(name, input) in inputs {
        let node = graph.resolve(input)?;
        let copy = builder.input(name, node.output.clone()).map_err(ModelError::Signature)?;
        if copies.insert(node.id, copy).is_some() {
            return Err(ModelError::Signature(format!("`{}` is listed as two inputs", node.name())));
        }
    }

    let ends = outputs.iter().map(|&(_, output)| Ok(graph.resolve(output)?.id));
    let ends = ends.collect::<Result<Vec<_>, ModelError>>()?;
    for (node, fate) in (Pruner { graph: &graph, inputs: &copies }).needed(&ends)? {
        let copy = match fate {
            Fate::Replaced(other) => Ok(copies[&other]),
            Fate::Kept(inputs) => {
                let inputs: Vec<_> = inputs.iter().map(|input| copies[input]).collect();
                builder.node(node.op.clone(), &inputs, node.given_name())
            }
            Fate::Frozen => {
                let value = session.get(&node.name())?;
                builder.node(Op::Constant(value), &[], node.given_name())
            }
            Fate::Zeros(dims) => {
                let sizes = Target::Sizes(dims.iter().map(|&size| size as i64).collect());
                let zero = builder.node(Op::Constant(Tensor::zeros(node.output.dtype, &[])), &[], None);
                zero.and_then(|zero| builder.node(Op::Broadcast(sizes), &[zero], None))
            }
        };
        copies.insert(node.id, copy.map_err(|cause| unsaveable(&node, &cause))?);
    }

    for ((name, _), end) in outputs.iter().zip(ends) {
        builder.output(name, copies[&end]).map_err(ModelError::Signature)?;
    }
    builder.finish().map_err(ModelError::Signature)
}

fn unsaveable(node: &Node, cause: &str) -> ModelError {
    ModelError::Unsaveable { name: node.name(), place: node.place, cause: cause.into() }
}

struct Pruner<'a> {
    graph: &'a Graph,
    inputs: &'a FxHashMap<NodeId, Expr>,
}

impl Pruner<'_> {
    /// The nodes between the model's inputs and `outputs`, each after those that it reads.
    fn needed(&self, outputs: &[NodeId]) -> Result<Vec<(Arc<Node>, Fate)>, ModelError> {
        let mut pending: BTreeMap<_, _> = outputs.iter().map(|&id| (id, Need::Value)).collect();
        let mut found = Vec::new();
        // From the last node back, so that all of a node's users have spoken before its turn.
        while let Some((id, need)) = pending.pop_last() {
            if self.inputs.contains_key(&id) {
                continue;
            }
            let node = self.graph.node(id);
            let fate = self.fate(&node, need)?;
            let mut want = |input: NodeId, need: Need| {
                pending.entry(input).and_modify(|known| *known = need.max(*known)).or_insert(need);
            };
            match &fate {
                Fate::Replaced(other) => want(*other, need),
                Fate::Kept(inputs) => {
                    for (at, &input) in inputs.iter().enumerate() {
                        want(input, need.of_input(&node.op, at));
                    }
                }
                Fate::Frozen | Fate::Zeros(_) => {}
            }
            found.push((node, fate));
        }
        found.reverse();
        Ok(found)
    }

    fn fate(&self, node: &Node, need: Need) -> Result<Fate, ModelError> {
        if let (Need::Shape, Some(dims)) = (need, node.output.shape.known()) {
            return Ok(Fate::Zeros(dims));
        }
        if let Some(at) = node.chosen_input(false, |id| self.inputs.contains_key(id)) {
            return Ok(Fate::Replaced(node.inputs[at]));
        }
        let refuse = |cause| Err(unsaveable(node, cause));
        match &node.op {
            Op::Placeholder => Err(ModelError::UnlistedPlaceholder { name: node.name(), place: node.place }),
            Op::Variable { .. } => Ok(Fate::Frozen),
            Op::After => Ok(match self.checks_among(&node.inputs[1..]) {
                checks if checks.is_empty() => Fate::Replaced(node.inputs[0]),
                checks => Fate::Kept([&node.inputs[..1], &checks].concat()),
            }),
            Op::Random { .. } if need == Need::Shape => Ok(Fate::Replaced(node.inputs[0])),
            Op::Random { .. } => refuse(
                "it draws random numbers even when predicting, and a model's outputs depend on its inputs \
                 alone; make the noise one of the inputs",
            ),
            Op::Assign(_) | Op::AssignRows | Op::Step => refuse(
                "it changes a variable, and a model keeps no state; make the state an input and its next \
                 value an output",
            ),
            Op::Custom(_) => refuse(
                "a custom op is Rust code, which a file cannot carry; compose it from built-in ops, or make \
                 its result one of the inputs",
            ),
            op if Op::STORED.contains(&op.tag()) => Ok(Fate::Kept(node.inputs.to_vec())),
            _ => refuse("its op has no saved form"),
        }
    }

    /// What is left of `effects` without the assignments: assertions, and whatever else may fail.
    fn checks_among(&self, effects: &[NodeId]) -> Vec<NodeId> {
        let (mut pending, mut checks) = (BTreeSet::from_iter(effects.iter().copied()), Vec::new());
        while let Some(id) = pending.pop_last() {
            let node = self.graph.node(id);
            match node.op {
                _ if self.inputs.contains_key(&id) => {}
                Op::Assign(_) | Op::AssignRows | Op::Step | Op::Constant(_) => {}
                Op::After | Op::Identity => pending.extend(&node.inputs),
                Op::IfTraining => pending.extend(&node.inputs[1..]),
                _ => checks.push(id),
            }
        }
        checks
    }
}
