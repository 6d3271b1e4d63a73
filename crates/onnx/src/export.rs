//! The file as a whole: its inputs, outputs and metadata.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use gradflow_graph::{DType, NodeId, TensorType};
use gradflow_runtime::{Model, Port, write_atomically};
use prost::Message;

use crate::OnnxError;
use crate::batch::Batches;
use crate::proto::{self, Attribute, DataType, Dimension, ValueInfo};
use crate::translate::{needed, translate};
use crate::value::{Value, plain_order};
use crate::writer::{LABEL_ENCODER, ML_DOMAIN, Wire, Writer};

const IR_VERSION: i64 = 8;
const OPSET: i64 = 17;
const ML_OPSET: i64 = 3;

/// The export of a model. Its inputs and outputs keep their names, order, dtypes and unknown sizes.
///
/// ```
/// # use gradflow_graph::{Graph, shape};
/// # use gradflow_runtime::{Model, Session};
/// use gradflow_onnx::Onnx;
///
/// let graph = Graph::new();
/// let colour = graph.placeholder::<i64>("colour", shape![_]);
/// let scores = graph.constant::<f32>([[1, 0], [3, 0], [0, 2]]).gather(colour, 0);
/// let model = Model::new(&mut Session::new(&graph), [("colour", colour)], [("fruit", scores.argmax(1))])?;
///
/// let bytes = Onnx::new(&model)
///     .text_input("colour", [("red", 1), ("yellow", 2), ("Yellow", 2)], 0)
///     .text_output("fruit", ["apple", "banana"])
///     .metadata("trained", "March")
///     .to_bytes()?;
/// # assert!(!bytes.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is exported until `save` or `to_bytes`"]
pub struct Onnx<'a> {
    model: &'a Model,
    text_inputs: BTreeMap<String, (Vec<(String, i64)>, i64)>,
    text_outputs: BTreeMap<String, Vec<String>>,
    metadata: BTreeMap<String, String>,
}

impl<'a> Onnx<'a> {
    /// Prepares to export `model` as it is.
    pub fn new(model: &'a Model) -> Self {
        let (text_inputs, text_outputs, metadata) = Default::default();
        Self { model, text_inputs, text_outputs, metadata }
    }

    /// Makes an i64 input take strings: each of `numbers` stands for its number, and any other for `unknown`.
    pub fn text_input(
        mut self,
        name: &str,
        numbers: impl IntoIterator<Item = (impl Into<String>, i64)>,
        unknown: i64,
    ) -> Self {
        let numbers = numbers.into_iter().map(|(text, number)| (text.into(), number)).collect();
        self.text_inputs.insert(name.into(), (numbers, unknown));
        self
    }

    /// Makes an i64 output give strings: the label at that position, or an empty one if there is none.
    pub fn text_output(mut self, name: &str, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.text_outputs.insert(name.into(), labels.into_iter().map(Into::into).collect());
        self
    }

    /// Adds an entry to the file's metadata, in place of any with the same key.
    pub fn metadata(mut self, key: &str, value: impl Into<String>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Writes the file, as [`write_atomically`] does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), OnnxError> {
        Ok(write_atomically(path, &self.to_bytes()?)?)
    }

