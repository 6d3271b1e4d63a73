//! Collects ONNX nodes and constants, each once, and at the end names those that the outputs need.

use std::collections::HashSet;
use std::rc::Rc;

use gradflow_graph::Tensor;
use gradflow_graph::ndarray::Array1;
use indexmap::IndexSet;

use crate::proto::{self, Attribute, ValueInfo};

/// The one op that comes from [`ML_DOMAIN`].
pub const LABEL_ENCODER: &str = "LabelEncoder";
pub const ML_DOMAIN: &str = "ai.onnx.ml";

/// An ONNX tensor: an input, a constant or a node's result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wire(usize);

#[derive(PartialEq, Eq, Hash)]
enum Source {
    Input(String),
    Constant(proto::Tensor),
    Node(Call),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub op: &'static str,
    pub inputs: Vec<Wire>,
    pub attributes: Vec<Attribute>,
}

#[derive(Default)]
pub struct Writer {
    /// What is written next is named after this.
    pub label: Rc<str>,
    sources: IndexSet<Source>,
    labels: Vec<Rc<str>>,
}

impl Writer {
    fn add(&mut self, source: Source, label: Rc<str>) -> Wire {
        let (index, is_new) = self.sources.insert_full(source);
        self.labels.extend(is_new.then_some(label));
        Wire(index)
    }

    pub fn input(&mut self, name: &str) -> Wire {
        self.add(Source::Input(name.into()), name.into())
    }

    pub fn constant(&mut self, tensor: &Tensor, label: Rc<str>) -> Wire {
        self.add(Source::Constant(tensor.into()), label)
    }

    /// A constant vector, such as ONNX takes axes and sizes in.
    pub fn ints(&mut self, ints: impl IntoIterator<Item = i64>) -> Wire {
        self.constant(&Array1::from_iter(ints).into(), "ints".into())
    }

    pub fn positions(&mut self, positions: impl IntoIterator<Item = usize>) -> Wire {
        self.ints(positions.into_iter().map(|position| position as i64))
    }

    pub fn node(&mut self, op: &'static str, inputs: &[Wire], attributes: &[Attribute]) -> Wire {
        let call = Call { op, inputs: inputs.into(), attributes: attributes.into() };
        self.add(Source::Node(call), self.label.clone())
    }

    /// The node that computes `wire`, unless it is an input or a constant.
    pub fn call(&self, wire: Wire) -> Option<&Call> {
        if let Source::Node(call) = &self.sources[wire.0] { Some(call) } else { None }
    }

    fn needed_by(&self, outputs: impl Iterator<Item = Wire>) -> Vec<bool> {
        let mut needed = vec![false; self.sources.len()];
        outputs.for_each(|output| needed[output.0] = true);
        for at in (0..needed.len()).rev() {
            if let Some(call) = self.call(Wire(at)).filter(|_| needed[at]) {
                call.inputs.iter().for_each(|input| needed[input.0] = true);
            }
        }
        needed
    }

    /// An output may have the name of an input only if it is that input.
    pub fn finish(self, input: Vec<ValueInfo>, outputs: Vec<(ValueInfo, Wire)>) -> proto::Graph {
        let needed = self.needed_by(outputs.iter().map(|&(_, wire)| wire));
        let ports = input.iter().chain(outputs.iter().map(|(info, _)| info));
        let mut taken = Names(ports.map(|info| info.name.clone()).collect());
        let mut names = vec![String::new(); needed.len()];
        for (info, wire) in outputs.iter().rev() {
            names[wire.0].clone_from(&info.name);
        }

        let mut graph = proto::Graph { name: "gradflow".into(), input, ..Default::default() };
        let sources = self.sources.into_iter().zip(self.labels).enumerate();
        for (at, (source, label)) in sources.filter(|&(at, _)| needed[at]) {
            match source {
                Source::Input(name) => names[at] = name,
                Source::Constant(tensor) => {
                    names[at] = taken.fresh(label.to_string());
                    graph.initializer.push(proto::Tensor { name: names[at].clone(), ..tensor });
                }
                Source::Node(call) => {
                    let name = taken.fresh(format!("{label}/{}", call.op));
                    if names[at].is_empty() {
                        names[at].clone_from(&name);
                    }
                    graph.node.push(call.named(name, names[at].clone(), &names));
                }
            }
        }
        for (info, wire) in outputs {
            if names[wire.0] != info.name {
                let copy = Call { op: "Identity", inputs: vec![wire], attributes: Vec::new() };
                let name = taken.fresh(format!("{}/Identity", info.name));
                graph.node.push(copy.named(name, info.name.clone(), &names));
            }
            graph.output.push(info);
        }
        graph
    }
}

impl Call {
    fn named(self, name: String, output: String, names: &[String]) -> proto::Node {
        proto::Node {
            input: self.inputs.iter().map(|input| names[input.0].clone()).collect(),
            output,
            name,
            op_type: self.op.into(),
            attribute: self.attributes,
            domain: if self.op == LABEL_ENCODER { ML_DOMAIN } else { "" }.into(),
        }
    }
}

struct Names(HashSet<String>);

impl Names {
    fn fresh(&mut self, mut name: String) -> String {
        while name.is_empty() || !self.0.insert(name.clone()) {
            name = format!("{name}_{}", self.0.len());
        }
        name
    }
}
