//! A session's state, out and back in.

use std::collections::{BTreeMap, BTreeSet};

use gradflow_graph::{Graph, Op, Tensor, Values};
use gradflow_kernels::{Buffer, Slice};

use crate::ir::State;
use crate::{RunError, Session, VariableKey};

/// All that decides a session's future results. It fits any session of a graph built the same way.
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_runtime::Session;
///
/// let graph = Graph::with_seed(7);
/// let position = graph.variable::<f32>("position", 0);
/// let walk = position.assign_add(graph.random_normal::<f32>([]));
///
/// let mut session = Session::new(&graph);
/// session.run(walk, [])?;
/// let snapshot = session.snapshot()?;
/// let next = session.run(walk, [])?;
///
/// session.restore(&snapshot)?;
/// assert_eq!(session.run(walk, [])?, next);
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    /// The seed of the random streams.
    pub seed: u64,
    /// Every variable by its full name, optimizer state included.
    pub variables: BTreeMap<String, Tensor>,
    /// How many times each random op has drawn, by its key. Those that have not drawn are left out.
    pub draws: BTreeMap<u64, i64>,
}

fn random_keys(graph: &Graph) -> BTreeSet<u64> {
    let key = |op: &Op| if let Op::Random { key, .. } = op { Some(*key) } else { None };
    graph.nodes().iter().filter_map(|node| key(&node.op)).collect()
}

impl Session {
    /// A copy of the seed, the variables and the places in the random streams.
    pub fn snapshot(&mut self) -> Result<Snapshot, RunError> {
        let mut variables = BTreeMap::new();
        for variable in self.graph().variables() {
            variables.insert(variable.name()?, self.get(variable)?);
        }
        let drawn = |key| {
            let counter = self.machine.state.get(self.compiler.state_index(State::Draws(key)))?;
            let count = *counter.as_slice().get::<i64>()?.first()?;
            (count != 0).then_some((key, count))
        };
        let draws = random_keys(self.graph()).into_iter().filter_map(drawn).collect();
        Ok(Snapshot { seed: self.seed(), variables, draws })
    }

    /// Goes back to a snapshot, which must hold exactly this graph's variables. An error changes nothing.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), RunError> {
        let mismatch = |cause| Err(RunError::SnapshotMismatch(cause));
        for variable in self.graph().variables() {
            let node = variable.node(self.graph())?;
            match snapshot.variables.get(&node.name()) {
                Some(saved)
                    if saved.dtype() == node.output.dtype && node.output.shape.admits(saved.dims()) => {}
                Some(saved) => {
                    let (name, here, dtype, shape) =
                        (node.name(), &node.output, saved.dtype(), saved.shape());
                    return mismatch(format!(
                        "`{name}`{} is {here}, but was saved as {dtype} {shape}",
                        node.place
                    ));
                }
                None => return mismatch(format!("`{}`{} was not saved", node.name(), node.place)),
            }
        }
        if let Some(name) = snapshot.variables.keys().find(|name| name.node(self.graph()).is_err()) {
            return mismatch(format!("`{name}` was saved, but the graph has no such variable"));
        }
        let keys = random_keys(self.graph());
        if !snapshot.draws.keys().all(|key| keys.contains(key)) {
            return mismatch("it drew from a random op, such as a dropout, that the graph lacks".into());
        }

        let mut restored = self.without_state();
        restored.reset(snapshot.seed);
        for (name, value) in &snapshot.variables {
            restored.set(name, value)?;
        }
        for (&key, &count) in &snapshot.draws {
            let index = self.compiler.state_index(State::Draws(key));
            restored.machine.put(index, Buffer::copy_of(Slice::I64(&[count]))?);
        }
        (self.machine.seed, self.machine.state) = (snapshot.seed, restored.machine.state);
        Ok(())
    }

    /// [`set`](Self::set) for several variables: all of them change, or none does.
    pub fn set_all<'a>(
        &mut self,
        values: impl IntoIterator<Item = (impl VariableKey, impl Into<Values<'a>>)>,
    ) -> Result<(), RunError> {
        let mut staged = self.without_state();
        for (variable, values) in values {
            staged.set(variable, values)?;
        }
        for (index, buffer) in staged.machine.state.into_iter().enumerate() {
            if !buffer.is_empty() {
                self.machine.put(index, buffer);
            }
        }
        Ok(())
    }

    /// A clone that numbers its state as this session does, and holds none yet.
    fn without_state(&mut self) -> Self {
        let state = std::mem::take(&mut self.machine.state);
        let empty = self.clone();
        self.machine.state = state;
        empty
    }
}
