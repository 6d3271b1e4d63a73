//! The rows of a training, as values.

use super::split::Fold;
use super::{recipe, scaling};
use crate::encoding::Encoding;
use crate::parse::Parser;
use crate::rows::Rows;
use crate::schema::Schema;
use crate::wording::{first_few, quoted};
use crate::{Problem, Result, Table, evaluate};

/// The training rows, followed by those of a validation table if there is one.
#[derive(Debug)]
pub(crate) struct Data {
    pub(super) encoding: Encoding,
    pub(crate) rows: Rows,
    pub(super) training_rows: usize,
    /// Positions of classes, or numbers in their own units.
    pub(super) targets: Vec<f64>,
    pub(super) folds: Vec<Fold>,
}

impl Data {
    /// `values` has those of each of the schema's columns.
    pub(super) fn new(schema: &Schema, values: &[Vec<f64>], targets: Vec<f64>) -> Result<Self, Problem> {
        let inputs: Vec<_> =
            schema.input_positions().into_iter().map(|at| (&schema.columns[at], &values[at][..])).collect();
        if inputs.is_empty() {
            let causes =
                schema.columns.iter().map(|it| format!("{} ({})", quoted(&it.name), it.description()[2]));
            let causes = if schema.columns.is_empty() {
                "the target is the only one".into()
            } else {
                first_few(causes, 8)
            };
            return Err(Problem::NoFeatures(causes));
        }
        Ok(Self {
            encoding: scaling::fit(&inputs, recipe::bins(targets.len(), inputs.len())),
            rows: Rows::from_columns(&inputs.iter().map(|(_, values)| values).collect::<Vec<_>>()),
            training_rows: targets.len(),
            targets,
            folds: Vec::new(),
        })
    }

    /// Has all `count` networks of a family train on the same rows, and be judged by those of `table`.
    pub(super) fn hold_out(
        &mut self,
        schema: &Schema,
        table: &Table,
        count: usize,
        parser: &mut Parser,
    ) -> Result<()> {
        let rows = parser.rows(table, schema.inputs().into_iter())?;
        let unknown = if schema.classes().is_empty() { f64::INFINITY } else { schema.classes().len() as f64 };
        for (row, target) in evaluate::targets(schema, table, parser)?.into_iter().enumerate() {
            if target < unknown {
                self.rows.values.extend(rows.row(row));
                self.targets.push(target);
            }
        }
        let (training, held_out) = (0..self.targets.len()).partition(|&row| row < self.training_rows);
        self.folds = vec![Fold { training, held_out }; count];
        Ok(())
    }

    /// Whether all networks are judged by the same rows.
    pub(super) fn has_validation_table(&self) -> bool {
        self.targets.len() > self.training_rows
    }

    /// The folds whose held-out rows differ.
    pub(super) fn distinct_folds(&self) -> &[Fold] {
        if self.has_validation_table() { &self.folds[..1] } else { &self.folds }
    }

    pub(crate) fn held_out_rows(&self) -> Vec<usize> {
        self.distinct_folds().iter().flat_map(|fold| &fold.held_out).copied().collect()
    }

    /// From each network's outputs to a row for each of the held-out rows.
    pub(super) fn pool(&self, outputs: Vec<Vec<f32>>) -> Vec<f32> {
        let mean = |at: usize| outputs.iter().map(|outputs| outputs[at]).sum::<f32>() / outputs.len() as f32;
        if self.has_validation_table() { (0..outputs[0].len()).map(mean).collect() } else { outputs.concat() }
    }

    /// The mean of the rows that a network trains on.
    pub(super) fn rows_in_epoch(&self) -> usize {
        self.folds.iter().map(|fold| fold.training.len()).sum::<usize>() / self.folds.len()
    }

    pub(super) fn epochs(&self, steps: usize, batch: usize) -> f64 {
        steps as f64 * batch as f64 / self.rows_in_epoch() as f64
    }
}
