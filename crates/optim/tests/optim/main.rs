//! Optimizers and schedules, run in a session. Reference values are from PyTorch 2.10 in f64.

mod configured;
mod schedules;

use gradflow_graph::{Expr, Graph, Variable};
use gradflow_optim::OptimError;
use gradflow_runtime::Session;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: std::result::Result<T, OptimError>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

/// A loss whose gradient for each of two variables depends on the other.
struct Problem {
    graph: Graph,
    a: Variable,
    b: Variable,
    loss: Expr,
}

impl Problem {
    fn new() -> Self {
        let graph = Graph::new();
        let (a, b) = (graph.variable::<f64>("a", [1, -2, 3]), graph.variable::<f64>("b", [0.5, 4.0]));
        Self { graph, a, b, loss: a.square().sum() * b.sin().sum() + b.square().sum() }
    }

    fn after_five(&self, train: Expr) -> Result<Vec<f64>> {
        let mut session = Session::new(&self.graph);
        for _ in 0..5 {
            session.run(train, [])?;
        }
        Ok(session.eval(self.graph.concat([self.a, self.b], 0), [])?.to_vec()?)
    }
}
