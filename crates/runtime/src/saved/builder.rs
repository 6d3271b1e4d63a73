//! Builds a model's graph. Freezing and loading both come through here, so whatever saves also loads.

use std::collections::BTreeMap;

use gradflow_graph::{Expr, Graph, Op, TensorType, without_place};

use super::{Model, Ports, Predictor};

/// Each gather can double the rank, so with no limit a short file could describe enormous shapes.
const MAX_RANK: usize = 64;

/// Every input must be added before the first node.
#[derive(Default)]
pub(super) struct Builder {
    graph: Graph,
    inputs: Ports,
    outputs: Ports,
}

impl Builder {
    pub(super) fn input(&mut self, name: &str, of_type: TensorType) -> Result<Expr, String> {
        let input = self.checked(without_place(|| self.graph.placeholder_of(name, of_type)))?;
        self.inputs.add("inputs", name, &self.graph, input).map(|()| input)
    }

    pub(super) fn node(&mut self, op: Op, inputs: &[Expr], name: Option<&str>) -> Result<Expr, String> {
        self.checked(without_place(|| self.graph.add_named(op, inputs, name)))
    }

    pub(super) fn output(&mut self, name: &str, output: Expr) -> Result<(), String> {
        self.outputs.add("outputs", name, &self.graph, output)
    }

    fn checked(&self, expr: Expr) -> Result<Expr, String> {
        match self.graph.resolve(expr).map_err(|error| error.to_string())?.output.shape.rank() {
            Some(rank) if rank > MAX_RANK => {
                Err(format!("{rank} dimensions are past the limit of {MAX_RANK}"))
            }
            _ => Ok(expr),
        }
    }

    pub(super) fn finish(self) -> Result<Model, String> {
        let Self { graph, inputs, outputs } = self;
        if outputs.all().is_empty() {
            return Err("it has no outputs".into());
        }
        let nodes = graph.nodes().split_off(inputs.all().len());
        Ok(Model { inputs, outputs, nodes, attachments: BTreeMap::new(), predictor: Predictor::new(&graph) })
    }
}
