//! What the tutorial runs share. The runs themselves are the files one folder up.
//!
//! Each has a `run` function that returns what it computed, so that `cargo xtask reproduce` can judge the
//! very code that `cargo run --release --example NAME` shows.

pub mod logistic;
mod output;
pub mod tumours;

use gradflow::tensor::Tensor;
pub use output::Output;

/// The folder that holds MNIST's four files.
pub const MNIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/mnist");

/// Starting values by variable name, to replay a recorded run. With none, the start is random.
pub type Weights = [(String, Tensor)];

/// The program's first argument as a seed, or 0 if there is none.
pub fn seed() -> gradflow::Result<u64> {
    let Some(text) = std::env::args().nth(1) else { return Ok(0) };
    text.parse().map_err(|_| format!("the seed must be a whole number, not {text:?}").into())
}
