//! The node store, and the registry through which `Copy` handles find it.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};

use gradflow_tensor::{DType, Element, Shape};

use crate::context::Context;
use crate::{Expr, GraphError, Node, NodeId, Op, TensorType};

static REGISTRY: RwLock<BTreeMap<u64, Weak<Shared>>> = RwLock::new(BTreeMap::new());
static NEXT_ID: AtomicU64 = AtomicU64::new(0);

// No user code runs under these locks, so a poisoned one still guards whole data.
fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

struct Shared {
    id: u64,
    seed: u64,
    store: RwLock<Store>,
}

#[derive(Default)]
struct Store {
    nodes: Vec<Arc<Node>>,
    named: HashMap<Arc<str>, NodeId>,
    /// Every name in use, with the last suffix handed out for it.
    suffixes: HashMap<Arc<str>, usize>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        write(&REGISTRY).remove(&self.id);
    }
}

/// A computation graph. It only grows, and clones share its nodes.
///
/// The graph lives as long as a clone of it or a session on it does. [`Expr`] handles do not keep
/// it alive.
///
/// ```
/// use gradflow_graph::{Graph, GraphError, shape};
///
/// let graph = Graph::with_seed(7);
/// let x = graph.placeholder::<f32>("x", shape![_, 3]);
/// let total = x.sum().named("total");
/// assert_eq!(graph.find("total"), Some(total));
///
/// drop(graph);
/// assert_eq!(total.check(), Err(GraphError::Stale));
/// ```
#[derive(Clone)]
pub struct Graph(Arc<Shared>);

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Graph {
    /// An empty graph with the seed 0, so that programs repeat unless they ask for another.
    pub fn new() -> Self {
        Self::with_seed(0)
    }

    /// An empty graph whose sessions draw their starting weights and other randomness from `seed`.
    pub fn with_seed(seed: u64) -> Self {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let shared = Arc::new(Shared { id, seed, store: RwLock::default() });
        write(&REGISTRY).insert(id, Arc::downgrade(&shared));
        Self(shared)
    }

    pub(crate) fn with_id(id: u64) -> Option<Self> {
        let weak = read(&REGISTRY).get(&id).cloned();
        weak?.upgrade().map(Self)
    }

    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    /// The seed that new sessions start from.
    pub fn seed(&self) -> u64 {
        self.0.seed
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        read(&self.0.store).nodes.len()
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every node, inputs first.
    pub fn nodes(&self) -> Vec<Arc<Node>> {
        read(&self.0.store).nodes.clone()
    }

    /// The node at `id`. It panics if the id was taken from another graph and is past this one's end.
    pub fn node(&self, id: NodeId) -> Arc<Node> {
        read(&self.0.store).nodes[id.index()].clone()
    }

    /// The handle of one of this graph's nodes.
    pub fn expr(&self, id: NodeId) -> Expr {
        Expr { graph: self.id(), node: id }
    }

    /// The position of `expr`, which must be of this graph. Only failing takes a lock.
    #[inline]
    pub fn id_of(&self, expr: Expr) -> Result<NodeId, GraphError> {
        if expr.graph == self.0.id {
            Ok(expr.node)
        } else {
            Err(expr.graph().err().unwrap_or(GraphError::Foreign))
        }
    }

    /// The node of `expr`, or the mistake that poisoned it.
    pub fn resolve(&self, expr: Expr) -> Result<Arc<Node>, GraphError> {
        let node = self.node(self.id_of(expr)?);
        if let Op::Invalid(error) = &node.op { Err(error.clone()) } else { Ok(node) }
    }

    /// The placeholder, variable or named node with this full name.
    pub fn find(&self, name: &str) -> Option<Expr> {
        read(&self.0.store).named.get(name).map(|&id| self.expr(id))
    }

    /// A value that each call feeds. A name in use gets a suffix, as in `x_1`.
    #[track_caller]
    pub fn placeholder<T: Element>(&self, name: &str, shape: impl Into<Shape>) -> Expr {
        self.placeholder_of(name, TensorType { dtype: T::DTYPE, shape: shape.into() })
    }

    /// A [`placeholder`](Self::placeholder) whose dtype is chosen at run time.
    #[track_caller]
    pub fn placeholder_of(&self, name: &str, output: TensorType) -> Expr {
        self.push(Op::Placeholder, &[], output, Some(name))
    }

    /// Adds a primitive op. Mistakes poison the result, and a poisoned input is passed on.
    #[track_caller]
    pub fn add(&self, op: Op, inputs: &[Expr]) -> Expr {
        self.add_named(op, inputs, None)
    }

    /// [`add`](Self::add), with a name by which [`find`](Self::find) finds the node.
    #[track_caller]
    pub fn add_named(&self, op: Op, inputs: &[Expr], name: Option<&str>) -> Expr {
        let mut nodes = Vec::with_capacity(inputs.len());
        for &input in inputs {
            match self.resolve(input) {
                Ok(node) => nodes.push(node),
                Err(error) if input.graph != self.0.id => return self.invalid(op.name(), error),
                Err(_) => return input,
            }
        }
        let assigns = matches!(op, Op::Assign(_) | Op::AssignRows);
        if assigns && !nodes.first().is_some_and(|target| matches!(target.op, Op::Variable { .. })) {
            return self.invalid(op.name(), "only a variable can be assigned to");
        }
        match op.infer(&nodes.iter().map(|node| &node.output).collect::<Vec<_>>()) {
            Ok(output) => self.push(op, &nodes, output, name),
            Err(cause) => self.invalid(op.name(), cause),
        }
    }

    /// A poisoned node: whatever is built on it fails with this cause and the caller's line.
    #[track_caller]
    pub fn invalid(&self, op: &str, cause: impl fmt::Display) -> Expr {
        let (part_of, place) = Context::current().blame();
        let error = GraphError::Invalid { op: part_of.unwrap_or(op).into(), place, cause: cause.to_string() };
        self.push(Op::Invalid(error), &[], TensorType { dtype: DType::F32, shape: Shape::unknown() }, None)
    }

    #[track_caller]
    fn push(&self, op: Op, inputs: &[Arc<Node>], output: TensorType, name: Option<&str>) -> Expr {
        let context = Context::current();
        let (part_of, place) = context.blame();
        let given_name = name.map(|name| self.claim_name(self.scoped(name)));
        let trains = matches!(op, Op::Step) || inputs.iter().any(|input| input.trains);
        let inputs = inputs.iter().map(|input| input.id).collect();

        let mut store = write(&self.0.store);
        let id = NodeId(store.nodes.len() as u32);
        store.named.extend(given_name.clone().map(|name| (name, id)));
        let scope = context.scope(self);
        store.nodes.push(Arc::new(Node {
            id,
            op,
            inputs,
            output,
            place,
            trains,
            given_name,
            scope,
            part_of,
        }));
        self.expr(id)
    }

    /// `wanted`, or `wanted_1`, `wanted_2`, ... if that is taken.
    pub(crate) fn claim_name(&self, wanted: String) -> Arc<str> {
        let suffixes = &mut write(&self.0.store).suffixes;
        let mut name: Arc<str> = wanted.as_str().into();
        while suffixes.contains_key(&name) {
            let suffix = suffixes.entry(wanted.as_str().into()).or_default();
            *suffix += 1;
            name = format!("{wanted}_{suffix}").into();
        }
        suffixes.insert(name.clone(), 0);
        name
    }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("nodes", &self.len()).field("seed", &self.seed()).finish()
    }
}
