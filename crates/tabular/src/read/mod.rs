//! Reads tables from files as people save them.

mod decode;
mod layout;
mod lines;
mod records;

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use layout::{Layout, filled, reach};
use lines::Lines;
use records::{Record, Records};

use crate::cell::number;
use crate::cell::text::{is_among, trim};
use crate::limits::{MAX_CELL_BYTES, MAX_ROW_BYTES};
use crate::names::column_names;
use crate::table::Notation;
use crate::warning::Warnings;
use crate::{DateOrder, Decimal, Place, Problem, Result, Table, Warning, WarningKind};

const LONGEST_FOOTER: usize = 20;

/// What to assume of a file. Whatever is left open is found from the file itself.
///
/// ```
/// use gradflow_tabular::{ReadOptions, Reader, encoding_rs};
///
/// let options = ReadOptions { encoding: Some(encoding_rs::MACINTOSH), ..ReadOptions::default() };
/// let table = Reader::new(&b"town\nZ\x9frich\n"[..], "towns.csv", &options)?.into_table()?;
/// assert!(table.column("town")?.eq(["Zürich"]));
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// The byte between cells.
    pub separator: Option<u8>,
    /// The encoding of a file without a byte-order mark.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// The mark in numbers such as `1,234`, which could have either.
    pub decimal: Option<Decimal>,
    /// The order in dates such as `01/02/2024`, which could have either.
    pub date_order: Option<DateOrder>,
    /// Names that the header should have, which help to tell it from the lines above it.
    pub expected: Vec<String>,
}

/// A file whose header has been read, and whose rows are still to come.
///
/// ```
/// use gradflow_tabular::{ReadOptions, Reader};
///
/// let file = "Harvest 2024\n\nfruit;weight\napple;0,18\npear;0,21\n";
/// let reader = Reader::new(file.as_bytes(), "harvest.csv", &ReadOptions::default())?;
/// assert_eq!(reader.names(), ["fruit", "weight"]);
/// assert_eq!(reader.into_table()?.len(), 2);
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
pub struct Reader<'a> {
    records: Records<'a>,
    header: Record,
    /// Cells that a row must have: unnamed columns at the end may be left off.
    needed: usize,
    notation: Notation,
    /// Records that were read to see whether the table had ended.
    ahead: VecDeque<Record>,
    has_totals_among_rows: bool,
    warnings: Warnings,
}

