//! Making, saving, loading and serving models.

mod damage;
mod every_op;
mod freezing;
mod serving;

use gradflow_graph::{Expr, Graph, shape};
use gradflow_runtime::{Model, Session};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn dense(graph: &Graph, x: Expr, [from, to]: [usize; 2]) -> Expr {
    let weights = graph.variable::<f32>("w", 0.3 * graph.random_normal::<f32>([from, to]));
    x.matmul(weights) + graph.variable::<f32>("b", graph.random_normal::<f32>([to]))
}

/// A network with these widths from `x` to `p` and `class`, as loaded from its bytes.
fn network(widths: [usize; 4]) -> Outcome<Model> {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, widths[0]]);
    let hidden = widths[..3].array_windows().fold(x, |x, &sizes| dense(&graph, x, sizes).relu());
    let logits = dense(&graph, hidden, [widths[2], widths[3]]);
    let outputs = [("p", logits.softmax()), ("class", logits.argmax(1))];
    reloaded(&Model::new(&mut Session::new(&graph), [("x", x)], outputs)?)
}

fn reloaded(model: &Model) -> Outcome<Model> {
    Ok(Model::from_bytes(&model.to_bytes())?)
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, impl ToString>, parts: &[&str]) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
