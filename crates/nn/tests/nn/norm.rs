use gradflow_graph::{Expr, Graph, Mode, Tensor, shape};
use gradflow_nn::{Apply, BatchNorm, Dense, Layer, LayerNorm, Losses};
use gradflow_optim::{GradientDescent, Optimizer};
use gradflow_runtime::{Epoch, Session};

use crate::{ROWS, Result, assert_close, assert_refused, check_two_orders, value_of};

const SCALE: [f64; 3] = [1.0, 2.0, 0.5];
const SHIFT: [f64; 3] = [0.0, 1.0, -1.0];

fn input() -> (Graph, Expr) {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", shape![_, 3]);
    (graph, x)
}

/// A step that moves no weight, and whose gradients do not need the value of `y`.
fn idle_step(y: Expr) -> Result<Expr> {
    Ok(GradientDescent::new(1e-30).minimize(y.sum())?)
}

fn statistics(session: &mut Session) -> Result<[Tensor; 2]> {
    Ok([session.get("batch_norm/mean")?, session.get("batch_norm/variance")?])
}

#[test]
fn layer_norm_matches_pytorch_and_finite_differences() -> Result {
    let ((_graph, x), norm) = (input(), LayerNorm::new());
    let y = x.apply(&norm);
    let feeds = [x.feed(ROWS), norm.variables()[0].feed(SCALE), norm.variables()[1].feed(SHIFT)];
    let expected = [0.267260382863, 3.1380830629, -1.66815095716, 0.0, -1.4494882431, -0.387627939226];
    assert_close(value_of(y.slice(0, ..2), &feeds)?, &expected);
    check_two_orders(y, &feeds)
}

#[test]
fn a_large_mean_does_not_cancel_the_variance() -> Result {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", [16]);
    let feeds = [x.feed(std::array::from_fn::<f64, 16, _>(|i| 100.0 + 0.001 * i as f64))];
    for y in [x.apply(LayerNorm::new()), x.expand_dims(1).apply_in(Mode::Training, BatchNorm::new())] {
        let first = value_of(y, &feeds)?.to_vec::<f32>()?[0];
        assert!((first + 1.34).abs() < 0.01, "{first}");
    }
    Ok(())
}

#[test]
fn batch_norm_matches_pytorch_in_training_and_then_in_prediction() -> Result {
    let (graph, x) = input();
    let y = x.apply(BatchNorm::new());
    let mut session = Session::new(&graph);
    session.set("batch_norm/scale", SCALE)?;
    session.set("batch_norm/shift", SHIFT)?;
    let (_, trained) = session.run((idle_step(y)?, y.slice(0, ..2)), [x.feed(ROWS)])?;
    let expected =
        [0.346408683507, 3.13808688089, -1.56790729002, -0.115469561169, -2.20713032134, -0.694203766914];
    assert_close(trained, &expected);

    for rows in [&ROWS[..1], &ROWS[..]] {
        let predicted = session.run(y.slice(0, ..1), [x.feed(rows)])?;
        assert_close(predicted, &[0.91219116084, 4.42158317311, -1.43400694114]);
    }
    let [mean, variance] = statistics(&mut session)?;
    assert_close(mean, &[0.0625, 0.0, 0.225]);
    assert_close(variance, &[1.05625, 1.36666666667, 1.99166666667]);
    Ok(())
}

#[test]
fn batch_norm_matches_finite_differences_in_both_modes_and_at_rank_three() -> Result {
    let (_graph, x) = input();
    for mode in [Mode::Training, Mode::Auto] {
        let norm = BatchNorm::new();
        let y = x.reshape([2, -1, 3]).apply_in(mode, &norm);
        let feeds = [x.feed(ROWS), norm.variables()[0].feed(SCALE), norm.variables()[1].feed(SHIFT)];
        check_two_orders(y, &feeds)?;
        assert_close(value_of(y, &feeds)?, &value_of(x.apply_in(mode, &norm), &feeds)?.to_vec()?);
    }
    Ok(())
}

