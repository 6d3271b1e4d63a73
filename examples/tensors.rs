//! Nodes have a name, a dtype and a shape. Values come only from running them.

use gradflow::Result;
use gradflow::prelude::*;
use gradflow_examples::Output;

/// Returns six nodes as they print, each with its value.
pub fn run(out: &mut Output) -> Result<Vec<(String, Tensor)>> {
    let graph = Graph::new();
    let identity = graph.eye::<f32>(3).named("identity");
    let ones = graph.ones::<f32>([3]).named("ones");
    let zeros = graph.zeros::<i32>([5, 2, 4, 3]).named("zeros");
    let range = graph.range::<i32>(60).reshape([5, 2, 3, 2]).named("range");
    let constant = graph.constant::<i32>([1, 2, 3, 4, 5]).named("constant");
    // The last two dimensions multiply as matrices; those before them are a batch.
    let product = zeros.matmul(range).named("product");

    let nodes = [identity, ones, zeros, range, constant, product];
    let values = Session::new(&graph).run(nodes, [])?;

    for (node, value) in nodes.iter().zip(&values) {
        writeln!(out, "{node}\n{value}\n")?;
    }
    Ok(nodes.iter().map(Expr::to_string).zip(values).collect())
}

fn main() -> Result<()> {
    run(&mut Output::terminal("tensors")?).map(drop)
}
