//! Everything that is settled before any network trains.

use std::borrow::Cow;

use super::data::Data;
use super::split::{self, Fold};
use super::{Options, Validation, copies, leaks, recipe, scaling};
use crate::evaluate::note_unlabelled;
use crate::names::{locate, match_names};
use crate::parse::Parser;
use crate::schema::fitted::{self, Fitted};
use crate::schema::{Kind, Reason, Schema, infer, target};
use crate::{ColumnType, HeldOut, Output, Problem, Result, Table, Task, Warning, WarningKind};

/// A table whose columns have been read and whose rows have been split, ready to [`train`](Self::train).
///
/// ```
/// use std::ops::ControlFlow;
///
/// use gradflow_tabular::{Ending, Options, Prepared, Table};
///
/// let table = Table::from_rows(["x", "y"], (0..50).map(|x| [x, x * x]))?;
/// let prepared = Prepared::new(&table, "y", &Options::default())?;
/// println!("{}", prepared.schema());
/// let training = prepared.train(|done| if done < 0.5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })?;
/// assert_eq!(training.model.summary().ending, Ending::Stopped);
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
#[derive(Debug)]
pub struct Prepared {
    pub(super) options: Options,
    pub(super) schema: Schema,
    pub(super) output: Output,
    pub(super) held_out: HeldOut,
    pub(super) data: Data,
    pub(super) warnings: Vec<Warning>,
}

impl Prepared {
    /// Settles how each column is read, from the training rows alone.
    pub fn new(table: &Table, target: &str, options: &Options) -> Result<Self> {
        options.check()?;
        let (position, mut parser) = (table.find(target)?, Parser::default());
        let mut types = forced_types(table, position, options)?;
        let task = options.task.or(options.like.as_ref().map(Schema::task));
        let (mut table, mut target) = labelled(Cow::Borrowed(table), position, task, &mut parser)?;
        let task = target.column.task();
        let has_classes = task == Task::Classification;

        let (mut group, mut latest) = (None, None);
        match &options.validation {
            Validation::Groups(name) => {
                let at = table.find(name)?;
                if at == position {
                    let cause = "this is the target, so no network would be judged on a value that it knows; \
                                 group by another column";
                    return Err(table.column_place(at).error(Problem::Setting(cause.into())));
                }
                (group, types[at]) = (Some(at), Some(ColumnType::Ignored));
            }
            Validation::Latest(name) => {
                let at = table.find(name)?;
                let Fold { training, held_out } = split_by_time(&table, at, types[at], &mut parser)?;
                latest = Some(table.select(&held_out));
                (table, target) =
                    labelled(Cow::Owned(table.select(&training)), position, Some(task), &mut parser)?;
            }
            Validation::Folds | Validation::Table(_) => {}
        }

        let columns: Vec<_> = types.into_iter().enumerate().filter(|&(at, _)| at != position).collect();
        let mut features =
            fitted::features(&table, &columns, (!has_classes).then_some(&target.values), &mut parser)?;
        if let Some(at) = columns.iter().position(|&(at, _)| Some(at) == group) {
            features[at].column.kind = Kind::Ignored(Reason::Group);
        }
        note_lone_classes(&table, position, &target, &mut parser);

        let (decimal, date_order) = parser.conventions();
        let (columns, values): (Vec<_>, Vec<_>) =
            features.into_iter().map(|it| (it.column, it.values)).unzip();
        let schema = Schema { columns, target: target.column, decimal, date_order };
        let mut data = Data::new(&schema, &values, target.values)
            .map_err(|problem| table.place.clone().error(problem))?;

        let (count, mut other_file) = (recipe::FOLDS, Parser::after(&schema));
        if let Some(latest) = &latest {
            data.hold_out(&schema, latest, count, &mut parser)?;
        } else if let Validation::Table(other) = &options.validation {
            data.hold_out(&schema, other, count, &mut other_file)?;
        }
        let originals = copies::originals(&data, schema.classes().len());
        let originals = originals.unwrap_or_else(|| (0..data.rows.len()).collect());
        let held_out = match (&options.validation, group) {
            (Validation::Table(_), _) => HeldOut::Table,
            (Validation::Latest(name), _) => HeldOut::Latest(name.clone()),
            (_, Some(group)) => {
                let groups = Fitted::of_type(&table, group, ColumnType::Code, true, &mut parser)?;
                data.folds = split::grouped(&groups.values, count, options.seed)?;
                HeldOut::Groups { column: groups.column.name, folds: data.folds.len() }
            }
            (_, None) => {
                data.folds = split::stratified(&data.targets, &originals, has_classes, count, options.seed);
                HeldOut::Folds(data.folds.len())
            }
        };
        note_leaks(&table, &schema, &data, &originals, &mut parser);
        Ok(Self {
            output: output(options, &schema, &data)?,
            options: Options { validation: Validation::Folds, ..options.clone() },
            schema,
            held_out,
            data,
            warnings: [parser.warnings, other_file.warnings].map(Vec::from).concat(),
        })
    }

