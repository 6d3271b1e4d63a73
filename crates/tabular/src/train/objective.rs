//! What the networks are to predict, and how wrong an output is.

use super::data::Data;
use crate::Output;
use crate::schema::Schema;

#[derive(Debug)]
pub(super) struct Objective {
    /// Of each row: the position of its class, or its standardized number.
    pub(super) targets: Vec<f32>,
    /// What a row of each class counts for. A regression has none.
    pub(super) class_weights: Vec<f32>,
    /// The best output for a row of which nothing is known.
    pub(super) prior: Vec<f32>,
}

impl Objective {
    pub(super) fn new(data: &Data, schema: &Schema, output: Output, balances: bool) -> Self {
        if let Output::Number { centre, scale } = output {
            let targets = data.targets.iter().map(|target| ((target - centre) / scale) as f32).collect();
            return Self { targets, class_weights: Vec::new(), prior: vec![0.0] };
        }
        let even = data.training_rows as f32 / schema.classes().len() as f32;
        let shares = || schema.classes().iter().map(|class| class.rows as f32 / even);
        Self {
            targets: data.targets.iter().map(|&class| class as f32).collect(),
            class_weights: shares().map(|share| if balances { share.recip() } else { 1.0 }).collect(),
            prior: shares().map(|share| if balances { 0.0 } else { share.ln() }).collect(),
        }
    }

    pub(super) fn has_classes(&self) -> bool {
        !self.class_weights.is_empty()
    }

    pub(super) fn outputs(&self) -> usize {
        self.prior.len()
    }

    pub(super) fn weight(&self, row: usize) -> f64 {
        self.class_weights.get(self.targets[row] as usize).map_or(1.0, |&weight| weight.into())
    }

    /// The mean cross-entropy of logits, or squared error of numbers.
    pub(super) fn loss(&self, rows: &[usize], outputs: &[f32]) -> f64 {
        let of_row = |(&row, outputs): (&usize, &[f32])| match self.has_classes() {
            true => self.weight(row) * f64::from(log_sum_exp(outputs) - outputs[self.targets[row] as usize]),
            false => f64::from(outputs[0] - self.targets[row]).powi(2),
        };
        rows.iter().zip(outputs.chunks(self.outputs())).map(of_row).sum::<f64>() / rows.len() as f64
    }

    /// Turns rows of logits into probabilities, and leaves numbers alone.
    pub(super) fn finish(&self, outputs: &mut [f32]) {
        for row in outputs.chunks_mut(self.outputs()).filter(|_| self.has_classes()) {
            let total = log_sum_exp(row);
            row.iter_mut().for_each(|logit| *logit = (*logit - total).exp());
        }
    }
}

fn log_sum_exp(logits: &[f32]) -> f32 {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    highest + logits.iter().map(|logit| (logit - highest).exp()).sum::<f32>().ln()
}
