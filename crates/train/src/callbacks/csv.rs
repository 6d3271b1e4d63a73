use std::path::PathBuf;

use gradflow_runtime::write_atomically;

use super::pace::Pace;
use crate::folder::make_folder_for;
use crate::{Callback, History, Progress, Result};

/// Keeps the [`History`] in a CSV file, with a line for each epoch. Add it after callbacks that record.
///
/// The file is replaced as a whole, so after a resume it holds each epoch once.
///
/// ```
/// use gradflow_train::{CsvLog, Data, Fit};
///
/// # let graph = gradflow_graph::Graph::new();
/// # let x = graph.placeholder::<f32>("x", gradflow_graph::shape![_]);
/// # let task = gradflow_train::Task::regression(x, graph.variable::<f32>("slope", 0) * x);
/// # let mut trainer = task.minimize(gradflow_optim::Adam::new(0.1))?;
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("history.csv");
/// trainer.fit(Data::new([1, 2], [2, 4]), Fit::epochs(3).callback(CsvLog::new(&path)))?;
/// assert!(std::fs::read_to_string(path)?.starts_with("epoch,loss\n1,10.0\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use = "pass it to `Fit::callback`"]
pub struct CsvLog {
    path: PathBuf,
    pace: Pace,
}

impl CsvLog {
    /// A log at this path, whose folder is made if need be.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), pace: Pace::default() }
    }

    fn write(&self, history: &History) -> Result<()> {
        // A run that fails at once must not wipe out the log of an earlier one.
        if history.epochs() > 0 {
            make_folder_for(&self.path)?;
            write_atomically(&self.path, history.to_csv().as_bytes())?;
        }
        Ok(())
    }
}

impl Callback for CsvLog {
    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        if self.pace.is_due() { self.write(&progress.history) } else { Ok(()) }
    }

    fn finish(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        self.write(&progress.history)
    }
}

impl History {
    /// A header and a line for each epoch, from 1. Numbers keep all their digits, and NaN is an empty cell.
    pub fn to_csv(&self) -> String {
        let mut text = self.iter().fold("epoch".to_owned(), |line, (name, _)| line + "," + &text_cell(name));
        for epoch in 0..self.epochs() {
            text += &format!("\n{}", epoch + 1);
            for value in self.iter().map(|(_, values)| values[epoch]) {
                text += &if value.is_nan() { ",".into() } else { format!(",{value:?}") };
            }
        }
        text + "\n"
    }
}

fn text_cell(text: &str) -> String {
    // A spreadsheet would run these as formulas.
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    if text.contains([',', ';', '"', '\n', '\r']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}
