use std::fmt;
use std::sync::Arc;

use gradflow_graph::{Feed, Graph, Mode, Node, Tensor, Values, Variable};
use gradflow_kernels::{Buffer, Threads};

use crate::compiler::Compiler;
use crate::host::{self, elem_of};
use crate::ir::State;
use crate::lower::check_shape;
use crate::machine::{Few, Machine, wrong_value};
use crate::plan::{Call, Purpose};
use crate::{Fetch, Options, Plan, RunError, fetch};

/// Plans that a session finds again without taking the lock on the shared cache.
const RECENT_PLANS: usize = 4;

/// Runs a graph, and holds the values of its variables.
///
/// There is no initialization step, and the graph may keep growing. A clone has its own copy of the
/// variables and shares the compiled plans, so clones suit parallel trainings:
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_runtime::Session;
///
/// let graph = Graph::with_seed(1);
/// let w = graph.variable::<f32>("w", graph.random_normal::<f32>([3]));
/// let mut session = Session::new(&graph);
/// let mut other = session.clone();
/// other.reset(2);
/// assert_ne!(session.get(w)?, other.get(w)?);
///
/// other.set("w", [1, 2, 3])?;
/// assert_eq!(other.eval(w.sum(), [])?.item::<f32>()?, 6.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Session {
    pub(crate) compiler: Arc<Compiler>,
    pub(crate) machine: Machine,
    recent: Vec<Arc<Plan>>,
}

/// A variable, or its full name.
///
/// ```
/// use gradflow_runtime::{Graph, Session, tensor};
///
/// let graph = Graph::new();
/// let bias = graph.scope("hidden", || graph.variable::<f32>("bias", [0, 0]));
/// let mut session = Session::new(&graph);
/// session.set("hidden/bias", [1, 2])?;
/// assert_eq!(session.get(bias)?, tensor![1f32, 2.]);
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
pub trait VariableKey {
    /// The variable's node in `graph`.
    fn node(&self, graph: &Graph) -> Result<Arc<Node>, RunError>;
}

impl VariableKey for Variable {
    fn node(&self, graph: &Graph) -> Result<Arc<Node>, RunError> {
        Ok(graph.resolve(**self)?)
    }
}

impl<Name: AsRef<str> + ?Sized> VariableKey for &Name {
    fn node(&self, graph: &Graph) -> Result<Arc<Node>, RunError> {
        const LISTED: usize = 20;
        if let Some(variable) = graph.find(self.as_ref()).and_then(|found| found.as_variable()) {
            return VariableKey::node(&variable, graph);
        }
        let variables = graph.variables();
        let mut names: Vec<_> =
            variables.iter().take(LISTED).filter_map(|variable| variable.name().ok()).collect();
        names.extend((variables.len() > LISTED).then(|| "...".into()));
        Err(RunError::UnknownVariable { name: self.as_ref().into(), known: names.join(", ") })
    }
}

impl Session {
    /// A session with the graph's seed and the default [`Options`].
    pub fn new(graph: &Graph) -> Self {
        Self::with_options(graph, Options::default())
    }

    /// A session that compiles and runs as `options` say.
    pub fn with_options(graph: &Graph, options: Options) -> Self {
        Self {
            compiler: Arc::new(Compiler::new(graph, options)),
            machine: Machine::new(graph.seed(), options.threads),
            recent: Vec::new(),
        }
    }

    /// The graph that it runs.
    pub fn graph(&self) -> &Graph {
        &self.compiler.graph
    }

    /// Chooses which threads its calls may use. The results are the same bits either way.
    pub fn set_threads(&mut self, threads: Threads) {
        self.machine.workspace.set_threads(threads);
    }

    /// Computes the fetches, and makes the assignments that they include.
    ///
    /// Every read sees the variables as they were before the call, and a call that fails changes
    /// nothing. Only the placeholders that the fetches need must be fed.
    pub fn run<'a, F: Fetch>(
        &mut self,
        fetches: F,
        feeds: impl AsRef<[Feed<'a>]>,
    ) -> Result<F::Output, RunError> {
        self.run_in(Mode::Auto, fetches, feeds)
    }

    /// [`run`](Self::run), overriding whether layers such as dropout behave as in training.
    pub fn run_in<'a, F: Fetch>(
        &mut self,
        mode: Mode,
        fetches: F,
        feeds: impl AsRef<[Feed<'a>]>,
    ) -> Result<F::Output, RunError> {
        self.call(Purpose::Run, mode, &fetches, feeds.as_ref())
    }

