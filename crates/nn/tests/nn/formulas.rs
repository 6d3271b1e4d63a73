use gradflow_autograd::gradient;
use gradflow_graph::{Expr, Graph, shape, tensor};
use gradflow_nn::{Activations, Losses};

use crate::{ROWS, Result, assert_close, assert_refused, check_two_orders, value_of};

type Formula = fn(Expr) -> Expr;

#[test]
fn activations_and_regression_losses_match_pytorch_and_finite_differences() -> Result {
    let cases: [(Formula, &[f64]); 6] = [
        (Expr::elu, &[-0.950212931632, -0.393469340287, 0.0, 0.7, 4.0]),
        (Expr::gelu, &[-0.00404969409489, -0.154268769363, 0.0, 0.530625443444, 3.99987331503]),
        (Expr::silu, &[-0.142277619533, -0.188770334399, 0.0, 0.467731440518, 3.92805516015]),
        (|x| x.huber([0.5; 5], 1.5), &[4.125, 0.5, 0.125, 0.02, 4.125]),
        (|x| x.absolute_error([0.5; 5]), &[3.5, 1.0, 0.5, 0.2, 3.5]),
        (|x| x.mae([0.5; 5]), &[1.74]),
    ];
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", [5]);
    for (formula, expected) in cases {
        assert_close(value_of(formula(x), &[x.feed([-3.0, -0.5, 0.0, 0.7, 4.0])])?, expected);
        check_two_orders(formula(x), &[x.feed([-3.0, -0.5, 0.1, 0.7, 4.0])])?;
    }
    Ok(())
}

#[test]
fn activations_are_right_at_zero_and_at_the_extremes() -> Result {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_]);
    for (y, floor, slope) in [(x.elu(), -1.0, 1f32), (x.gelu(), 0.0, 0.5), (x.silu(), 0.0, 0.5)] {
        let feeds = [x.feed([-1e30, 0.0, 1e30])];
        assert_eq!(value_of(gradient(y, x)?, &feeds)?, tensor![0.0, slope, 1.0]);
        let ends = value_of(y, &[x.feed([f32::NEG_INFINITY, f32::INFINITY, f32::NAN])])?.to_vec::<f32>()?;
        assert!(ends[..2] == [floor, f32::INFINITY] && ends[2].is_nan(), "{ends:?}");
    }
    Ok(())
}

#[test]
fn huber_has_the_right_slope_at_its_joints_and_for_outliers() -> Result {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", [5]);
    let slopes = value_of(gradient(x.huber([0; 5], 2.0), x)?, &[x.feed([-1e30, -2.0, 0.0, 2.0, 1e30])])?;
    assert_eq!(slopes, tensor![-2f32, -2., 0., 2., 2.]);
    Ok(())
}

#[test]
fn label_smoothing_matches_pytorch_and_finite_differences() -> Result {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", shape![_, _]);
    let first = x.slice(0, ..1);
    let sparse = [0.482345550102, 3.53063517943, 2.17287809956, 0.407620717394];
    let cases: [(Expr, &[f64]); 3] = [
        (x.smoothed_sparse_softmax_cross_entropy([1, 0, 2, 2], 0.1), &sparse),
        (first.smoothed_softmax_cross_entropy([[0.2, 0.5, 0.3]], 0.1), &[1.4723455501]),
        (
            first.smoothed_sigmoid_cross_entropy([[1, 0, 1]], 0.1),
            &[0.363261687518, 2.02692801104, 1.26326168752],
        ),
    ];
    for (loss, expected) in cases {
        assert_close(value_of(loss, &[x.feed(ROWS)])?, expected);
        check_two_orders(loss, &[x.feed(ROWS)])?;
    }
    let out_of_range = value_of(x.smoothed_sparse_softmax_cross_entropy([1, 0, 3, 2], 0.1), &[x.feed(ROWS)]);
    assert!(out_of_range.unwrap_err().to_string().contains("label 3 in row 2"));
    Ok(())
}

#[test]
fn losses_refuse_flat_targets_and_bad_settings() {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", [2, 1]);
    assert_refused(x.huber([1, 2], 1.0).check(), "[2, 1], but the targets are [2]");
    assert_refused(x.mae([1, 2]).check(), "[2, 1], but the targets are [2]");
    assert_refused(x.smoothed_softmax_cross_entropy([1, 0], 0.1).check(), "[2, 1], but the targets are [2]");
    assert_refused(x.huber(x, 0.0).check(), "delta must be finite and above 0");
    assert_refused(x.smoothed_sigmoid_cross_entropy(x, 1.5).check(), "from 0 to 1, not 1.5");
}

#[test]
fn sigmoid_cross_entropy_keeps_its_digits_at_any_logit() -> Result {
    let softplus = |x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p();
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    let graph = Graph::new();
    let [x, y] = ["x", "y"].map(|name| graph.placeholder::<f32>(name, []));
    for (loss, weight) in [(x.sigmoid_cross_entropy(y), 1.0), (x.weighted_cross_entropy(y, 4), 4.0)] {
        let slope = gradient(loss, x)?;
        let (found, mut session) =
            ([loss, slope, gradient(slope, x)?], gradflow_runtime::Session::new(&graph));
        for logit in [-1e30, -60.0, -3.0, -0.0, 0.0, 0.5, 60.0, 1e30] {
            for label in [0.0, 0.375, 1.0] {
                let (no, yes) = (1.0 - label, weight * label);
                let expected = [
                    no * softplus(logit) + yes * softplus(-logit),
                    no * sigmoid(logit) - yes * sigmoid(-logit),
                    (no + yes) * sigmoid(logit) * sigmoid(-logit),
                ];
                for (found, expected) in
                    session.eval(found, [x.feed(logit), y.feed(label)])?.iter().zip(expected)
                {
                    let error = (found.item::<f64>()? - expected).abs();
                    assert!(error <= 1e-6 * expected.abs(), "{found} is not {expected} at {logit}, {label}");
                }
            }
        }
        let mut at = |logit: f32, label: f32| session.eval(loss, [x.feed(logit), y.feed(label)]);
        assert_eq!([at(f32::INFINITY, 1.0)?.item::<f32>()?, at(f32::NEG_INFINITY, 0.0)?.item()?], [0.0; 2]);
        assert_eq!(at(f32::INFINITY, 0.0)?.item::<f32>()?, f32::INFINITY);
        assert!(at(f32::NAN, 1.0)?.item::<f32>()?.is_nan());
    }
    Ok(())
}
