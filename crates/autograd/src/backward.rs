//! The walk from a result back to its inputs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use gradflow_graph::{Expr, Graph, GraphError, Node, NodeId, Op, Role, Variable};

use crate::rules::rule;

/// The gradient of the sum of `y` with respect to `x`; zeros if `y` does not depend on `x`.
///
/// ```
/// use gradflow_autograd::gradient;
/// use gradflow_runtime::{Graph, Session, tensor};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", [2]);
/// let slope = gradient(x.square(), x)?;
/// assert_eq!(Session::new(&graph).eval(slope, [x.feed([1, -3])])?, tensor![2f32, -6.]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[track_caller]
pub fn gradient(y: Expr, x: impl Into<Expr>) -> Result<Expr, GraphError> {
    Ok(gradients(y, [x])?[0])
}

/// The [`gradient`] for each of `xs`, sharing the work.
///
/// ```
/// use gradflow_autograd::gradients;
/// use gradflow_runtime::{Graph, Session, tensor};
///
/// let graph = Graph::new();
/// let (a, b) = (graph.variable::<f32>("a", [2]), graph.variable::<f32>("b", [5]));
/// let slopes = gradients(a * b, [a, b])?;
/// assert_eq!(Session::new(&graph).eval(slopes, [])?, [tensor![5f32], tensor![2f32]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[track_caller]
pub fn gradients(y: Expr, xs: impl IntoIterator<Item = impl Into<Expr>>) -> Result<Vec<Expr>, GraphError> {
    let xs: Vec<Expr> = xs.into_iter().map(Into::into).collect();
    let found = connected_gradients(y, &xs)?;
    Ok(found.into_iter().zip(xs).map(|(gradient, x)| gradient.unwrap_or_else(|| x.zeros_like())).collect())
}

/// Like [`gradients`], with `None` for each of `xs` that no gradient reaches.
///
/// ```
/// let graph = gradflow_graph::Graph::new();
/// let [a, b] = ["a", "b"].map(|name| graph.placeholder::<f32>(name, []));
/// let found = gradflow_autograd::connected_gradients(a * b.stop_gradient(), &[a, b])?;
/// assert!(matches!(found[..], [Some(_), None]));
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[track_caller]
pub fn connected_gradients(y: Expr, xs: &[Expr]) -> Result<Vec<Option<Expr>>, GraphError> {
    let graph = y.graph()?;
    for &end in xs.iter().chain([&y]) {
        let node = graph.resolve(end)?;
        if !node.output.dtype.is_float() {
            graph
                .invalid("gradient", format!("needs floats, but `{}` is {}", node.name(), node.output))
                .check()?;
        }
    }
    let sources: HashSet<NodeId> = xs.iter().map(|&x| graph.id_of(x)).collect::<Result<_, _>>()?;
    let last = graph.resolve(y)?;

    // Where training and predicting take different paths, each gets a backward pass of its own.
    // Sending zeros down the unused path would cost time, and could turn its infinities into NaN.
    let training = Walk { graph: &graph, sources: &sources, branch: Branch::Training }.backward(&last);
    let predicting = training
        .forks
        .then(|| Walk { graph: &graph, sources: &sources, branch: Branch::Predicting }.backward(&last));
    let joined = |&x: &Expr| {
        let id = graph.id_of(x)?;
        let when_training = training.totals.get(&id).copied();
        let total = match predicting.as_ref().map(|pass| pass.totals.get(&id).copied()) {
            Some(otherwise) if when_training.or(otherwise).is_some() => {
                let or_zeros = |total: Option<Expr>| total.unwrap_or_else(|| x.zeros_like());
                Some(or_zeros(when_training).if_training(or_zeros(otherwise)))
            }
            _ => when_training,
        };
        total.map(Expr::check).transpose()
    };
    xs.iter().map(joined).collect()
}

