//! The commands that use a saved model.

use std::io;
use std::path::PathBuf;

use gradflow_tabular::{TableModel, Threshold};
use serde_json::json;

use crate::console::{print, warn};
use crate::failure::Failure;
use crate::input::Input;
use crate::settings::threshold;

/// A model and a table to apply it to.
#[derive(clap::Args)]
struct Subject {
    /// A model that `gradflow train` wrote
    model: PathBuf,
    /// A CSV file, which may be gzipped, or `-` for standard input
    file: PathBuf,
    /// Predict the second of two classes, or CLASS, from this probability on
    #[arg(long, value_name = "[CLASS=]P", value_parser = threshold)]
    threshold: Option<Threshold>,
}

impl Subject {
    /// The model, and the names of its columns.
    fn load(&self) -> Result<(TableModel, Vec<String>), Failure> {
        let mut model = TableModel::load(&self.model)?;
        if let Some(threshold) = &self.threshold {
            model.set_threshold(threshold)?;
        }
        let columns = model.schema().columns.iter().chain([&model.schema().target]);
        let names = columns.map(|column| column.name.clone()).collect();
        Ok((model, names))
    }
}

#[derive(clap::Args)]
pub struct Evaluate {
    #[command(flatten)]
    subject: Subject,
    /// Print the scores as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

impl Evaluate {
    pub fn run(self) -> Result<(), Failure> {
        let (model, names) = self.subject.load()?;
        let evaluation = model.evaluate(&self.input.read(&self.subject.file, names)?)?;
        warn(&evaluation.warnings);
        match self.json {
            true => print(format_args!("{:#}\n", json!(evaluation.scores))),
            false => {
                print(format_args!("Scores on {}\n{}", evaluation.scores.counted_rows(), evaluation.scores))
            }
        }
    }
}

#[derive(clap::Args)]
pub struct Predict {
    #[command(flatten)]
    subject: Subject,
    /// Copy this column to the front of the output; may be repeated
    #[arg(long, value_name = "COLUMN")]
    id: Vec<String>,
    #[command(flatten)]
    input: Input,
}

impl Predict {
    pub fn run(self) -> Result<(), Failure> {
        let (model, names) = self.subject.load()?;
        let reader = self.input.open(&self.subject.file, names)?;
        warn(&model.predict_csv(reader, &self.id, io::stdout().lock())?);
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Inspect {
    /// A model that `gradflow train` wrote
    model: PathBuf,
}

impl Inspect {
    pub fn run(self) -> Result<(), Failure> {
        print(TableModel::load(self.model)?)
    }
}
