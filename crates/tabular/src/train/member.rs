//! One network in training.

use gradflow_graph::{Expr, Tensor};
use gradflow_runtime::{Epoch, Session};

use super::net::Net;
use super::pace::Pace;
use super::program::Program;
use super::split::{Fold, derived, shuffled};
use crate::Result;
use crate::network::Batch;

pub(super) struct Member<'a> {
    session: Session,
    fold: &'a Fold,
    epochs: usize,
    /// What is left of the current epoch. Epochs run into one another, so that every batch is full.
    queue: Vec<usize>,
}

impl<'a> Member<'a> {
    pub(super) fn new(program: &Program<'_>, fold: &'a Fold, seed: u64) -> Self {
        let mut session = program.session.clone();
        session.reset(seed);
        Self { session, fold, epochs: 0, queue: Vec::new() }
    }

    fn next_row(&mut self) -> usize {
        loop {
            if let Some(at) = self.queue.pop() {
                return self.fold.training[at];
            }
            self.queue = shuffled(self.fold.training.len(), derived(self.session.seed(), self.epochs));
            self.epochs += 1;
        }
    }

    /// Takes `steps` steps, or fewer but at least one if `pace` says to stop. Returns their mean loss.
    pub(super) fn train(&mut self, program: &Program<'_>, steps: usize, pace: &Pace<'_>) -> Result<f64> {
        let (mut batch, mut taken, mut total, size) = (Batch::default(), 0, 0.0, program.design.batch);
        while taken < steps {
            let count = program.batches_at_once().min(steps - taken);
            let rows: Vec<usize> = (0..count * size).map(|_| self.next_row()).collect();
            let targets: Vec<f32> = rows.iter().map(|&row| program.objective.targets[row]).collect();
            let [features, codes] = program.feeds(&mut batch, &rows);
            let feeds = [features, codes, program.targets.feed(targets)];
            let (_, losses) =
                self.session.run_epoch((program.step, program.loss), feeds, &Epoch::batches_of(size))?;
            total += floats(&losses).iter().map(|&loss| f64::from(loss)).sum::<f64>();
            taken += count;
            if !pace.advance(count) {
                break;
            }
        }
        Ok(total / taken as f64)
    }

    /// A row of outputs for each of its held-out rows.
    pub(super) fn predict(&mut self, program: &Program<'_>) -> Result<Vec<f32>> {
        const ROWS_AT_ONCE: usize = 256;
        let (mut batch, mut outputs) = (Batch::default(), Vec::new());
        for rows in self.fold.held_out.chunks(ROWS_AT_ONCE) {
            outputs.extend(floats(&self.session.eval(program.outputs, program.feeds(&mut batch, rows))?));
        }
        Ok(outputs)
    }

    pub(super) fn net(&mut self, program: &Program<'_>) -> Result<Net<Tensor>> {
        let parameters: Vec<Expr> = program.net.parameters().copied().collect();
        let mut values = self.session.eval(parameters, [])?.into_iter();
        Ok(program.net.map(|_| values.next().expect("a value was fetched for each")))
    }
}

fn floats(tensor: &Tensor) -> &[f32] {
    tensor.as_slice().expect("the networks compute in f32")
}
