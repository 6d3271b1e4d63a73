//! The records of a file that have any text, each with its line.

use std::io::{Read, Take};

use csv::{ErrorKind, StringRecord};

use super::layout::parser;
use super::lines::Lines;
use crate::cell::text::is_blank;
use crate::error::io_cause;
use crate::limits::MAX_ROW_BYTES;
use crate::{Error, Place, Problem, Result};

#[derive(Default, Clone)]
pub(super) struct Record {
    pub(super) cells: StringRecord,
    pub(super) line: u64,
}

pub(super) struct Records<'a> {
    parser: csv::Reader<Take<Lines<'a>>>,
    pub(super) separator: char,
    pub(super) place: Place,
    /// Empty until the header is read.
    pub(super) names: Vec<String>,
    /// The first line of bare separators, and how many there were.
    pub(super) empty: Option<(u64, usize)>,
}

impl<'a> Records<'a> {
    pub(super) fn new(lines: Lines<'a>, separator: u8, place: Place) -> Self {
        Self {
            parser: parser(lines.take(0), separator),
            separator: separator.into(),
            place,
            names: Vec::new(),
            empty: None,
        }
    }

    /// False at the end.
    pub(super) fn read(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            let start = self.parser.position().line();
            self.parser.get_mut().set_limit(MAX_ROW_BYTES as u64);
            let outcome = self.parser.read_record(&mut record.cells);
            if self.parser.get_ref().limit() == 0 {
                return Err(self.place.clone().line(start).error(Problem::RowTooLong));
            } else if !outcome.map_err(|error| self.explain(error))? {
                return Ok(false);
            }
            let (end, text) = (self.parser.position().line(), record.cells.as_slice());
            // Every line has an end, so only an open quote makes the parser look past the last.
            let is_open = self.parser.get_ref().get_ref().is_exhausted;
            let breaks = if end > start + 1 || is_open { text.matches('\n').count() } else { 0 };
            record.line = end - breaks as u64 - u64::from(!is_open);
            if breaks > 0 {
                self.check_quotes(record, is_open)?;
            }
            // In a table of one column, `""` is how a missing value is written.
            if !is_blank(text) || (self.names.len() == 1 && text.is_empty()) {
                self.mend_spaced_quotes(&mut record.cells);
                return Ok(true);
            }
            if record.cells.len() > 1 && !self.names.is_empty() {
                self.empty.get_or_insert((record.line, 0)).1 += 1;
            }
        }
    }

    fn explain(&self, error: csv::Error) -> Error {
        match error.kind() {
            ErrorKind::Utf8 { err, .. } => {
                self.place_of(self.parser.position().line() - 1, err.field()).error(Problem::Encoding)
            }
            _ => self.place.clone().error(Problem::Read(io_cause(error))),
        }
    }

    pub(super) fn place_of(&self, line: u64, column: usize) -> Place {
        Place { column: self.names.get(column).cloned(), ..self.place.clone().line(line) }
    }

    /// Two stray quotes make one cell of the rows between them, which the parser cannot know.
    fn check_quotes(&self, record: &Record, is_open: bool) -> Result<()> {
        let holds_rows = |cell: &str| {
            let separators = cell.matches(self.separator).count();
            separators >= 3 && separators == cell.matches('\n').count() * self.names.len().saturating_sub(1)
        };
        match record.cells.iter().position(holds_rows).or(is_open.then(|| record.cells.len() - 1)) {
            Some(column) => Err(self.place_of(record.line, column).error(Problem::OpenQuote)),
            None => Ok(()),
        }
    }

    /// In `1, "a, b"` the parser takes the quotes as text, since a space comes first.
    fn mend_spaced_quotes(&self, cells: &mut StringRecord) {
        if !cells.as_slice().contains('"') {
            return;
        }
        let (mut mended, mut parts) = (StringRecord::new(), cells.iter());
        while let Some(part) = parts.next() {
            let Some(opened) = part.strip_prefix(' ').and_then(|rest| rest.trim_start().strip_prefix('"'))
            else {
                mended.push_field(part);
                continue;
            };
            let (mut cell, mut quotes) = (opened.to_owned(), opened.matches('"').count());
            while quotes % 2 == 0 {
                let Some(next) = parts.next() else { return };
                cell.push(self.separator);
                cell.push_str(next);
                quotes += next.matches('"').count();
            }
            let Some(inner) = cell.trim_end().strip_suffix('"') else { return };
            mended.push_field(&inner.replace("\"\"", "\""));
        }
        *cells = mended;
    }
}
