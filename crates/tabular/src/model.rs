use std::path::Path;

use gradflow_runtime::{Model, Port};
use serde::{Deserialize, Serialize};

use crate::encoding::Encoding;
use crate::network::{FEATURES, OUTPUT};
use crate::schema::{Column, Kind, Schema};
use crate::wording::{listed, quoted};
use crate::{Place, Problem, Result, Summary};

const ATTACHMENT: &str = "table";
const FORMAT: u64 = 1;

/// Everything of a table model but its graph.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Description {
    format: u64,
    pub(crate) schema: Schema,
    pub(crate) encoding: Encoding,
    pub(crate) output: Output,
    pub(crate) summary: Summary,
}

impl Description {
    #[cfg(feature = "train")]
    pub(crate) fn new(schema: Schema, encoding: Encoding, output: Output, summary: Summary) -> Self {
        Self { format: FORMAT, schema, encoding, output, summary }
    }

    fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it has only plain data")
    }
}

/// How the graph's `output` becomes a prediction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    /// It has the probability of each class, and the first of the highest wins.
    Likeliest,
    /// It has the probabilities of two classes, and `class` wins if its own is at least `probability`.
    #[allow(missing_docs, reason = "the variant explains its fields")]
    Threshold { class: usize, probability: f64 },
    /// It has one number, and the prediction is `centre + scale * number`.
    #[allow(missing_docs, reason = "the variant explains its fields")]
    Number { centre: f64, scale: f64 },
}

impl Output {
    /// The position of the predicted class, or the predicted number.
    pub(crate) fn decide(self, outputs: &[f32]) -> f64 {
        match self {
            Self::Likeliest => {
                (0..outputs.len()).rev().max_by(|&a, &b| outputs[a].total_cmp(&outputs[b])).unwrap_or(0)
                    as f64
            }
            Self::Threshold { class, probability } => {
                (if f64::from(outputs[class]) >= probability { class } else { 1 - class }) as f64
            }
            Self::Number { centre, scale } => centre + scale * f64::from(outputs[0]),
        }
    }
}

/// A probability from which one of two classes is predicted, in place of the likelier one.
#[derive(Debug, Clone, PartialEq)]
pub struct Threshold {
    /// The class. By default it is the second, such as `yes`, `true` or `1`.
    pub class: Option<String>,
    /// From 0 to 1.
    pub probability: f64,
}

impl Threshold {
    pub(crate) fn output(&self, schema: &Schema) -> Result<Output> {
        let refuse = |cause: String| Err(Problem::Setting(cause).into());
        let classes = match &schema.target.kind {
            Kind::Category(classes) if classes.levels.len() == 2 => classes,
            _ => {
                return refuse(format!(
                    "a threshold needs a target with two classes, which {} is not",
                    quoted(&schema.target.name)
                ));
            }
        };
        if !(0.0..=1.0).contains(&self.probability) {
            return refuse(format!("a threshold is a probability from 0 to 1, not {}", self.probability));
        }
        let unknown = |label: &str| {
            let known = listed(&schema.class_names());
            Problem::Setting(format!("the threshold names {}, but the classes are {known}", quoted(label)))
        };
        let class = self
            .class
            .as_deref()
            .map_or(Ok(1), |label| classes.position(label).ok_or_else(|| unknown(label)))?;
        Ok(Output::Threshold { class, probability: self.probability })
    }
}

/// A trained model with its preprocessing. It is `Send + Sync`, predicts through `&self`, and prints as
/// an account of itself.
///
/// ```
/// use gradflow_tabular::TableModel;
/// use serde_json::json;
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.gradflow");
/// let model = TableModel::load(path)?;
/// let order = json!({"size": 9.5, "colour": "teal", "shop": "s3", "day": "2024-05-01"});
/// let prediction = model.predict_record(&order)?;
/// assert_eq!(prediction.label, Some("large"));
/// assert_eq!(prediction.warnings[0].example, "teal");
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
#[derive(Debug)]
pub struct TableModel {
    pub(crate) graph: Model,
    pub(crate) description: Description,
    /// The positions of the schema's inputs among its columns.
    inputs: Vec<usize>,
    pub(crate) width: usize,
}

impl TableModel {
    pub(crate) fn new(mut graph: Model, description: Description) -> Self {
        let schema = &description.schema;
        let inputs = schema.input_positions();
        graph.attach(ATTACHMENT, description.to_bytes());
        Self { graph, inputs, width: description.encoding.width(), description }
    }

    /// Reads a saved model. A file that is damaged, too new or of another kind is an error.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let place = Place { file: Some(path.as_ref().display().to_string()), ..Place::default() };
        Self::from_graph(Model::load(path)?).map_err(|problem| place.error(problem))
    }

    /// [`load`](Self::load) from the contents of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self::from_graph(Model::from_bytes(bytes)?)?)
    }

    fn from_graph(graph: Model) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        let bytes = graph.attachment(ATTACHMENT).ok_or(Problem::NotATableModel)?;
        let malformed = |cause: serde_json::Error| Problem::MalformedModel(cause.to_string());
        let Version { format } = serde_json::from_slice(bytes).map_err(malformed)?;
        if format > FORMAT {
            return Err(Problem::NewerModel(format));
        }
        let description: Description = serde_json::from_slice(bytes).map_err(malformed)?;
        let Description { schema, encoding, output, .. } = &description;
        let (inputs, classes) = (schema.inputs().len(), schema.classes().len());
        let has_width = |ports: &[Port], name: &str, width: usize| {
            ports.iter().any(|port| port.name == name && port.shape.last() == Some(width))
        };
        let fits_output = match *output {
            Output::Likeliest => classes >= 2,
            Output::Threshold { class, .. } => classes == 2 && class < 2,
            Output::Number { .. } => classes == 0,
        };
        let is_whole = inputs > 0 && fits_output && encoding.fits(inputs);
        if !(is_whole
            && has_width(graph.inputs(), FEATURES, encoding.width())
            && has_width(graph.outputs(), OUTPUT, classes.max(1)))
        {
            return Err(Problem::MalformedModel("its parts do not fit together".into()));
        }
        Ok(Self::new(graph, description))
    }

    /// Writes it to one file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(self.graph.save(path)?)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.graph.to_bytes()
    }

    /// Decides between its two classes by a threshold from now on, also once saved.
    pub fn set_threshold(&mut self, threshold: &Threshold) -> Result<()> {
        self.description.output = threshold.output(self.schema())?;
        self.graph.attach(ATTACHMENT, self.description.to_bytes());
        Ok(())
    }

    /// The columns and the classes.
    pub fn schema(&self) -> &Schema {
        &self.description.schema
    }

    /// How it was trained, and how well it did on held-out rows.
    pub fn summary(&self) -> &Summary {
        &self.description.summary
    }

    /// What comes before the [`graph`](Self::graph).
    pub fn encoding(&self) -> &Encoding {
        &self.description.encoding
    }

    /// The networks as one graph, from `features` and `codes` to `output`.
    pub fn graph(&self) -> &Model {
        &self.graph
    }

    /// What comes after the [`graph`](Self::graph).
    pub fn output(&self) -> Output {
        self.description.output
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Column> + Clone {
        self.inputs.iter().map(|&position| &self.schema().columns[position])
    }

    /// The number of the graph's outputs for a row.
    pub(crate) fn outputs(&self) -> usize {
        self.schema().classes().len().max(1)
    }
}
