//! Finds where a NaN or an infinity came from.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use gradflow_graph::{BinaryOp, Expr, Feed, Graph, Mode, Node, NodeId, Op, Place, Role, Tensor, UnaryOp};
use gradflow_kernels::{Buffer, Slice};

use crate::ir::State;
use crate::lower::is_training;
use crate::{Fetch, RunError, Session, fetch};

/// The node to blame for a NaN or an infinity. Print it for the explanation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct NonFinite {
    /// The node's name.
    pub node: String,
    /// Its op, as the user called it.
    pub op: String,
    /// The line that made it.
    pub place: Place,
    /// NaN if it holds one, or else its infinity.
    pub value: f64,
    /// How it came by that value.
    pub origin: Origin,
}

/// How a node came by a NaN or an infinity.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Its op overflowed or left its domain.
    Computed,
    /// The data is at fault.
    Fed {
        /// The position along the feed's first axis.
        row: usize,
    },
    /// A variable or a constant held it before the call.
    Stored,
    /// An infinity that was put there on purpose reached a result, or became a NaN here.
    Mask {
        /// The name and place of the constant, state or feed that holds the infinity.
        source: String,
    },
}

impl fmt::Display for NonFinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { node, op, place, value, origin } = self;
        match origin {
            Origin::Computed => write!(f, "{op}{place} (node `{node}`) was the first to give {value}"),
            Origin::Fed { row } => write!(f, "the data fed to `{node}`{place} holds {value} in row {row}"),
            Origin::Stored => write!(f, "`{node}`{place} already held {value}"),
            Origin::Mask { source } => {
                write!(f, "{op}{place} (node `{node}`) gave {value} from the infinite mask {source}")
            }
        }
    }
}

/// In rising order of suspicion, since masks are nearly always negative.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    MinusInfinity,
    PlusInfinity,
    Nan,
}

impl Kind {
    fn value(self) -> f64 {
        match self {
            Self::MinusInfinity => f64::NEG_INFINITY,
            Self::PlusInfinity => f64::INFINITY,
            Self::Nan => f64::NAN,
        }
    }

    /// The worst kind in a tensor, and the row in which it first occurs.
    fn worst_in(tensor: &Tensor) -> Option<(Self, usize)> {
        let values = tensor.to_vec::<f64>().ok()?;
        let first = |kind: Self| {
            let same = |&value: &f64| value == kind.value() || (value.is_nan() && kind == Self::Nan);
            let position = values.iter().position(same)?;
            Some((kind, position / tensor.dims().iter().skip(1).product::<usize>()))
        };
        [Self::Nan, Self::PlusInfinity, Self::MinusInfinity].into_iter().find_map(first)
    }
}

/// What a node that is not finite holds, and who is to blame for it.
struct Taint {
    kind: Kind,
    blame: Blame,
}

#[derive(Clone)]
enum Blame {
    /// Only infinities that this node holds on purpose. They are harmless while ops absorb them.
    Mask(Arc<Node>),
    Fault(Arc<NonFinite>),
}

fn report(node: &Node, kind: Kind, origin: Origin) -> NonFinite {
    NonFinite { node: node.name(), op: node.called().into(), place: node.place, value: kind.value(), origin }
}

fn masked_by(source: &Node) -> Origin {
    Origin::Mask { source: format!("`{}`{}", source.name(), source.place) }
}

/// The nodes whose values a call computes, inputs first, each with the inputs that it reads.
struct Computed {
    nodes: BTreeMap<NodeId, (Arc<Node>, Vec<NodeId>)>,
    fed: Vec<NodeId>,
}

impl Computed {
    fn by(graph: &Graph, fetches: &[NodeId], fed: Vec<NodeId>, training: bool) -> Self {
        let (mut nodes, mut pending) = (BTreeMap::new(), fetches.to_vec());
        while let Some(id) = pending.pop() {
            nodes.entry(id).or_insert_with(|| {
                let node = graph.node(id);
                let chosen = node.chosen_input(training, |id| fed.contains(id));
                let reads = |at: usize| {
                    !fed.contains(&id)
                        && chosen.map_or(node.op.role(at) == Role::Value, |chosen| chosen == at)
                };
                let inputs: Vec<_> =
                    (0..node.inputs.len()).filter(|&at| reads(at)).map(|at| node.inputs[at]).collect();
                pending.extend(&inputs);
                (node, inputs)
            });
        }
        Self { nodes, fed }
    }

    /// A mask is added to scores or selected in their place. Any other feed is data.
    fn is_used_as_mask(&self, id: NodeId) -> bool {
        let mut readers = self.nodes.values().filter(|(_, inputs)| inputs.contains(&id));
        readers.all(|(reader, _)| matches!(reader.op, Op::Binary(BinaryOp::Add) | Op::Select))
    }