    /// Looks at values and changes nothing: no assignment is made and no random stream advances.
    pub fn eval<'a, F: Fetch>(
        &mut self,
        fetches: F,
        feeds: impl AsRef<[Feed<'a>]>,
    ) -> Result<F::Output, RunError> {
        self.eval_in(Mode::Auto, fetches, feeds)
    }

    /// [`eval`](Self::eval), overriding whether layers such as dropout behave as in training.
    pub fn eval_in<'a, F: Fetch>(
        &mut self,
        mode: Mode,
        fetches: F,
        feeds: impl AsRef<[Feed<'a>]>,
    ) -> Result<F::Output, RunError> {
        self.call(Purpose::Look, mode, &fetches, feeds.as_ref())
    }

    #[inline]
    fn call<F: Fetch>(
        &mut self,
        purpose: Purpose,
        mode: Mode,
        fetches: &F,
        feeds: &[Feed<'_>],
    ) -> Result<F::Output, RunError> {
        let (ids, mut results) = (fetch::ids(self.graph(), fetches)?, Few::new());
        let at = self.find_plan(&Call { fetches: &ids, feeds, mode, purpose })?;
        self.machine.run(&self.compiler, &self.recent[at], feeds, &mut results, None)?;
        Ok(fetch::output(fetches, &mut results))
    }

    /// The position of the call's plan among the recent ones.
    fn find_plan(&mut self, call: &Call<'_>) -> Result<usize, RunError> {
        if let Some(at) = self.recent.iter().position(|plan| plan.serves(call)) {
            return Ok(at);
        }
        let plan = self.compiler.plan(call)?;
        self.recent.truncate(RECENT_PLANS - 1);
        self.recent.insert(0, plan);
        Ok(0)
    }

    pub(crate) fn plan_for(&mut self, call: &Call<'_>) -> Result<Arc<Plan>, RunError> {
        self.find_plan(call).map(|at| self.recent[at].clone())
    }

    /// The plan that [`run`](Self::run) would use. Nothing runs.
    pub fn plan<'a>(
        &mut self,
        fetches: impl Fetch,
        feeds: impl AsRef<[Feed<'a>]>,
    ) -> Result<Arc<Plan>, RunError> {
        let fetches = fetch::ids(self.graph(), &fetches)?;
        self.plan_for(&Call {
            fetches: &fetches,
            feeds: feeds.as_ref(),
            mode: Mode::Auto,
            purpose: Purpose::Run,
        })
    }

    /// How many plans this session and its clones have compiled, starting values included.
    pub fn plans_compiled(&self) -> usize {
        self.compiler.counts().0
    }

    /// How many plans for calls they keep: at most 64.
    #[doc(hidden)]
    pub fn plans_kept(&self) -> usize {
        self.compiler.counts().1
    }

    /// The seed of its starting values and random streams.
    pub fn seed(&self) -> u64 {
        self.machine.seed
    }

    /// Starts over from another seed: variables, optimizer state and random streams. Plans are kept.
    pub fn reset(&mut self, seed: u64) {
        self.machine.seed = seed;
        self.machine.state.clear();
    }

    /// The value of a variable.
    pub fn get(&mut self, variable: impl VariableKey) -> Result<Tensor, RunError> {
        let node = variable.node(self.graph())?;
        let state = State::Variable(node.id);
        let index = self.compiler.state_index(state);
        if self.machine.state.get(index).is_none_or(Buffer::is_empty) {
            self.machine.initialize(&self.compiler, index, state)?;
        }
        Ok(host::to_tensor(
            self.machine.state[index].as_slice(),
            node.output.dtype,
            &node.output.shape.known().unwrap_or_default(),
        ))
    }

    /// Overwrites a variable. The values convert as a feed's do.
    pub fn set<'a>(
        &mut self,
        variable: impl VariableKey,
        values: impl Into<Values<'a>>,
    ) -> Result<(), RunError> {
        let (node, values) = (variable.node(self.graph())?, values.into());
        check_shape(&node, values.dims())?;
        let mut buffer = Buffer::zeros(elem_of(node.output.dtype), values.dims().iter().product())?;
        host::convert(&values, node.output.dtype, buffer.as_mut_slice())
            .map_err(|cause| wrong_value(&node, cause))?;
        self.machine.put(self.compiler.state_index(State::Variable(node.id)), buffer);
        Ok(())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("graph", self.graph())
            .field("seed", &self.seed())
            .finish_non_exhaustive()
    }
}
