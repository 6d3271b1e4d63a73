//! What the two `tumour-*` runs have in common: their figures' look and their trace.

use gradflow::Result;
use gradflow::datasets::Points;
use gradflow::plot::{self, Color, Plot};
use gradflow::tensor::Tensor;

use crate::Output;

/// The points by class, in the tutorial's colours and with its axes.
pub fn scatter(points: &Points) -> Plot {
    plot::scatter(&points.features, &points.targets)
        .palette([Color::RED, Color::BLUE, Color::YELLOW])
        .x_label("Scaled age (in yrs)")
        .y_label("Tumor size (in cm)")
}

/// A whole training.
pub struct Trace {
    /// The data.
    pub points: Points,
    /// What each epoch printed.
    pub history: History,
    /// The final weights.
    pub w: Tensor,
    /// The final bias.
    pub b: Tensor,
}

/// The two figures that the tutorial prints for each epoch.
#[derive(Default)]
pub struct History {
    /// The last batch's loss.
    pub cost: Vec<f64>,
    /// The sum of the batches' errors over 25, which is the size of a batch and not their number.
    pub err: Vec<f64>,
}

impl History {
    /// Adds and prints an epoch, from the loss and the error of each of its batches.
    pub fn record(&mut self, losses: &Tensor, errors: &Tensor, out: &mut Output) -> Result<()> {
        let cost = losses.to_vec()?.pop().unwrap_or(f64::NAN);
        let err = errors.to_vec::<f64>()?.iter().sum::<f64>() / 25.0;
        self.cost.push(cost);
        self.err.push(err);
        Ok(writeln!(out, "Epoch: {:04} cost= {cost:.9} err= {err:.9}", self.cost.len())?)
    }
}
