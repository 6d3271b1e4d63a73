//! A compiled call.

use std::fmt;
use std::sync::Arc;

use gradflow_graph::{DType, Dims, Feed, Graph, Mode, Node, NodeId, Op, Tensor};
use gradflow_kernels::{Cause, Failure, Program};

use crate::RunError;
use crate::cpu::StepInfo;
use crate::ir::State;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Run,
    /// Computes the fetches and changes nothing.
    Look,
    /// Computes a variable's starting value.
    Initialize,
}

/// Everything that a plan depends on.
pub(crate) struct Key {
    pub(crate) fetches: Vec<NodeId>,
    pub(crate) feeds: Vec<(NodeId, Dims)>,
    pub(crate) mode: Mode,
    pub(crate) purpose: Purpose,
}

/// A call, to be matched against keys without building one.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) fetches: &'a [NodeId],
    pub(crate) feeds: &'a [Feed<'a>],
    pub(crate) mode: Mode,
    pub(crate) purpose: Purpose,
}

impl Call<'_> {
    pub(crate) fn key(&self, graph: &Graph) -> Result<Key, RunError> {
        let feed = |feed: &Feed<'_>| Ok((graph.id_of(feed.target)?, feed.values.dims().into()));
        let feeds = self.feeds.iter().map(feed).collect::<Result<_, RunError>>()?;
        Ok(Key { fetches: self.fetches.to_vec(), feeds, mode: self.mode, purpose: self.purpose })
    }
}

/// One of the program's inputs.
pub(crate) struct Input {
    pub(crate) feed: usize,
    pub(crate) dtype: DType,
    pub(crate) len: usize,
    pub(crate) node: Arc<Node>,
}

/// One fetch.
pub(crate) struct Output {
    pub(crate) dtype: DType,
    pub(crate) dims: Dims,
    /// Its value, if that is known without running anything.
    pub(crate) fixed: Option<Tensor>,
}

/// The kernels that compute one set of fetches from feeds of certain sizes. Print it to see them.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_runtime::Session;
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_]);
/// let plan = Session::new(&graph).plan((2.0 * x + 1.0).tanh().sum(), [x.feed([0.0; 100])])?;
/// assert_eq!(plan.to_string(), "1 kernel, 0 bytes of temporaries\n  0  loop [100] mul add tanh reduce-sum\n");
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
pub struct Plan {
    pub(crate) graph: Graph,
    pub(crate) key: Key,
    /// Which compiler's numbering of state it uses.
    pub(crate) compiler: u64,
    pub(crate) program: Program,
    pub(crate) inputs: Vec<Input>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) state: Vec<(usize, State)>,
    pub(crate) steps: Vec<StepInfo>,
}

/// One kernel of a [`Plan`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// What it does, such as `matmul [32×20] [20×64], then add tanh`.
    pub summary: String,
    /// The names of the graph nodes that it computes.
    pub nodes: Vec<String>,
    /// Whether it is large enough to be shared between threads.
    pub shared: bool,
}

impl Plan {
    /// Its kernels, in the order in which they run.
    pub fn kernels(&self) -> Vec<Kernel> {
        let kernel = |(index, step): (usize, &StepInfo)| Kernel {
            summary: step.summary.clone(),
            nodes: step.origins.iter().map(|&id| self.graph.node(id).name()).collect(),
            shared: self.program.is_shared(index),
        };
        self.steps.iter().enumerate().map(kernel).collect()
    }

    /// The memory that its intermediate values take together.
    pub fn temporary_bytes(&self) -> usize {
        self.program.arena_bytes()
    }

    #[inline]
    pub(crate) fn serves(&self, call: &Call<'_>) -> bool {
        let key = &self.key;
        (key.mode, key.purpose) == (call.mode, call.purpose)
            && key.fetches.iter().eq(call.fetches)
            && self.takes(call.feeds)
    }

    #[inline]
    pub(crate) fn takes(&self, feeds: &[Feed<'_>]) -> bool {
        let same = |((id, dims), feed): (&(NodeId, Dims), &Feed<'_>)| {
            self.graph.expr(*id) == feed.target && dims.iter().eq(feed.values.dims())
        };
        self.key.feeds.len() == feeds.len() && self.key.feeds.iter().zip(feeds).all(same)
    }

    /// The failure of a kernel, in terms of the graph.
    #[cold]
    pub(crate) fn explain(&self, failure: Failure) -> RunError {
        let step = self.steps.get(failure.step);
        let node = step.and_then(|step| step.origins.first()).map(|&id| self.graph.node(id));
        let (op, place) =
            node.as_ref().map(|node| (node.called().to_owned(), node.place)).unwrap_or_default();
        match (failure.cause, node.as_ref().map(|node| &node.op)) {
            (Cause::OutOfMemory(error), _) => error.into(),
            (Cause::OutOfRange { position, value, bound }, failed) => {
                let what = if matches!(failed, Some(Op::OneHot)) { "label" } else { "index" };
                RunError::OutOfRange {
                    op,
                    place,
                    what,
                    value,
                    row: position / step.map_or(1, |step| step.checked[1]),
                    bound,
                }
            }
            (Cause::Zero, Some(Op::Assert(message))) => {
                RunError::Failed { op, place, cause: message.as_str().into() }
            }
            (Cause::Host(cause), _) => RunError::Failed { op, place, cause },
            (cause, _) => RunError::Failed { op, place, cause: cause.into() },
        }
    }
}

/// One line a kernel. `{:#}` adds the graph nodes that each came from.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.steps.len() == 1 { "" } else { "s" };
        writeln!(f, "{} kernel{plural}, {} bytes of temporaries", self.steps.len(), self.temporary_bytes())?;
        for (index, kernel) in self.kernels().iter().enumerate() {
            writeln!(f, "{index:>3}  {}{}", kernel.summary, if kernel.shared { " (threads)" } else { "" })?;
            if f.alternate() {
                writeln!(f, "       from {}", kernel.nodes.join(", "))?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
