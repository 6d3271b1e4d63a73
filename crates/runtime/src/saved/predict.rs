//! Runs a model through `&self`. Plans are shared; each thread has its own memory to run them in.

use std::cell::Cell;
use std::sync::Arc;

use gradflow_graph::{Feed, Graph, Mode, NodeId, Values};
use gradflow_kernels::Threads;
use smallvec::SmallVec;
use thread_local::ThreadLocal;

use super::{Model, ModelError, OutputNames, Port, ValuesMut};
use crate::compiler::{Compiler, KEPT_PLANS};
use crate::host;
use crate::machine::{Few, Machine, bound, wrong_value};
use crate::plan::{Call, Output, Plan, Purpose};
use crate::{Options, RunError};

/// Room for the inputs or outputs of a call, without allocating.
type Several<T> = SmallVec<[T; 16]>;

pub(super) struct Predictor {
    compiler: Compiler,
    threads: Threads,
    /// Dropped with the model. A thread that ends leaves its worker to the next one that starts.
    workers: ThreadLocal<Slot>,
}

/// Aligned so that no two threads write to the same cache line. It is empty while its worker runs.
#[derive(Default)]
#[repr(align(128))]
struct Slot(Cell<Option<Box<Worker>>>);

struct Worker {
    machine: Machine,
    /// The most recently used first. Only a call that none of them serves takes the compiler's lock.
    plans: Vec<Arc<Plan>>,
}

impl Predictor {
    pub(super) fn new(graph: &Graph) -> Self {
        let compiler = Compiler::new(graph, Options::default());
        Self { compiler, threads: Threads::Caller, workers: ThreadLocal::new() }
    }

    pub(super) fn graph(&self) -> &Graph {
        &self.compiler.graph
    }
}

impl Worker {
    /// Moves the call's plan to the front.
    #[inline]
    fn choose_plan(&mut self, compiler: &Compiler, call: &Call<'_>) -> Result<(), RunError> {
        match self.plans.iter().position(|plan| plan.serves(call)) {
            Some(0) => {}
            Some(at) => self.plans[..=at].rotate_right(1),
            None => {
                let plan = compiler.plan(call)?;
                self.machine.get_ready(compiler, &plan)?;
                self.plans.truncate(KEPT_PLANS - 1);
                self.plans.insert(0, plan);
            }
        }
        Ok(())
    }
}

