//! Supplies each step of an epoch with its batch, and collects its results.

use std::ops::Range;

use gradflow_graph::{Feed, Tensor, Values};
use gradflow_kernels::{Buffer, Failure, Slice, SliceMut, Workspace, with_elem};

use super::{Epoch, Stretch};
use crate::RunError;
use crate::host::{self, elem_of};
use crate::machine::{Few, Machine, bound, staged, wrong_value};
use crate::plan::{Input, Plan};
use crate::profile::Clock;

pub(super) struct Batches<'a> {
    pub(super) feeds: &'a [Feed<'a>],
    pub(super) epoch: &'a Epoch,
    pub(super) order: Option<&'a [usize]>,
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
    pub(super) fn run(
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
                    inputs.push(self.batch(supply, input, rows.clone(), workspace)?);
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
                outcome.map_err(|failure| self.explain(plan, failure, rows.clone()))
            };
            run_step().map_err(|cause| RunError::InEpoch { step, cause: Box::new(cause) })?;
        }
        Ok(())
    }

    #[inline]
    fn batch<'s>(
        &self,
        supply: &'s mut Supply<'_>,
        input: &Input,
        rows: Range<usize>,
        workspace: &mut Workspace,
    ) -> Result<Slice<'s>, RunError> {
        let width = || input.len / rows.len();
        let buffer = match (supply, self.order) {
            (Supply::Whole(all), _) => return Ok(*all),
            (Supply::Rows(all, _), None) => return Ok(all.part(rows.start * width()..rows.end * width())),
            (Supply::Rows(all, buffer), Some(order)) => {
                with_elem!(elem_of(input.dtype), T => {
                    if let (Some(all), Some(batch)) = (all.get::<T>(), staged(buffer, input)?.get::<T>()) {
                        workspace.gather_rows(all, &order[rows.clone()], batch);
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
    fn explain(&self, plan: &Plan, failure: Failure, rows: Range<usize>) -> RunError {
        let is_of_batch = plan.steps.get(failure.step).is_some_and(|step| step.checked[0] == rows.len());
        let mut error = plan.explain(failure);
        if is_of_batch && let RunError::OutOfRange { row, .. } = &mut error {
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
