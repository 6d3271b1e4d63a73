//! Values and gradients of the ops that the conformance cases leave out.

use gradflow::autograd::check_gradients;
use gradflow::graph::{BoxError, CustomOp, Values};
use gradflow::prelude::*;

use crate::support::*;

const X: [[f64; 3]; 2] = [[0.5, -0.25, 2.0], [1.5, 0.75, -0.5]];

/// Checks `f(X)` in every configuration, and two orders of gradients against finite differences,
/// with the shape of `X` known, partly known and unknown.
#[track_caller]
fn check<'a>(f: impl Fn(Expr) -> Expr, want: impl Into<Values<'a>>) {
    let want = want.into();
    for shape in [shape![2, 3], shape![_, _], shape![..]] {
        let graph = Graph::new();
        let x = graph.placeholder::<f64>("x", shape);
        let (y, feeds) = (f(x), [x.feed(X)]);
        for options in every_configuration() {
            assert_close(&Session::with_options(&graph, options).run(y, &feeds).unwrap(), &want, 1e-14);
        }
        if y.dtype().unwrap().is_float() {
            let mut session = Session::new(&graph);
            for y in [y, gradient(y.sin(), x).unwrap()] {
                check_gradients(y, &feeds, |y, feeds| session.eval(y, feeds)).unwrap();
            }
        }
    }
}

fn each(f: impl Fn(f64) -> f64) -> [[f64; 3]; 2] {
    X.map(|row| row.map(&f))
}

#[test]
fn elementwise_functions() {
    check(Expr::sin, each(f64::sin));
    check(Expr::cos, each(f64::cos));
    check(Expr::log1p, each(f64::ln_1p));
    check(Expr::expm1, each(f64::exp_m1));
    check(Expr::sign, each(f64::signum));
    check(|x| (x + 0.1).floor(), each(f64::floor));
    check(Expr::log_sigmoid, each(|x| -(-x).exp().ln_1p()));
    check(|x| x.abs().pow(x), each(|x| x.abs().powf(x)));
    check(|x| x.mul_or_zero(x.exp()).flush_subnormal(), each(|x| x * x.exp()));
    check(|x| x.slice(1, ..1).erf(), [[0.520_499_877_813_046_5], [0.966_105_146_475_310_8]]);
    for exponent in -9..=9 {
        check(|x| (x / 4 + 1).pow(exponent), each(|x| (x / 4.0 + 1.0).powi(exponent)));
    }
}

#[test]
fn reductions_and_scans() {
    let total = |row: [f64; 3]| row.map(f64::exp).iter().sum::<f64>();
    check(|x| x.logsumexp_over(1), X.map(|row| total(row).ln()));
    check(|x| (x + 800).logsumexp() / 800, (total(X[0]) + total(X[1])).ln() / 800.0 + 1.0);
    check(|x| (1 - x.softmax()).log(), X.map(|row| row.map(|x| (1.0 - x.exp() / total(row)).ln())));
    check(|x| x.variance_over(keep(0)), [[0.25, 0.25, 1.5625]]);
    check(|x| x.norm_over(-1), [4.3125f64.sqrt(), 1.75]);
    check(|x| x.cumsum(1), [[0.5, 0.25, 2.25], [1.5, 2.25, 1.75]]);
    check(|x| x.cumsum_reverse(0), [[2.0, 0.5, 1.5], X[1]]);
    check(|x| x.argmin(1), [1, 2]);
    check(|x| x.cast::<i32>().argmin(0), [0, 0, 1]);
    check(|x| x.greater(0).argmin(1), [1, 2]);
}

#[test]
fn logsumexp_of_infinities() -> Outcome {
    const INF: f64 = f64::INFINITY;
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", [3, 2]);
    let got =
        Session::new(&graph).run(x.logsumexp_over(1), [x.feed([[-INF, -INF], [-INF, 3.0], [INF, 3.0]])])?;
    assert_close(&got, [-INF, 3.0, INF], 0.0);
    Ok(())
}

#[test]
fn comparisons_and_logic() {
    check(|x| x.greater_equal(0.5) & x.less_equal(1.5), [[1, 0, 0], [1, 1, 0]]);
    check(|x| x.less(0) | x.cast::<i32>().equal(2), [[0, 1, 1], [0, 0, 1]]);
    check(|x| x.cast::<f32>().greater(0) ^ x.cast::<i64>().cast::<bool>(), [[1, 0, 0], [0, 1, 0]]);
    check(|x| !x.not_equal(2), [[0, 0, 1], [0, 0, 0]]);
    check(|x| x.log().is_nan(), [[0, 1, 0], [0, 0, 1]]);
    check(|x| (1 / (x - 2)).is_finite(), [[1, 1, 0], [1, 1, 1]]);
    check(|x| x.greater(1).any_over(0), [1, 0, 1]);
    check(|x| x.greater(0).all_over(0), [1, 0, 0]);
    check(|x| x.greater(0).t().gather([2, 0], 0), [[1, 0], [1, 1]]);
    check(|x| x.greater(0).argmax(1), [0, 0]);
    check(|x| x.greater(0).select(x.less(1), [false, true, false]), [[1, 1, 0], [0, 1, 0]]);
}

