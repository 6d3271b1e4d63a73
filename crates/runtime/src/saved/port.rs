//! A model's named inputs and outputs.

use std::collections::HashMap;
use std::fmt;

use gradflow_graph::{DType, Expr, Graph, NodeId, Shape};

/// A named input or output of a [`Model`](crate::Model). It prints as `x: f32 [?, 20]`.
///
/// ```
/// use gradflow_runtime::{Graph, Model, Session, shape};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_, 20]);
/// let model = Model::new(&mut Session::new(&graph), [("x", x)], [("class", x.argmax(1))])?;
/// assert_eq!(model.outputs()[0].to_string(), "class: i64 [?]");
/// # Ok::<(), gradflow_runtime::ModelError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Port {
    /// The name that predictions use.
    pub name: String,
    /// The type of its elements.
    pub dtype: DType,
    /// Its dimensions. Those that are unknown follow from each call's inputs.
    pub shape: Shape,
    /// Its node in the [model's graph](crate::Model::graph).
    pub expr: Expr,
    pub(super) id: NodeId,
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {}", self.name, self.dtype, self.shape)
    }
}

impl fmt::Debug for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Default)]
pub(super) struct Ports {
    ports: Vec<Port>,
    positions: HashMap<String, usize>,
}

impl Ports {
    /// `side` is "inputs" or "outputs", for the message.
    pub(super) fn add(&mut self, side: &str, name: &str, graph: &Graph, expr: Expr) -> Result<(), String> {
        let node = graph.resolve(expr).map_err(|error| error.to_string())?;
        if self.positions.insert(name.into(), self.ports.len()).is_some() {
            return Err(format!("two {side} are named `{name}`"));
        }
        let (dtype, shape) = (node.output.dtype, node.output.shape.clone());
        self.ports.push(Port { name: name.into(), dtype, shape, expr, id: node.id });
        Ok(())
    }

    pub(super) fn all(&self) -> &[Port] {
        &self.ports
    }

    /// Names that come in the model's own order are found at `guess`, with no hashing.
    #[inline]
    pub(super) fn find(&self, name: &str, guess: usize) -> Option<&Port> {
        let guessed = self.ports.get(guess).filter(|port| port.name == name);
        guessed.or_else(|| self.positions.get(name).map(|&at| &self.ports[at]))
    }

    #[cold]
    pub(super) fn listed(&self) -> String {
        const LISTED: usize = 20;
        let mut entries: Vec<_> = self.ports.iter().take(LISTED).map(|port| format!("`{port}`")).collect();
        entries.extend((self.ports.len() > LISTED).then(|| "...".into()));
        if entries.is_empty() { "none".into() } else { entries.join(", ") }
    }
}
