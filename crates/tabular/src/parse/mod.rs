//! Turns cells into values: a number, seconds since 1970, the position of a level, or NaN.

mod habit;

use habit::{Habit, Written};

use crate::cell::Reading;
use crate::cell::text::{is_failed_quantity, is_gap_marker, is_missing_quantity, trim, truth};
use crate::schema::{Column, Kind, Quantity, Schema};
use crate::warning::Warnings;
use crate::{DateOrder, Decimal, Problem, Result, Table, WarningKind};

/// A cell's value, and what is odd about it.
pub(crate) type Parsed = (f64, Option<WarningKind>);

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
            C::assumed(text, None, known)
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