#[test]
fn only_a_training_call_on_a_training_use_moves_the_statistics() -> Result {
    let ((graph, x), norm) = (input(), BatchNorm::new());
    let [auto, training, predicting] =
        [Mode::Auto, Mode::Training, Mode::Predicting].map(|mode| x.apply_in(mode, &norm));
    let (mut session, feeds) = (Session::new(&graph), [x.feed(ROWS)]);
    let start = statistics(&mut session)?;
    session.run((auto, training), &feeds)?;
    session.run(idle_step(predicting)?, &feeds)?;
    session.eval(idle_step(auto)?, &feeds)?;
    assert_eq!(statistics(&mut session)?, start);

    session.run(idle_step(auto)?, &feeds)?;
    assert_close(session.get("batch_norm/mean")?, &[0.0625, 0.0, 0.225]);
    Ok(())
}

#[test]
fn two_uses_in_one_call_update_as_two_pytorch_calls_do() -> Result {
    let ((graph, x), norm) = (input(), BatchNorm::new());
    let mut session = Session::new(&graph);
    session.run(idle_step(x.apply(&norm) + (2.0 * x + 1.0).apply(&norm))?, [x.feed(ROWS)])?;
    let [mean, variance] = statistics(&mut session)?;
    assert_close(mean, &[0.265, 0.09, 0.72]);
    assert_close(variance, &[1.52875, 2.95666666667, 5.83166666667]);
    Ok(())
}

#[test]
fn many_uses_in_one_call_do_not_overshoot() -> Result {
    let ((graph, x), norm) = (input(), BatchNorm::new().decay(0.5));
    let uses = graph.stack((0..8).map(|_| x.apply(&norm)), 0);
    let mut session = Session::new(&graph);
    session.run(idle_step(uses)?, [x.feed([[1.0; 3]; 2])])?;
    assert_close(session.get("batch_norm/variance")?, &[0.5f64.powi(8); 3]);
    Ok(())
}

#[test]
fn a_last_batch_of_one_row_is_finite_and_leaves_the_statistics_alone() -> Result {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let y = x.apply(Dense::new(3)).apply(BatchNorm::new()).apply(Dense::new(2));
    let train = GradientDescent::new(0.01).minimize(y.mse(x))?;
    let rows: [[f32; 2]; 33] = std::array::from_fn(|i| [i as f32, (i as f32).sin()]);

    let (mut whole, mut cut) = (Session::new(&graph), Session::new(&graph));
    let (_, outputs) = whole.run_epoch((train, y), [x.feed(rows)], &Epoch::batches_of(32))?;
    cut.run_epoch((train, y), [x.feed(rows)], &Epoch::batches_of(32).drop_remainder())?;
    assert_eq!(statistics(&mut whole)?, statistics(&mut cut)?);
    for tensor in whole.eval(graph.variables(), [])?.into_iter().chain([outputs]) {
        assert!(tensor.to_vec::<f32>()?.iter().all(|value| value.is_finite()), "{tensor}");
    }
    Ok(())
}

#[test]
fn mistakes_are_refused() {
    let ((graph, x), norm) = (input(), BatchNorm::new());
    assert_refused(x.apply(LayerNorm::new().epsilon(0.0)).check(), "epsilon must be finite and above 0");
    assert_refused(x.apply(BatchNorm::new().decay(1.1)).check(), "decay must be from 0 to 1");
    assert_refused(graph.placeholder::<f32>("open", shape![4, _]).apply(&norm).check(), "must be known");
    assert_refused(x.cast::<i32>().apply(&norm).check(), "needs floats");
    assert!(x.apply(&norm).check().is_ok());
    assert_refused(x.slice(1, ..1).apply(&norm).check(), "f64 [3], but this input needs f64 [1]");
}
