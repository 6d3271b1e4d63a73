//! Settles the type of each column from its cells.

use std::collections::{BTreeMap, HashSet};

use super::{ColumnType, levels};
use crate::cell::text::{is_failed_quantity, is_missing_quantity, trim};
use crate::cell::{date, number};
use crate::cells::Cells;
use crate::parse::Parser;
use crate::{Problem, Result, Table, WarningKind};

/// Numbers with no more values than this could as well be categories.
const FEW_NUMBERS: usize = 12;
/// So many different strays are more than a few typos.
const MANY_STRAYS: usize = 5;

/// How many of a column's cells are of some type.
#[derive(Default)]
pub(super) struct Tally {
    rows: usize,
    entries: usize,
    stray_rows: usize,
    /// The entries of the first different ones.
    strays: Vec<usize>,
}

impl Tally {
    fn of(cells: &Cells, mut fits: impl FnMut(&str, usize) -> bool) -> Self {
        let mut tally = Self::default();
        for (entry, (text, count)) in cells.entries().map(trim).zip(cells.counts()).enumerate() {
            if fits(text, count) {
                tally.rows += count;
                tally.entries += 1;
            } else if !is_missing_quantity(text) && !is_failed_quantity(text) {
                tally.stray_rows += count;
                let is_new = || tally.strays.iter().all(|&known| trim(cells.entry(known)) != text);
                if tally.strays.len() < MANY_STRAYS && is_new() {
                    tally.strays.push(entry);
                }
            }
        }
        tally
    }

    fn is_pure(&self) -> bool {
        self.rows > 0 && self.strays.is_empty()
    }

    fn is_nearly_pure(&self) -> bool {
        self.rows >= 9 * self.stray_rows.max(1)
    }
}

/// The tally of a column's numbers, and their unit.
pub(super) fn numbers(cells: &Cells) -> (Tally, Option<String>) {
    let mut units = BTreeMap::<Box<str>, usize>::new();
    let tally = Tally::of(cells, |text, count| {
        let note_unit = |unit| *units.entry(unit).or_default() += count;
        number::read(text).map(|number| number.unit.map(note_unit)).is_some()
    });
    let Some((commonest, _)) = units.iter().max_by_key(|(_, rows)| **rows) else { return (tally, None) };
    let same = units.iter().filter(|(unit, _)| number::unit_key(unit) == number::unit_key(commonest));
    // Among bare numbers, `20k` or `12A` is something else.
    let is_usual =
        number::is_currency(commonest) || 2 * same.map(|(_, rows)| rows).sum::<usize>() > tally.rows;
    let unit = is_usual.then(|| commonest.to_string());
    (Tally::of(cells, |text, _| number::read_in(text, unit.as_deref()).is_some()), unit)
}

fn dates(cells: &Cells) -> Option<Tally> {
    let filled = || cells.entries().map(trim).filter(|text| !is_missing_quantity(text));
    filled()
        .take(8)
        .any(|text| date::read(text).is_some())
        .then(|| Tally::of(cells, |text, _| date::read(text).is_some()))
}

/// The type that a column's cells call for. A few strays among numbers or dates are an error.
pub(crate) fn column_type(
    table: &Table,
    column: usize,
    is_target: bool,
    parser: &mut Parser,
) -> Result<ColumnType> {
    let cells = &table.columns[column];
    let stray = |tally: &Tally, expected| {
        let value = trim(cells.entry(tally.strays[0])).into();
        Err(table.entry_place(column, tally.strays[0]).error(Problem::StrayCell {
            value,
            expected,
            is_target,
        }))
    };
    let (numbers, _) = numbers(cells);
    match dates(cells) {
        Some(dates) if dates.is_pure() => return Ok(ColumnType::Date),
        Some(dates) if dates.is_nearly_pure() && !numbers.is_pure() => return stray(&dates, "a date"),
        _ => {}
    }
    let texts = || cells.entries().map(trim);
    if numbers.is_pure() {
        let is_digits =
            || !texts().any(|text| text.len() > 1 && text.contains(['.', ',']) && !is_missing_quantity(text));
        // Long numbers that keep changing are rather nanoseconds than card numbers.
        let is_long_code = || {
            texts().any(number::is_long_whole)
                && 2 * texts().filter(|text| !is_missing_quantity(text)).collect::<HashSet<_>>().len()
                    <= numbers.rows
        };
        let is_code = (texts().any(number::is_zero_padded) || is_long_code()) && is_digits();
        return Ok(if is_code { ColumnType::Code } else { ColumnType::Number });
    }
    if numbers.rows > numbers.stray_rows {
        let is_varied = numbers.entries > FEW_NUMBERS;
        // Invoice numbers with a `C` here and there are codes, and `3+` beside 0, 1 and 2 is a category.
        let is_codes = numbers.strays.len() == MANY_STRAYS && !texts().any(|text| text.contains(['.', ',']));
        let is_typos = numbers.is_nearly_pure() && (is_varied || numbers.stray_rows <= 2);
        if !is_codes && (is_typos || (is_varied && numbers.strays.len() <= 3)) {
            return stray(&numbers, "a number");
        }
        if is_varied {
            let (place, example) =
                (table.entry_place(column, numbers.strays[0]), cells.entry(numbers.strays[0]));
            parser.warnings.add(WarningKind::PartlyNumbers, place, trim(example), numbers.stray_rows);
        }
    }
    Ok(levels::matching(cells).column_type())
}
