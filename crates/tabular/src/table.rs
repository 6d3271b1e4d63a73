use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::path::Path;

use serde::Serialize;

use crate::cell::text::{name_key, trim};
use crate::cells::Cells;
use crate::limits::{MAX_COLUMNS, MAX_ROWS};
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
    pub fn from_records(records: impl IntoIterator<Item: Serialize>) -> Result<Self> {
        let (mut columns, mut count) = (HashMap::<String, (usize, Cells)>::new(), 0);
        let pad = |cells: &mut Cells, rows| (cells.rows.len()..rows).for_each(|_| cells.push(""));
        for record in records {
            let place = Place::default().line(count as u64 + 1);
            for (name, value) in fields(&record).map_err(|problem| place.clone().error(problem))? {
                let text = text_of(&value).map_err(|problem| place.clone().column(&name).error(problem))?;
                let next = columns.len();
                let (_, cells) = columns.entry(name).or_insert_with(|| (next, Cells::default()));
                pad(cells, count);
                cells.push(&text);
            }
            count += 1;
        }
        let mut columns = Vec::from_iter(columns);
        columns.sort_by_key(|(_, (position, _))| *position);
        let (names, mut columns): (Vec<_>, Vec<_>) =
            columns.into_iter().map(|(name, it)| (name, it.1)).unzip();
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
        Self { names, columns, lines: Vec::new(), place, notation, warnings: Vec::new() }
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
    pub(crate) fn select(&self, rows: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut part = Self::empty(self.names.clone(), self.place.clone(), self.notation);
        for row in rows {
            part.push(self.columns.iter().map(|cells| cells.text(row)), self.lines[row])?;
        }
        Ok(part)
    }

    /// The position of a column that a user named.
    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        let unknown = || Problem::UnknownColumn { name: name.into(), known: self.names.clone() };
        match_names(&[trim(name)], &self.names, &self.place)?[0]
            .ok_or_else(|| self.place.clone().error(unknown()))
    }

    pub(crate) fn column_place(&self, column: usize) -> Place {
        self.place.clone().column(&self.names[column])
    }

    /// Where an entry of a column is first found.
    pub(crate) fn entry_place(&self, column: usize, entry: usize) -> Place {
        self.column_place(column).line(self.lines[self.columns[column].first_row(entry)])
    }
}

pub(crate) fn column_names(cells: impl IntoIterator<Item: AsRef<str>>, place: Place) -> Result<Vec<String>> {
    let name = |(cell, position): (_, usize)| match trim(AsRef::as_ref(&cell)) {
        "" => format!("column {position}"),
        name => name.to_owned(),
    };
    let mut cells = cells.into_iter().zip(1..);
    let names: Vec<String> = cells.by_ref().take(MAX_COLUMNS).map(name).collect();
    if let Some((_, count)) = cells.last() {
        return Err(place.error(Problem::TooManyColumns(count)));
    }
    let mut seen = HashMap::new();
    for (name, second) in names.iter().zip(1..) {
        if let Some(first) = seen.insert(name, second) {
            return Err(place.column(name).error(Problem::DuplicateColumn { first, second }));
        }
    }
    Ok(names)
}

/// The position of each wanted name: that of the same name, or else of the only one like it.
pub(crate) fn match_names(
    wanted: &[&str],
    names: &[impl AsRef<str>],
    place: &Place,
) -> Result<Vec<Option<usize>>> {
    let mut unclaimed: HashMap<&str, usize> = names.iter().map(AsRef::as_ref).zip(0..).collect();
    let mut found: Vec<_> = wanted.iter().map(|name| unclaimed.remove(name)).collect();
    if found.contains(&None) {
        let mut alike = HashMap::<String, Vec<usize>>::new();
        unclaimed.into_iter().for_each(|(name, at)| alike.entry(name_key(name)).or_default().push(at));
        for (name, slot) in wanted.iter().zip(&mut found).filter(|(_, slot)| slot.is_none()) {
            let mut positions = alike.remove(&name_key(name)).unwrap_or_default();
            positions.sort_unstable();
            if let [first, second, ..] = positions[..] {
                let problem = Problem::DuplicateColumn { first: first + 1, second: second + 1 };
                return Err(place.clone().column(name).error(problem));
            }
            *slot = positions.pop();
        }
    }
    Ok(found)
}
