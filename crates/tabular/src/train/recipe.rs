//! The default recipe, scaled by the size of the table. `docs/tables.md` gives the reasons.

use super::Options;
use super::data::Data;
use super::objective::Objective;
use crate::Optimizer;

/// The networks of a family. Each leaves out one fold.
pub(super) const FOLDS: usize = 6;

#[derive(Debug, Clone, Copy)]
pub(super) enum Activation {
    Relu,
    Silu,
}

/// The shape and the training of one family.
#[derive(Debug, Clone)]
pub(super) struct Design {
    pub(super) name: &'static str,
    pub(super) layers: Vec<usize>,
    pub(super) activation: Activation,
    /// The size of a number's bins together, beside the scaled number itself. With 0 they are not read.
    pub(super) bins: f32,
    /// The spread of the starting frequencies of each number's sine waves. With 0 there are none.
    pub(super) waves: f64,
    /// The size of embeddings. Smaller ones learn later, and so memorize rare levels later.
    pub(super) embeddings: f64,
    /// How much faster than the weights a factor on each feature learns. With 0 there is none.
    pub(super) gates: f64,
    /// The penalty on the length of each feature's weights, which silences useless features. Like `ridge`,
    /// it is set against the summed loss, and so fades as tables grow.
    pub(super) lasso: f64,
    /// The penalty on squared weights.
    pub(super) ridge: f64,
    pub(super) decay: f64,
    pub(super) dropout: f64,
    pub(super) rate: f64,
    pub(super) batch: usize,
    pub(super) steps: usize,
}

/// The most bins that a number gets.
pub(super) fn bins(rows: usize, inputs: usize) -> usize {
    const IN_ALL: usize = 1024;
    let bins = ((rows as f64).sqrt() as usize / 3).clamp(4, 64).min(IN_ALL / inputs);
    if bins < 2 { 0 } else { bins }
}

pub(super) fn designs(data: &Data, objective: &Objective, options: &Options) -> Vec<Design> {
    let (rows, width) = (data.rows_in_epoch(), data.encoding.width_without_bins());
    let plain = plain(rows, width, options.epochs);
    let is_small = rows < 5000;

    let linear = Design {
        name: "linear",
        layers: Vec::new(),
        gates: 1.0,
        lasso: 1.0,
        decay: 0.0,
        rate: 0.05,
        ..plain.clone()
    };
    let smooth = Design { name: "smooth", lasso: 3.0, ridge: 0.5, decay: 0.0, rate: 0.01, ..plain.clone() };
    let fine = Design { name: "fine bins", bins: 3.0, ridge: 1.0, rate: 0.01, ..plain.clone() };
    let sharp = Design { activation: Activation::Relu, ..plain };
    let waves = match is_small {
        true => Design { name: "waves", waves: 4.0, lasso: 3.0, ridge: 0.3, ..sharp.clone() },
        false => Design { name: "waves", waves: 10.0, bins: 3.0, embeddings: 1.0, ..sharp.clone() },
    };
    // Dropout leaves a bias in predicted numbers.
    let (dropout, decay) = if objective.has_classes() { (0.15, 0.3) } else { (0.0, sharp.decay) };
    let coarse = Design { name: "coarse bins", bins: 1.0, dropout, decay, ..sharp };

    let mut designs = match options.layers.clone() {
        Some(layers) if layers.is_empty() => vec![linear],
        Some(layers) => vec![Design { name: "as asked", layers, bins: 1.0, rate: coarse.rate, ..fine }],
        None if width > 1000 => vec![smooth, linear],
        None if rows >= 15_000 => vec![fine, waves],
        None if !is_small => vec![fine, waves, coarse, smooth],
        None => {
            let thinned =
                Design { name: "dropout", activation: Activation::Relu, dropout: 0.1, ..smooth.clone() };
            [fine, waves, coarse, smooth, linear]
                .into_iter()
                .chain(objective.has_classes().then_some(thinned))
                .collect()
        }
    };
    designs.iter_mut().for_each(|design| design.adapt(options));
    designs
}

/// What the families share.
fn plain(rows: usize, width: usize, epochs: Option<usize>) -> Design {
    let (batch, layers) = match rows {
        ..1000 => (rows.min(32), [64, 64]),
        1000..5000 => (64, [64, 64]),
        5000..15_000 => (128, [64, 64]),
        15_000..100_000 => (256, [64, 64]),
        _ => (256, [128, 64]),
    };
    let steps_for = |epochs: f64| (epochs * rows as f64 / batch as f64).ceil() as usize;
    let fewest = if width > 1000 { 300 } else { 2000 };
    let usual = steps_for((100.0 * (2000.0 / rows as f64).powf(0.8)).clamp(5.0, 100.0)).max(fewest);
    Design {
        name: "plain",
        layers: if width > 4000 { vec![32, 32] } else { layers.into() },
        activation: Activation::Silu,
        bins: 0.0,
        waves: 0.0,
        embeddings: 0.3,
        gates: 6.0,
        lasso: 0.0,
        ridge: 0.0,
        decay: 0.1,
        dropout: 0.0,
        rate: 0.005,
        batch,
        steps: epochs.map_or(usual, |epochs| steps_for(epochs.min(1 << 24) as f64)),
    }
}

impl Design {
    fn adapt(&mut self, options: &Options) {
        let usual_rate = match options.optimizer {
            Optimizer::AdamW | Optimizer::Adam => self.rate,
            Optimizer::RmsProp => 0.01,
            Optimizer::Adagrad => 0.1,
            Optimizer::Adadelta => 1.0,
            Optimizer::Momentum => 0.01,
            Optimizer::Sgd => 0.05,
        };
        self.rate = options.rate.unwrap_or(usual_rate);
        // A rule that follows the gradient's size would move fast gates by the square of their speed.
        if !matches!(options.optimizer, Optimizer::AdamW | Optimizer::Adam | Optimizer::RmsProp) {
            self.gates = 0.0;
        }
    }
}
