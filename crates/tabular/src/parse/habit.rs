//! Settles which decimal mark, and which order of day and month, a file uses.

use std::collections::HashMap;

use super::{Parsed, quantity_value};
use crate::cell::text::{is_missing_quantity, trim};
use crate::cell::{Convention, Reading, date, number};
use crate::schema::{Column, Quantity};
use crate::table::Notation;
use crate::{DateOrder, Decimal, Error, Problem, Result, Table};

/// What differs between reading numbers and reading dates.
pub(super) trait Written: Convention {
    const EXPECTED: &str;
    fn read(text: &str, unit: Option<&str>) -> Option<Reading<Self>>;
    fn stated(notation: Notation) -> Option<Self>;
    /// The convention of an ambiguous cell in a table that shows none. A record has no separator.
    fn assumed(text: &str, separator: Option<u8>, in_training: Option<Self>) -> Option<Self>;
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

    fn assumed(text: &str, separator: Option<u8>, in_training: Option<Self>) -> Option<Self> {
        match (text.contains(','), separator) {
            (false, Some(b',') | None) => Some(Self::Point),
            // Semicolons are what spreadsheets write where the comma is the decimal mark.
            (false, Some(b';')) => in_training,
            (false, _) | (true, Some(b',')) => in_training.or(Some(Self::Point)),
            (true, _) => in_training,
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

    fn assumed(_: &str, _: Option<u8>, in_training: Option<Self>) -> Option<Self> {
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
pub(super) struct Habit<C> {
    pub(super) in_training: Option<C>,
    columns: HashMap<usize, Seen>,
    /// The first cell of each column that took a guess, as the error that it is if a later part disagrees.
    guesses: HashMap<usize, Error>,
    /// Found when a column first fails to speak for itself.
    file: Option<Seen>,
}

impl<C> Default for Habit<C> {
    fn default() -> Self {
        Self { in_training: None, columns: HashMap::new(), guesses: HashMap::new(), file: None }
    }
}

impl<C: Written> Habit<C> {
    pub(super) fn entries(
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
        if seen == Seen([true; 2])
            && let Some(error) = self.guesses.remove(&position)
        {
            return Err(error);
        }
        let is_ambiguous = |(entry, reading): (usize, &Option<Reading<C>>)| match reading {
            Some(Reading::Either(both)) if C::stated(table.notation).is_none() => Some((entry, *both)),
            _ => None,
        };
        if let Some((entry, both)) = readings.iter().enumerate().find_map(is_ambiguous) {
            let problem = || C::ambiguity(trim(table.columns[position].entry(entry)), both);
            self.guesses
                .entry(position)
                .or_insert_with(|| table.entry_place(position, entry).error(problem()));
        }
        let parse = |(entry, (text, reading))| {
            let convention = || {
                let assumed = || C::assumed(text, Some(table.notation.separator), self.in_training);
                let in_file = || *self.file.get_or_insert_with(|| Self::survey(table));
                let chosen = C::stated(table.notation).or_else(|| seen.or(in_file).only(assumed));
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
    pub(super) fn usual(&self) -> Option<C> {
        self.columns
            .values()
            .fold(Seen::default(), |all, seen| Seen([0, 1].map(|at| all.0[at] || seen.0[at])))
            .only(|| None)
    }
}
