//! Predicts for a record or a table.

use rayon::prelude::*;
use serde::Serialize;

use crate::names::locate;
use crate::network::Batch;
use crate::parse::Parser;
use crate::record;
use crate::rows::Rows;
use crate::schema::Column;
use crate::warning::Warnings;
use crate::{Result, Table, TableModel, Warning};

/// Rows that a thread takes at a time.
const SHARE: usize = 128;

/// What a model says of one record.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Prediction<'model> {
    /// The class, as the training table spelled it. A regression has none.
    pub label: Option<&'model str>,
    /// The number, in the target's units, or else the position of the class.
    pub value: f64,
    /// One for each of [`Schema::classes`](crate::schema::Schema::classes).
    pub probabilities: Vec<f32>,
    /// What was odd about the record.
    pub warnings: Vec<Warning>,
}

/// What a model says of each row of a table.
#[derive(Debug, Clone)]
pub struct Predictions<'model> {
    model: &'model TableModel,
    pub(crate) outputs: Vec<f32>,
    /// What was odd about the table, counted by kind and column.
    pub warnings: Vec<Warning>,
}

impl<'model> Predictions<'model> {
    /// One for each row, in order. Their own warnings are empty.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'model>> {
        self.outputs
            .chunks(self.model.outputs())
            .map(|outputs| self.model.prediction(outputs.to_vec(), Vec::new()))
    }
}

impl TableModel {
    /// Predicts for a struct or a map, on the calling thread.
    ///
    /// Fields are matched to columns by name, and others are ignored. A missing value is `None`; an
    /// absent field is an error. `1`, `1.0` and `"1"` are the same number or category.
    pub fn predict_record(&self, record: &impl Serialize) -> Result<Prediction<'_>> {
        let (mut warnings, mut outputs) = (Warnings::default(), vec![0.0; self.outputs()]);
        let row = record::values(self.schema(), self.inputs(), record, &mut warnings)?;
        self.run_row(&mut Batch::default(), &row, &mut outputs)?;
        Ok(self.prediction(outputs, warnings.into()))
    }

    /// Predicts for each row, on the current rayon pool. Columns are matched by name.
    ///
    /// ```
    /// use gradflow_tabular::{Table, TableModel};
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.gradflow");
    /// let model = TableModel::load(path)?;
    /// let orders = ["1.5", "9.5"].map(|size| [size, "red", "s1", "2024-03-01"]);
    /// let predictions = model.predict(&Table::from_rows(["size", "colour", "shop", "day"], orders)?)?;
    /// assert!(predictions.iter().map(|it| it.label).eq([Some("small"), Some("large")]));
    /// # Ok::<(), gradflow_tabular::Error>(())
    /// ```
    pub fn predict(&self, table: &Table) -> Result<Predictions<'_>> {
        let mut parser = Parser::after(self.schema());
        let mut predictions = self.predict_part(table, &mut parser)?;
        predictions.warnings = parser.warnings.into();
        Ok(predictions)
    }

    /// Leaves the warnings with `parser`.
    pub(crate) fn predict_part(&self, table: &Table, parser: &mut Parser) -> Result<Predictions<'_>> {
        let rows = parser.rows(table, self.inputs())?;
        let mut outputs = vec![0.0; rows.len() * self.outputs()];
        // Row by row, since a batch would let a row's neighbours change its last digit.
        let work = rows.values.par_chunks(rows.width).zip(outputs.par_chunks_mut(self.outputs()));
        work.with_min_len(SHARE)
            .try_for_each_init(Batch::default, |batch, (row, outputs)| self.run_row(batch, row, outputs))?;
        Ok(Predictions { model: self, outputs, warnings: Vec::new() })
    }

    fn run_row(&self, batch: &mut Batch, row: &[f64], outputs: &mut [f32]) -> Result<()> {
        batch.fill(self.encoding(), self.width, &self.encoding().condense(row, row.len()));
        batch.predict(&self.graph, outputs)
    }

    fn prediction(&self, mut outputs: Vec<f32>, warnings: Vec<Warning>) -> Prediction<'_> {
        let (value, classes) = (self.output().decide(&outputs), self.schema().classes());
        outputs.truncate(classes.len());
        let label = classes.get(value as usize).map(|class| class.name.as_str());
        Prediction { label, value, probabilities: outputs, warnings }
    }
}

impl Parser {
    /// The values of a model's inputs, wherever the table has them.
    pub(crate) fn rows<'a>(
        &mut self,
        table: &Table,
        inputs: impl Iterator<Item = &'a Column> + Clone,
    ) -> Result<Rows> {
        let positions = locate(inputs.clone(), table.names(), &table.place)?;
        let columns = inputs.zip(positions).map(|(column, position)| self.values(table, position, column));
        Ok(Rows::from_columns(&columns.collect::<Result<Vec<_>>>()?))
    }
}