/// The trainable variables that `y` reads in a training call, other than through `stop_gradient`,
/// in the order of creation.
///
/// ```
/// let graph = gradflow_graph::Graph::new();
/// let [used, frozen, _unused] = ["a", "b", "c"].map(|name| graph.variable::<f32>(name, 1));
/// assert_eq!(gradflow_autograd::trainable_inputs(used * frozen.stop_gradient())?, [used]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub fn trainable_inputs(y: Expr) -> Result<Vec<Variable>, GraphError> {
    let graph = y.graph()?;
    let walk = Walk { graph: &graph, sources: &HashSet::new(), branch: Branch::Training };
    let nodes = walk.ancestors([graph.resolve(y)?.id]).into_values();
    let trainable = nodes.filter(|node| matches!(node.op, Op::Variable { trainable: true }));
    Ok(trainable.filter_map(|node| graph.expr(node.id).as_variable()).collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Training,
    Predicting,
}

struct Walk<'a> {
    graph: &'a Graph,
    sources: &'a HashSet<NodeId>,
    branch: Branch,
}

struct Pass {
    totals: HashMap<NodeId, Expr>,
    /// Whether the other branch may give other gradients.
    forks: bool,
}

impl Walk<'_> {
    fn backward(&self, last: &Node) -> Pass {
        let (graph, ancestors) = (self.graph, self.ancestors([last.id]));
        let mut depends = self.sources.clone();
        for node in ancestors.values().filter(|node| node.output.dtype.is_float()) {
            if self.read_inputs(node).any(|(_, input)| depends.contains(&input)) {
                depends.insert(node.id);
            }
        }
        let choices = || ancestors.values().filter(|node| matches!(node.op, Op::IfTraining));
        let forks = choices().any(|choice| depends.contains(&choice.id))
            || self.reach_a_source(choices().map(|choice| choice.inputs[1]));

        let seed = graph.derive_from(last, "gradients", || graph.expr(last.id).ones_like());
        let mut totals = HashMap::from([(last.id, seed)]);
        for node in ancestors.values().rev() {
            let Some(&upstream) = totals.get(&node.id) else { continue };
            let inputs: Vec<Expr> = node.inputs.iter().map(|&input| graph.expr(input)).collect();
            for (at, input) in self.read_inputs(node).filter(|(_, input)| depends.contains(input)) {
                graph.derive_from(node, "gradients", || {
                    let Some(part) = rule(graph, &node.op, &inputs, at, graph.expr(node.id), upstream) else {
                        return;
                    };
                    totals.entry(input).and_modify(|total| *total = *total + part).or_insert(part);
                });
            }
        }
        Pass { totals, forks }
    }

    /// Whether any of `ends` reads a source when predicting.
    fn reach_a_source(&self, ends: impl IntoIterator<Item = NodeId>) -> bool {
        let predicting = Walk { branch: Branch::Predicting, ..*self };
        predicting.ancestors(ends).keys().any(|id| self.sources.contains(id))
    }

    /// The inputs whose values make up a node's value, with their positions.
    fn read_inputs<'a>(&self, node: &'a Node) -> impl Iterator<Item = (usize, NodeId)> + use<'a> {
        let training = self.branch == Branch::Training;
        let positions = match node.op {
            _ if let Some(at) = node.chosen_input(training, |id| self.sources.contains(id)) => at..at + 1,
            Op::StopGradient => 0..0,
            Op::After | Op::Assert(_) => 0..1,
            _ => 0..node.inputs.len(),
        };
        positions.filter(|&at| node.op.role(at) == Role::Value).map(|at| (at, node.inputs[at]))
    }

    /// `ends` and all that they read, inputs first. A loop, since graphs can be deeper than the stack.
    fn ancestors(&self, ends: impl IntoIterator<Item = NodeId>) -> BTreeMap<NodeId, Arc<Node>> {
        let (mut found, mut pending) = (BTreeMap::new(), Vec::from_iter(ends));
        while let Some(id) = pending.pop() {
            found.entry(id).or_insert_with(|| {
                let node = self.graph.node(id);
                pending.extend(self.read_inputs(&node).map(|(_, input)| input));
                node
            });
        }
        found
    }
}
