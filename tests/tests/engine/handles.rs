//! Handles, names and exports of a graph.

use gradflow::graph::GraphError;
use gradflow::prelude::*;

use crate::support::*;

#[test]
fn a_struct_can_hold_a_session_and_its_handles_on_another_thread() {
    fn is_handle<T: Copy + Send + Sync + 'static>(handle: T) -> T {
        handle
    }
    struct Model(Session, Expr, Expr);
    let graph = Graph::new();
    let x = is_handle(graph.placeholder::<f32>("x", []));
    let mut model = Model(Session::new(&graph), x, x * is_handle(graph.variable::<f32>("w", 3)));
    drop(graph);
    let predict = move || model.0.run(model.2 + 1, [model.1.feed(2)]).unwrap();
    assert_eq!(std::thread::spawn(predict).join().unwrap(), Tensor::scalar(7f32));
}

#[test]
fn dropping_the_graph_and_its_sessions_frees_it() -> Outcome {
    let graph = Graph::new();
    let y = graph.variable::<f32>("w", 1).exp();
    let (node, mut session) = (std::sync::Arc::downgrade(&y.node()?), Session::new(&graph));
    session.run(y, [])?;
    drop(graph);
    y.check()?;
    drop(session);
    assert_eq!(y.check(), Err(GraphError::Stale));
    assert!(node.upgrade().is_none());
    Ok(())
}

#[test]
fn a_stale_or_foreign_handle_is_an_error_everywhere() {
    let (graph, other) = (Graph::new(), Graph::new());
    let (own, mut session) = (graph.variable::<f32>("w", 1), Session::new(&graph));
    let (foreign, stale) = (other.variable::<f32>("w", 1), Graph::new().variable::<f32>("w", 1));
    for (handle, cause) in [(foreign, "another graph"), (stale, "was dropped")] {
        assert_fails_with((own + handle).check(), &[cause]);
        assert_fails_with((handle * own).check(), &[cause]);
        assert_fails_with(graph.concat([handle], 0).check(), &[cause]);
        assert_fails_with(gradient(*own, handle), &[cause]);
        assert_fails_with(Adam::new(0.1).minimize_over(own.exp(), [handle]), &[cause]);
        assert_fails_with(session.run(handle, []), &[cause]);
        assert_fails_with(session.prepare(handle), &[cause]);
        assert_fails_with(session.run(own, [handle.feed(1)]), &[cause]);
        assert_fails_with(session.get(handle), &[cause]);
        assert_fails_with(session.set(handle, 1), &[cause]);
    }
}

#[test]
fn names_are_scoped_and_unique() -> Outcome {
    let graph = Graph::new();
    let [first, second] =
        graph.scope("a", || graph.scope("b", || ["w"; 2].map(|name| graph.variable::<f32>(name, 0))));
    let total = (first + second).named("total");
    assert_eq!([first.name()?, second.name()?, total.name()?], ["a/b/w", "a/b/w_1", "total"]);
    assert_eq!(
        [graph.find("a/b/w_1"), graph.find("total"), graph.find("w")],
        [Some(*second), Some(total), None]
    );
    Ok(())
}

#[test]
fn graphviz_shows_every_node_and_keeps_names_as_text() {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("say \"x\"\\", shape![_, 2]);
    let _ = (x.exp(), x.dims());
    let expected = r#"digraph {
  node [shape=box, style="rounded,filled", fontname=sans];
  n0 [label="say \"x\"\\\nf32 [?, 2]", fillcolor=lightblue];
  n1 [label="exp_1\nf32 [?, 2]", fillcolor=white];
  n0 -> n1;
  n2 [label="dims_2\ni64 [2]", fillcolor=white];
  n0 -> n2 [style=dashed];
}
"#;
    assert_eq!(graph.to_dot(), expected);
}
