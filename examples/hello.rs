//! The first graph: two placeholders and their product.

use gradflow::Result;
use gradflow::datasets::RandomState;
use gradflow::ndarray::{Array2, array};
use gradflow::prelude::*;
use gradflow_examples::Output;

/// What went in and what came out.
pub struct Trace {
    /// Fed to `a`.
    pub floats: Array2<f64>,
    /// Fed to `b`.
    pub integers: Array2<i32>,
    /// Fetched from `a * b`.
    pub product: Tensor,
}

/// Multiplies random numbers by 0 to 7.
pub fn run(seed: u64, out: &mut Output) -> Result<Trace> {
    // A graph only describes a computation. `_` leaves the number of rows open.
    let graph = Graph::new();
    let a = graph.placeholder::<f32>("a", shape![_, 2]);
    let b = graph.placeholder::<f32>("b", shape![_, 2]);
    let c = a * b;

    // A session runs it. Feeds of any number type convert to the placeholder's.
    let floats = RandomState::new(seed).uniform(0.0..1.0, (4, 2));
    let integers = array![[0, 1], [2, 3], [4, 5], [6, 7]];
    let product = Session::new(&graph).run(c, [a.feed(&floats), b.feed(&integers)])?;

    writeln!(out, "a =\n{floats:.6}\nb =\n{integers}\na * b =\n{product:.6}")?;
    Ok(Trace { floats, integers, product })
}

fn main() -> Result<()> {
    run(0, &mut Output::terminal("hello")?).map(drop)
}
