//! Runs a step for every batch of data in memory, in one call.

mod batches;
mod settings;

use std::ops::Range;
use std::sync::Arc;

use batches::Batches;
use gradflow_graph::{Dims, Feed, NodeId, Tensor, Values};
pub use settings::Epoch;

use crate::host;
use crate::machine::Few;
use crate::plan::{Call, Output, Purpose};
use crate::profile::Clock;
use crate::{Fetch, Plan, RunError, Session, fetch};

/// Consecutive steps whose batches have one size, and so one plan.
struct Stretch {
    plan: Arc<Plan>,
    steps: Range<usize>,
    size: usize,
}

impl Session {
    /// Runs the fetches once for each batch of the feeds' rows, with less overhead than any loop.
    ///
    /// A scalar fetch comes back as a vector with a value for each step. Any other has its steps'
    /// values joined along axis 0, so predictions come back as a row for each row taken. Each step
    /// takes effect as it ends: after an error, the steps before it stand.
    ///
    /// ```
    /// use gradflow_graph::{Graph, shape, tensor};
    /// use gradflow_runtime::{Epoch, Session};
    ///
    /// let graph = Graph::new();
    /// let x = graph.placeholder::<i32>("x", shape![_]);
    /// let feeds = [x.feed([1, 2, 3, 4, 5])];
    /// let (sums, doubled) = Session::new(&graph).run_epoch((x.sum(), 2 * x), feeds, &Epoch::batches_of(2))?;
    /// assert_eq!((sums, doubled), (tensor![3, 7, 5], tensor![2, 4, 6, 8, 10]));
    /// # Ok::<(), gradflow_runtime::RunError>(())
    /// ```
    pub fn run_epoch<'a, F: Fetch>(
        &mut self,
        fetches: F,
        feeds: impl AsRef<[Feed<'a>]>,
        epoch: &Epoch,
    ) -> Result<F::Output, RunError> {
        let mut results = self.epoch(&fetch::ids(self.graph(), &fetches)?, feeds.as_ref(), epoch, None)?;
        Ok(fetch::output(&fetches, &mut results))
    }

    /// `clock` collects the time of each kernel in the steps that have the first step's plan.
    pub(crate) fn epoch(
        &mut self,
        fetches: &[NodeId],
        feeds: &[Feed<'_>],
        epoch: &Epoch,
        mut clock: Option<&mut Clock>,
    ) -> Result<Few<Tensor>, RunError> {
        let count = epoch.row_count(feeds).map_err(RunError::Batching)?;
        let order = (!epoch.is_as_fed()).then(|| epoch.order(count));
        let taken = order.as_ref().map_or(count, Vec::len);
        let (full, remainder) =
            (taken / epoch.batch_size, if epoch.keeps_remainder { taken % epoch.batch_size } else { 0 });
        if full == 0 && remainder == 0 {
            return Err(RunError::Batching(format!("{taken} rows make no batch of {}", epoch.batch_size)));
        }

        // Both plans are compiled first, so that a mistake in the last batch's shapes costs no steps.
        let mut stretches = Vec::new();
        for (steps, size) in [(0..full, epoch.batch_size), (full..full + 1, remainder)] {
            if !steps.is_empty() && size > 0 {
                stretches.push(Stretch {
                    plan: self.plan_for_batches(fetches, feeds, epoch, size)?,
                    steps,
                    size,
                });
            }
        }
        let mut results: Few<Tensor> =
            (0..fetches.len()).map(|at| joined_blank(&stretches, at)).collect::<Result<_, _>>()?;
        let mut filled = vec![0; fetches.len()];
        for stretch in &stretches {
            self.machine.get_ready(&self.compiler, &stretch.plan)?;
            let batches = Batches { feeds, epoch, order: order.as_deref() };
            batches.run(&mut self.machine, stretch, &mut results, &mut filled, clock.take())?;
        }
        Ok(results)
    }

    fn plan_for_batches(
        &mut self,
        fetches: &[NodeId],
        feeds: &[Feed<'_>],
        epoch: &Epoch,
        size: usize,
    ) -> Result<Arc<Plan>, RunError> {
        // Only the sizes matter here. A list of rows can be longer than the feeds, and then stand-ins give them.
        let stand_in = |feed: &Feed<'_>| {
            let dims: Dims = [size].into_iter().chain(feed.values.dims()[1..].iter().copied()).collect();
            Values::from(Tensor::full(&dims, false))
        };
        let batch: Vec<Feed<'_>> = feeds
            .iter()
            .map(|feed| match epoch.cuts(feed) {
                true => feed.target.feed(feed.values.rows(0..size).unwrap_or_else(|| stand_in(feed))),
                false => feed.target.feed(&feed.values),
            })
            .collect();
        let mut plan =
            self.plan_for(&Call { fetches, feeds: &batch, mode: epoch.mode, purpose: Purpose::Run });
        // Unless the batch's size is at fault, report the shape that the user gave.
        if let Err(RunError::WrongShape { name, expected, given, .. }) = &mut plan
            && let Some(feed) = feeds.iter().find(|feed| feed.target.name().as_ref() == Ok(name))
            && (expected.rank() != given.rank() || matches!(expected.dims(), Some([None, ..])))
        {
            *given = feed.values.dims().into();
        }
        plan
    }
}

/// Room for one fetch's values from all steps.
fn joined_blank(stretches: &[Stretch], fetch: usize) -> Result<Tensor, RunError> {
    let parts = || stretches.iter().map(|stretch| (&stretch.plan.outputs[fetch], stretch.steps.len()));
    let Output { dtype, dims, .. } = &stretches[0].plan.outputs[fetch];
    let inner = dims.get(1..).unwrap_or_default();
    if parts().any(|(output, _)| output.dims.get(1..).unwrap_or_default() != inner) {
        return Err(RunError::Batching(format!(
            "the values of fetch {fetch} differ beyond their first axis, so they cannot be joined"
        )));
    }
    let rows = parts().map(|(output, steps)| steps * output.dims.first().unwrap_or(&1)).sum();
    Ok(host::blank(*dtype, &[&[rows], inner].concat())?)
}
