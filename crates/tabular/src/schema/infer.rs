//! Settles the type of each column from its cells.

use std::collections::BTreeMap;

use super::identifiers::{hardly_repeats, is_named_as_id, is_row_number, is_trend};
use super::{Column, ColumnType, Kind, Matching, Quantity, Reason, levels};
use crate::cell::text::{is_failed_quantity, is_missing_quantity, trim};
use crate::cell::{date, number};
use crate::cells::Cells;
use crate::parse::Parser;
use crate::{Problem, Result, Table, WarningKind};

/// Numbers with no more values than this could as well be categories.
const FEW_NUMBERS: usize = 12;

/// How many of a column's cells are of some type.
#[derive(Default)]
struct Tally {
    rows: usize,
    entries: usize,
    stray_rows: usize,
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
                tally.strays.push(entry);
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
fn numbers(cells: &Cells) -> (Tally, Option<String>) {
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
        let is_long_code = || 2 * numbers.entries <= numbers.rows && texts().any(number::is_long_whole);
        let is_code = (texts().any(number::is_zero_padded) || is_long_code()) && is_digits();
        return Ok(if is_code { ColumnType::Code } else { ColumnType::Number });
    }
    if numbers.rows > numbers.stray_rows {
        let is_varied = numbers.entries > FEW_NUMBERS;
        // Invoice numbers with a `C` here and there are codes, and `3+` beside 0, 1 and 2 is a category.
        let is_codes = numbers.strays.len() >= 5 && !texts().any(|text| text.contains(['.', ',']));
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
    Ok(match levels::matching(cells) {
        Matching::Codes => ColumnType::Code,
        Matching::Words => ColumnType::Category,
        Matching::Truths => ColumnType::Boolean,
    })
}

/// A column and the value of each of its rows.
pub(crate) struct Fitted {
    pub(crate) column: Column,
    pub(crate) values: Vec<f64>,
}

impl Fitted {
    pub(crate) fn ignored(name: &str, reason: Reason) -> Self {
        Self {
            column: Column { name: name.into(), kind: Kind::Ignored(reason), missing: 0 },
            values: Vec::new(),
        }
    }

    pub(crate) fn of_type(
        table: &Table,
        position: usize,
        column_type: ColumnType,
        is_lenient: bool,
        parser: &mut Parser,
    ) -> Result<Self> {
        let (cells, name) = (&table.columns[position], &table.names()[position]);
        let quantity = |unit| Quantity { range: [f64::MIN, f64::MAX], unit, is_lenient };
        let categories = |matching| Kind::Category(levels::categories(cells, matching, false));
        let kind = match column_type {
            ColumnType::Number => Kind::Number(quantity(numbers(cells).1)),
            ColumnType::Date => Kind::Date(quantity(None)),
            ColumnType::Category => categories(Matching::Words),
            ColumnType::Code => categories(Matching::Codes),
            ColumnType::Boolean => categories(Matching::Truths),
            ColumnType::Ignored => return Ok(Self::ignored(name, Reason::Asked)),
        };
        // Gaps are no surprise while it is not known whether there are any.
        let mut column = Column { name: name.clone(), kind, missing: table.len() };
        let values = parser.values(table, position, &column)?;
        column.missing = values.iter().filter(|value| value.is_nan()).count();
        match &mut column.kind {
            Kind::Number(quantity) | Kind::Date(quantity) => {
                quantity.range = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
            }
            Kind::Category(categories) => {
                column.missing = categories.position("").map_or(0, |gap| categories.levels[gap].rows);
            }
            Kind::Ignored(_) => {}
        }
        Ok(Self { column, values })
    }

    fn inferred(table: &Table, position: usize, parser: &mut Parser) -> Result<Self> {
        let name = &table.names()[position];
        // `Index` or `ID` may also head a measurement, which has fractions.
        let is_fraction = |text| number::read(trim(text)).is_some_and(|it| it.reading.is_fraction());
        let is_id = is_named_as_id(name) && !table.columns[position].entries().any(is_fraction);
        let column_type = if is_id { ColumnType::Code } else { column_type(table, position, false, parser)? };
        let fitted = Self::of_type(table, position, column_type, false, parser)?;
        Ok(match &fitted.column.kind {
            Kind::Category(categories) if hardly_repeats(categories, is_id) => {
                Self::ignored(name, Reason::Identifier)
            }
            _ => fitted,
        })
    }

    fn unless_blank(self) -> Self {
        let Some(&first) = self.values.first() else { return self };
        match self.column.missing == self.values.len() {
            true => Self::ignored(&self.column.name, Reason::Empty),
            false if self.values.iter().all(|&value| value == first) => {
                Self::ignored(&self.column.name, Reason::Constant)
            }
            false => self,
        }
    }
}

/// Fits the listed columns. `trend` has the values of a numeric target.
pub(crate) fn features(
    table: &Table,
    columns: &[(usize, Option<ColumnType>)],
    trend: Option<&[f64]>,
    parser: &mut Parser,
) -> Result<Vec<Fitted>> {
    let mut fit = |&(position, forced): &(usize, Option<ColumnType>)| match forced {
        Some(forced) => Fitted::of_type(table, position, forced, true, parser),
        None => Fitted::inferred(table, position, parser),
    };
    let mut fitted =
        columns.iter().map(|column| Ok(fit(column)?.unless_blank())).collect::<Result<Vec<_>>>()?;
    let mut used = fitted.iter().filter(|it| !it.values.is_empty()).count();
    for (it, (position, forced)) in fitted.iter_mut().zip(columns) {
        let is_unnamed = it.column.name == format!("column {}", position + 1);
        let may_be_meant = || used == 1 || trend.is_some_and(|targets| is_trend(&it.values, targets));
        if forced.is_none()
            && matches!(it.column.kind, Kind::Number(_))
            && is_row_number(&it.column.name, &it.values)
            && (is_unnamed || !may_be_meant())
        {
            *it = Fitted::ignored(&it.column.name, Reason::RowNumber);
            used -= 1;
        }
    }
    Ok(fitted)
}