impl Model {
    /// Computes the named outputs. Only the inputs that they need must be given, in any order.
    ///
    /// Inputs convert as a session's feeds do. The first call with new sizes compiles a plan for them;
    /// later ones take no lock.
    ///
    /// ```
    /// # use gradflow_graph::shape;
    /// use gradflow_runtime::{Graph, Model, Session, Values};
    ///
    /// let graph = Graph::new();
    /// let x = graph.placeholder::<f32>("x", shape![_]);
    /// let at = graph.placeholder::<i64>("at", []);
    /// let outputs = [("total", x.sum()), ("picked", x.gather(at, 0))];
    /// let model = Model::new(&mut Session::new(&graph), [("x", x), ("at", at)], outputs)?;
    ///
    /// assert_eq!(model.predict([("x", [1.5, 2.5])], "total")?.item::<f32>()?, 4.0);
    ///
    /// // Inputs of different Rust types go in as `Values`.
    /// let inputs = [("x", Values::from([1.5, 2.5])), ("at", Values::from(1))];
    /// let [picked, total] = model.predict(inputs, ["picked", "total"])?;
    /// assert_eq!((picked.item::<f32>()?, total.item::<f32>()?), (2.5, 4.0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn predict<'a, Names: OutputNames>(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Values<'a>>)>,
        outputs: Names,
    ) -> Result<Names::Tensors, ModelError> {
        let (mut feeds, mut fetches, mut results) = (Several::new(), Several::new(), Few::new());
        self.feed(inputs, &mut feeds)?;
        for name in outputs.names() {
            fetches.push(self.output(name, fetches.len())?.id);
        }
        self.with_plan(&fetches, &feeds, |machine, plan| {
            Ok(machine.run(&self.predictor.compiler, plan, &feeds, &mut results, None)?)
        })?;
        let mut results = results.drain(..);
        Ok(outputs.assemble(|| results.next().expect("`names` and `assemble` count the same outputs")))
    }

    /// [`predict`](Self::predict) into the caller's memory, in row-major order.
    ///
    /// Each slice must be of its output's length and dtype. After an error the slices' contents mean nothing.
    ///
    /// Once this thread has made a call of the same sizes, one with up to 16 borrowed inputs and 16
    /// outputs allocates nothing, unless it uses the pool or gives numbers for a `bool` input.
    ///
    /// ```
    /// # use gradflow_graph::shape;
    /// # use gradflow_runtime::{Graph, Model, Session};
    /// # let graph = Graph::new();
    /// let x = graph.placeholder::<f32>("x", shape![_, 2]);
    /// let model = Model::new(&mut Session::new(&graph), [("x", x)], [("p", x.softmax())])?;
    ///
    /// let (row, mut probabilities) = ([3f32, 3.], [0f32; 2]);
    /// model.predict_into([("x", &[row])], [("p", &mut probabilities)])?;
    /// assert_eq!(probabilities, [0.5, 0.5]);
    /// # Ok::<(), gradflow_runtime::ModelError>(())
    /// ```
    #[inline]
    pub fn predict_into<'a, 'b>(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Values<'a>>)>,
        outputs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<ValuesMut<'b>>)>,
    ) -> Result<(), ModelError> {
        let (mut feeds, mut fetches, mut targets) = (Several::new(), Several::new(), Several::new());
        self.feed(inputs, &mut feeds)?;
        for (name, target) in outputs {
            let port = self.output(name.as_ref(), fetches.len())?;
            fetches.push(port.id);
            targets.push((port, target.into()));
        }
        self.with_plan(&fetches, &feeds, |machine, plan| run_into(machine, plan, &feeds, &mut targets))
    }

    /// Chooses which threads a prediction may use: by default only the calling one, which suits a server.
    /// [`Threads::Pool`] speeds up large batches. The results are the same bits either way.
    pub fn set_threads(&mut self, threads: Threads) {
        self.predictor.threads = threads;
        self.predictor.workers.clear();
    }

    #[inline]
    fn feed<'a>(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Values<'a>>)>,
        feeds: &mut Several<Feed<'a>>,
    ) -> Result<(), ModelError> {
        for (name, values) in inputs {
            let name = name.as_ref();
            let unknown = || ModelError::UnknownInput { name: name.into(), known: self.inputs.listed() };
            feeds.push(self.inputs.find(name, feeds.len()).ok_or_else(unknown)?.expr.feed(values));
        }
        Ok(())
    }

    #[inline]
    fn output(&self, name: &str, guess: usize) -> Result<&Port, ModelError> {
        let unknown = || ModelError::UnknownOutput { name: name.into(), known: self.outputs.listed() };
        self.outputs.find(name, guess).ok_or_else(unknown)
    }

    #[inline]
    fn with_plan(
        &self,
        fetches: &[NodeId],
        feeds: &[Feed<'_>],
        run: impl FnOnce(&mut Machine, &Plan) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let Predictor { compiler, threads, workers } = &self.predictor;
        let Slot(slot) = workers.get_or_default();
        let fresh = || Box::new(Worker { machine: Machine::new(0, *threads), plans: Vec::new() });
        let mut worker = slot.take().unwrap_or_else(fresh);
        let call = Call { fetches, feeds, mode: Mode::Predicting, purpose: Purpose::Look };
        let outcome = match worker.choose_plan(compiler, &call) {
            Ok(()) => run(&mut worker.machine, &worker.plans[0]),
            Err(RunError::MissingFeed { name, .. }) => {
                Err(ModelError::MissingInput { name, known: self.inputs.listed() })
            }
            Err(error) => Err(error.into()),
        };
        slot.set(Some(worker));
        outcome
    }
}

fn run_into(
    machine: &mut Machine,
    plan: &Plan,
    feeds: &[Feed<'_>],
    targets: &mut [(&Port, ValuesMut<'_>)],
) -> Result<(), ModelError> {
    let (mut inputs, mut outputs) = (Several::new(), Several::new());
    for (input, buffer) in plan.inputs.iter().zip(&mut machine.staging) {
        inputs.push(bound(&feeds[input.feed].values, input, buffer)?);
    }
    for (output, (port, target)) in plan.outputs.iter().zip(targets) {
        if (target.dtype, target.len) != (output.dtype, output.dims.iter().product()) {
            return Err(wrong_slice(port, output, target));
        }
        match &output.fixed {
            Some(known) => host::convert(&known.into(), output.dtype, target.elements.reborrow())
                .map_err(|cause| wrong_value(&plan.graph.node(port.id), cause))?,
            None => outputs.push(target.elements.reborrow()),
        }
    }
    let outcome = plan.program.run(&mut machine.workspace, &mut machine.state, &inputs, &mut outputs);
    outcome.map_err(|failure| plan.explain(failure).into())
}

#[cold]
fn wrong_slice(port: &Port, output: &Output, target: &ValuesMut<'_>) -> ModelError {
    let len: usize = output.dims.iter().product();
    ModelError::WrongSlice {
        name: port.name.clone(),
        needed: format!("{len} {} for its shape {:?}", output.dtype, output.dims),
        given: format!("{} {}", target.len, target.dtype),
    }
}
