//! What the current thread is building: the name scope, and the call that new nodes are blamed on.

use std::cell::RefCell;
use std::panic::Location;
use std::sync::Arc;

use crate::{Graph, Node, Place};

#[derive(Clone, Default)]
pub(crate) struct Context {
    scope: Option<(u64, Arc<str>)>,
    blame: Option<(Option<&'static str>, Place)>,
}

thread_local! {
    static CONTEXT: RefCell<Context> = RefCell::default();
}

impl Context {
    pub(crate) fn current() -> Self {
        CONTEXT.with_borrow(Self::clone)
    }

    pub(crate) fn scope(&self, graph: &Graph) -> Option<Arc<str>> {
        self.scope.as_ref().filter(|(owner, _)| *owner == graph.id()).map(|(_, scope)| scope.clone())
    }

    /// The composite op under way, if any, and the user's line.
    #[track_caller]
    pub(crate) fn blame(&self) -> (Option<&'static str>, Place) {
        self.blame.unwrap_or((None, Place(Some(Location::caller()))))
    }

    fn during<R>(self, build: impl FnOnce() -> R) -> R {
        struct Restore(Context);
        impl Drop for Restore {
            fn drop(&mut self) {
                CONTEXT.set(std::mem::take(&mut self.0));
            }
        }
        let _restore = Restore(CONTEXT.replace(self));
        build()
    }
}

/// Builds an op out of other ops, so that its mistakes carry `name` and the caller's line.
///
/// ```
/// use gradflow_graph::{Expr, Graph, composite, shape};
///
/// #[track_caller]
/// fn distance(a: Expr, b: Expr) -> Expr {
///     composite("distance", || (a - b).square().sum().sqrt())
/// }
///
/// let graph = Graph::new();
/// let (a, b) = (graph.placeholder::<f32>("a", [2]), graph.placeholder::<f32>("b", [3]));
/// assert!(distance(a, b).check().unwrap_err().to_string().starts_with("distance at "));
/// ```
#[track_caller]
pub fn composite<R>(name: &'static str, build: impl FnOnce() -> R) -> R {
    let context = Context::current();
    let (outer, place) = context.blame();
    Context { blame: Some((outer.or(Some(name)), place)), ..context }.during(build)
}

/// Builds nodes that no line of the user's made, such as those read from a file: their errors name no place.
pub fn without_place<R>(build: impl FnOnce() -> R) -> R {
    Context { blame: Some((None, Place(None))), ..Context::current() }.during(build)
}

impl Graph {
    /// Puts `name/` before the names of the nodes that `build` adds on this thread.
    ///
    /// ```
    /// let graph = gradflow_graph::Graph::new();
    /// let w = graph.scope("hidden", || graph.variable::<f32>("w", 0));
    /// assert_eq!(w.name()?, "hidden/w");
    /// # Ok::<(), gradflow_graph::GraphError>(())
    /// ```
    pub fn scope<R>(&self, name: &str, build: impl FnOnce() -> R) -> R {
        self.in_scope(self.scoped(name).into(), build)
    }

    /// Like [`scope`](Self::scope), but a name in use gets a suffix: `dense`, `dense_1`, ...
    pub fn fresh_scope<R>(&self, name: &str, build: impl FnOnce() -> R) -> R {
        self.in_scope(self.claim_name(self.scoped(name)), build)
    }

    /// Puts the nodes that `build` adds in the top-level scope `name`, and blames them on `node`'s line.
    pub fn derive_from<R>(&self, node: &Node, name: &str, build: impl FnOnce() -> R) -> R {
        Context { scope: Some((self.id(), name.into())), blame: Some((node.part_of, node.place)) }
            .during(build)
    }

    fn in_scope<R>(&self, scope: Arc<str>, build: impl FnOnce() -> R) -> R {
        Context { scope: Some((self.id(), scope)), ..Context::current() }.during(build)
    }

    pub(crate) fn scoped(&self, name: &str) -> String {
        Context::current().scope(self).map_or_else(|| name.into(), |scope| format!("{scope}/{name}"))
    }
}
