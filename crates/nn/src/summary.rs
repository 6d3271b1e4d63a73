use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use gradflow_graph::{Expr, GraphError, Node, Op, Variable, element_count};

use crate::weights::distinct;

/// A printable table of a model's variables, layer by layer.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Dense, Summary};
///
/// let graph = Graph::new();
/// let logits = graph.placeholder::<f32>("x", shape![_, 784]).apply(Dense::new(10));
/// let summary = Summary::of(logits)?;
/// assert_eq!(summary.trainable_parameters(), 7850);
/// println!("{summary}");
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug, Clone)]
pub struct Summary {
    inputs: Vec<Arc<Node>>,
    variables: Vec<Arc<Node>>,
    output: Option<Arc<Node>>,
}

/// Every variable that an expression reads, in training or in prediction, in the order of creation.
///
/// ```
/// use gradflow_graph::Graph;
///
/// let graph = Graph::new();
/// let [used, _unused] = ["used", "unused"].map(|name| graph.variable::<f32>(name, 1));
/// assert_eq!(gradflow_nn::variables_of(2.0 * used)?, [used]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub fn variables_of(output: Expr) -> Result<Vec<Variable>, GraphError> {
    let graph = output.graph()?;
    Ok(ancestors(output)?.iter().filter_map(|node| graph.expr(node.id).as_variable()).collect())
}

pub(crate) fn is_trainable(variable: Variable) -> bool {
    variable.node().is_ok_and(|node| trains(&node))
}

fn trains(node: &Node) -> bool {
    matches!(node.op, Op::Variable { trainable: true })
}

/// `output` and all that it reads, but not what only gives a variable its starting value.
fn ancestors(output: Expr) -> Result<Vec<Arc<Node>>, GraphError> {
    let graph = output.graph()?;
    let (mut found, mut pending) = (BTreeMap::new(), vec![graph.resolve(output)?]);
    while let Some(node) = pending.pop() {
        if found.insert(node.id, node.clone()).is_none() && !matches!(node.op, Op::Variable { .. }) {
            pending.extend(node.inputs.iter().map(|&input| graph.node(input)));
        }
    }
    Ok(found.into_values().collect())
}

fn size(variable: &Node) -> usize {
    variable.output.shape.known().and_then(|dims| element_count(&dims)).unwrap_or(usize::MAX)
}

impl Summary {
    /// The inputs, variables and output of any expression. For a layer, use
    /// [`Layer::summary`](crate::Layer::summary).
    pub fn of(output: Expr) -> Result<Self, GraphError> {
        let (inputs, mut variables): (_, Vec<_>) =
            ancestors(output)?.into_iter().partition(|node| matches!(node.op, Op::Placeholder));
        variables.retain(|node| matches!(node.op, Op::Variable { .. }));
        Ok(Self { inputs, variables, output: Some(output.node()?) })
    }

    pub(crate) fn of_variables(variables: Vec<Variable>) -> Result<Self, GraphError> {
        let nodes = distinct(variables).into_iter().map(|variable| variable.node());
        Ok(Self { inputs: Vec::new(), variables: nodes.collect::<Result<_, _>>()?, output: None })
    }

    /// How many numbers all its variables hold. A shared variable counts once.
    pub fn parameters(&self) -> usize {
        self.count(|_| true)
    }

    /// How many of those numbers optimizers update.
    pub fn trainable_parameters(&self) -> usize {
        self.count(trains)
    }

    fn count(&self, wanted: fn(&Node) -> bool) -> usize {
        self.variables
            .iter()
            .filter(|node| wanted(node))
            .map(|node| size(node))
            .fold(0, usize::saturating_add)
    }

    /// The table's cells, headings first. Each layer is named on its first row only.
    fn rows(&self) -> Vec<[String; 5]> {
        let mut rows = vec![["layer", "variable", "type", "parameters", ""].map(String::from)];
        let mut previous = String::new();
        for node in &self.variables {
            let name = node.name();
            let (layer, variable) = name.rsplit_once('/').unwrap_or(("-", &name));
            let shown = if layer == previous { "" } else { layer };
            let note = if trains(node) { "" } else { "  not trained" };
            rows.push([
                shown.into(),
                variable.into(),
                node.output.to_string(),
                size(node).to_string(),
                note.into(),
            ]);
            previous = layer.into();
        }
        rows
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for input in &self.inputs {
            writeln!(f, "input {}: {}", input.name(), input.output)?;
        }
        if self.variables.is_empty() && self.output.is_none() {
            return f.write_str("no variables; a layer has none until it is applied");
        }
        let rows = self.rows();
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
        for [layer, variable, kind, size, note] in &rows {
            writeln!(f, "{layer:a$}  {variable:b$}  {kind:c$}  {size:>d$}{note}")?;
        }
        if let Some(output) = &self.output {
            writeln!(f, "output: {}", output.output)?;
        }
        write!(f, "parameters: {}, trainable: {}", self.parameters(), self.trainable_parameters())
    }
}