    /// How each column is read.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// What was odd about the table.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn output(options: &Options, schema: &Schema, data: &Data) -> Result<Output> {
    match (&options.threshold, schema.task()) {
        (Some(threshold), _) => threshold.output(schema),
        (None, Task::Classification) => Ok(Output::Likeliest),
        _ if options.balance_classes => {
            Err(Problem::Setting("a regression has no classes to balance".into()).into())
        }
        (None, Task::Regression) => {
            let (centre, scale) = scaling::moments(data.targets[..data.training_rows].iter().copied());
            Ok(Output::Number { centre, scale })
        }
    }
}

fn note_leaks(table: &Table, schema: &Schema, data: &Data, originals: &[usize], parser: &mut Parser) {
    let mut note = |kind, place, count| parser.warnings.add(kind, place, "", count);
    let (distinct, inputs) =
        (Vec::from_iter((0..table.len()).filter(|&row| originals[row] == row)), schema.inputs());
    for input in leaks::giveaways(data, &distinct, schema.task() == Task::Classification) {
        note(WarningKind::GivesAway, table.place.clone().column(&inputs[input].name), table.len());
    }
    let is_trained_on = |fold: &Fold, row: usize| fold.held_out.binary_search(&originals[row]).is_err();
    let shared = |fold: &Fold| fold.held_out.iter().filter(|&&row| is_trained_on(fold, row)).count();
    match data.distinct_folds().iter().map(shared).sum() {
        0 if distinct.len() == table.len() => {}
        0 => note(WarningKind::CopiedRows, table.place.clone(), table.len() - distinct.len()),
        shared => note(WarningKind::SharedRows, table.place.clone(), shared),
    }
}

fn note_lone_classes(table: &Table, position: usize, target: &Fitted, parser: &mut Parser) {
    let Kind::Category(classes) = &target.column.kind else { return };
    let level = |row: usize| &classes.levels[target.values[row] as usize];
    let mut lone = (0..table.len()).filter(|&row| level(row).rows == 1);
    if let Some(row) = lone.next() {
        let place = table.cell_place(position, row);
        parser.warnings.add(WarningKind::LoneClass, place, &level(row).name, 1 + lone.count());
    }
}

/// The type that the options force on each column.
fn forced_types(table: &Table, target: usize, options: &Options) -> Result<Vec<Option<ColumnType>>> {
    let mut types = vec![None; table.names().len()];
    let named = options.types.iter().map(|(name, forced)| Ok((table.find(name)?, *forced)));
    let named = named.collect::<Result<Vec<_>>>()?;
    if let Some(like) = &options.like {
        locate(like.inputs().into_iter(), table.names(), &table.place)?;
        let names: Vec<&str> = like.columns.iter().map(|column| column.name.as_str()).collect();
        for (column, position) in like.columns.iter().zip(match_names(&names, table.names(), &table.place)?) {
            // A column that had nothing in it may have something now.
            let had_values = !matches!(column.kind, Kind::Ignored(Reason::Empty | Reason::Constant));
            position.into_iter().for_each(|at| types[at] = had_values.then(|| column.kind.column_type()));
        }
    }
    for (position, forced) in named {
        if position == target {
            let cause =
                "this is the target, which cannot be ignored or given a type; choose the task instead";
            return Err(table.column_place(target).error(Problem::Setting(cause.into())));
        }
        types[position] = Some(forced);
    }
    Ok(types)
}

/// The rows that have a target, and that target.
fn labelled<'a>(
    table: Cow<'a, Table>,
    position: usize,
    task: Option<Task>,
    parser: &mut Parser,
) -> Result<(Cow<'a, Table>, Fitted)> {
    if table.is_empty() {
        return Err(table.place.clone().error(Problem::NoRows));
    }
    let mut target = target::fit(&table, position, task, parser)?;
    note_unlabelled(&table, position, &target.values, parser)?;
    let rows: Vec<usize> = (0..table.len()).filter(|&row| !target.values[row].is_nan()).collect();
    target.values.retain(|value| !value.is_nan());
    target.column.missing = 0;
    Ok((if rows.len() < table.len() { Cow::Owned(table.select(&rows)) } else { table }, target))
}

fn split_by_time(
    table: &Table,
    position: usize,
    forced: Option<ColumnType>,
    parser: &mut Parser,
) -> Result<Fold> {
    let refuse = |cause: &str| table.column_place(position).error(Problem::Split(cause.into()));
    let is_time = |it: &ColumnType| matches!(it, ColumnType::Date | ColumnType::Number);
    // The column is read again as a feature, and would be warned of twice.
    let warnings = std::mem::take(&mut parser.warnings);
    let column_type =
        forced.filter(is_time).map_or_else(|| infer::column_type(table, position, false, parser), Ok)?;
    if !is_time(&column_type) {
        return Err(refuse("the column has neither dates nor numbers"));
    }
    let times = Fitted::of_type(table, position, column_type, true, parser)?.values;
    parser.warnings = warnings;
    split::latest(&times).ok_or_else(|| refuse("none is later than another"))
}
