//! A table model as ONNX, with its encoding and its decision inside.

mod encode;
#[cfg(all(test, feature = "train"))]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use encode::{codes, features};
use gradflow_graph::{Expr, Graph, shape};
use gradflow_onnx::Onnx;
use gradflow_runtime::{Model, ModelError, Session};

use crate::cell::text::{TRUTHS, trim};
use crate::network::{CODES, FEATURES, OUTPUT};
use crate::schema::{Categories, Kind};
use crate::{Output, Result, TableModel};

/// The position of a category that the model has no level for.
const UNKNOWN: i64 = -1;

impl TableModel {
    /// Writes it as ONNX, whole or not at all, so that raw values go in.
    ///
    /// Each column that the model reads is an input of shape `[batch]`, under its own name: strings for
    /// categories, and doubles for numbers and for dates, as seconds since 1970. NaN is missing. The first
    /// output is the prediction; for classes, the second has their probabilities.
    ///
    /// ```
    /// # #[cfg(feature = "train")] {
    /// use gradflow_tabular::{Options, Table, train};
    ///
    /// let table = Table::from_rows(["area", "rent"], (20..80).map(|area| [area, 12 * area]))?;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("rent.onnx");
    /// train(&table, "rent", &Options::default())?.model.save_onnx(path)?;
    /// # }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save_onnx(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(self.export(&self.end_to_end()?).save(path)?)
    }

    /// The contents of the file that [`save_onnx`](Self::save_onnx) writes.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        Ok(self.export(&self.end_to_end()?).to_bytes()?)
    }

    fn export<'a>(&self, end_to_end: &'a Model) -> Onnx<'a> {
        let mut export = Onnx::new(end_to_end).metadata("target", &self.schema().target.name);
        for column in self.inputs() {
            if let Kind::Category(categories) = &column.kind {
                export = export.text_input(&column.name, spellings(categories), UNKNOWN);
            }
        }
        let classes = self.schema().class_names();
        if classes.is_empty() {
            return export;
        }
        let listed = serde_json::Value::from(classes.clone()).to_string();
        export.text_output(&end_to_end.outputs()[0].name, classes).metadata("classes", listed)
    }

    /// From each column's values to the prediction, with the positions of categories and classes for their names.
    fn end_to_end(&self) -> Result<Model> {
        let graph = Graph::new();
        let inputs = self.inputs().map(|column| match column.kind {
            Kind::Category(_) => (column.name.as_str(), graph.placeholder::<i64>("category", shape![_])),
            _ => (column.name.as_str(), graph.placeholder::<f64>("number", shape![_])),
        });
        let inputs: Vec<(&str, Expr)> = inputs.collect();
        let rows = graph.stack(inputs.iter().map(|(_, input)| input.cast::<f64>()), 1);
        let encoded =
            [(FEATURES, features(&graph, self.encoding(), rows)), (CODES, codes(self.encoding(), rows))];
        let output = copy_networks(&self.graph, &graph, encoded)?;

        let column = |at: usize| output.gather(at as i64, 1).cast::<f64>();
        let outputs = match self.output() {
            Output::Likeliest => vec![output.argmax(1), output],
            Output::Threshold { class, probability } => {
                let wins = column(class).greater_equal(probability);
                vec![if class == 1 { wins } else { !wins }.cast::<i64>(), output]
            }
            Output::Number { centre, scale } => vec![centre + scale * column(0)],
        };
        let names = ["prediction", "probabilities"].map(String::from).map(|mut name| {
            while inputs.iter().any(|(taken, _)| *taken == name) {
                name.push('_');
            }
            name
        });
        Ok(Model::new(&mut Session::new(&graph), inputs, names.iter().map(String::as_str).zip(outputs))?)
    }
}

/// ONNX matches strings exactly. So beside the spellings of training it gets some likely others, if
/// `predict` takes those too.
fn spellings(categories: &Categories) -> BTreeMap<String, i64> {
    let seen = categories.levels.iter().flat_map(|level| &level.spellings).map(String::as_str);
    let truths = TRUTHS.as_flattened().iter().flat_map(|words| words.iter().copied());
    let texts = seen.chain(truths).chain(["0", "1", "", "NA", "N/A", "NaN", "null", "?"]).flat_map(|text| {
        let (bare, small) = (trim(text), trim(text).to_lowercase());
        let initial = small.chars().next().map_or(0, char::len_utf8);
        let capitalized = small[..initial].to_uppercase() + &small[initial..];
        let (whole, decimal) = (bare.strip_suffix(".0").unwrap_or(bare).into(), format!("{bare}.0"));
        [text.into(), bare.into(), bare.to_uppercase(), capitalized, small, whole, decimal]
    });
    texts.filter_map(|text| categories.position(&text).map(|position| (text, position as i64))).collect()
}

/// The `output` of the networks, built again in `graph` on these inputs.
fn copy_networks(networks: &Model, graph: &Graph, inputs: [(&str, Expr); 2]) -> Result<Expr, ModelError> {
    let given = |name: &str| inputs.iter().find(|(known, _)| *known == name).map(|&(_, input)| input);
    let unknown = |name: &str| graph.invalid("export", format!("a table model has no `{name}`"));
    let ports = networks.inputs().iter().map(|port| given(&port.name).unwrap_or_else(|| unknown(&port.name)));
    let mut copies: Vec<Expr> = ports.collect();
    for node in networks.graph().nodes().split_off(copies.len()) {
        let operands: Vec<Expr> = node.inputs.iter().map(|input| copies[input.index()]).collect();
        copies.push(graph.add(node.op.clone(), &operands));
    }
    match networks.outputs().iter().find(|port| port.name == OUTPUT) {
        Some(port) => Ok(copies[networks.graph().id_of(port.expr)?.index()]),
        None => Ok(unknown(OUTPUT)),
    }
}
