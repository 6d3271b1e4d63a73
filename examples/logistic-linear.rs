//! Logistic regression on two clusters that a straight line does part: one step is nearly enough.
//!
//! The recipe is in `src/logistic.rs`.

use gradflow::Result;
use gradflow::datasets::ToySet;
use gradflow_examples::{Output, logistic};

/// Trains on scikit-learn's linearly separable set.
pub fn run(out: &mut Output) -> Result<logistic::Trace> {
    logistic::run(ToySet::Linear.generate(), out)
}

fn main() -> Result<()> {
    run(&mut Output::terminal("logistic-linear")?).map(drop)
}
