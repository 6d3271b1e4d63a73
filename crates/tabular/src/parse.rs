//! Turns cells into values: a number, seconds since 1970, the position of a level, or NaN.

use std::collections::HashMap;

use crate::cell::text::{is_failed_quantity, is_gap_marker, is_missing_quantity, trim, truth};
use crate::cell::{Convention, Reading, date, number};
use crate::schema::{Column, Kind, Quantity, Schema};
use crate::table::Notation;
use crate::warning::Warnings;
use crate::{DateOrder, Decimal, Problem, Result, Table, WarningKind};

/// A cell's value, and what is odd about it.
pub(crate) type Parsed = (f64, Option<WarningKind>);

/// What differs between reading numbers and reading dates.
trait Written: Convention {
    const EXPECTED: &str;
    fn read(text: &str, unit: Option<&str>) -> Option<Reading<Self>>;
    fn stated(notation: Notation) -> Option<Self>;
    /// The convention of an ambiguous cell in a table that shows none.
    fn assumed(text: &str, separator: u8, in_training: Option<Self>) -> Option<Self>;
    fn ambiguity(text: &str, values: [f64; 2]) -> Problem;
}

impl Written for Decimal {
    const EXPECTED: &str = "a number";

    fn read(text: &str, unit: Option<&str>) -> Option<Reading<Self>> {
        number::read_in(text, unit)
    }

    fn stated(notation: Notation) -> Option<Self> {
        notation.decimal
    }

    fn assumed(text: &str, separator: u8, in_training: Option<Self>) -> Option<Self> {
        match (text.contains(','), separator) {
            (true, b',') => in_training.or(Some(Self::Point)),
            // Semicolons are what spreadsheets write where the comma is the decimal mark.
            (true, _) | (false, b';') => in_training,
            (false, _) => Some(Self::Point),
        }
    }

    fn ambiguity(text: &str, [point, comma]: [f64; 2]) -> Problem {
        Problem::AmbiguousNumber { value: text.into(), point, comma }
    }
}

impl Written for DateOrder {
    const EXPECTED: &str = "a date";

    fn read(text: &str, _: Option<&str>) -> Option<Reading<Self>> {
        date::read(text)
    }

    fn stated(notation: Notation) -> Option<Self> {
        notation.order
    }

    fn assumed(_: &str, _: u8, in_training: Option<Self>) -> Option<Self> {
        in_training
    }

    fn ambiguity(text: &str, _: [f64; 2]) -> Problem {
        Problem::AmbiguousDate(text.into())
    }
}

/// Which of the two conventions have been seen.
#[derive(Clone, Copy, Default, PartialEq)]
struct Seen([bool; 2]);

impl Seen {
    fn add<C: Convention>(&mut self, convention: Option<C>) {
        self.0 = [0, 1].map(|at| self.0[at] || convention == Some(C::BOTH[at]));
    }

    fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::default() { other() } else { self }
    }

    /// `neither` is asked only if nothing was seen.
    fn only<C: Convention>(self, neither: impl FnOnce() -> Option<C>) -> Option<C> {
        match self.0 {
            [false, false] => neither(),
            [true, true] => None,
            [_, is_second] => Some(C::BOTH[usize::from(is_second)]),
        }
    }
}

/// How one file writes numbers, or dates, as far as it has been read.
struct Habit<C> {
    in_training: Option<C>,
    columns: HashMap<usize, Seen>,
    /// Found when a column first fails to speak for itself.
    file: Option<Seen>,
}

impl<C> Default for Habit<C> {
    fn default() -> Self {
        Self { in_training: None, columns: HashMap::new(), file: None }
    }
}

impl<C: Written> Habit<C> {
    fn entries(
        &mut self,
        table: &Table,
        position: usize,
        column: &Column,
        quantity: &Quantity,
    ) -> Result<Vec<Parsed>> {
        let texts = table.columns[position].entries().map(trim);
        let readings: Vec<_> = texts.clone().map(|text| C::read(text, quantity.unit.as_deref())).collect();
        let mut seen = self.columns.get(&position).copied().unwrap_or_default();
        readings.iter().flatten().for_each(|reading| seen.add(reading.shows()));
        let parse = |(entry, (text, reading))| {
            let convention = || {
                let assumed = || C::assumed(text, table.notation.separator, self.in_training);
                let in_file = || *self.file.get_or_insert_with(|| Self::survey(table));
                let chosen = C::stated(table.notation).or_else(|| seen.or(in_file).only(assumed));
                // A later part of the file that contradicts this choice must not pass.
                seen.add(chosen);
                chosen
            };
            quantity_value(column, quantity, text, reading, convention)
                .map_err(|problem| table.entry_place(position, entry).error(problem))
        };
        let parsed = texts.zip(readings).enumerate().map(parse).collect();
        self.columns.insert(position, seen);
        parsed
    }

