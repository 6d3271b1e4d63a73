//! A placeholder, a variable and a constant in one formula.

use gradflow::Result;
use gradflow::prelude::*;
use gradflow_examples::Output;

/// Returns `(b + c)(c − 2)` for five values of `b`.
pub fn run(out: &mut Output) -> Result<Tensor> {
    let graph = Graph::new();
    let b = graph.placeholder::<f32>("b", shape![..]); // any rank
    let c = graph.variable::<f32>("c", 1);
    let a = (b + c) * (c - 2);

    // Variables need no initialization step.
    let value = Session::new(&graph).run(a, [b.feed([0, 2, 4, 6, 8])])?;

    writeln!(out, "Variable a is {value}")?;
    Ok(value)
}

fn main() -> Result<()> {
    run(&mut Output::terminal("arithmetic")?).map(drop)
}
