//! Runs a step for every batch of data in memory, in one call.

use std::ops::Range;
use std::sync::Arc;

use gradflow_graph::{Dims, Expr, Feed, Mode, NodeId, Tensor, Values};
use gradflow_kernels::{Buffer, Slice, SliceMut, gather_rows, mix, with_elem};

use crate::host::{self, elem_of};
use crate::machine::{Few, Machine, bound, staged, wrong_value};
use crate::plan::{Call, Input, Output, Purpose};
use crate::profile::Clock;
use crate::{Fetch, Plan, RunError, Session, fetch};

/// How [`Session::run_epoch`] cuts its feeds into batches.
///
/// ```
/// use gradflow_runtime::{Epoch, Graph, Session, shape, tensor};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<i32>("x", shape![_]);
/// let epoch = Epoch::batches_of(2).rows(vec![2, 0, 1]).drop_remainder();
/// assert_eq!(Session::new(&graph).run_epoch(x, [x.feed([10, 20, 30])], &epoch)?, tensor![30, 10]);
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Epoch {
    batch_size: usize,
    order: Order,
    keeps_remainder: bool,
    mode: Mode,
    whole: Vec<Expr>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Order {
    AsFed,
    Shuffled(u64),
    Listed(Vec<usize>),
}

impl Epoch {
    /// Batches of this many rows, in order. The last may be shorter.
    pub fn batches_of(batch_size: usize) -> Self {
        Self { batch_size, order: Order::AsFed, keeps_remainder: true, mode: Mode::Auto, whole: Vec::new() }
    }

    /// Takes the rows in the random order that `seed` gives. Pass another seed in each epoch.
    pub fn shuffled(self, seed: u64) -> Self {
        Self { order: Order::Shuffled(seed), ..self }
    }

    /// Takes exactly these rows, in this order.
    pub fn rows(self, rows: Vec<usize>) -> Self {
        Self { order: Order::Listed(rows), ..self }
    }

    /// Leaves out a short last batch.
    pub fn drop_remainder(self) -> Self {
        Self { keeps_remainder: false, ..self }
    }

    /// Overrides whether layers such as dropout behave as in training.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Gives each step the whole feed of this node, as it does every scalar feed.
    pub fn unbatched(mut self, node: impl Into<Expr>) -> Self {
        self.whole.push(node.into());
        self
    }

    /// The rows that it takes from feeds of `count` rows, in order.
    pub fn order(&self, count: usize) -> Vec<usize> {
        if let Order::Listed(rows) = &self.order {
            return rows.clone();
        }
        let mut rows: Vec<usize> = (0..count).collect();
        if let Order::Shuffled(seed) = self.order {
            let stream = mix(seed, 0);
            for last in (1..count).rev() {
                rows.swap(last, ((u128::from(mix(stream, last as u64)) * (last as u128 + 1)) >> 64) as usize);
            }
        }
        rows
    }

    fn cuts(&self, feed: &Feed<'_>) -> bool {
        !feed.values.dims().is_empty() && !self.whole.contains(&feed.target)
    }

    /// The number of rows that the feeds to be cut all have.
    fn row_count(&self, feeds: &[Feed<'_>]) -> Result<usize, String> {
        let mut cut =
            feeds.iter().filter(|feed| self.cuts(feed)).map(|feed| (feed.target, feed.values.dims()[0]));
        let (first, count) = cut.next().ok_or("no feed has rows")?;
        if let Some((other, rows)) = cut.find(|&(_, rows)| rows != count) {
            let [first, other] = [first, other].map(|node| node.name().unwrap_or_default());
            return Err(format!(
                "`{first}` has {count} rows but `{other}` has {rows}; give each a row for every sample, \
                 or mark one that is not cut with `Epoch::unbatched`"
            ));
        }
        match &self.order {
            _ if self.batch_size == 0 => Err("the batch size is 0, but must be at least 1".into()),
            Order::Listed(rows) if rows.iter().any(|&row| row >= count) => {
                Err(format!("a listed row is outside 0..{count}"))
            }
            _ => Ok(count),
        }
    }
}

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
        let order = (epoch.order != Order::AsFed).then(|| epoch.order(count));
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

struct Batches<'a> {
    feeds: &'a [Feed<'a>],
    epoch: &'a Epoch,
    order: Option<&'a [usize]>,
}

