//! Turns the part of a graph that a call needs into the optimized graph, at the call's sizes.

mod copies;
mod effects;
mod images;
mod ops;

use std::collections::BTreeMap;
use std::sync::Arc;

use effects::Effects;
use gradflow_graph::{
    DType, Dims, Graph, Mode, Node, NodeId, Op, Role, Shape, Target, TensorType, element_count,
};
use gradflow_kernels::{Buffer, Elem};
use rustc_hash::FxHashMap;

use crate::RunError;
use crate::host::elem_of;
use crate::ir::{Id, Ir, Kind, Roots};
use crate::plan::{Key, Purpose};

/// The most elements in one value: 16 GiB of f32. More is a mistake, and allocating it would abort.
const MAX_ELEMENTS: usize = (u32::MAX as usize).saturating_add(1);
/// Sizes are worked out while compiling, which must stay quick.
const MAX_BEHIND_SIZES: usize = 1 << 20;

/// A node at this call's sizes.
#[derive(Clone)]
pub(crate) struct Sized {
    pub(crate) dtype: DType,
    pub(crate) dims: Dims,
    /// `None` if only its shape is needed.
    id: Option<Id>,
}

impl Sized {
    pub(crate) fn id(&self) -> Id {
        self.id.expect("a node is lowered whenever its value is read")
    }

    fn len(&self) -> usize {
        self.dims.iter().product()
    }

    fn tensor_type(&self) -> TensorType {
        TensorType { dtype: self.dtype, shape: self.dims[..].into() }
    }
}

/// The graph's larger constants, converted once for all plans.
pub(crate) type Constants = FxHashMap<NodeId, Arc<Buffer>>;

pub(crate) struct Lowered {
    pub(crate) ir: Ir,
    /// Without outputs, which the caller chooses from `fetched`.
    pub(crate) roots: Roots,
    pub(crate) fetched: Vec<Sized>,
}

struct Lowering<'a> {
    graph: &'a Graph,
    key: &'a Key,
    training: bool,
    fed: FxHashMap<NodeId, usize>,
    constants: &'a mut Constants,
    ir: Ir,
    effects: Effects,
}

pub(crate) fn lower(
    graph: &Graph,
    key: &Key,
    constants: &mut Constants,
    ir: Ir,
) -> Result<Lowered, RunError> {
    let fetches =
        key.fetches.iter().map(|&id| graph.resolve(graph.expr(id))).collect::<Result<Vec<_>, _>>()?;
    let training = is_training(key.mode, &fetches);
    let fed = checked_feeds(graph, key)?;
    let mut lowering = Lowering { graph, key, training, fed, constants, ir, effects: Effects::default() };

    let mut sized = FxHashMap::<NodeId, Sized>::default();
    for (node, need) in lowering.needed(fetches).into_values() {
        let inputs: Vec<&Sized> = lowering.inputs(&node, need).map(|(input, _)| &sized[&input]).collect();
        lowering.ir.origin = Some(node.id);
        let result = lowering.node(&node, need, &inputs)?;
        sized.insert(node.id, result);
    }
    let Lowering { mut ir, effects, .. } = lowering;
    let roots = effects.into_roots(&mut ir, key.purpose);
    Ok(Lowered { ir, roots, fetched: key.fetches.iter().map(|id| sized[id].clone()).collect() })
}

pub(crate) fn is_training(mode: Mode, fetches: &[Arc<Node>]) -> bool {
    match mode {
        Mode::Auto => fetches.iter().any(|node| node.trains),
        mode => mode == Mode::Training,
    }
}

fn checked_feeds(graph: &Graph, key: &Key) -> Result<FxHashMap<NodeId, usize>, RunError> {
    let mut fed = FxHashMap::default();
    for (position, (id, dims)) in key.feeds.iter().enumerate() {
        let node = graph.resolve(graph.expr(*id))?;
        if fed.insert(*id, position).is_some() {
            return Err(RunError::FedTwice { name: node.name() });
        }
        check_shape(&node, dims)?;
    }
    Ok(fed)
}

pub(crate) fn check_shape(node: &Node, dims: &[usize]) -> Result<(), RunError> {
    let wrong = || RunError::WrongShape {
        name: node.name(),
        place: node.place,
        expected: node.output.shape.clone(),
        given: dims.into(),
    };
    node.output.shape.admits(dims).then_some(()).ok_or_else(wrong)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Shape,
    Value,
}

