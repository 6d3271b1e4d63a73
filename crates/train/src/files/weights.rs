//! Weights by name, to and from other libraries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gradflow_graph::{Tensor, Variable, with_dtype};
use gradflow_nn::variables_of;
use gradflow_runtime::Session;

use super::tensors::{self, Metadata, RESERVED};
use crate::error::require;
use crate::{Result, TrainError, Trainer};

/// Writes these variables, such as `layer.variables()`, to a safetensors file under their full names.
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_runtime::Session;
/// use gradflow_train::{WeightFile, save_weights};
///
/// # let folder = tempfile::tempdir()?;
/// let (graph, path) = (Graph::new(), folder.path().join("w.safetensors"));
/// let w = graph.variable::<f32>("w", [1, 2]);
/// save_weights(&mut Session::new(&graph), [w], &path)?;
/// assert!(WeightFile::read(path)?.names().eq(["w"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn save_weights(
    session: &mut Session,
    variables: impl IntoIterator<Item = Variable>,
    path: impl AsRef<Path>,
) -> Result<()> {
    let named = |variable: Variable| Ok((variable.name()?, session.get(variable)?));
    let values = variables.into_iter().map(named).collect::<Result<BTreeMap<_, _>>>()?;
    require!(!values.is_empty(), "there are no variables to save; a layer has none until it is applied");
    tensors::write(path.as_ref(), values.iter().map(|(name, value)| (name.clone(), value)), Metadata::new())
}

impl Trainer {
    /// Writes the variables that [`predict`](Self::predict) reads to a safetensors file, for a [`WeightFile`]
    /// or another library. Running statistics are among them, and the optimizer's state is not.
    pub fn save_weights(&mut self, path: impl AsRef<Path>) -> Result<()> {
        save_weights(&mut self.session, variables_of(self.task.output)?, path)
    }
}

/// The tensors of a safetensors file, on their way into the variables of the same names.
///
/// f16 and bf16 widen, and other types convert as feeds do. Unless told otherwise, every trainable variable
/// must get a tensor and every tensor must have a variable, so that a misspelt name is an error.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Dense};
/// use gradflow_runtime::Session;
/// use gradflow_train::WeightFile;
///
/// let graph = Graph::new();
/// graph.placeholder::<f32>("x", shape![_, 3]).apply(Dense::new(2));
/// let mut session = Session::new(&graph);
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/linear.safetensors");
/// // PyTorch keeps a linear layer's weights as [outputs, inputs].
/// WeightFile::read(path)?
///     .transpose("fc.weight")
///     .rename("fc.weight", "dense/weights")
///     .rename("fc.bias", "dense/bias")
///     .load_into(&mut session)?;
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[derive(Debug, Clone)]
#[must_use = "nothing is loaded before `load_into`"]
pub struct WeightFile {
    path: PathBuf,
    tensors: BTreeMap<String, Result<Tensor, String>>,
    /// The first mistake in the chain of calls.
    mistake: Option<String>,
    allows_missing: bool,
    allows_unused: bool,
}

