//! Models: what is left of a session when only prediction matters.

mod builder;
mod error;
mod file;
mod freeze;
mod outputs;
mod port;
mod predict;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use error::{FormatError, ModelError};
use gradflow_graph::{Expr, Graph, Node};
pub use outputs::{OutputNames, ValuesMut};
pub use port::Port;
use port::Ports;
use predict::Predictor;

use crate::{Session, write_atomically};

/// A trained function from named inputs to named outputs, which saves to one file and serves many threads.
///
/// It holds only what its outputs need when predicting, with the variables' values as constants. It has
/// no state, so the same inputs always give the same outputs.
///
/// ```
/// use gradflow_graph::{Graph, shape, tensor};
/// use gradflow_runtime::{Model, Session};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_, 2]);
/// let y = x.matmul(graph.variable::<f32>("w", [[1], [10]]));
/// let mut session = Session::new(&graph);
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("line.gradflow");
/// Model::new(&mut session, [("x", x)], [("y", y)])?.save(&path)?;
///
/// // In another program, which needs none of the code above:
/// let model = Model::load(&path)?;
/// assert_eq!(model.predict([("x", [[1, 2], [3, 4]])], "y")?, tensor![[21f32], [43.]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Model {
    inputs: Ports,
    outputs: Ports,
    /// Those after the inputs. Callers may add more to the graph, which are no part of the model.
    nodes: Vec<Arc<Node>>,
    attachments: BTreeMap<String, Vec<u8>>,
    predictor: Predictor,
}

impl Model {
    /// Copies from `session` what it takes to compute `outputs` from `inputs` when predicting.
    ///
    /// An input may be any node; whatever lies before it is left out, as are training-only branches,
    /// optimizers and assignments. It is an error if an output needs a placeholder that is not among
    /// the inputs, a custom op, a random draw or the value of an assignment.
    pub fn new<'a>(
        session: &mut Session,
        inputs: impl IntoIterator<Item = (&'a str, Expr)>,
        outputs: impl IntoIterator<Item = (&'a str, Expr)>,
    ) -> Result<Self, ModelError> {
        freeze::freeze(session, &Vec::from_iter(inputs), &Vec::from_iter(outputs))
    }

    /// Writes it to one file, as [`write_atomically`] does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), ModelError> {
        Ok(write_atomically(path, &self.to_bytes())?)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::encode(self)
    }

    /// Reads a saved model. Nothing in the file is run, and one that is damaged or too new is an error.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ModelError> {
        let path = path.as_ref();
        let bytes = file::read(path).map_err(|cause| crate::FileError::Read { path: path.into(), cause })?;
        file::decode(&bytes).map_err(|cause| ModelError::Format { path: Some(path.into()), cause })
    }

    /// [`load`](Self::load) from the contents of a file, such as those of `include_bytes!`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelError> {
        file::decode(bytes).map_err(|cause| ModelError::Format { path: None, cause })
    }

    /// Keeps `bytes` in the model's file, under its checksum, in place of any with the same name.
    ///
    /// ```
    /// # use gradflow_runtime::{Graph, Model, Session};
    /// # let graph = Graph::new();
    /// # let x = graph.placeholder::<f32>("x", [2]);
    /// let mut model = Model::new(&mut Session::new(&graph), [("x", x)], [("class", x.argmax(0))])?;
    /// model.attach("classes", "cat\ndog");
    /// let loaded = Model::from_bytes(&model.to_bytes())?;
    /// assert_eq!(loaded.attachment("classes"), Some(&b"cat\ndog"[..]));
    /// # Ok::<(), gradflow_runtime::ModelError>(())
    /// ```
    pub fn attach(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.attachments.insert(name.into(), bytes.into());
    }

    /// The bytes attached under this name.
    pub fn attachment(&self, name: &str) -> Option<&[u8]> {
        self.attachments.get(name).map(Vec::as_slice)
    }

    /// Every attachment, in the order of their names.
    pub fn attachments(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.attachments.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
    }

    /// Its inputs, in the order in which they were listed.
    pub fn inputs(&self) -> &[Port] {
        self.inputs.all()
    }

    /// Its outputs, in the order in which they were listed.
    pub fn outputs(&self) -> &[Port] {
        self.outputs.all()
    }

    /// Its own graph: a placeholder for each input, in order, and then the constants and ops that the
    /// outputs need. A constant that was a variable keeps its name.
    pub fn graph(&self) -> &Graph {
        self.predictor.graph()
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("inputs", &self.inputs())
            .field("outputs", &self.outputs())
            .field("attachments", &self.attachments.keys())
            .finish_non_exhaustive()
    }
}
