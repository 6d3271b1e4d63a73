//! Trains a model of a table.

mod blend;
mod blueprint;
mod copies;
mod data;
mod ensemble;
mod family;
mod importance;
mod leaks;
mod member;
mod net;
mod objective;
mod options;
mod pace;
mod prepare;
mod program;
mod recipe;
mod scaling;
mod split;

use std::ops::ControlFlow;

use ensemble::Ensemble;
pub use family::Curve;
use family::Run;
use objective::Objective;
pub use options::{Options, Validation};
use pace::Pace;
pub use prepare::Prepared;
use program::Program;
use rayon::prelude::*;

use crate::model::Description;
use crate::{Ending, Place, Result, Summary, Table, TableModel, Warning, WarningKind};

/// Trains a model that predicts the column `target` from the others, on the current rayon pool.
///
/// [`Prepared`] does the same in two steps, with progress and a way to stop.
///
/// ```
/// use gradflow_tabular::{Options, Table, train};
///
/// let table = Table::from_rows(["area", "price"], (30..130).map(|area| [area, 50_000 + 2_000 * area]))?;
/// let model = train(&table, "price", &Options::default())?.model;
/// let price = model.predict_record(&serde_json::json!({"area": 75.5}))?.value;
/// assert!((price - 201_000.0).abs() < 2_000.0);
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
pub fn train(table: &Table, target: &str, options: &Options) -> Result<Training> {
    Prepared::new(table, target, options)?.train(|_| ControlFlow::Continue(()))
}

/// A model, and what its training found out.
#[derive(Debug)]
pub struct Training {
    /// The model.
    pub model: TableModel,
    /// What was odd about the table, or the result.
    pub warnings: Vec<Warning>,
    ensemble: Ensemble,
    #[cfg(feature = "report")]
    pub(crate) outcomes: crate::outcomes::Outcomes,
}

impl Training {
    /// The losses of each of the summary's families.
    ///
    /// ```
    /// use gradflow_tabular::{Options, Table, train};
    ///
    /// let table = Table::from_rows(["x", "y"], (0..40).map(|x| [x, 3 * x]))?;
    /// let training = train(&table, "y", &Options { epochs: Some(50), ..Options::default() })?;
    /// assert!(training.curves().all(|curve| curve.held_out.last() < curve.held_out.first()));
    /// # Ok::<(), gradflow_tabular::Error>(())
    /// ```
    pub fn curves(&self) -> impl Iterator<Item = &Curve> {
        self.ensemble.families.iter().map(|family| &family.curve)
    }

    #[cfg(feature = "report")]
    pub(crate) fn data(&self) -> &data::Data {
        &self.ensemble.data
    }
}

impl Prepared {
    /// Trains on the current rayon pool.
    ///
    /// `watcher` is told the share of the steps that are done, often and from any of the pool's threads.
    /// If it breaks, training soon ends with the best model so far.
    pub fn train(self, watcher: impl Fn(f64) -> ControlFlow<()> + Sync) -> Result<Training> {
        let Self { options, schema, output, held_out, data, mut warnings } = self;
        let objective = Objective::new(&data, &schema, output, options.balance_classes);
        let designs = recipe::designs(&data, &objective, &options);
        let steps: f64 = designs.iter().map(|design| design.steps as f64).sum();
        let pace = Pace::new(steps * data.folds.len() as f64, options.time_limit, &watcher);

        let condensed = data.encoding.condense(&data.rows.values, data.rows.width);
        let start = |(at, design)| {
            let program = Program::new(design, &data, &condensed, &objective, options.optimizer)?;
            Ok(Run::new(program, split::derived(options.seed, at)))
        };
        let mut runs = designs.into_iter().enumerate().map(start).collect::<Result<Vec<_>>>()?;
        // Round by round, so that all families have got somewhere whenever training is stopped.
        while !runs.iter().all(Run::is_done) && pace.early_ending.get().is_none() {
            runs.par_iter_mut().filter(|run| !run.is_done()).try_for_each(|run| run.round(&pace))?;
        }
        let families = runs.into_iter().filter_map(Run::finish).collect();
        let ensemble = Ensemble::blend(data, objective, families)?;

        let (data, outcomes) = (&ensemble.data, ensemble.outcomes(output));
        let scores = outcomes.scores(&schema)?;
        if scores.model.loss() >= scores.baseline.loss() && !options.balance_classes {
            warnings.push(Warning {
                kind: WarningKind::NothingLearned,
                place: Place::default(),
                example: String::new(),
                count: scores.rows,
            });
        }
        let summary = Summary {
            rows: data.training_rows,
            seed: options.seed,
            held_out,
            optimizer: options.optimizer,
            balances_classes: options.balance_classes,
            ending: pace.early_ending.get().copied().unwrap_or(Ending::Finished),
            families: ensemble.summaries(),
            scores,
        };
        let description = Description::new(schema, data.encoding.clone(), output, summary);
        Ok(Training {
            model: TableModel::new(ensemble.graph()?, description),
            warnings,
            ensemble,
            #[cfg(feature = "report")]
            outcomes,
        })
    }
}
