//! `gradflow train`

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use gradflow_tabular::{Ending, Options, Prepared, Table, TableModel, Training, Validation};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::{print, say, warn};
use crate::datasets::Dataset;
use crate::failure::{Failure, Status};
use crate::input::Input;
use crate::interrupt;
use crate::outputs::{self, beside_any_file};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// A CSV file, which may be gzipped, or `-` for standard input
    #[arg(required_unless_present = "dataset")]
    file: Option<PathBuf>,
    /// Train on built-in data instead of a file
    #[arg(long, value_name = "NAME", ignore_case = true, conflicts_with = "file")]
    dataset: Option<Dataset>,
    /// The column to predict
    #[arg(long, value_name = "COLUMN", required_unless_present_any = ["dataset", "like"])]
    target: Option<String>,
    /// Where to save the model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Also write a page with loss curves, mistakes, and which columns matter
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        self.check_outputs()?;
        let prepared = self.prepare()?;
        interrupt::listen();
        say(prepared.schema());
        warn(prepared.warnings());
        let warned = prepared.warnings().len();

        let training = train_with_bar(prepared)?;
        warn(&training.warnings[warned..]);
        let summary = training.model.summary();
        let place =
            |path: &Path| if summary.ending == Ending::Stopped { beside_any_file(path) } else { path.into() };
        let out = place(&self.out);
        training.model.save(&out)?;
        print(format_args!("Scores on {}\n{}", summary.scored_rows(), summary.scores))?;
        if let Some(report) = self.report.as_deref().map(place) {
            let written = gradflow_runtime::write_atomically(&report, training.report()?.as_bytes());
            written.map_err(|cause| Failure::new(Status::File, format!("{cause}; the model is saved")))?;
            say(format_args!("\nWrote the report to {}", report.display()));
        }
        let (gap, out) = (if self.report.is_some() { "" } else { "\n" }, out.display());
        match summary.ending {
            Ending::Finished => say(format_args!("{gap}Saved the model to {out}")),
            Ending::TimeLimit => {
                say(format_args!("{gap}Reached the time limit; saved the best model so far to {out}"))
            }
            Ending::Stopped => {
                let message = format!("{gap}Interrupted; saved the best model so far to {out}");
                return Err(Failure::new(Status::Interrupted, message));
            }
        }
        Ok(())
    }

    fn prepare(&self) -> Result<Prepared, Failure> {
        let like = self.settings.like.as_ref().map(TableModel::load).transpose()?;
        let mut options =
            Options { like: like.map(|model| model.schema().clone()), ..self.settings.options() };
        let named = self.target.clone().or_else(|| Some(options.like.as_ref()?.target.name.clone()));
        let (table, target): (Table, String) = match (self.dataset, &self.file, named) {
            (Some(dataset), _, named) => {
                dataset.load().map(|(table, usual)| (table, named.unwrap_or(usual.into())))?
            }
            (None, Some(file), Some(target)) => (self.input.read(file, vec![target.clone()])?, target),
            _ => unreachable!("clap requires a file and a target, or a data set"),
        };
        if let Some(file) = &self.settings.validation {
            options.validation = Validation::Table(Box::new(self.input.read(file, table.names().to_vec())?));
        }
        let prepared = Prepared::new(&table, &target, &options)?;
        say(format_args!("Read {} rows with these columns:", table.len()));
        Ok(prepared)
    }

    fn check_outputs(&self) -> Result<(), Failure> {
        let Settings { validation, like, .. } = &self.settings;
        let mut taken =
            vec![("the table", self.file.as_deref()), ("the validation table", validation.as_deref())];
        outputs::check("--out", "the model", &self.out, &taken)?;
        taken.extend([("the model", Some(&*self.out)), ("the earlier model", like.as_deref())]);
        self.report.iter().try_for_each(|report| outputs::check("--report", "the report", report, &taken))
    }
}

/// The bar is drawn only on a terminal.
fn train_with_bar(prepared: Prepared) -> Result<Training, Failure> {
    const TICKS: u64 = 1000;
    let style = ProgressStyle::with_template("Training {bar:40} {percent}%, {eta} left")
        .expect("the template is valid");
    let bar = ProgressBar::new(TICKS).with_style(style);
    let training = prepared.train(|done| {
        bar.set_position((done * TICKS as f64) as u64);
        if interrupt::is_asked() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    bar.finish_and_clear();
    Ok(training?)
}
