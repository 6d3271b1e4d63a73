//! Reads the training table's columns, and leaves out those that nothing can be learned from.

use super::identifiers::{hardly_repeats, is_named_as_id, is_row_number, is_trend};
use super::infer::{column_type, numbers};
use super::{Column, ColumnType, Kind, Matching, Quantity, Reason, levels};
use crate::cell::number;
use crate::cell::text::trim;
use crate::parse::Parser;
use crate::{Result, Table};

/// A column and the value of each of its rows.
pub(crate) struct Fitted {
    pub(crate) column: Column,
    pub(crate) values: Vec<f64>,
}

impl Fitted {
    fn ignored(name: &str, reason: Reason) -> Self {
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