    /// What the table's columns of this type show, whether or not the model reads them.
    fn survey(table: &Table) -> Seen {
        let mut seen = Seen::default();
        for cells in &table.columns {
            let (mut own, mut texts) =
                (seen, cells.entries().map(trim).filter(|text| !is_missing_quantity(text)));
            if texts.all(|text| C::read(text, None).map(|reading| own.add(reading.shows())).is_some()) {
                seen = own;
            }
        }
        seen
    }

    #[cfg(feature = "train")]
    fn usual(&self) -> Option<C> {
        self.columns
            .values()
            .fold(Seen::default(), |all, seen| Seen([0, 1].map(|at| all.0[at] || seen.0[at])))
            .only(|| None)
    }
}

/// Reads the columns of one file, which may come in parts.
#[derive(Default)]
pub(crate) struct Parser {
    decimal: Habit<Decimal>,
    order: Habit<DateOrder>,
    pub(crate) warnings: Warnings,
}

impl Parser {
    pub(crate) fn after(training: &Schema) -> Self {
        let mut parser = Self::default();
        (parser.decimal.in_training, parser.order.in_training) = (training.decimal, training.date_order);
        parser
    }

    /// What a later file may be assumed to share with this one. A decimal point is the default anyway.
    #[cfg(feature = "train")]
    pub(crate) fn conventions(&self) -> (Option<Decimal>, Option<DateOrder>) {
        (self.decimal.usual().filter(|mark| *mark == Decimal::Comma), self.order.usual())
    }

    /// The value of each row of the table's column at `position`, which is read as `column`.
    pub(crate) fn values(&mut self, table: &Table, position: usize, column: &Column) -> Result<Vec<f64>> {
        let cells = &table.columns[position];
        let parsed = match &column.kind {
            Kind::Number(quantity) => self.decimal.entries(table, position, column, quantity)?,
            Kind::Date(quantity) => self.order.entries(table, position, column, quantity)?,
            _ => cells.entries().map(|text| level(column, text)).collect(),
        };
        // For each kind of warning, its first entry and its rows.
        let mut remarks = Vec::<(WarningKind, usize, usize)>::new();
        for &entry in &cells.rows {
            let Some(kind) = parsed[entry as usize].1 else { continue };
            match remarks.iter_mut().find(|known| known.0 == kind) {
                Some(known) => known.2 += 1,
                None => remarks.push((kind, entry as usize, 1)),
            }
        }
        for (kind, entry, rows) in remarks {
            self.warnings.add(kind, table.entry_place(position, entry), trim(cells.entry(entry)), rows);
        }
        Ok(cells.spread(&parsed).map(|(value, _)| value).collect())
    }
}

/// The value of one text that stands alone, as in a record.
pub(crate) fn lone_value(schema: &Schema, column: &Column, text: &str) -> Result<Parsed, Problem> {
    fn alone<C: Written>(
        column: &Column,
        quantity: &Quantity,
        text: &str,
        known: Option<C>,
    ) -> Result<Parsed, Problem> {
        quantity_value(column, quantity, text, C::read(text, quantity.unit.as_deref()), || {
            C::assumed(text, 0, known)
        })
    }
    match &column.kind {
        Kind::Number(quantity) => alone(column, quantity, trim(text), schema.decimal),
        Kind::Date(quantity) => alone(column, quantity, trim(text), schema.date_order),
        _ => Ok(level(column, text)),
    }
}

fn level(column: &Column, text: &str) -> Parsed {
    let Kind::Category(categories) = &column.kind else { return (f64::NAN, None) };
    match categories.position(text) {
        Some(position) => (position as f64, None),
        None if is_gap_marker(trim(text)) => (f64::NAN, Some(WarningKind::UnseenGap)),
        None => (f64::NAN, Some(WarningKind::UnseenCategory)),
    }
}

fn quantity_value<C: Written>(
    column: &Column,
    quantity: &Quantity,
    text: &str,
    reading: Option<Reading<C>>,
    convention: impl FnOnce() -> Option<C>,
) -> Result<Parsed, Problem> {
    match (reading, text) {
        (Some(reading), _) => {
            Ok(in_range(quantity, reading.value(convention).map_err(|both| C::ambiguity(text, both))?))
        }
        _ if is_missing_quantity(text) => {
            Ok((f64::NAN, (column.missing == 0).then_some(WarningKind::UnseenGap)))
        }
        _ => match truth(text).filter(|_| quantity.range == [0.0, 1.0]) {
            Some(truth) => Ok((f64::from(truth), None)),
            None if quantity.is_lenient || is_failed_quantity(text) => {
                Ok((f64::NAN, Some(WarningKind::Unreadable)))
            }
            None => Err(Problem::BadCell { value: text.into(), expected: C::EXPECTED }),
        },
    }
}

pub(crate) fn in_range(quantity: &Quantity, value: f64) -> Parsed {
    let [least, greatest] = quantity.range;
    let margin = 10.0 * (greatest - least);
    (value, (value < least - margin || value > greatest + margin).then_some(WarningKind::OutOfRange))
}
