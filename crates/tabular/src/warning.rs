use std::fmt;

use indexmap::IndexMap;

use crate::Place;
use crate::wording::{counted, quoted};

/// Something in the input that did not stop the work, but that its owner should know.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// Where it first happened.
    pub place: Place,
    /// The text found there.
    pub example: String,
    /// How many rows it happened in.
    pub count: usize,
}

/// What a [`Warning`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// Lines above the header were skipped.
    Title,
    /// A row of units below the header was skipped.
    Units,
    /// Totals or notes below the table were skipped.
    Footer,
    /// Copies of the header among the rows were skipped.
    RepeatedHeader,
    /// Rows of bare separators were skipped.
    EmptyRows,
    /// Rows without a target were left out.
    NoTarget,
    /// Classes have a single row each, as a mistyped label does.
    LoneClass,
    /// A category was not seen in training.
    UnseenCategory,
    /// A label is not among the model's classes.
    UnseenLabel,
    /// A cell is empty in a column that never was in training.
    UnseenGap,
    /// A number is far outside those of training.
    OutOfRange,
    /// An infinity, a spreadsheet error or a word among numbers was taken as missing.
    Unreadable,
    /// A column with many numbers was taken as categories.
    PartlyNumbers,
    /// One column alone predicts the target almost perfectly.
    GivesAway,
    /// Many rows are copies of others. Each is held out together with its original.
    CopiedRows,
    /// The split that was asked for holds out copies of rows that are trained on.
    SharedRows,
    /// The model does no better on held-out rows than a constant guess.
    NothingLearned,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, rows, lines) =
            (quoted(&self.example), counted(self.count, "row"), counted(self.count, "line"));
        let message = match self.kind {
            WarningKind::Title => format!("skipped {lines} above the header, from {text}"),
            WarningKind::Units => format!("skipped {text} as a row of units"),
            WarningKind::Footer => format!("skipped {lines} of totals or notes at the end, from {text}"),
            WarningKind::RepeatedHeader => format!("skipped {lines} repeating the header"),
            WarningKind::EmptyRows => format!("skipped {lines} with only separators"),
            WarningKind::NoTarget => format!("left out {rows} with no target"),
            WarningKind::LoneClass => {
                format!("{rows} with a class that no other row has, such as {text}; check the spelling")
            }
            WarningKind::UnseenCategory => {
                format!("{rows} with a category not seen in training, such as {text}, taken as unknown")
            }
            WarningKind::UnseenLabel => format!("{rows} with a class not seen in training, such as {text}"),
            WarningKind::UnseenGap => format!("{rows} with no value, though training always had one"),
            WarningKind::OutOfRange => {
                format!("{rows} far outside the range of training, such as {text}; check the units")
            }
            WarningKind::Unreadable => {
                format!("{rows} with no usable value, such as {text}, taken as missing")
            }
            WarningKind::PartlyNumbers => {
                format!("many cells are numbers, but {rows} like {text} make it a column of categories")
            }
            WarningKind::GivesAway => {
                "it alone gives the target away; it is kept, so ignore it if new rows will not have it".into()
            }
            WarningKind::CopiedRows => {
                format!("found {rows} copied from others; each is held out together with its original")
            }
            WarningKind::SharedRows => {
                format!("{rows} both held out and trained on, so the scores are too good; remove the copies")
            }
            WarningKind::NothingLearned => "the model is no better than the baseline on held-out rows".into(),
        };
        write!(f, "{}{message}", self.place)
    }
}

/// One warning for each kind and column, however many rows it is about.
#[derive(Debug, Clone, Default)]
pub(crate) struct Warnings(IndexMap<(WarningKind, Option<String>), Warning>);

impl Warnings {
    pub(crate) fn add(&mut self, kind: WarningKind, place: Place, example: &str, count: usize) {
        let entry = self.0.entry((kind, place.column.clone()));
        entry.or_insert_with(|| Warning { kind, place, example: example.into(), count: 0 }).count += count;
    }
}

impl From<Warnings> for Vec<Warning> {
    fn from(warnings: Warnings) -> Self {
        warnings.0.into_values().collect()
    }
}
