//! Logistic regression on one circle inside another. No straight line parts them, so the error stays
//! near 60%; `mlp-toy-sets` shows the cure.
//!
//! The recipe is in `src/logistic.rs`.

use gradflow::Result;
use gradflow::datasets::ToySet;
use gradflow_examples::{Output, logistic};

/// Trains on scikit-learn's circles.
pub fn run(out: &mut Output) -> Result<logistic::Trace> {
    logistic::run(ToySet::Circles.generate(), out)
}

fn main() -> Result<()> {
    run(&mut Output::terminal("logistic-circles")?).map(drop)
}
