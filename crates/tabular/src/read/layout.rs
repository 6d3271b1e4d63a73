//! Finds the separator and the header in a file's first lines.

use std::collections::HashSet;
use std::io::Read;

use csv::StringRecord;

use crate::cell::text::{is_blank, is_missing_quantity, name_key, trim};
use crate::cell::{Decimal, number};

/// The later wins a tie: a comma is more often part of a cell than the others are.
const SEPARATORS: [u8; 5] = [b' ', b',', b'|', b';', b'\t'];
const SAMPLED_RECORDS: usize = 100;

pub(super) fn parser<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(source)
}

pub(super) fn filled(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().map(trim).filter(|cell| !cell.is_empty())
}

/// The number of cells up to the last that has text.
pub(super) fn reach(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| is_blank(cell)).count()
}

pub(super) struct Layout {
    pub(super) separator: u8,
    /// The records that have any text, from the top.
    records: Vec<StringRecord>,
    /// The header's position among them.
    pub(super) header: usize,
    /// How many of the expected names it has.
    hits: usize,
}

impl Layout {
    /// None if there is no text.
    pub(super) fn find(head: &str, separator: Option<u8>, expected: &[String]) -> Option<Self> {
        let expected = expected.iter().map(|name| name_key(name)).collect();
        let layout = |separator| Self::with(head, separator, &expected);
        if let Some(separator) = separator {
            return layout(separator);
        }
        let rank = |it: &Self| {
            let is_wide = it.names().len() > 1;
            let has_words = it.has_names() && filled(it.names()).any(|name| number::read(name).is_none());
            (it.hits, is_wide && has_words, it.fitting_records(), is_wide)
        };
        SEPARATORS.into_iter().filter_map(layout).filter(Self::is_credible).max_by_key(rank)
    }

    fn with(head: &str, separator: u8, expected: &HashSet<String>) -> Option<Self> {
        let records = parser(head.as_bytes(), separator).into_records().map_while(Result::ok);
        let records: Vec<_> = records.filter(|record| reach(record) > 0).take(SAMPLED_RECORDS).collect();
        let mut widths: Vec<usize> = records.iter().map(StringRecord::len).collect();
        widths.sort_unstable();
        let usual = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?[0];
        let is_used =
            |column: &usize| records.iter().any(|it| it.get(*column).is_some_and(|cell| !is_blank(cell)));
        let used = (0..usual).filter(is_used).count();
        // A title fills few cells, whether or not it is padded. An index column has no name.
        let is_full = |record: &StringRecord| {
            4 * (filled(record).count() + usize::from(is_blank(&record[0]))) >= 3 * used
                && !(record[0].starts_with("# ") && record.len() != usual)
        };
        let first_full = records.iter().position(is_full).unwrap_or(0);

        // Below a full row, an expected name could be just a value.
        let could_be_header = |at: &usize| {
            let mut cells = records[*at].iter().enumerate().filter(|(_, cell)| !is_blank(cell));
            *at <= first_full
                || cells.all(|(column, cell)| {
                    number::read(trim(cell)).is_none()
                        && records.iter().filter(|other| other.get(column) == Some(cell)).count() == 1
                })
        };
        let hits = |at: usize| filled(&records[at]).filter(|cell| expected.contains(&name_key(cell))).count();
        let candidates = (0..records.len().min(first_full + 12)).rev().filter(could_be_header);
        let best = candidates.map(|at| (hits(at), is_full(&records[at]), at)).max_by_key(|it| (it.0, it.1));
        let (hits, header) = best.filter(|it| it.0 > 0).map_or((0, first_full), |it| (it.0, it.2));
        Some(Self { separator, records, header, hits })
    }

    fn names(&self) -> &StringRecord {
        &self.records[self.header]
    }

    fn fitting_records(&self) -> usize {
        let (least, most) = (reach(self.names()), self.names().len());
        self.records[self.header..].iter().filter(|row| row.len() >= least && reach(row) <= most).count()
    }

    /// Spaces are in all kinds of text, so they separate only if nothing speaks against it.
    fn is_credible(&self) -> bool {
        self.separator != b' '
            || (self.fitting_records() == self.records.len()
                && !self.names().as_slice().contains([',', ';', '\t', '|']))
    }

    /// Whether the header is one. Names may be numbers that count up, such as years.
    pub(super) fn has_names(&self) -> bool {
        let value = |cell| number::read(cell)?.reading.value(|| Some(Decimal::Point)).ok();
        let numbers: Vec<f64> = filled(self.names()).filter_map(value).collect();
        self.hits > 0 || 3 * numbers.len() < self.names().len() || numbers.is_sorted_by(|a, b| a < b)
    }

    /// Whether the first row has only short words, and those only above numbers.
    pub(super) fn has_units(&self) -> bool {
        let [first, below @ ..] = &self.records[self.header + 1..] else { return false };
        let is_above_numbers = |column: usize| {
            let cells = below.iter().filter_map(|row| row.get(column)).map(trim);
            let mut cells = cells.filter(|cell| !is_missing_quantity(cell)).take(20).peekable();
            cells.peek().is_some() && cells.all(|cell| number::read(cell).is_some())
        };
        let is_word =
            |cell: &str| cell.len() <= 16 && number::read(cell).is_none() && !is_missing_quantity(cell);
        let mut cells = first.iter().map(trim).enumerate().filter(|(_, cell)| !matches!(*cell, "" | "-"));
        first.len() > 1
            && !below.is_empty()
            && cells.all(|(column, cell)| is_word(cell) && is_above_numbers(column))
    }
}