    /// The contents of the file. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>, OnnxError> {
        let graph = self.graph()?;
        let uses_ml = graph.node.iter().any(|node| node.domain == ML_DOMAIN);
        let opsets = [("", OPSET)].into_iter().chain(uses_ml.then_some((ML_DOMAIN, ML_OPSET)));
        let metadata = self.metadata.clone().into_iter();
        let file = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "gradflow".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph,
            opset_import: opsets
                .map(|(of, version)| proto::OperatorSet { domain: of.into(), version })
                .collect(),
            metadata_props: metadata.map(|(key, value)| proto::Entry { key, value }).collect(),
        };
        match file.encoded_len() {
            bytes if bytes > i32::MAX as usize => Err(OnnxError::TooLarge { bytes }),
            _ => Ok(file.encode_to_vec()),
        }
    }

    fn graph(&self) -> Result<proto::Graph, OnnxError> {
        let (model, mut writer) = (self.model, Writer::default());
        check_text(self.text_inputs.keys(), model.inputs(), "input")?;
        check_text(self.text_outputs.keys(), model.outputs(), "output")?;
        if model.inputs().iter().chain(model.outputs()).any(|port| port.name.is_empty()) {
            return Err(OnnxError::EmptyName);
        }

        let inputs = model.inputs().iter().map(|port| self.input(&mut writer, port));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let ends: Vec<NodeId> = model.outputs().iter().map(|port| self.node_of(port)).collect();
        let values = translate(&mut writer, model.graph(), &inputs, &ends)?;

        let types: Vec<TensorType> = inputs.iter().map(Value::tensor_type).collect();
        let batches = Batches::new(&types, &needed(model.graph(), &ends).0);
        let input_names: HashSet<&str> = model.inputs().iter().map(|port| port.name.as_str()).collect();
        let mut outputs = Vec::new();
        for (port, value) in model.outputs().iter().zip(values) {
            let wire = self.output(&mut writer, port, &value);
            if input_names.contains(port.name.as_str()) && wire != writer.input(&port.name) {
                return Err(OnnxError::SharedName { name: port.name.clone() });
            }
            let is_text = self.text_outputs.contains_key(&port.name);
            outputs.push((describe(port, is_text, batches.of(self.node_of(port)), |_| None), wire));
        }
        let inputs = (1..).zip(model.inputs()).map(|(number, port)| {
            let is_text = self.text_inputs.contains_key(&port.name);
            let symbol = |axis| Some(format!("input{number}_axis{axis}"));
            describe(port, is_text, batches.of(self.node_of(port)), symbol)
        });
        Ok(writer.finish(inputs.collect(), outputs))
    }

    fn node_of(&self, port: &Port) -> NodeId {
        self.model.graph().id_of(port.expr).expect("a model's ports are in its graph")
    }

    fn input(&self, writer: &mut Writer, port: &Port) -> Result<Value, OnnxError> {
        let name = &port.name;
        let sizes = port.shape.dims().ok_or_else(|| OnnxError::UnknownRank { name: name.clone() })?;
        let mut wire = writer.input(name);
        if let Some((numbers, unknown)) = self.text_inputs.get(name) {
            let mut table = BTreeMap::new();
            for (text, number) in numbers {
                if table.insert(text.clone(), *number).is_some_and(|earlier| earlier != *number) {
                    let cause = format!("`{text}` stands for two numbers");
                    return Err(OnnxError::Text { name: name.clone(), cause });
                }
            }
            // Runtimes refuse an empty table.
            table.entry(String::new()).or_insert(*unknown);
            let attributes = [
                Attribute::of_ints("values_int64s", table.values().copied()),
                Attribute::of_texts("keys_strings", table.into_keys()),
                Attribute::of_int("default_int64", *unknown),
            ];
            writer.label = name.as_str().into();
            wire = writer.node(LABEL_ENCODER, &[wire], &attributes);
        }
        Ok(Value::new(wire, port.dtype, sizes, plain_order(sizes.len())))
    }

    fn output(&self, writer: &mut Writer, port: &Port, value: &Value) -> Wire {
        writer.label = port.name.as_str().into();
        let wire = value.plain(writer);
        let Some(labels) = self.text_outputs.get(&port.name) else { return wire };
        let attributes = [
            Attribute::of_sizes("keys_int64s", 0..labels.len().max(1)),
            Attribute::of_texts(
                "values_strings",
                labels.iter().cloned().chain(labels.is_empty().then(String::new)),
            ),
            Attribute::of_text("default_string", ""),
        ];
        writer.node(LABEL_ENCODER, &[wire], &attributes)
    }
}

fn check_text<'a>(
    names: impl Iterator<Item = &'a String>,
    ports: &[Port],
    side: &str,
) -> Result<(), OnnxError> {
    let dtypes: HashMap<&String, DType> = ports.iter().map(|port| (&port.name, port.dtype)).collect();
    for name in names {
        let cause = match dtypes.get(name) {
            Some(DType::I64) => continue,
            Some(other) => format!("it holds {other}, and text stands only for i64"),
            None => format!("the model has no such {side}"),
        };
        return Err(OnnxError::Text { name: name.clone(), cause });
    }
    Ok(())
}

/// `batch` is the first input with as many rows as the port; `symbol` names its other unknown sizes.
fn describe(
    port: &Port,
    is_text: bool,
    batch: Option<usize>,
    symbol: impl Fn(usize) -> Option<String>,
) -> ValueInfo {
    let sizes = port.shape.dims().unwrap_or_default().iter().enumerate();
    let dimensions = sizes.map(|(axis, &size)| Dimension {
        size: size.map(|size| size as i64),
        symbol: match (size, axis, batch) {
            (Some(_), ..) => None,
            (None, 0, Some(0)) => Some("batch".into()),
            (None, 0, Some(input)) => Some(format!("batch{}", input + 1)),
            _ => symbol(axis),
        },
    });
    ValueInfo::new(&port.name, if is_text { DataType::Text } else { port.dtype.into() }, dimensions.collect())
}
