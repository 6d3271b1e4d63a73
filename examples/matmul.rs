//! The matrix product of two variables.

use gradflow::Result;
use gradflow::prelude::*;
use gradflow_examples::Output;

/// Returns the product.
pub fn run(out: &mut Output) -> Result<Tensor> {
    let graph = Graph::new();
    let a = graph.variable::<f32>("a", [[1, 2, 3], [4, 5, 6], [7, 8, 9]]);
    let b = graph.variable::<f32>("b", [[49.0, -231.0, 0.43], [12.0, 5.12, -91.1], [321.0, 95.0, 6.4]]);

    // `a * b` would multiply element by element.
    let product = Session::new(&graph).run(a.matmul(b), [])?;

    writeln!(out, "{product:.2}")?;
    Ok(product)
}

fn main() -> Result<()> {
    run(&mut Output::terminal("matmul")?).map(drop)
}
