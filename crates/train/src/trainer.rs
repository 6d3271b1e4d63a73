//! A model with its session, and passes over data.

use std::fmt;

use gradflow_graph::{Expr, Feed, Mode, Tensor, Values, Variable};
use gradflow_runtime::{Epoch, Model, ModelError, Profile, Session};

use crate::bound::Bound;
use crate::{Data, Fit, History, Result, Scores, Task, TrainError, run};

/// Rows in each batch when nothing is learned: enough to fill the kernels, few enough to stay in cache.
pub(crate) const SCORING_BATCH: usize = 256;

/// Trains, scores and runs a model. [`Task::minimize`] makes one.
///
/// A clone has its own weights and shares the compiled plans. Clone it and call `session.reset(seed)`
/// for each member of an ensemble or each fold.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_optim::GradientDescent;
/// use gradflow_train::{Data, Fit, Task};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_]);
/// let line = graph.variable::<f32>("slope", 0) * x;
/// let mut trainer = Task::regression(x, line).minimize(GradientDescent::new(0.1))?;
/// trainer.fit(Data::new([1, 2], [2, 4]), Fit::epochs(30))?;
/// assert!((trainer.predict([5])?.item::<f32>()? - 10.0).abs() < 1e-3);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[derive(Clone)]
pub struct Trainer {
    /// Holds the weights and the optimizer's state. Use it to read, set or save them.
    pub session: Session,
    pub(crate) task: Task,
    pub(crate) weights: Option<Expr>,
    pub(crate) loss: Expr,
    pub(crate) step: Expr,
    /// Counts epochs in the session, so that a later `fit` does not repeat the orders of an earlier one.
    pub(crate) shuffles: Variable,
}

impl Trainer {
    /// Trains on `data`, from the session's present state, and gives each epoch's scores.
    ///
    /// An epoch that fails is undone. A NaN or an infinity in the loss or the weights is such a failure:
    /// see [`Divergence`](crate::Divergence).
    pub fn fit<'a>(&mut self, data: impl Into<Data<'a>>, settings: Fit<'_>) -> Result<History> {
        run::fit(self, &data.into(), settings)
    }

    /// The loss and the metrics over all of `data`, with layers such as dropout off.
    pub fn evaluate<'a>(&mut self, data: impl Into<Data<'a>>) -> Result<Scores> {
        let data = data.into();
        let bound = self.bind(&data, data.checked_rows()?, data.checked_weights()?)?;
        let (loss, seen) = self.score_loss(&bound)?;
        self.scores(loss, &seen)
    }

    /// The task's output for each row of `features`, with layers such as dropout off.
    pub fn predict<'a>(&mut self, features: impl Into<Values<'a>>) -> Result<Tensor> {
        self.predict_with([self.task.input.feed(features)])
    }

    /// [`predict`](Self::predict) for a model with several inputs, each of which is fed here.
    pub fn predict_with<'a>(&mut self, feeds: impl AsRef<[Feed<'a>]>) -> Result<Tensor> {
        let (feeds, output) = (feeds.as_ref(), self.task.output);
        if feeds.iter().any(|feed| feed.values.dims().first() == Some(&0)) {
            return Ok(self.session.eval_in(Mode::Predicting, output, feeds)?);
        }
        Ok(self.session.run_epoch(output, feeds, &Epoch::batches_of(SCORING_BATCH).mode(Mode::Predicting))?)
    }

    /// Times each kernel of a training step, over an epoch of `data` on a clone. The trainer does not change.
    pub fn profile<'a>(&self, data: impl Into<Data<'a>>, batch_size: usize) -> Result<Profile> {
        let data = data.into();
        let bound = self.bind(&data, data.checked_rows()?, data.checked_weights()?)?;
        let epoch = bound.batches(batch_size, Some(self.session.seed()));
        Ok(self.session.profile_epoch((self.step, self.loss), &bound.feeds, &epoch)?)
    }

    /// What [`predict`](Self::predict) does now, as a model to save or to share between threads.
    ///
    /// Its inputs are the task's and any other placeholder that the output needs, each under its own name.
    /// Its output is `"output"`. For other outputs, call [`Model::new`].
    pub fn model(&mut self) -> Result<Model> {
        let Task { input, output, .. } = self.task;
        let mut inputs = vec![(input.name()?, input)];
        loop {
            let named = inputs.iter().map(|(name, input)| (name.as_str(), *input));
            let model = Model::new(&mut self.session, named, [("output", output)]);
            if let Err(ModelError::UnlistedPlaceholder { name, .. }) = &model
                && let Some(needed) = self.session.graph().find(name)
            {
                inputs.push((name.clone(), needed));
            } else {
                return Ok(model?);
            }
        }
    }

    /// The node that [`predict`](Self::predict) computes.
    pub fn output(&self) -> Expr {
        self.task.output
    }

    /// The loss, and the targets and outputs if there are metrics to read them.
    pub(crate) fn score_loss(&mut self, data: &Bound<'_>) -> Result<(f64, Vec<Tensor>)> {
        let seen =
            if self.task.metrics.is_empty() { vec![] } else { vec![self.task.targets, self.task.output] };
        let epoch = data.batches(SCORING_BATCH, None).mode(Mode::Predicting);
        let (losses, seen) = self.session.run_epoch((self.loss, seen), &data.feeds, &epoch)?;
        Ok((mean_by_rows(&losses.to_vec()?, SCORING_BATCH, data.rows.len()), seen))
    }

    pub(crate) fn scores(&self, loss: f64, seen: &[Tensor]) -> Result<Scores> {
        let mut metrics = Vec::new();
        for metric in &self.task.metrics {
            match metric.compute(&seen[0], &seen[1]) {
                Ok(value) => metrics.push((metric.name(), value)),
                Err(cause) => return Err(TrainError::Metric { name: metric.name(), cause: cause.into() }),
            }
        }
        Ok(Scores { loss, metrics })
    }
}

/// The mean over rows, from the means of batches of which the last may be short.
pub(crate) fn mean_by_rows(batch_means: &[f64], batch_size: usize, rows: usize) -> f64 {
    let total = |(batch, mean): (usize, &f64)| mean * batch_size.min(rows - batch * batch_size) as f64;
    batch_means.iter().enumerate().map(total).sum::<f64>() / rows as f64
}

impl fmt::Debug for Trainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trainer").field("output", &self.output()).finish_non_exhaustive()
    }
}
