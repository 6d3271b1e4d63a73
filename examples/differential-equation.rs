//! A network learns the motion of a damped spring from its equation alone: `u'' + u' + 9.25 u = 0`,
//! released from 1 at rest. The run fails unless it ends within 0.01 of the exact solution.

use gradflow::ndarray::{Array1, Axis};
use gradflow::prelude::*;
use gradflow::{Error, Result};

const STEPS: usize = 15_000;

fn main() -> Result<()> {
    let graph = Graph::with_seed(0);
    let t = graph.placeholder::<f32>("t", shape![_, 1]);
    let free = (t - 1.5).apply(Dense::new(32)).tanh().apply(Dense::new(32)).tanh().apply(Dense::new(1));
    // Whatever the network gives, this has u(0) = 1 and u'(0) = 0.
    let u = 1.0 + (2.0 * t).tanh().square() * free;

    // Each row of `u` depends on its own time only, so the gradient of their sum holds each row's
    // derivative. A gradient is an expression like any other: training differentiates it once more.
    let velocity = gradient(u, t)?;
    let acceleration = gradient(velocity, t)?;
    let residual = (acceleration + velocity + 9.25 * u).square().mean();
    let train = Adam::new(OneCycle::new(0.01, STEPS)).minimize(residual)?;

    let times = |count| Array1::linspace(0f32, 3.0, count).insert_axis(Axis(1));
    let (mut session, grid) = (Session::new(&graph), times(64));
    for step in 0..STEPS {
        let (_, residual) = session.run((train, residual), [t.feed(&grid)])?;
        if step % 3000 == 0 {
            println!("step {step:>5}: mean squared residual {:.6}", residual.item::<f64>()?);
        }
    }

    let exact = (-0.5 * t).exp() * ((3.0 * t).cos() + (3.0 * t).sin() / 6.0);
    let error: f64 = session.eval((u - exact).abs().max(), [t.feed(times(1000))])?.item()?;
    println!("largest error at 1000 times from 0 to 3: {error:.6}");
    (error < 0.01).then_some(()).ok_or_else(|| Error::Other("the network did not solve the equation".into()))
}
