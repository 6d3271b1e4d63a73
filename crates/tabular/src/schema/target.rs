//! Settles what the target is, and which rows have one.

use super::fitted::Fitted;
use super::infer::column_type;
use super::{Categories, Column, ColumnType, Kind, Level, Matching, Task, levels};
use crate::cell::text::{is_failed_quantity, is_missing_quantity, trim};
use crate::limits::MAX_CLASSES;
use crate::parse::Parser;
use crate::wording::quoted;
use crate::{Problem, Result, Table};

/// Whole numbers with no more values than this are taken for classes.
const FEW_CLASSES: usize = 10;

/// The target column, with each row's class or number, or NaN where there is none.
pub(crate) fn fit(table: &Table, position: usize, task: Option<Task>, parser: &mut Parser) -> Result<Fitted> {
    let refuse = |problem| Err(table.column_place(position).error(problem));
    let stated = match task {
        Some(Task::Regression) => Some(ColumnType::Number),
        Some(Task::Classification) => {
            column_type(table, position, true, &mut Parser::default()).ok().or(Some(ColumnType::Category))
        }
        None => None,
    };
    let column_type = stated.map_or_else(|| column_type(table, position, true, parser), Ok)?;
    let is_numeric = column_type == ColumnType::Number;
    if is_numeric && task != Some(Task::Classification) {
        let numbers = Fitted::of_type(table, position, column_type, false, parser)?;
        if task.is_some() || !looks_like_classes(&numbers.values) {
            return match &numbers.column.kind {
                Kind::Number(quantity) if (quantity.range[1] - quantity.range[0]).is_normal() => Ok(numbers),
                _ => refuse(Problem::Target("does not vary, so there is nothing to learn".into())),
            };
        }
    }

    let (column, values) = classes(table, position, is_numeric);
    let Kind::Category(Categories { levels, .. }) = &column.kind else {
        unreachable!("classes are categories")
    };
    let labelled: usize = levels.iter().map(|level| level.rows).sum();
    match &levels[..] {
        [] => refuse(Problem::Target("is empty in every row".into())),
        [only] => refuse(Problem::Target(format!(
            "is {} in every row, so there is nothing to learn",
            quoted(&only.name)
        ))),
        _ if levels.len() == labelled || (labelled >= 20 && 4 * levels.len() > 3 * labelled) => {
            refuse(Problem::Target(format!(
                "has {} different values in {labelled} rows, too few of each to learn them as classes",
                levels.len()
            )))
        }
        _ if levels.len() > MAX_CLASSES => refuse(Problem::TooManyClasses(levels.len())),
        _ => Ok(Fitted { column, values }),
    }
}

fn looks_like_classes(values: &[f64]) -> bool {
    let mut distinct: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let rows = distinct.len();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let is_whole = distinct.iter().all(|value| value.fract() == 0.0);
    distinct.len() <= 2 || (is_whole && distinct.len() <= FEW_CLASSES && rows >= 3 * distinct.len())
}

fn classes(table: &Table, position: usize, is_numeric: bool) -> (Column, Vec<f64>) {
    let cells = &table.columns[position];
    let matching = match levels::matching(cells) {
        Matching::Codes if cells.entries().all(|text| trim(text).len() <= 2) => Matching::Codes,
        Matching::Codes => Matching::Words,
        other => other,
    };
    let mut levels = levels::categories(cells, matching, true).levels;
    // Beside 0 and 1, `-` is a gap and no third class. Beside 1 alone, `none` is the second.
    let is_gap = |level: &Level| is_missing_quantity(&level.name) || is_failed_quantity(&level.name);
    let drops_words = is_numeric && levels.iter().filter(|level| !is_gap(level)).count() >= 2;
    levels.retain(|level| !(level.name.is_empty() || (drops_words && is_gap(level))));

    levels.sort_by_cached_key(|level| matching.key(&level.name));
    let value = |level: &Level| matching.key(&level.name).parse::<f64>().ok();
    if levels.iter().all(|level| value(level).is_some()) {
        levels.sort_by(|a, b| value(a).unwrap_or(0.0).total_cmp(&value(b).unwrap_or(0.0)));
    }
    let classes = Categories::new(matching, levels);
    let entries: Vec<f64> =
        cells.entries().map(|text| classes.position(text).map_or(f64::NAN, |at| at as f64)).collect();
    let column = Column { name: table.names()[position].clone(), kind: Kind::Category(classes), missing: 0 };
    (column, cells.spread(&entries).collect())
}
