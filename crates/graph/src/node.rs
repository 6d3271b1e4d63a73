use std::fmt;
use std::sync::Arc;

use gradflow_tensor::{DType, Shape};
use smallvec::SmallVec;

use crate::{GraphError, Op, Place};

/// A node's position in its graph. Inputs always come before the nodes that use them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// The position, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A dtype and what is known of a shape.
#[derive(Debug, Clone, PartialEq)]
pub struct TensorType {
    /// The type of the elements.
    pub dtype: DType,
    /// The dimensions.
    pub shape: Shape,
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.dtype, self.shape)
    }
}

/// One op in a graph. A node never changes once it is added.
///
/// ```
/// let graph = gradflow_graph::Graph::new();
/// let node = graph.placeholder::<f32>("x", [2]).exp().node()?;
/// assert_eq!((node.name(), node.output.to_string()), ("exp_1".into(), "f32 [2]".into()));
/// assert_eq!(graph.node(node.inputs[0]).name(), "x");
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug)]
pub struct Node {
    /// Its position in the graph.
    pub id: NodeId,
    /// What it computes.
    pub op: Op,
    /// The nodes that it reads.
    pub inputs: SmallVec<[NodeId; 3]>,
    /// The type of its value.
    pub output: TensorType,
    /// The user's line that made it.
    pub place: Place,
    /// Whether computing it runs an optimizer step.
    pub trains: bool,
    pub(crate) given_name: Option<Arc<str>>,
    pub(crate) scope: Option<Arc<str>>,
    /// The composite op that the user called, if this node is a piece of one.
    pub(crate) part_of: Option<&'static str>,
}

impl Node {
    /// The name it was given, or else its op and position, such as `hidden/matmul_7`.
    pub fn name(&self) -> String {
        match (&self.given_name, &self.scope) {
            (Some(name), _) => name.to_string(),
            (None, Some(scope)) => format!("{scope}/{}_{}", self.op.name(), self.id.0),
            (None, None) => format!("{}_{}", self.op.name(), self.id.0),
        }
    }

    /// The name it was given, if any, by which [`Graph::find`](crate::Graph::find) finds it.
    pub fn given_name(&self) -> Option<&str> {
        self.given_name.as_deref()
    }

    /// If its op stands for just one of its inputs, the position of that one.
    ///
    /// `is_cut` tells the nodes that must not be bypassed: those that are fed, or that a gradient is for.
    pub fn chosen_input(&self, training: bool, is_cut: impl Fn(&NodeId) -> bool) -> Option<usize> {
        match self.op {
            Op::IfTraining => Some(usize::from(!training)),
            Op::Rewritten => Some(usize::from(self.inputs[2..].iter().any(is_cut))),
            _ => None,
        }
    }

    /// The op as the user called it: the composite that this node belongs to, or its own op.
    pub fn called(&self) -> &str {
        self.part_of.unwrap_or(self.op.name())
    }

    /// An error that names this node's op and place.
    pub fn error(&self, cause: impl fmt::Display) -> GraphError {
        GraphError::Invalid { op: self.called().into(), place: self.place, cause: cause.to_string() }
    }
}