impl Need {
    /// What `op` needs of its input at `position`, if this is needed of it.
    pub(crate) fn of_input(self, op: &Op, position: usize) -> Self {
        match (op, position) {
            (Op::Reshape(Target::Computed) | Op::Broadcast(Target::Computed), 1) => Self::Value,
            _ if op.role(position) == Role::Shape => Self::Shape,
            _ => self,
        }
    }
}

impl Lowering<'_> {
    /// The fetches and all that they need, inputs first. Its cost does not grow with the rest of the graph.
    fn needed(&self, fetches: Vec<Arc<Node>>) -> BTreeMap<NodeId, (Arc<Node>, Need)> {
        let mut found = BTreeMap::<_, (_, Need)>::new();
        let mut pending: Vec<_> = fetches.into_iter().map(|node| (node, Need::Value)).collect();
        while let Some((node, need)) = pending.pop() {
            if found.get(&node.id).is_none_or(|(_, known)| *known < need) {
                pending.extend(self.inputs(&node, need).map(|(input, need)| (self.graph.node(input), need)));
                found.insert(node.id, (node, need));
            }
        }
        found
    }

    /// The inputs that this call takes from a node. Of alternatives, that is only the chosen one.
    fn inputs<'n>(&self, node: &'n Node, need: Need) -> impl Iterator<Item = (NodeId, Need)> + use<'n> {
        let positions = match node.op {
            _ if self.fed.contains_key(&node.id) => 0..0,
            _ if need == Need::Shape && node.output.shape.known().is_some() => 0..0,
            Op::Variable { .. } if self.key.purpose != Purpose::Initialize => 0..0,
            _ => node
                .chosen_input(self.training, |id| self.fed.contains_key(id))
                .map_or(0..node.inputs.len(), |at| at..at + 1),
        };
        positions.map(move |at| (node.inputs[at], need.of_input(&node.op, at)))
    }

    fn node(&mut self, node: &Node, need: Need, inputs: &[&Sized]) -> Result<Sized, RunError> {
        let dtype = node.output.dtype;
        if let Some(&position) = self.fed.get(&node.id) {
            let dims = self.key.feeds[position].1.clone();
            let id = self.ir.add(Kind::Input(position), &[], elem_of(dtype), dims.iter().product());
            return Ok(Sized { dtype, dims, id: Some(id) });
        }
        let shape = match (&node.op, inputs) {
            (Op::Placeholder, _) if need == Need::Value || node.output.shape.known().is_none() => {
                return Err(RunError::MissingFeed { name: node.name(), place: node.place });
            }
            (Op::IfTraining | Op::Rewritten | Op::Variable { .. }, &[chosen]) => return Ok(chosen.clone()),
            (_, []) => node.output.shape.clone(),
            _ => self.shape_from(node, inputs).map_err(|cause| node.error(cause))?,
        };
        let dims = shape
            .known()
            .ok_or_else(|| node.error(format!("its shape {shape} is not known even with all feeds")))?;
        let sizes: Dims = dims.iter().map(|&size| size.max(1)).collect();
        if element_count(&sizes).is_none_or(|count| count > MAX_ELEMENTS) {
            return Err(node
                .error(format!("its shape {shape} is past the limit of {MAX_ELEMENTS} elements"))
                .into());
        }
        let mut result = Sized { dtype, dims, id: None };
        if need == Need::Value {
            result.id = Some(self.op(node, inputs, &result)?);
        }
        Ok(result)
    }

    /// Runs the graph's own shape rules again, now that every size is known.
    fn shape_from(&mut self, node: &Node, inputs: &[&Sized]) -> Result<Shape, String> {
        let types: Vec<TensorType> = inputs.iter().map(|input| input.tensor_type()).collect();
        let types: Vec<&TensorType> = types.iter().collect();
        let output = node.op.infer(&types)?;
        let with_target = match node.op {
            Op::Reshape(Target::Computed) => Op::Reshape,
            Op::Broadcast(Target::Computed) => Op::Broadcast,
            _ if output.dtype == node.output.dtype => return Ok(output.shape),
            _ => return Err(format!("it was {} when the graph was built, but is {output} now", node.output)),
        };
        let sizes = self.ir.cast(inputs[1].id(), Elem::I64);
        let sizes = if inputs[1].len() == 0 {
            Some(Buffer::default())
        } else {
            self.ir.constant_value(sizes, MAX_BEHIND_SIZES)
        };
        let sizes = sizes
            .ok_or(format!("sizes may depend on shapes and constants, but not on the values of feeds or variables, nor on results of over {MAX_BEHIND_SIZES} elements"))?;
        Ok(with_target(Target::Sizes(sizes.as_slice().get().unwrap_or_default().to_vec()))
            .infer(&types[..1])?
            .shape)
    }
}