/// Where each step finds one input.
enum Supply<'a> {
    Whole(Slice<'a>),
    /// Rows of the right type, which a step borrows or gathers.
    Rows(Slice<'a>, &'a mut Buffer),
    /// Rows that each step converts.
    Foreign(&'a Values<'a>, &'a mut Buffer),
}

impl Batches<'_> {
    fn run(
        &self,
        machine: &mut Machine,
        stretch: &Stretch,
        results: &mut [Tensor],
        filled: &mut [usize],
        mut clock: Option<&mut Clock>,
    ) -> Result<(), RunError> {
        let (plan, Machine { state, workspace, staging, .. }) = (&*stretch.plan, machine);
        let mut supplies = Vec::new();
        for (input, buffer) in plan.inputs.iter().zip(staging) {
            let feed = &self.feeds[input.feed];
            supplies.push(match host::borrow(&feed.values, input.dtype) {
                _ if !self.epoch.cuts(feed) => Supply::Whole(bound(&feed.values, input, buffer)?),
                Some(rows) => Supply::Rows(rows, buffer),
                None => Supply::Foreign(&feed.values, buffer),
            });
        }

        let mut sinks = Vec::new();
        for ((result, filled), output) in results.iter_mut().zip(filled).zip(&plan.outputs) {
            let (len, start) = (output.dims.iter().product::<usize>(), *filled);
            *filled += len * stretch.steps.len();
            let sink = host::elements(result).part(start..*filled);
            match &output.fixed {
                Some(value) => fill(sink, value),
                None => sinks.push((sink, len)),
            }
        }

        for (index, step) in stretch.steps.clone().enumerate() {
            let rows = step * self.epoch.batch_size..step * self.epoch.batch_size + stretch.size;
            let mut run_step = || {
                let (mut inputs, mut outputs) = (Few::new(), Few::new());
                for (supply, input) in supplies.iter_mut().zip(&plan.inputs) {
                    inputs.push(self.batch(supply, input, rows.clone())?);
                }
                for (sink, len) in &mut sinks {
                    outputs.push(sink.reborrow().part(index * *len..(index + 1) * *len));
                }
                let outcome = match &mut clock {
                    Some(clock) => {
                        plan.program.run_timed(workspace, state, &inputs, &mut outputs, clock.next_run(plan))
                    }
                    None => plan.program.run(workspace, state, &inputs, &mut outputs),
                };
                outcome.map_err(|failure| plan.explain(failure))
            };
            run_step().map_err(|cause| RunError::InEpoch {
                step,
                cause: Box::new(self.with_row_of_feed(cause, rows)),
            })?;
        }
        Ok(())
    }

    #[inline]
    fn batch<'s>(
        &self,
        supply: &'s mut Supply<'_>,
        input: &Input,
        rows: Range<usize>,
    ) -> Result<Slice<'s>, RunError> {
        let width = || input.len / rows.len();
        let buffer = match (supply, self.order) {
            (Supply::Whole(all), _) => return Ok(*all),
            (Supply::Rows(all, _), None) => return Ok(all.part(rows.start * width()..rows.end * width())),
            (Supply::Rows(all, buffer), Some(order)) => {
                with_elem!(elem_of(input.dtype), T => {
                    if let (Some(all), Some(batch)) = (all.get::<T>(), staged(buffer, input)?.get::<T>()) {
                        gather_rows(all, width(), order[rows.clone()].iter().copied(), batch);
                    }
                });
                buffer
            }
            (Supply::Foreign(all, buffer), order) => {
                let (mut batch, run) = (staged(buffer, input)?, if order.is_some() { 1 } else { rows.len() });
                for at in (0..rows.len()).step_by(run) {
                    let first = order.map_or(rows.start, |order| order[rows.start + at]);
                    let values =
                        all.rows(first..first + run).expect("the rows were checked against the feeds");
                    let to = batch.reborrow().part(at * width()..(at + run) * width());
                    // Converting the whole feed fails at the same value, and names its place in the feed.
                    host::convert(&values, input.dtype, to).map_err(|cause| {
                        wrong_value(&input.node, all.to_tensor(input.dtype).err().unwrap_or(cause))
                    })?;
                }
                buffer
            }
        };
        Ok(buffer.as_slice().part(0..input.len))
    }

    /// Names a bad label's row in the feeds rather than in its batch.
    fn with_row_of_feed(&self, mut error: RunError, rows: Range<usize>) -> RunError {
        if let RunError::OutOfRange { row, .. } = &mut error
            && *row < rows.len()
        {
            *row = self.order.map_or(rows.start + *row, |order| order[rows.start + *row]);
        }
        error
    }
}

/// Fills `sink` with a value of one element or none.
fn fill(mut sink: SliceMut<'_>, value: &Tensor) {
    if let (SliceMut::Flags(flags), Ok(value)) = (&mut sink, value.item()) {
        flags.fill(value);
    }
    with_elem!(elem_of(value.dtype()), T => {
        if let (Some(sink), Ok(value)) = (sink.get::<T>(), value.item::<T>()) {
            sink.fill(value);
        }
    });
}