impl WeightFile {
    /// Reads a file from any library. Of a gradflow checkpoint, it takes the variables.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let mut tensors = tensors::read(path.as_ref())?.tensors;
        tensors.retain(|name, _| !name.starts_with(RESERVED));
        Ok(Self {
            path: path.as_ref().into(),
            tensors,
            mistake: None,
            allows_missing: false,
            allows_unused: false,
        })
    }

    /// The names of its tensors, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tensors.keys().map(String::as_str)
    }

    /// Gives a tensor another name.
    pub fn rename(self, name: &str, new_name: &str) -> Self {
        self.edit(name, |file, tensor| match file.tensors.insert(new_name.into(), tensor) {
            None => Ok(()),
            Some(_) => Err(format!("two tensors would be named `{new_name}`")),
        })
    }

    /// Swaps the axes of a matrix.
    pub fn transpose(self, name: &str) -> Self {
        self.permute(name, [1, 0])
    }

    /// Reorders a tensor's axes: axis `i` becomes what axis `order[i]` was.
    pub fn permute(self, name: &str, order: impl AsRef<[usize]>) -> Self {
        self.edit(name, |file, tensor| {
            let permuted = tensor.and_then(|tensor| permuted(&tensor, order.as_ref()));
            file.tensors.insert(name.into(), permuted);
            Ok(())
        })
    }

    /// Leaves a tensor out.
    pub fn skip(self, name: &str) -> Self {
        self.edit(name, |_, _| Ok(()))
    }

    /// Lets trainable variables that the file lacks keep their values, as for a new last layer.
    pub fn allow_missing(self) -> Self {
        Self { allows_missing: true, ..self }
    }

    /// Passes over tensors that the graph has no variable for, such as an optimizer's state.
    pub fn allow_unused(self) -> Self {
        Self { allows_unused: true, ..self }
    }

    /// Takes a tensor out and hands it to `change`.
    fn edit(
        mut self,
        name: &str,
        change: impl FnOnce(&mut Self, Result<Tensor, String>) -> Result<(), String>,
    ) -> Self {
        let outcome = match self.tensors.remove(name) {
            Some(tensor) => change(&mut self, tensor),
            None => Err(format!("it has no tensor `{name}`, only {}", listed(self.names()))),
        };
        Self { mistake: self.mistake.or(outcome.err()), ..self }
    }

    /// Sets the variables: all of them or, after an error, none.
    pub fn load_into(&self, session: &mut Session) -> Result<()> {
        self.load(session).map_err(|cause| TrainError::Mismatch { path: self.path.clone(), cause })
    }

    fn load(&self, session: &mut Session) -> Result<(), String> {
        self.mistake.clone().map_or(Ok(()), Err)?;
        let graph = session.graph().clone();
        let variable = |name: &str| graph.find(name).and_then(|found| found.as_variable());
        let trainable = graph.trainable_variables().into_iter().filter_map(|variable| variable.name().ok());
        let missing: Vec<_> = trainable.filter(|name| !self.tensors.contains_key(name)).collect();
        let unused: Vec<_> = self.names().filter(|name| variable(name).is_none()).collect();

        let mut faults = Vec::new();
        if !self.allows_missing && !missing.is_empty() {
            faults.push(format!(
                "it has no tensor for {} (see `rename` and `allow_missing`)",
                listed(&missing)
            ));
        }
        if !self.allows_unused && !unused.is_empty() {
            faults.push(format!(
                "no variable takes {} (see `rename`, `skip` and `allow_unused`)",
                listed(&unused)
            ));
        }
        if faults.is_empty() && unused.len() == self.tensors.len() {
            faults.push("none of its tensors is named as a variable is".into());
        }
        if !faults.is_empty() {
            return Err(faults.join(", and "));
        }

        let mut values = Vec::new();
        for (name, tensor) in self.tensors.iter().filter(|(name, _)| variable(name).is_some()) {
            values.push((name, tensor.as_ref().map_err(|cause| format!("`{name}`: {cause}"))?));
        }
        session.set_all(values).map_err(|cause| cause.to_string())
    }
}

fn permuted(tensor: &Tensor, order: &[usize]) -> Result<Tensor, String> {
    let order = gradflow_graph::Permutation::Order(order.into()).order(tensor.dims().len())?;
    let permuted =
        with_dtype!(tensor.dtype(), T => tensor.view::<T>().map(|view| view.permuted_axes(order).into()));
    permuted.map_err(|cause| cause.to_string())
}

fn listed(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    const LISTED: usize = 10;
    let mut names = names.into_iter();
    let mut listed: Vec<_> = names.by_ref().take(LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    listed.extend(names.next().map(|_| format!("{} more", 1 + names.count())));
    listed.join(", ")
}
