use std::path::Path;

use gradflow_runtime::{Model, Port};
use serde::{Deserialize, Serialize};

use crate::encoding::Encoding;
use crate::network::{FEATURES, OUTPUT};
use crate::schema::{Column, Schema};
use crate::{Output, Place, Problem, Result, Summary, Threshold};

const ATTACHMENT: &str = "table";
const FORMAT: u64 = 1;

/// Everything of a table model but its graph.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Description {
    format: u64,
    schema: Schema,
    encoding: Encoding,
    output: Output,
    summary: Summary,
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
    /// The networks, from `features` and `codes` to `output`.
    pub(crate) graph: Model,
    description: Description,
    /// The positions of the schema's inputs among its columns.
    inputs: Vec<usize>,
    pub(crate) width: usize,
}

impl TableModel {
    #[cfg(feature = "train")]
    pub(crate) fn new(mut graph: Model, description: Description) -> Self {
        graph.attach(ATTACHMENT, description.to_bytes());
        Self::described(graph, description)
    }

    fn described(graph: Model, description: Description) -> Self {
        let (inputs, width) = (description.schema.input_positions(), description.encoding.width());
        Self { graph, description, inputs, width }
    }

    /// Reads a saved model. A file that is damaged, too new or of another kind is an error.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let place = Place::file(path.as_ref().display());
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
        Ok(Self::described(graph, description))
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

    pub(crate) fn encoding(&self) -> &Encoding {
        &self.description.encoding
    }

    pub(crate) fn output(&self) -> Output {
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
