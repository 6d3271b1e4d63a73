//! Which columns the model relies on.

use rayon::prelude::*;

use super::Training;
use super::ensemble::Ensemble;
use super::scaling::moments;
use super::split::{derived, shuffled};
use crate::Result;

/// Rows to predict for each column. A smaller table is shuffled several times.
const SAMPLED_ROWS: usize = 2000;
/// Each try reads every column, so trying them all would take the square of their number.
const TRIED_COLUMNS: usize = 200;

impl Training {
    /// By how much the held-out loss rises when a column's values are shuffled, for each input from
    /// the highest. The loss is the log loss, or the squared error as a share of the target's variance.
    ///
    /// Columns that can stand in for each other all get little. Of more than 200, only the 200 that
    /// correlate most with the target are tried.
    ///
    /// ```
    /// use gradflow_tabular::{Options, Table, train};
    ///
    /// let flats = (20..80).map(|area| [area % 7, area, 12 * area]);
    /// let training = train(&Table::from_rows(["door", "area", "rent"], flats)?, "rent", &Options::default())?;
    /// assert_eq!(training.importance()?[0].0, "area");
    /// # Ok::<(), gradflow_tabular::Error>(())
    /// ```
    pub fn importance(&self) -> Result<Vec<(&str, f64)>> {
        let (ensemble, inputs) = (&self.ensemble, self.model.schema().inputs());
        let (data, tried) = (&ensemble.data, ensemble.likely_inputs());
        let (folds, sources) = (data.distinct_folds(), data.encoding.sources());
        let of_fold = |fold: usize| {
            let graph = ensemble.logit_graph((!data.has_validation_table()).then_some(fold))?;
            let held_out = &folds[fold].held_out;
            let count = (SAMPLED_ROWS / folds.len())
                .min(50 * held_out.len())
                .min((1 << 20) / data.encoding.width().max(1))
                .max(8);
            let rows: Vec<usize> =
                shuffled(held_out.len(), 0).into_iter().cycle().take(count).map(|at| held_out[at]).collect();
            let donors =
                Vec::from_iter(shuffled(data.rows.len(), derived(0, fold)).into_iter().cycle().take(count));
            let [own, donors] = [&rows, &donors]
                .map(|rows| data.encoding.condense(&data.rows.select(rows).values, inputs.len()));
            let loss = |changed: Option<usize>| -> Result<f64> {
                let mut sample = own.clone();
                for word in (0..own.width).filter(|&word| Some(sources[word]) == changed) {
                    (word..own.values.len())
                        .step_by(own.width)
                        .for_each(|at| sample.values[at] = donors.values[at]);
                }
                let outputs = sample.predict(&graph, &data.encoding, ensemble.objective.outputs())?;
                Ok(ensemble.objective.loss(&rows, &outputs))
            };
            let unchanged = loss(None)?;
            tried.iter().map(|&input| Ok(loss(Some(input))? - unchanged)).collect::<Result<Vec<f64>>>()
        };
        let rises = (0..folds.len()).into_par_iter().map(of_fold).collect::<Result<Vec<_>>>()?;
        let mean = |at: usize| rises.iter().map(|rises| rises[at]).sum::<f64>() / rises.len() as f64;
        let mut ranked: Vec<_> =
            tried.iter().zip(0..).map(|(&input, at)| (inputs[input].name.as_str(), mean(at))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked)
    }
}

impl Ensemble {
    fn likely_inputs(&self) -> Vec<usize> {
        let (rows, targets) = (&self.data.rows, &self.data.targets);
        if rows.width <= TRIED_COLUMNS {
            return (0..rows.width).collect();
        }
        let (target_mean, _) = moments(targets.iter().copied());
        let strength = |input: usize| {
            let pairs = (0..rows.len())
                .map(|row| (rows.row(row)[input], targets[row]))
                .filter(|pair| !pair.0.is_nan());
            let (mean, deviation) = moments(pairs.clone().map(|pair| pair.0));
            pairs
                .map(|(value, target)| (value - mean) / deviation * (target - target_mean))
                .sum::<f64>()
                .abs()
                .max(0.0)
        };
        let mut ranked: Vec<_> = (0..rows.width).map(|input| (input, strength(input))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.into_iter().take(TRIED_COLUMNS).map(|(input, _)| input).collect()
    }
}
