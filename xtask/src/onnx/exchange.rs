//! What goes to `run_exports.py` and comes back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gradflow::prelude::*;
use gradflow_tests::exports::{Case, difference};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Elements travel as text, since JSON has no NaN. `dtype` is NumPy's name.
#[derive(Clone, Serialize, Deserialize)]
pub struct Array {
    pub dtype: String,
    pub dims: Vec<usize>,
    pub elements: Vec<String>,
}

impl Array {
    pub fn of(tensor: &Tensor) -> Result<Self> {
        let dtype = match tensor.dtype() {
            DType::F32 => "float32",
            DType::F64 => "float64",
            DType::I32 => "int32",
            DType::I64 => "int64",
            DType::Bool => "bool",
        };
        let elements = match tensor.dtype().is_float() {
            true => tensor.to_vec::<f64>()?.iter().map(|number| format!("{number:e}")).collect(),
            false => tensor.to_vec::<i64>()?.iter().map(i64::to_string).collect(),
        };
        Ok(Self { dtype: dtype.into(), dims: tensor.dims().into(), elements })
    }

    /// Floats must be close to those of `want`, and all else equal.
    fn difference(&self, want: &Self, least_scale: f64) -> Result<f64> {
        let [got_type, wanted_type] = [self, want].map(|array| format!("{} {:?}", array.dtype, array.dims));
        ensure!(got_type == wanted_type, "it is {got_type}, but should be {wanted_type}");
        if self.dtype.starts_with("float") {
            let numbers = |of: &Self| of.elements.iter().map(|x| x.parse()).collect::<Result<Vec<_>, _>>();
            return difference(&numbers(self)?, &numbers(want)?, least_scale);
        }
        match self.elements.iter().zip(&want.elements).find(|(got, want)| got != want) {
            Some((got, want)) => bail!("an element is {got}, but should be {want}"),
            None => Ok(0.0),
        }
    }
}

pub struct Call {
    pub inputs: Vec<(String, Array)>,
    /// `None` if the call should fail.
    pub outputs: Option<Vec<(String, Array)>>,
}

/// An export, and calls to try it with.
pub struct Trial {
    pub name: String,
    pub export: Vec<u8>,
    pub calls: Vec<Call>,
    pub least_scale: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attempt<T> {
    Done(T),
    Failed(String),
}

/// Unless the file was refused, each call's named outputs.
pub type Outcome = Attempt<Vec<Attempt<Vec<(String, Array)>>>>;

impl Trial {
    pub fn new(case: &Case) -> Result<Self> {
        let named = |ports: &[gradflow::runtime::Port], tensors: &[Tensor]| {
            let pairs =
                ports.iter().zip(tensors).map(|(port, tensor)| Ok((port.name.clone(), Array::of(tensor)?)));
            pairs.collect::<Result<Vec<_>>>()
        };
        let calls = case.calls.iter().map(|inputs| {
            let outputs = case.expected(inputs).map(|outputs| named(case.model.outputs(), &outputs));
            Ok(Call { inputs: named(case.model.inputs(), inputs)?, outputs: outputs.transpose()? })
        });
        Ok(Self {
            name: case.name.clone(),
            export: Onnx::new(&case.model).to_bytes().with_context(|| case.name.clone())?,
            calls: calls.collect::<Result<_>>()?,
            least_scale: case.least_scale,
        })
    }

    /// The largest difference from gradflow, as a share of its output's scale.
    pub fn judge(&self, outcome: Outcome) -> Result<f64> {
        let attempts = match outcome {
            Attempt::Done(attempts) => attempts,
            Attempt::Failed(cause) => bail!("the file was refused: {cause}"),
        };
        ensure!(attempts.len() == self.calls.len(), "some calls were left out");
        let mut largest = 0.0;
        for (number, (call, attempt)) in self.calls.iter().zip(attempts).enumerate() {
            match (&call.outputs, attempt) {
                (None, Attempt::Failed(_)) => {}
                (None, Attempt::Done(_)) => bail!("call {number} should fail"),
                (Some(_), Attempt::Failed(cause)) => bail!("call {number} failed: {cause}"),
                (Some(wanted), Attempt::Done(outputs)) => {
                    ensure!(
                        outputs.iter().map(|x| &x.0).eq(wanted.iter().map(|x| &x.0)),
                        "the outputs' names differ"
                    );
                    for ((name, got), (_, want)) in outputs.iter().zip(wanted) {
                        let found = got.difference(want, self.least_scale);
                        largest = found.with_context(|| format!("`{name}` of call {number}"))?.max(largest);
                    }
                }
            }
        }
        Ok(largest)
    }
}

/// Writes the exports and a list of them with their inputs, whose path it gives.
pub fn write(folder: &Path, group: &str, trials: &[Trial]) -> Result<PathBuf> {
    let mut entries = Vec::new();
    for (number, trial) in trials.iter().enumerate() {
        let path = folder.join(format!("{group}-{number}.onnx"));
        std::fs::write(&path, &trial.export)?;
        let calls: Vec<_> = trial.calls.iter().map(|call| &call.inputs).collect();
        entries.push(json!({ "name": trial.name, "path": path, "calls": calls }));
    }
    let list = folder.join(format!("{group}.json"));
    std::fs::write(&list, serde_json::to_vec(&entries)?)?;
    Ok(list)
}
