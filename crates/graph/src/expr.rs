use std::fmt;
use std::sync::Arc;

use gradflow_tensor::{DType, Shape, Values};

use crate::{Graph, GraphError, Node, NodeId, Op};

/// A handle to a node of a [`Graph`]. It is `Copy`, so formulas need no `&` or `clone`.
///
/// No method panics or returns an error while building: a mistake poisons the result, and comes out
/// at [`check`](Self::check), `minimize` or `run` with the op, the cause and the line that made it.
///
/// ```
/// use gradflow_graph::{Graph, shape};
///
/// let graph = Graph::new();
/// let [y, p] = ["y", "p"].map(|name| graph.placeholder::<f32>(name, shape![_]));
/// let loss = -(y * p.log() + (1.0 - y) * (1.0 - p).log()).mean();
/// assert_eq!(loss.named("loss").to_string(), "loss: f32 []");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Expr {
    pub(crate) graph: u64,
    pub(crate) node: NodeId,
}

/// A value for a node in one call. Make it with [`Expr::feed`].
///
/// ```
/// use gradflow_runtime::{Graph, Session, shape, tensor};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_]);
/// let doubled = 2.0 * x;
/// let mut session = Session::new(&graph);
/// assert_eq!(session.eval(doubled + 1.0, [x.feed([1u8, 2])])?, tensor![3f32, 5.]);
/// // A node that is fed needs none of its inputs.
/// assert_eq!(session.eval(doubled + 1.0, [doubled.feed([0.5])])?, tensor![1.5f32]);
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
#[derive(Clone)]
pub struct Feed<'a> {
    /// The node that takes the value.
    pub target: Expr,
    /// The value, which the session converts to the node's dtype.
    pub values: Values<'a>,
}

/// An expression, or a number or array that becomes a constant of the dtype that its op needs.
///
/// ```
/// use gradflow_graph::{DType, Expr, Graph, Operand};
///
/// fn scaled(x: Expr, factor: impl Operand) -> Expr {
///     x * factor
/// }
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f64>("x", [2]);
/// for y in [scaled(x, 3), scaled(x, [0.5, 2.0]), scaled(x, x)] {
///     assert_eq!(y.dtype()?, DType::F64);
/// }
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub trait Operand {
    /// `self` as a node of `graph`. A literal takes `dtype`; an expression keeps its own.
    #[track_caller]
    fn into_expr(self, graph: &Graph, dtype: DType) -> Expr;

    /// The expression, unless this is a literal.
    fn as_expr(&self) -> Option<Expr>;
}

impl Operand for Expr {
    fn into_expr(self, _: &Graph, _: DType) -> Expr {
        self
    }

    fn as_expr(&self) -> Option<Expr> {
        Some(*self)
    }
}

impl<'a, T: Into<Values<'a>>> Operand for T {
    fn into_expr(self, graph: &Graph, dtype: DType) -> Expr {
        graph.constant_of(dtype, self)
    }

    fn as_expr(&self) -> Option<Expr> {
        None
    }
}

impl Expr {
    /// The graph that holds this node.
    pub fn graph(self) -> Result<Graph, GraphError> {
        Graph::with_id(self.graph).ok_or(GraphError::Stale)
    }

    /// The node, or the first mistake made on the way to it.
    pub fn node(self) -> Result<Arc<Node>, GraphError> {
        self.graph()?.resolve(self)
    }

    /// Itself, or the first mistake made on the way to it.
    pub fn check(self) -> Result<Self, GraphError> {
        self.node().map(|_| self)
    }

    /// What is known of its shape before anything is fed.
    pub fn shape(self) -> Result<Shape, GraphError> {
        Ok(self.node()?.output.shape.clone())
    }

    /// The type of its elements.
    pub fn dtype(self) -> Result<DType, GraphError> {
        Ok(self.node()?.output.dtype)
    }

    /// Its full name, scopes included.
    pub fn name(self) -> Result<String, GraphError> {
        Ok(self.node()?.name())
    }

    /// The same value under a name, by which [`Graph::find`] finds it.
    #[track_caller]
    pub fn named(self, name: &str) -> Self {
        let Ok(graph) = self.graph() else { return self };
        graph.add_named(Op::Identity, &[self], Some(name))
    }

    /// Gives this node a value for one call. Placeholders must be fed; any other node may be.
    #[inline]
    pub fn feed<'a>(self, values: impl Into<Values<'a>>) -> Feed<'a> {
        Feed { target: self, values: values.into() }
    }

    /// A literal as a constant of this expression's dtype and graph; an expression as it is.
    #[track_caller]
    pub fn operand(self, operand: impl Operand) -> Self {
        let (Ok(graph), Ok(dtype)) = (self.graph(), self.dtype()) else { return self };
        operand.into_expr(&graph, dtype)
    }

    /// Adds a primitive op whose inputs are `self` and then `rest`.
    #[track_caller]
    pub fn primitive(self, op: Op, rest: &[Self]) -> Self {
        let Ok(graph) = self.graph() else { return self };
        graph.add(op, &[&[self], rest].concat())
    }

    /// Builds a [`composite`](crate::composite) op that needs the graph or this node, unless it is
    /// poisoned. An error from `build` poisons the result.
    #[track_caller]
    pub fn compose(
        self,
        name: &'static str,
        build: impl FnOnce(&Graph, &Node) -> Result<Self, String>,
    ) -> Self {
        let (Ok(graph), Ok(node)) = (self.graph(), self.node()) else { return self };
        crate::composite(name, || build(&graph, &node).unwrap_or_else(|cause| graph.invalid(name, cause)))
    }
}

/// Prints the name, dtype and shape, as in `x: f32 [?, 784]`.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.node() {
            Ok(node) => write!(f, "{}: {}", node.name(), node.output),
            Err(error) => write!(f, "<{error}>"),
        }
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
