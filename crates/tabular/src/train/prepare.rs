//! Everything that is settled before any network trains.

use std::borrow::Cow;

use super::data::Data;
use super::leaks::Detector;
use super::split::{self, Fold};
use super::{Options, Validation, recipe, scaling};
use crate::evaluate::note_unlabelled;
use crate::parse::Parser;
use crate::record::locate;
use crate::schema::infer::{self, Fitted};
use crate::schema::{Kind, Reason, Schema, target};
use crate::table::match_names;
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
        let mut columns = forced_types(table, position, options)?;
        if table.is_empty() {
            return Err(table.place.clone().error(Problem::NoRows));
        }
        let task = options.task.or(options.like.as_ref().map(Schema::task));
        let mut target = target::fit(table, position, task, &mut parser)?;
        note_unlabelled(table, position, &target.values, &mut parser)?;

        let (table, validation) = divide(table, &target.values, &options.validation, &mut parser)?;
        if let Cow::Owned(part) = &table {
            let task = if matches!(target.column.kind, Kind::Number(_)) {
                Task::Regression
            } else {
                Task::Classification
            };
            target = target::fit(part, position, Some(task), &mut parser)?;
        }
        let has_classes = matches!(target.column.kind, Kind::Category(_));
        note_lone_classes(&table, position, &target, &mut parser);
        let group =
            if let Validation::Groups(name) = &options.validation { Some(table.find(name)?) } else { None };
        let group_place = columns.iter().position(|&(position, _)| Some(position) == group);
        if let Some(at) = group_place {
            columns[at].1 = Some(ColumnType::Ignored);
        }
        let mut features =
            infer::features(&table, &columns, (!has_classes).then_some(&target.values), &mut parser)?;
        if let Some(at) = group_place {
            features[at].column.kind = Kind::Ignored(Reason::Group);
        }

        let detector = Detector::new(&target.values, has_classes);
        for leak in features.iter().filter(|it| !it.values.is_empty() && detector.gives_away(&it.values)) {
            parser.warnings.add(
                WarningKind::GivesAway,
                table.place.clone().column(&leak.column.name),
                "",
                table.len(),
            );
        }
        let (decimal, date_order) = parser.conventions();
        let (columns, values): (Vec<_>, Vec<_>) =
            features.into_iter().map(|it| (it.column, it.values)).unzip();
        let schema = Schema { columns, target: target.column, decimal, date_order };
        let mut data = Data::new(&schema, &values, target.values)
            .map_err(|problem| table.place.clone().error(problem))?;

        let count = recipe::FOLDS;
        let held_out = match (validation, group) {
            (Some(validation), _) => {
                let mut own = Parser::after(&schema);
                let is_own_file = matches!(validation, Cow::Borrowed(_));
                data.hold_out(&schema, &validation, count, if is_own_file { &mut own } else { &mut parser })?;
                parser.warnings.0.extend(own.warnings.0);
                if let Validation::Latest(name) = &options.validation {
                    HeldOut::Latest(name.clone())
                } else {
                    HeldOut::Table
                }
            }
            (None, Some(group)) => {
                let groups = Fitted::of_type(&table, group, ColumnType::Code, true, &mut parser)?;
                data.folds = split::grouped(&groups.values, count, options.seed)?;
                HeldOut::Groups { column: groups.column.name, folds: data.folds.len() }
            }
            (None, None) => {
                data.folds = split::stratified(&data.targets, has_classes, count, options.seed);
                HeldOut::Folds(data.folds.len())
            }
        };
        let output = match &options.threshold {
            Some(threshold) => threshold.output(&schema)?,
            None if has_classes => Output::Likeliest,
            None => {
                let (centre, scale) = scaling::moments(data.targets[..data.training_rows].iter().copied());
                Output::Number { centre, scale }
            }
        };
        if options.balance_classes && !has_classes {
            return Err(Problem::Setting("a regression has no classes to balance".into()).into());
        }
        let options = Options { validation: Validation::Folds, ..options.clone() };
        Ok(Self { options, schema, output, held_out, data, warnings: parser.warnings.0 })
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

fn note_lone_classes(table: &Table, position: usize, target: &Fitted, parser: &mut Parser) {
    let Kind::Category(classes) = &target.column.kind else { return };
    let level = |row: usize| &classes.levels[target.values[row] as usize];
    let mut lone = (0..table.len()).filter(|&row| level(row).rows == 1);
    if let Some(row) = lone.next() {
        let place = table.entry_place(position, table.columns[position].rows[row] as usize);
        parser.warnings.add(WarningKind::LoneClass, place, &level(row).name, 1 + lone.count());
    }
}

/// Each column but the target, with the type that the options force on it.
fn forced_types(table: &Table, target: usize, options: &Options) -> Result<Vec<(usize, Option<ColumnType>)>> {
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
    Ok(types.into_iter().enumerate().filter(|&(position, _)| position != target).collect())
}

/// The labelled rows to train on, and any that are held out once and for all.
fn divide<'a>(
    table: &'a Table,
    targets: &[f64],
    validation: &'a Validation,
    parser: &mut Parser,
) -> Result<(Cow<'a, Table>, Option<Cow<'a, Table>>)> {
    let labelled = match targets.iter().any(|target| target.is_nan()) {
        true => Cow::Owned(table.select((0..table.len()).filter(|&row| !targets[row].is_nan()))?),
        false => Cow::Borrowed(table),
    };
    match validation {
        Validation::Folds | Validation::Groups(_) => Ok((labelled, None)),
        Validation::Table(other) => Ok((labelled, Some(Cow::Borrowed(other)))),
        Validation::Latest(name) => {
            let position = table.find(name)?;
            let refuse = |cause: &str| table.column_place(position).error(Problem::Split(cause.into()));
            let column_type @ (ColumnType::Date | ColumnType::Number) =
                infer::column_type(&labelled, position, false, parser)?
            else {
                return Err(refuse("the column has neither dates nor numbers"));
            };
            let times = Fitted::of_type(&labelled, position, column_type, false, parser)?.values;
            let Fold { training, held_out } =
                split::latest(&times).ok_or_else(|| refuse("none is later than another"))?;
            Ok((Cow::Owned(labelled.select(training)?), Some(Cow::Owned(labelled.select(held_out)?))))
        }
    }
}