    fn blame(&self, id: NodeId, kind: Kind, row: usize, taints: &HashMap<NodeId, Taint>) -> Blame {
        let (node, inputs) = &self.nodes[&id];
        let fault = |origin| Blame::Fault(report(node, kind, origin).into());
        if self.fed.contains(&id) {
            let is_mask = kind == Kind::MinusInfinity && self.is_used_as_mask(id);
            return if is_mask { Blame::Mask(node.clone()) } else { fault(Origin::Fed { row }) };
        }
        let passed_on = match node.op {
            Op::Constant(_) | Op::Variable { trainable: false } if kind != Kind::Nan => {
                return Blame::Mask(node.clone());
            }
            Op::Constant(_) | Op::Variable { .. } => return fault(Origin::Stored),
            // Their other inputs are effects and conditions.
            Op::After | Op::Assert(_) => &inputs[..1],
            _ => inputs,
        };
        let suspicion = |taint: &&Taint| (matches!(taint.blame, Blame::Fault(_)), taint.kind);
        let Some(worst) = passed_on.iter().rev().filter_map(|input| taints.get(input)).max_by_key(suspicion)
        else {
            return fault(Origin::Computed);
        };
        let absorbed =
            matches!(node.op, Op::Unary(UnaryOp::Exp | UnaryOp::Expm1)) && worst.kind == Kind::MinusInfinity;
        match &worst.blame {
            _ if absorbed => fault(Origin::Computed),
            Blame::Mask(source) if kind == Kind::Nan => fault(masked_by(source)),
            blame => blame.clone(),
        }
    }
}

/// Free of branches, so that it is vectorized.
fn is_finite(buffer: &Buffer) -> bool {
    match buffer.as_slice() {
        Slice::F32(values) => values.iter().fold(true, |all, value| all & value.is_finite()),
        Slice::F64(values) => values.iter().fold(true, |all, value| all & value.is_finite()),
        Slice::I32(_) | Slice::I64(_) => true,
    }
}

impl Session {
    /// The first node to blame, if this call would give or assign a NaN or an infinity. Nothing changes.
    ///
    /// It follows the bad value back from the result, so an infinity that does no harm, such as the mask
    /// of a softmax, is passed over. All of the call's intermediate values are in memory at once.
    ///
    /// ```
    /// use gradflow_graph::{Graph, Mode, shape};
    /// use gradflow_runtime::{Origin, Session};
    ///
    /// let graph = Graph::new();
    /// let x = graph.placeholder::<f32>("x", shape![_]);
    /// let total = (x.sqrt() + 1.0).sum();
    ///
    /// let mut session = Session::new(&graph);
    /// let mut blame = |values: [f32; 2]| session.find_non_finite(Mode::Auto, total, [x.feed(values)]);
    /// assert_eq!(blame([4.0, 1.0])?, None);
    /// assert_eq!(blame([4.0, -1.0])?.unwrap().op, "sqrt");
    /// assert_eq!(blame([4.0, f32::NAN])?.unwrap().origin, Origin::Fed { row: 1 });
    /// # Ok::<(), gradflow_runtime::RunError>(())
    /// ```
    pub fn find_non_finite<'a>(
        &mut self,
        mode: Mode,
        fetches: impl Fetch,
        feeds: impl AsRef<[Feed<'a>]>,
    ) -> Result<Option<NonFinite>, RunError> {
        let (graph, feeds) = (self.graph().clone(), feeds.as_ref());
        let fetches = fetch::ids(&graph, &fetches)?;
        let nodes = fetches.iter().map(|&id| graph.resolve(graph.expr(id))).collect::<Result<Vec<_>, _>>()?;
        let training = is_training(mode, &nodes);
        let fed = feeds.iter().map(|feed| graph.id_of(feed.target)).collect::<Result<_, _>>()?;
        let computed = Computed::by(&graph, &fetches, fed, training);

        let nodes = || computed.nodes.values().map(|(node, _)| node);
        let floats: Vec<NodeId> =
            nodes().filter(|node| node.output.dtype.is_float()).map(|node| node.id).collect();
        let exprs: Vec<Expr> = floats.iter().map(|&id| graph.expr(id)).collect();
        let values = self.eval_in(if training { Mode::Training } else { Mode::Predicting }, exprs, feeds)?;
        let mut taints = HashMap::new();
        for (id, value) in floats.into_iter().zip(values) {
            if let Some((kind, row)) = Kind::worst_in(&value) {
                taints.insert(id, Taint { kind, blame: computed.blame(id, kind, row, &taints) });
            }
        }

        let assigned = nodes().filter_map(|node| match node.op {
            Op::Assign(_) => Some(node.id),
            Op::AssignRows => Some(node.inputs[2]),
            _ => None,
        });
        let fault = |id| match &taints.get(&id)?.blame {
            Blame::Fault(found) => Some(NonFinite::clone(found)),
            Blame::Mask(_) => None,
        };
        let mask = |&id: &NodeId| match taints.get(&id)? {
            Taint { kind, blame: Blame::Mask(source) } => {
                Some(report(&graph.node(id), *kind, masked_by(source)))
            }
            _ => None,
        };
        let in_results = fetches.iter().copied().find_map(fault).or_else(|| fetches.iter().find_map(mask));
        Ok(in_results.or_else(|| assigned.into_iter().find_map(fault)))
    }

    /// Whether every variable that was finite in `earlier`, a clone of this session, still is.
    ///
    /// It is quick enough to ask after every epoch. State that starts infinite, such as a best loss so
    /// far, does not count.
    pub fn stayed_finite_since(&self, earlier: &mut Session) -> Result<bool, RunError> {
        if self.machine.state.iter().all(is_finite) {
            return Ok(true);
        }
        for variable in self.graph().variables() {
            let index = self.compiler.state_index(State::Variable(self.graph().id_of(*variable)?));
            let is_spoiled = self.machine.state.get(index).is_some_and(|buffer| !is_finite(buffer));
            if is_spoiled && Kind::worst_in(&earlier.get(variable)?).is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
