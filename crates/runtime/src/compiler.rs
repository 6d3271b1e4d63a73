//! Compiles plans, and keeps them for a session and all its clones.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gradflow_graph::{DType, Graph, Mode, NodeId};
use gradflow_kernels::{Buffer, Isa, Threads};
use rustc_hash::FxHashMap;

use crate::RunError;
use crate::cpu::{self, Compiled};
use crate::host::{self, elem_of};
use crate::ir::{Ir, Kind, State};
use crate::lower::{Constants, Lowered, lower};
use crate::plan::{Call, Input, Key, Output, Plan, Purpose};

/// How many plans are kept. The one used longest ago makes room.
pub(crate) const KEPT_PLANS: usize = 64;

/// How much the compiler rewrites a graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Optimization {
    /// Folds constants, shares common subexpressions, simplifies, chooses layouts and fuses.
    #[default]
    Full,
    /// Runs each op as a kernel of its own, to test the optimizer or to profile op by op.
    None,
}

/// How a [`Session`](crate::Session) compiles and runs. The defaults suit nearly everyone.
///
/// ```
/// use gradflow_runtime::{Graph, Optimization, Options, Session};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", [2]);
/// let op_by_op = Options { optimization: Optimization::None, ..Options::default() };
/// let plan = Session::with_options(&graph, op_by_op).plan(x.exp().sin(), [x.feed([1, 2])])?;
/// assert_eq!(plan.kernels().len(), 2);
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Options {
    /// Which threads a call may use.
    pub threads: Threads,
    /// How much the graph is rewritten.
    pub optimization: Optimization,
    /// The instruction set; by default the CPU's best, capped by `GRADFLOW_SIMD`.
    pub isa: Option<Isa>,
}

pub(crate) struct Compiler {
    pub(crate) id: u64,
    pub(crate) graph: Graph,
    options: Options,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// The most recently used first.
    plans: VecDeque<Arc<Plan>>,
    initializers: FxHashMap<NodeId, Arc<Plan>>,
    state_indices: FxHashMap<State, usize>,
    constants: Constants,
    compiled: usize,
}

impl Cache {
    fn state_index(&mut self, state: State) -> usize {
        let next = self.state_indices.len();
        *self.state_indices.entry(state).or_insert(next)
    }
}

impl Compiler {
    pub(crate) fn new(graph: &Graph, options: Options) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            graph: graph.clone(),
            options,
            cache: Mutex::default(),
        }
    }

    // Compiling holds the lock, so threads that want the same plan compile it once. It never
    // enters the thread pool, which could deadlock on that lock.
    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn state_index(&self, state: State) -> usize {
        self.cache().state_index(state)
    }

    /// How many plans have been compiled, and how many of those for calls are still kept.
    pub(crate) fn counts(&self) -> (usize, usize) {
        let cache = self.cache();
        (cache.compiled, cache.plans.len())
    }

    pub(crate) fn plan(&self, call: &Call<'_>) -> Result<Arc<Plan>, RunError> {
        let mut cache = self.cache();
        let kept =
            cache.plans.iter().position(|plan| plan.serves(call)).and_then(|at| cache.plans.remove(at));
        let plan = kept.map_or_else(|| self.compile(&mut cache, call.key(&self.graph)?), Ok)?;
        cache.plans.truncate(KEPT_PLANS - 1);
        cache.plans.push_front(plan.clone());
        Ok(plan)
    }

    /// The plan that computes a variable's starting value.
    pub(crate) fn initializer(&self, variable: NodeId) -> Result<Arc<Plan>, RunError> {
        let mut cache = self.cache();
        if let Some(plan) = cache.initializers.get(&variable) {
            return Ok(plan.clone());
        }
        let key = Key {
            fetches: vec![variable],
            feeds: Vec::new(),
            mode: Mode::Predicting,
            purpose: Purpose::Initialize,
        };
        let plan = self.compile(&mut cache, key).map_err(|error| match error {
            RunError::MissingFeed { name, .. } => self
                .graph
                .node(variable)
                .error(format!("a starting value cannot depend on the placeholder `{name}`"))
                .into(),
            error => error,
        })?;
        cache.initializers.insert(variable, plan.clone());
        Ok(plan)
    }

    fn compile(&self, cache: &mut Cache, key: Key) -> Result<Arc<Plan>, RunError> {
        let isa = self.options.isa.map_or_else(Isa::from_env, Ok)?;
        let ir = Ir::new(self.options.optimization, cpu::evaluator(isa));
        let Lowered { mut ir, mut roots, fetched } = lower(&self.graph, &key, &mut cache.constants, ir)?;

        let mut outputs = Vec::new();
        for value in fetched {
            let id = ir.cast(value.id(), elem_of(value.dtype));
            let known = match ir[id].kind {
                _ if ir[id].len == 0 => Some(Buffer::default()),
                Kind::Number(_) if key.purpose != Purpose::Initialize => ir.constant_value(id, 1),
                _ => None,
            };
            let fixed = known.map(|buffer| host::to_tensor(buffer.as_slice(), value.dtype, &value.dims));
            // A variable keeps its bools as numbers.
            let as_flags = value.dtype == DType::Bool && key.purpose != Purpose::Initialize;
            roots.outputs.extend(
                fixed
                    .is_none()
                    .then(|| if as_flags { ir.elementwise(Kind::Flags, &[value.id()]) } else { id }),
            );
            outputs.push(Output { dtype: value.dtype, dims: value.dims, fixed });
        }

        let Compiled { program, inputs, state, steps } =
            cpu::compile(ir, roots, isa, |state| cache.state_index(state));
        let input = |feed: usize| {
            let (node, len) = (self.graph.node(key.feeds[feed].0), key.feeds[feed].1.iter().product());
            Input { feed, dtype: node.output.dtype, len, node }
        };
        let inputs = inputs.into_iter().map(input).collect();
        cache.compiled += 1;
        Ok(Arc::new(Plan {
            graph: self.graph.clone(),
            key,
            compiler: self.id,
            program,
            inputs,
            outputs,
            state,
            steps,
        }))
    }
}
