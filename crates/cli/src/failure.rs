//! From an error to a message, a hint and an exit code.

use std::io::ErrorKind;
use std::process::ExitCode;

use gradflow_runtime::{FormatError, ModelError};
use gradflow_tabular::{Error, Problem};

use crate::console::say;

#[derive(Clone, Copy)]
pub enum Status {
    /// The reader of the output has all that it wants.
    PipeClosed = 0,
    /// The table's contents are at fault.
    Data = 1,
    /// The command line is at fault. clap uses the same code.
    Usage = 2,
    /// A file cannot be read or written, or is not a model.
    File = 3,
    /// What a shell gives a command that Ctrl-C ended.
    Interrupted = 130,
}

pub struct Failure {
    status: Status,
    message: String,
    hint: Option<String>,
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Status::Usage, message)
    }

    pub fn report(self) -> ExitCode {
        match self.status {
            Status::PipeClosed => {}
            Status::Interrupted => say(self.message),
            _ => say(format_args!("error: {}", self.message)),
        }
        self.hint.into_iter().for_each(|hint| say(format_args!("hint: {hint}")));
        ExitCode::from(self.status as u8)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.problem() {
            Problem::Write(cause) if cause.kind() == ErrorKind::BrokenPipe => Status::PipeClosed,
            Problem::UnknownColumn { .. } | Problem::Setting(_) | Problem::TooManyWeights(_) => Status::Usage,
            Problem::Read(_) | Problem::Write(_) | Problem::Model(_) => Status::File,
            Problem::NotATableModel | Problem::NewerModel(_) | Problem::MalformedModel(_) => Status::File,
            Problem::Onnx(_) => Status::File,
            _ => Status::Data,
        };
        Self { status, message: error.to_string(), hint: hint(&error) }
    }
}

/// The options that help, of which the library knows nothing.
fn hint(error: &Error) -> Option<String> {
    Some(String::from(match error.problem() {
        Problem::Read(cause) if cause.kind() == ErrorKind::NotFound => {
            "check the path and the working folder"
        }
        Problem::Read(cause) if cause.kind() == ErrorKind::IsADirectory => "name a CSV file inside it",
        Problem::Model(ModelError::Format { cause: FormatError::NotAModel, .. }) => {
            "give the file that `gradflow train --out` wrote; the model comes before the table"
        }
        Problem::AmbiguousNumber { .. } => "add `--decimal point` or `--decimal comma`",
        Problem::AmbiguousDate(_) => "add `--dates day-first` or `--dates month-first`",
        Problem::Binary | Problem::Encoding => {
            "or name the encoding, as in `--encoding utf-16le` or `--encoding windows-1252`"
        }
        Problem::StrayCell { expected, is_target: false, .. } => {
            let column = shell_word(error.place().column.as_deref()?);
            let own = expected.trim_start_matches("a ");
            return Some(format!(
                "or add `--type {column}={own}` to take such cells as missing, or `--type {column}=category`"
            ));
        }
        Problem::StrayCell { .. } => "or add `--task classification` if the values are classes",
        Problem::NoFeatures(_) => {
            "`--type COLUMN=number` or `--type COLUMN=category` keeps a column that was left out"
        }
        Problem::UnknownColumn { known: found, .. } | Problem::MissingColumns { found, .. } if matches!(&found[..], [only] if only.contains(|letter: char| !letter.is_alphanumeric())) => {
            "each line was read as one cell; name the separator with `--separator`, or save the file as CSV"
        }
        Problem::MissingColumns { .. } => {
            "rename or add columns; `gradflow inspect MODEL` lists those of the model"
        }
        Problem::TooManyClasses(_) => "`--task regression` predicts a number instead",
        _ => return None,
    }))
}

fn shell_word(name: &str) -> String {
    match name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter)) {
        true => name.into(),
        false => format!("{name:?}"),
    }
}