impl<'a> Reader<'a> {
    /// Opens a file.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|cause| Place::file(&name).error(Problem::Read(cause)))?;
        Self::new(file, &name, options)
    }

    /// Starts on a file's bytes, which may be gzipped. Messages call it `name`.
    pub fn new(source: impl Read + 'a, name: &str, options: &ReadOptions) -> Result<Self> {
        let place = Place::file(name);
        let text = decode::text(source, options.encoding).map_err(|problem| place.clone().error(problem))?;
        let (lines, head) = Lines::new(text).map_err(|cause| place.clone().error(Problem::Read(cause)))?;
        let head = head.ok_or_else(|| place.clone().line(1).error(Problem::RowTooLong))?;
        if head.split(['\n', '\r']).next().is_some_and(|line| line.trim_matches('\0').contains('\0')) {
            return Err(place.error(Problem::Binary));
        }
        let layout = Layout::find(&head, options.separator, &options.expected);
        let layout = layout.ok_or_else(|| place.clone().error(Problem::Empty))?;
        let mut reader = Self {
            records: Records::new(lines, layout.separator, place),
            header: Record::default(),
            needed: 0,
            notation: Notation {
                separator: layout.separator,
                decimal: options.decimal,
                order: options.date_order,
            },
            ahead: VecDeque::new(),
            has_totals_among_rows: false,
            warnings: Warnings::default(),
        };
        for _ in 0..layout.header {
            reader.skip(WarningKind::Title)?;
        }
        reader.records.read(&mut reader.header)?;
        let place = reader.records.place.clone().line(reader.header.line);
        if !layout.has_names() {
            return Err(place.error(Problem::NoHeader));
        }
        reader.records.names = column_names(&reader.header.cells, place)?;
        reader.needed = reach(&reader.header.cells);
        if layout.has_units() {
            reader.skip(WarningKind::Units)?;
        }
        Ok(reader)
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.records.names
    }

    /// Reads all the rows.
    pub fn into_table(mut self) -> Result<Table> {
        let mut table = self.read_rows(usize::MAX, usize::MAX)?;
        table.warnings = self.into_warnings();
        Ok(table)
    }

    /// The next few rows, which are none at the end.
    pub(crate) fn next_part(&mut self) -> Result<Table> {
        self.read_rows(((1 << 18) / self.names().len()).min(2048), MAX_ROW_BYTES)
    }

    pub(crate) fn into_warnings(mut self) -> Vec<Warning> {
        if let Some((line, count)) = self.records.empty {
            self.warnings.add(WarningKind::EmptyRows, self.records.place.line(line), "", count);
        }
        self.warnings.into()
    }

    fn read_rows(&mut self, most_rows: usize, most_bytes: usize) -> Result<Table> {
        let mut table = Table::empty(self.names().to_vec(), self.records.place.clone(), self.notation);
        let (mut record, mut bytes) = (Record::default(), 0);
        while table.len() < most_rows && bytes < most_bytes && self.next_row(&mut record)? {
            if self.repeats_header(&record) {
                self.note(WarningKind::RepeatedHeader, &record);
                continue;
            }
            self.check(&record)?;
            bytes += record.cells.as_slice().len();
            table.push(&record.cells, record.line)?;
        }
        Ok(table)
    }

    /// The next record, unless only totals and notes are left.
    fn next_row(&mut self, record: &mut Record) -> Result<bool> {
        if let Some(next) = self.ahead.pop_front() {
            *record = next;
            return Ok(true);
        }
        while self.records.read(record)? {
            // A total needs rows above it.
            self.has_totals_among_rows |= record.line <= self.header.line + 2 && is_total(record);
            if self.ahead.len() == LONGEST_FOOTER || !self.could_be_footer(record) {
                self.has_totals_among_rows |= self.ahead.iter().any(is_total);
                if let Some(first) = self.ahead.pop_front() {
                    self.ahead.push_back(std::mem::replace(record, first));
                }
                return Ok(true);
            }
            self.ahead.push_back(record.clone());
        }
        while let Some(footer) = self.ahead.pop_front() {
            self.note(WarningKind::Footer, &footer);
        }
        Ok(false)
    }

    fn could_be_footer(&self, record: &Record) -> bool {
        let first = trim(&record.cells[0]);
        let is_note = || {
            first.starts_with(['#', '*', '`', '(', '\x1a'])
                || first.contains(": ")
                || (record.cells.len() == 1 && first.contains(' '))
        };

        self.needed > 1
            && ((reach(&record.cells) == 1 && is_note()) || (!self.has_totals_among_rows && is_total(record)))
    }

    fn repeats_header(&self, record: &Record) -> bool {
        self.needed > 1
            && record.cells.iter().map(trim).eq(self.header.cells.iter().map(trim))
            && filled(&record.cells).any(|cell| number::read(cell).is_none())
    }

    fn check(&self, record: &Record) -> Result<()> {
        let (cells, expected) = (&record.cells, self.names().len());
        let found = cells.len();
        let long_cell = || cells.iter().position(|cell| cell.len() > MAX_CELL_BYTES);
        let (column, problem) =
            if let Some(column) = (cells.as_slice().len() > MAX_CELL_BYTES).then(long_cell).flatten() {
                (column, Problem::CellTooLong)
            } else if found < self.needed {
                (found, Problem::ShortRow { found, expected })
            } else if found > expected && reach(cells) > expected {
                (expected - 1, Problem::LongRow { found, expected })
            } else {
                return Ok(());
            };
        Err(self.records.place_of(record.line, column).error(problem))
    }

    fn skip(&mut self, kind: WarningKind) -> Result<()> {
        let mut record = Record::default();
        self.records.read(&mut record)?;
        self.note(kind, &record);
        Ok(())
    }

    fn note(&mut self, kind: WarningKind, record: &Record) {
        let text = filled(&record.cells).collect::<Vec<_>>().join(" ");
        self.warnings.add(kind, self.records.place.clone().line(record.line), &text, 1);
    }
}

/// A word such as `Total`, and then only numbers. `Average` is also a common grade, so it needs a gap too.
fn is_total(record: &Record) -> bool {
    const TOTALS: &[&str] = &["total", "totals", "grand total", "sum", "summe", "gesamt"];
    let mut cells = filled(&record.cells);
    let word = cells.next().unwrap_or_default().trim_end_matches(':');
    let has_gap = || filled(&record.cells).count() < record.cells.len();
    (is_among(word, TOTALS) || (is_among(word, &["average", "mean"]) && has_gap()))
        && cells.all(|cell| number::read(cell).is_some())
}
