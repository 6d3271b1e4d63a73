//! Says how each column is read.

use std::fmt;

use chrono::DateTime;

use super::{Column, Kind, Matching, Quantity, Reason, Schema, Task};
use crate::wording::{aligned, counted, first_few, printable, rounded};

impl Column {
    /// Its name, its type and what it holds.
    pub(crate) fn description(&self) -> [String; 3] {
        let (kind, mut details) = match &self.kind {
            Kind::Number(Quantity { range, unit, .. }) => {
                let [least, greatest] =
                    range.map(|it| if it.to_string().len() <= 8 { it.to_string() } else { rounded(it) });
                let unit = unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
                ("number", format!("{least} to {greatest}{unit}"))
            }
            Kind::Date(Quantity { range, .. }) => ("date", range.map(date).join(" to ")),
            Kind::Category(categories) => {
                let levels = categories.levels.iter().filter(|level| !level.name.is_empty());
                let names: Vec<_> = levels.map(|level| printable(&level.name)).collect();
                let kind = match categories.matching {
                    Matching::Words => "category",
                    Matching::Codes => "code",
                    Matching::Truths => "boolean",
                };
                (kind, format!("{}: {}", counted(names.len(), "value"), first_few(names.into_iter(), 4)))
            }
            Kind::Ignored(reason) => ("left out", reason.to_string()),
        };
        if self.missing > 0 {
            details += &format!("; {} missing", self.missing);
        }
        [printable(&self.name), kind.into(), details]
    }
}

fn date(seconds: f64) -> String {
    let Some(moment) = DateTime::from_timestamp(seconds as i64, 0) else { return rounded(seconds) };
    if (0.0..86_400.0).contains(&seconds) {
        moment.time().to_string()
    } else {
        moment.date_naive().to_string()
    }
}

impl Schema {
    /// A row for the target and for each other column.
    pub(crate) fn description(&self) -> Vec<Vec<String>> {
        let [name, _, details] = self.target.description();
        let target = vec![name, "target".into(), format!("{}, {details}", self.task())];
        [target].into_iter().chain(self.columns.iter().map(|column| column.description().into())).collect()
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&aligned(&self.description()))
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Asked => "as asked",
            Self::Group => "the rows are split by it",
            Self::Empty => "it is empty",
            Self::Constant => "it is constant",
            Self::RowNumber => "it is a row number",
            Self::Identifier => "it is an identifier or free text",
        })
    }
}
