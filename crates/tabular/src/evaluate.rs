//! Reads a table's targets, and scores a model on them.

use crate::cell::text::{is_failed_quantity, is_gap_marker, is_missing_quantity, trim};
use crate::names::locate;
use crate::outcomes::Outcomes;
use crate::parse::Parser;
use crate::schema::{Column, Kind, Schema};
use crate::{Problem, Result, Scores, Table, TableModel, Warning, WarningKind};

/// The scores of a labelled table.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The model's, beside a baseline's.
    pub scores: Scores,
    /// What was odd about the table.
    pub warnings: Vec<Warning>,
}

impl TableModel {
    /// Scores a table that has the target column.
    ///
    /// Rows without a target are left out. A class that training never saw counts as a mistake, but if
    /// over a tenth of the labels are such, they are probably spelled differently, and that is an error.
    ///
    /// ```
    /// use gradflow_tabular::{Options, Table, train};
    ///
    /// let flats = |first: u32| Table::from_rows(["area", "rent"], (first..90).step_by(2).map(|area| [area, 12 * area]));
    /// let scores = train(&flats(20)?, "rent", &Options::default())?.model.evaluate(&flats(21)?)?.scores;
    /// assert!(scores.model.loss() < 0.1 * scores.baseline.loss());
    /// # Ok::<(), gradflow_tabular::Error>(())
    /// ```
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        let mut parser = Parser::after(self.schema());
        let outputs = self.predict_part(table, &mut parser)?.outputs;
        let targets = targets(self.schema(), table, &mut parser)?;
        let labelled = targets.into_iter().zip(outputs.chunks(self.outputs())).filter(|row| !row.0.is_nan());
        let scores = Outcomes::new(labelled, self.output()).scores(self.schema())?;
        Ok(Evaluation { scores, warnings: parser.warnings.into() })
    }
}

/// Each row's number or class: NaN for none, and one past the last for a class that is not known.
pub(crate) fn targets(schema: &Schema, table: &Table, parser: &mut Parser) -> Result<Vec<f64>> {
    let position = locate([&schema.target].into_iter(), table.names(), &table.place)?[0];
    let cells = &table.columns[position];
    let targets: Vec<f64> = match &schema.target.kind {
        Kind::Category(classes) => {
            let is_numeric = classes.levels.iter().all(|class| class.name.parse::<f64>().is_ok());
            let is_gap = |text| {
                is_gap_marker(text) || (is_numeric && (is_missing_quantity(text) || is_failed_quantity(text)))
            };
            let unknown = classes.levels.len() as f64;
            let class = |text| {
                classes.position(text).map_or(if is_gap(text) { f64::NAN } else { unknown }, |at| at as f64)
            };
            let targets: Vec<f64> =
                cells.spread(&cells.entries().map(trim).map(class).collect::<Vec<_>>()).collect();
            if let Some(row) = targets.iter().position(|&class| class == unknown) {
                let (place, label) = (table.cell_place(position, row), trim(cells.text(row)));
                let count = targets.iter().filter(|&&class| class == unknown).count();
                if 10 * count > targets.iter().filter(|class| !class.is_nan()).count() {
                    return Err(place.error(Problem::UnknownLabel {
                        label: label.into(),
                        classes: schema.class_names(),
                    }));
                }
                parser.warnings.add(WarningKind::UnseenLabel, place, label, count);
            }
            targets
        }
        // Gaps get their own warning below.
        Kind::Number(_) => parser.values(table, position, &Column { missing: 1, ..schema.target.clone() })?,
        _ => return Err(Problem::MalformedModel("its target is neither classes nor a number".into()).into()),
    };
    note_unlabelled(table, position, &targets, parser)?;
    Ok(targets)
}

/// Counts the rows without a target. It is an error if there are no others.
pub(crate) fn note_unlabelled(
    table: &Table,
    position: usize,
    targets: &[f64],
    parser: &mut Parser,
) -> Result<()> {
    let count = targets.iter().filter(|target| target.is_nan()).count();
    if table.is_empty() {
        return Err(table.place.clone().error(Problem::NoRows));
    } else if count == table.len() {
        return Err(table.column_place(position).error(Problem::Target("is empty in every row".into())));
    } else if let Some(row) = targets.iter().position(|target| target.is_nan()) {
        parser.warnings.add(WarningKind::NoTarget, table.cell_place(position, row), "", count);
    }
    Ok(())
}
