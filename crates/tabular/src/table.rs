use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::path::Path;
use std::sync::OnceLock;

use indexmap::IndexMap;
use serde::Serialize;

use crate::cell::text::trim;
use crate::cells::Cells;
use crate::limits::MAX_ROWS;
use crate::names::{column_names, match_names};
use crate::record::{fields, text_of};
use crate::{DateOrder, Decimal, Place, Problem, ReadOptions, Reader, Result, Warning};

/// What is known of how a table is written, without looking at its cells.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Notation {
    pub(crate) separator: u8,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) order: Option<DateOrder>,
}

impl Notation {
    pub(crate) const PLAIN: Self = Self { separator: b',', decimal: None, order: None };
}

/// Named columns of text. What the text means is settled by training, or by the model that reads it.
///
/// ```
/// use gradflow_tabular::Table;
///
/// let table = Table::from_rows(["fruit", "weight"], [["apple", "0.18"], ["pear", ""]])?;
/// assert_eq!((table.len(), table.names().len()), (2, 2));
/// assert!(table.column("Fruit")?.eq(["apple", "pear"]));
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Table {
    names: Vec<String>,
    positions: OnceLock<HashMap<String, usize>>,
    pub(crate) columns: Vec<Cells>,
    lines: Vec<u64>,
    pub(crate) place: Place,
    pub(crate) notation: Notation,
    pub(crate) warnings: Vec<Warning>,
}

impl Table {
    /// Reads a file of separated values. [`Reader`] takes options and other sources.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::open(path, &ReadOptions::default())?.into_table()
    }

    /// A table of rows in memory. Each cell means what its text would in a file.
    pub fn from_rows(
        names: impl IntoIterator<Item: AsRef<str>>,
        rows: impl IntoIterator<Item: IntoIterator<Item: Display>>,
    ) -> Result<Self> {
        let mut table =
            Self::empty(column_names(names, Place::default())?, Place::default(), Notation::PLAIN);
        let (mut record, mut text, expected) = (csv::StringRecord::new(), String::new(), table.names.len());
        for (row, line) in rows.into_iter().zip(1..) {
            record.clear();
            for cell in row {
                text.clear();
                write!(text, "{cell}").map_err(|cause| Problem::Record(cause.to_string()))?;
                record.push_field(&text);
            }
            let found = record.len();
            if found != expected {
                let column = table.names.get(found).or(table.names.last()).cloned();
                return Err(Place { column, ..Place::default().line(line) }.error(match found < expected {
                    true => Problem::ShortRow { found, expected },
                    false => Problem::LongRow { found, expected },
                }));
            }
            table.push(&record, line)?;
        }
        Ok(table)
    }

    /// A table of structs or maps, with a column for each field. `None` and absent fields are missing.
    ///
    /// ```
    /// use gradflow_tabular::Table;
    /// use serde_json::json;
    ///
    /// let table = Table::from_records([json!({"fruit": "pear", "weight": 0.2}), json!({"fruit": "plum"})])?;
    /// assert!(table.column("weight")?.eq(["0.2", ""]));
    /// # Ok::<(), gradflow_tabular::Error>(())
    /// ```
    pub fn from_records(records: impl IntoIterator<Item: Serialize>) -> Result<Self> {
        let (mut columns, mut count) = (IndexMap::<String, Cells>::new(), 0);
        let pad = |cells: &mut Cells, rows| (cells.rows.len()..rows).for_each(|_| cells.push(""));
        for record in records {
            let place = Place::default().line(count as u64 + 1);
            for (name, value) in fields(&record).map_err(|problem| place.clone().error(problem))? {
                let text = text_of(&value).map_err(|problem| place.clone().column(&name).error(problem))?;
                let cells = columns.entry(name).or_default();
                pad(cells, count);
                cells.push(&text);
            }
            count += 1;
        }
        let (names, mut columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        columns.iter_mut().for_each(|cells| pad(cells, count));
        let table = Self::empty(column_names(names, Place::default())?, Place::default(), Notation::PLAIN);
        Ok(Self { columns, lines: (1..=count as u64).collect(), ..table })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The names of the columns. One without a name is called `column 3`, by its position.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The trimmed cells of a column.
    pub fn column(&self, name: &str) -> Result<impl Iterator<Item = &str> + use<'_>> {
        let cells = &self.columns[self.find(name)?];
        Ok((0..self.len()).map(|row| trim(cells.text(row))))
    }

    /// The lines of the file that were skipped, and why.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub(crate) fn empty(names: Vec<String>, place: Place, notation: Notation) -> Self {
        let columns = vec![Cells::default(); names.len()];
        Self {
            names,
            positions: OnceLock::new(),
            columns,
            lines: Vec::new(),
            place,
            notation,
            warnings: Vec::new(),
        }
    }

    /// Cells that are left off the end are empty.
    pub(crate) fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>, line: u64) -> Result<()> {
        if self.len() == MAX_ROWS {
            return Err(self.place.clone().error(Problem::TooManyRows));
        }
        let mut cells = cells.into_iter();
        self.columns.iter_mut().for_each(|column| column.push(cells.next().unwrap_or("")));
        self.lines.push(line);
        Ok(())
    }

    /// A table of these rows, which keep their lines.
    #[cfg(feature = "train")]
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self {
            columns: self.columns.iter().map(|cells| cells.select(rows)).collect(),
            lines: rows.iter().map(|&row| self.lines[row]).collect(),
            ..Self::empty(self.names.clone(), self.place.clone(), self.notation)
        }
    }

    /// The position of a column that a user named.
    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        let positions = self.positions.get_or_init(|| self.names.iter().cloned().zip(0..).collect());
        if let Some(&exact) = positions.get(name) {
            return Ok(exact);
        }
        let unknown = || Problem::UnknownColumn { name: name.into(), known: self.names.clone() };
        match_names(&[trim(name)], &self.names, &self.place)?[0]
            .ok_or_else(|| self.place.clone().error(unknown()))
    }

    pub(crate) fn column_place(&self, column: usize) -> Place {
        self.place.clone().column(&self.names[column])
    }

    #[cfg(feature = "train")]
    pub(crate) fn cell_place(&self, column: usize, row: usize) -> Place {
        self.column_place(column).line(self.lines[row])
    }

    /// Where an entry of a column is first found.
    pub(crate) fn entry_place(&self, column: usize, entry: usize) -> Place {
        self.column_place(column).line(self.lines[self.columns[column].first_row(entry)])
    }
}