#[test]
fn indexing() {
    check(|x| x.take_along([[2, 2], [0, 1]], 1), [[2.0, 2.0], [1.5, 0.75]]);
    check(|x| x.take_along([[1, 0, 1]], 0), [[1.5, -0.25, -0.5]]);
    check(|x| x.gather(1, -1), [-0.25, 0.75]);
    check(|x| x.scatter_add([1, 1], x, 0), [X[0], [3.5, 1.25, 1.0]]);
    check(|x| x.scatter_add_along([[0, 0, 0], [2, 1, 2]], x, 1), [[2.75, -0.25, 2.0], [1.5, 1.5, 0.5]]);
}

#[test]
fn layouts_and_run_time_shapes() {
    let graph = |x: Expr| x.graph().unwrap();
    check(Expr::dims, [2, 3]);
    check(|x| x.count(..), 6);
    check(|x| x.slice(-1, -2..).slice(0, ..=-2), [[-0.25, 2.0]]);
    check(|x| graph(x).stack([x, -x], -1).slice(1, 2..).squeeze(1), [[2.0, -2.0], [-0.5, 0.5]]);
    check(|x| x.reshape_to(x.dims().gather([1, 0], 0)), [[0.5, -0.25], [2.0, 1.5], [0.75, -0.5]]);
    check(|x| x.t().reshape_like(x), [[0.5, 1.5, -0.25], [0.75, 2.0, -0.5]]);
    check(|x| x.max().broadcast_to(graph(x).stack([x.count(1) + 1], 0)), [2; 4]);
    check(|x| x.sum_like(x.slice(1, ..1)), [[2.25], [1.75]]);
    check(|x| x.reshape([1, 2, 3]).flatten().squeeze(0), X.as_flattened());
    check(
        |x| x.matmul(graph(x).eye::<f64>(3) * graph(x).range::<f64>(3)),
        [[0.0, -0.25, 4.0], [0.0, 0.75, -1.0]],
    );
    check(|x| x.full_like(x.min()) + x.ones_like(), [[0.5; 3]; 2]);
}

#[test]
fn flipping() -> Outcome {
    check(|x| x.flip(0), [X[1], X[0]]);
    check(|x| x.flip(-1) * x, [[1.0, 0.0625, 1.0], [-0.75, 0.5625, -0.75]]);
    check(|x| x.reshape([1, 3, 2]).flip(1), [[[0.75, -0.5], [2.0, 1.5], [0.5, -0.25]]]);
    check(|x| x.greater(1).flip(1), [[1, 0, 0], [0, 0, 1]]);
    check(|x| x.slice(1, ..0).flip(1).sum_over(1), [0, 0]);
    check(|x| x.max().broadcast([2]).flip(0), [2, 2]);

    // Large enough for threads to share, along each axis.
    let (graph, images) = (Graph::new(), Dice::new(0).array([40, 50, 60]));
    let x = graph.placeholder::<f64>("x", shape![_, _, _]);
    for axis in 0..3 {
        let mut want = images.view();
        want.invert_axis(gradflow::ndarray::Axis(axis));
        assert_close(&Session::new(&graph).run(x.flip(axis as isize), [x.feed(&images)])?, want, 0.0);
    }
    assert_fails_with(x.flip(3).check(), &["flip", "there is no axis 3", &here()]);
    Ok(())
}

#[test]
fn gradients_go_to_any_order() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", []);
    let fifth = (0..5).try_fold(x * (2 * x).exp(), |y, _| gradient(y, x))?;
    assert_close(&Session::new(&graph).run(fifth, [x.feed(0.5)])?, 96.0 * std::f64::consts::E, 1e-14);
    Ok(())
}

/// `sqrt(a² + b²)`, whose gradient is this many times the right one.
struct Hypotenuse(Option<f64>);

impl CustomOp for Hypotenuse {
    fn name(&self) -> &str {
        "hypotenuse"
    }

    fn compute(&self, inputs: &[Tensor]) -> Result<Tensor, BoxError> {
        let (a, b) = (inputs[0].view::<f64>()?, inputs[1].view::<f64>()?);
        Ok((a.pow2() + b.pow2()).sqrt().into())
    }

    fn gradient(&self, input: usize, inputs: &[Expr], output: Expr, upstream: Expr) -> Option<Expr> {
        Some(self.0? * upstream * inputs[input] / output)
    }
}

#[test]
fn a_custom_op_runs_and_differentiates() {
    check(|x| x.graph().unwrap().custom(Hypotenuse(Some(1.0)), [x, x + 1]), each(|x| x.hypot(x + 1.0)));
}

#[test]
fn a_faulty_custom_op_is_named() {
    let graph = Graph::new();
    let (x, mut session) = (graph.placeholder::<f64>("x", [2, 3]), Session::new(&graph));
    let (feeds, op) = ([x.feed(X)], || Hypotenuse(None));
    let slightly_wrong = graph.custom(Hypotenuse(Some(1.001)), [x, x]);
    let checked = check_gradients(slightly_wrong, &feeds, |y, feeds| session.eval(y, feeds));
    assert_fails_with(checked, &["`x`", "finite differences"]);
    assert_fails_with(gradient(graph.custom(op(), [x, x]), x), &["hypotenuse", "no gradient", &here()]);
    let (of_f32, place) = (graph.custom(op(), [x.cast::<f32>(), x]), here());
    assert_fails_with(session.run(of_f32, &feeds), &["hypotenuse", "holds f32", &place]);
    assert_fails_with(session.run(graph.custom(op(), [x.sum(), x]), &feeds), &["[2, 3]", "promised f64 []"]);
}
