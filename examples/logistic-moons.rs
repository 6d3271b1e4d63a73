//! Logistic regression on two moons: a straight boundary gets most of them right.
//!
//! The recipe is in `src/logistic.rs`. Choose another set by name with
//! `cargo run --release --example logistic-moons -- circles`.

use gradflow::Result;
use gradflow::datasets::{Points, ToySet};
use gradflow_examples::{Output, logistic};

/// Trains on the set of this name. An unknown name is an error that lists the three.
pub fn run(name: &str, out: &mut Output) -> Result<logistic::Trace> {
    let set: ToySet = name.parse()?;

    // A saved set stands in for its generator, and NumPy reads the file too.
    let file = out.file(format!("{set}.npz"));
    set.generate().save(&file)?;
    let points = Points::load(&file)?;

    logistic::run(points, out)
}

fn main() -> Result<()> {
    let name = std::env::args_os().nth(1).unwrap_or("moons".into());
    run(&name.to_string_lossy(), &mut Output::terminal("logistic-moons")?).map(drop)
}
