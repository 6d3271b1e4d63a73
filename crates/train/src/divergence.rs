//! Replays an epoch that went wrong, to find the step and the node.

use std::fmt;
use std::ops::Range;

use gradflow_graph::{DType, Expr, Feed, Mode, Tensor, with_dtype};
use gradflow_runtime::{Epoch, NonFinite, Origin};

use crate::{History, Result, Trainer};

/// Where a NaN or an infinity stopped [`Trainer::fit`].
///
/// The trainer is left as it was before that epoch, or with the best weights if early stopping is on.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Dense};
/// use gradflow_optim::GradientDescent;
/// use gradflow_train::{Data, Fit, Task, TrainError};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_, 1]);
/// let mut trainer = Task::regression(x, x.apply(Dense::new(1))).minimize(GradientDescent::new(10.0))?;
///
/// let Err(TrainError::Diverged(found)) = trainer.fit(Data::new([[1], [2]], [3, 5]), Fit::epochs(99)) else {
///     panic!("a rate of 10 cannot converge");
/// };
/// assert_eq!(found.cause.unwrap().op, "regression");
/// assert!(trainer.session.get("dense/weights")?.item::<f32>()?.is_finite());
/// # Ok::<(), TrainError>(())
/// ```
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub struct Divergence {
    /// The epoch, from 1.
    pub epoch: usize,
    /// Whether it was training or scoring.
    pub stage: Stage,
    /// The step within that stage of the epoch, from 1.
    pub step: usize,
    /// The node to blame. `None` if the value appears only when ops are fused, at the edge of overflow.
    pub cause: Option<NonFinite>,
    /// The epochs before this one.
    pub history: History,
}

/// A part of an epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The pass that updates the weights.
    Training,
    /// The pass over the validation data.
    Validation,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { epoch, stage, step, cause, .. } = self;
        let stage = if *stage == Stage::Training { "training" } else { "validation" };
        write!(f, "a value is not finite in {stage} step {step} of epoch {epoch}")?;
        if let Some(cause) = cause {
            write!(f, ": {cause}")?;
        }
        f.write_str(match cause.as_ref().map(|cause| &cause.origin) {
            Some(Origin::Computed) | None => {
                ". That epoch was undone; try a lower learning rate, clipped gradients or scaled inputs"
            }
            Some(Origin::Fed { .. }) => ". That epoch was undone; fill in that value or leave out its row",
            Some(_) => ". That epoch was undone",
        })
    }
}

/// The batches of one pass.
pub(crate) struct Batches<'a> {
    pub(crate) stage: Stage,
    pub(crate) feeds: &'a [Feed<'a>],
    pub(crate) rows: &'a [usize],
    pub(crate) size: usize,
}

impl Batches<'_> {
    fn rows_of(&self, steps: Range<usize>) -> &[usize] {
        &self.rows[steps.start * self.size..self.rows.len().min(steps.end * self.size)]
    }

    /// The mode and the fetches, of which the loss is the last.
    fn call(&self, trainer: &Trainer) -> (Mode, Vec<Expr>) {
        match self.stage {
            Stage::Training => (Mode::Auto, vec![trainer.step, trainer.loss]),
            Stage::Validation => (Mode::Predicting, vec![trainer.loss]),
        }
    }

    /// The trainer after these steps, if all stays finite.
    fn replay(&self, before: &mut Trainer, steps: Range<usize>) -> Result<Option<Trainer>> {
        let (mut after, (mode, fetches)) = (before.clone(), self.call(before));
        let epoch = Epoch::batches_of(self.size).mode(mode).rows(self.rows_of(steps).to_vec());
        let results = after.session.run_epoch(&fetches, self.feeds, &epoch)?;
        let is_finite = results[fetches.len() - 1].to_vec::<f64>()?.iter().all(|loss| loss.is_finite());
        Ok((is_finite && after.session.stayed_finite_since(&mut before.session)?).then_some(after))
    }
}

/// Halves the pass until one step is left, which costs one more pass and few copies of the state.
pub(crate) fn explain(
    mut start: Trainer,
    batches: &Batches<'_>,
    history: &History,
) -> Result<Box<Divergence>> {
    let mut suspects = 0..batches.rows.len().div_ceil(batches.size);
    while suspects.len() > 1 {
        let middle = suspects.start.midpoint(suspects.end);
        match batches.replay(&mut start, suspects.start..middle)? {
            Some(after) => (start, suspects.start) = (after, middle),
            None => suspects.end = middle,
        }
    }

    let (rows, (mode, fetches)) = (batches.rows_of(suspects.clone()), batches.call(&start));
    let feeds = batches.feeds.iter().map(|feed| gather(feed, rows)).collect::<Result<Vec<_>>>()?;
    let mut cause = start.session.find_non_finite(mode, fetches, feeds)?;
    if let Some(NonFinite { origin: Origin::Fed { row }, .. }) = &mut cause {
        *row = rows[*row];
    }
    let (epoch, history) = (history.epochs() + 1, history.clone());
    Ok(Box::new(Divergence { epoch, stage: batches.stage, step: suspects.end, cause, history }))
}

fn gather<'a>(feed: &Feed<'a>, rows: &[usize]) -> Result<Feed<'a>> {
    let Some((_, inner)) = feed.values.dims().split_first() else { return Ok(feed.clone()) };
    let (dtype, width): (DType, usize) = (feed.target.dtype()?, inner.iter().product());
    let mut batch = Tensor::zeros(dtype, &[&[rows.len()], inner].concat());
    for (at, row) in rows.iter().filter_map(|&row| feed.values.rows(row..row + 1)).enumerate() {
        with_dtype!(dtype, T => row.convert_into(&mut batch.as_mut_slice::<T>()?[at * width..][..width]))?;
    }
    Ok(feed.target.feed(batch))
}
