//! `gradflow export`

use std::path::PathBuf;

use gradflow_onnx::Onnx;
use gradflow_runtime::Model;
use gradflow_tabular::schema::Kind;
use gradflow_tabular::{Error, Problem, TableModel};

use crate::console::say;
use crate::failure::Failure;
use crate::outputs;

#[derive(clap::Args)]
pub struct Args {
    /// A model that `gradflow train` wrote, or any other that gradflow saved
    model: PathBuf,
    /// Where to write it
    #[arg(long, value_name = "FILE")]
    onnx: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        outputs::check("--onnx", "the export", &self.onnx, &[("the model", Some(&self.model))])?;
        let inputs = self.export()?;
        say(format_args!(
            "Saved the export to {}. Its inputs:\n  {}",
            self.onnx.display(),
            inputs.join("\n  ")
        ));
        Ok(())
    }

    /// Gives a line on each input.
    fn export(&self) -> Result<Vec<String>, Error> {
        let model = match TableModel::load(&self.model) {
            Err(error) if matches!(error.problem(), Problem::NotATableModel) => {
                let model = Model::load(&self.model)?;
                Onnx::new(&model).save(&self.onnx)?;
                return Ok(model.inputs().iter().map(ToString::to_string).collect());
            }
            loaded => loaded?,
        };
        model.save_onnx(&self.onnx)?;
        let lines = model.schema().inputs().into_iter().map(|column| {
            let holds = match column.kind {
                Kind::Category(_) => "strings",
                Kind::Date(_) => "doubles, in seconds since 1970; NaN if missing",
                _ => "doubles; NaN if missing",
            };
            format!("{}: {holds}", column.name.escape_debug())
        });
        Ok(lines.collect())
    }
}
