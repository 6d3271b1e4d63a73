//! Scores predictions against labels.

use gradflow_runtime::Values;
use gradflow_runtime::ndarray::Array2;
use gradflow_train::metrics::{self, ConfusionMatrix};

use crate::cell::text::{is_failed_quantity, is_gap_marker, is_missing_quantity, trim};
use crate::parse::Parser;
use crate::record::locate;
use crate::schema::{Column, Kind, Schema};
use crate::{ClassScores, Metrics, Output, Problem, Result, Scores, Table, TableModel, Warning, WarningKind};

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
    /// over a tenth of the rows have one, they are probably spelled differently, and that is an error.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        let mut parser = Parser::after(self.schema());
        let outputs = self.predict_part(table, &mut parser)?.outputs;
        let targets = targets(self.schema(), table, &mut parser)?;
        let labelled =
            || targets.iter().zip(outputs.chunks(self.outputs())).filter(|(target, _)| !target.is_nan());
        let outcomes = Outcomes {
            targets: labelled().map(|(&target, _)| target).collect(),
            outputs: labelled().flat_map(|(_, outputs)| outputs).copied().collect(),
        };
        Ok(Evaluation { scores: outcomes.scores(self.schema(), self.output())?, warnings: parser.warnings.0 })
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
                let (place, label) =
                    (table.entry_place(position, cells.rows[row] as usize), trim(cells.text(row)));
                let count = targets.iter().filter(|&&class| class == unknown).count();
                if 10 * count > table.len() {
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
        let place = table.entry_place(position, table.columns[position].rows[row] as usize);
        parser.warnings.add(WarningKind::NoTarget, place, "", count);
    }
    Ok(())
}

/// The targets of some rows, and the graph's outputs for them.
#[derive(Debug, Clone)]
pub(crate) struct Outcomes {
    pub(crate) targets: Vec<f64>,
    pub(crate) outputs: Vec<f32>,
}

impl Outcomes {
    fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.outputs.chunks(self.outputs.len() / self.targets.len())
    }

    pub(crate) fn predicted(&self, output: Output) -> Vec<f64> {
        self.rows().map(|outputs| output.decide(outputs)).collect()
    }

    /// Rows by actual and by predicted class, for `classes` and one more that is unknown.
    pub(crate) fn confusion(&self, output: Output, classes: usize) -> Result<Array2<usize>> {
        let counts = ConfusionMatrix::new(&self.targets, self.predicted(output))?.counts;
        let count = |at: (usize, usize)| counts.get(at).copied().unwrap_or(0);
        Ok(Array2::from_shape_fn((classes + 1, classes + 1), count))
    }

    pub(crate) fn scores(&self, schema: &Schema, output: Output) -> Result<Scores> {
        let (rows, levels) = (self.targets.len(), schema.classes());
        let trained: usize = levels.iter().map(|class| class.rows).sum();
        let (guess, rule) = match output {
            Output::Number { .. } => (vec![0.0], output),
            _ => (levels.iter().map(|class| class.rows as f32 / trained as f32).collect(), Output::Likeliest),
        };
        let baseline = Self { targets: self.targets.clone(), outputs: guess.repeat(rows) }.metrics(rule)?;

        let mut classes = Vec::new();
        if !levels.is_empty() {
            let counts = self.confusion(output, levels.len())?;
            for (at, level) in levels.iter().enumerate() {
                let share = |whole: usize| (whole > 0).then(|| counts[[at, at]] as f64 / whole as f64);
                let (rows, predicted) = (counts.row(at).sum(), counts.column(at).sum());
                classes.push(ClassScores {
                    class: level.name.clone(),
                    rows,
                    recall: share(rows),
                    precision: share(predicted),
                });
            }
        }
        Ok(Scores { rows, model: self.metrics(output)?, baseline, classes })
    }

    fn metrics(&self, output: Output) -> Result<Metrics> {
        let (targets, predicted) = (&self.targets, self.predicted(output));
        if let Output::Number { centre, scale } = output {
            // In scaled units, so that no square overflows or vanishes.
            let [targets, predicted] =
                [targets, &predicted].map(|all| Vec::from_iter(all.iter().map(|it| (it - centre) / scale)));
            return Ok(Metrics::Regression {
                rmse: scale * metrics::rmse(&targets, &predicted)?,
                mae: scale * metrics::mae(&targets, &predicted)?,
                r2: Some(metrics::r2(&targets, &predicted)?).filter(|r2| r2.is_finite()),
            });
        }
        let classes = self.outputs.len() / targets.len();
        let padded: Vec<f64> =
            self.rows().flat_map(|row| row.iter().map(|&it| f64::from(it)).chain([0.0])).collect();
        let probabilities =
            Values::new(&[targets.len(), classes + 1], &padded).expect("each row was padded by one");
        let occurs = |class: f64| targets.contains(&class);
        let second: Vec<f32> = self.rows().map(|row| row[1]).collect();
        let has_curve = classes == 2 && occurs(0.0) && occurs(1.0) && !occurs(2.0);
        Ok(Metrics::Classification {
            log_loss: metrics::log_loss(targets, probabilities)?,
            accuracy: metrics::accuracy(targets, &predicted)?,
            balanced_accuracy: metrics::balanced_accuracy(targets, &predicted)?,
            roc_auc: has_curve.then(|| metrics::roc_auc(targets, &second)).transpose()?,
        })
    }
}
