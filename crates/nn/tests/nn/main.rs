//! Layers and losses, run in a session. Reference values are from PyTorch 2.10 in f64.

mod embedding;
mod formulas;
mod models;
mod norm;

use gradflow_graph::{Expr, Feed, GraphError, Tensor};
use gradflow_runtime::Session;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROWS: [[f64; 3]; 4] = [[1.0, 2.0, -1.0], [0.5, -3.0, 4.0], [2.0, 0.0, 0.0], [-1.0, 1.0, 6.0]];

#[track_caller]
fn assert_close(found: Tensor, expected: &[f64]) {
    let found: Vec<f64> = found.to_vec().unwrap();
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// The error must hold these words, and name the file of the test.
#[track_caller]
fn assert_refused(outcome: std::result::Result<Expr, GraphError>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words) && message.contains(std::panic::Location::caller().file()), "{message}");
}

fn value_of(y: Expr, feeds: &[Feed]) -> Result<Tensor> {
    Ok(Session::new(&y.graph()?).eval(y, feeds)?)
}

/// First and second derivatives against finite differences, for every float feed.
fn check_two_orders(y: Expr, feeds: &[Feed]) -> Result {
    let mut session = Session::new(&y.graph()?);
    for checked in [y, gradflow_autograd::gradient(y.sin(), feeds[0].target)?] {
        gradflow_autograd::check_gradients(checked, feeds, |y, feeds| session.eval(y, feeds))?;
    }
    Ok(())
}
