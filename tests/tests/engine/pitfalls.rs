//! Faults that users report against similar libraries. Those about memory are in `../memory.rs`.

use gradflow::graph::Values;
use gradflow::ndarray::s;
use gradflow::optim::{Gradient, UpdateRule};
use gradflow::prelude::*;

use crate::support::*;

const LN_2: f64 = std::f64::consts::LN_2;

/// Checks `f` of a fed f32 vector, and the gradient of its sum, in every configuration.
#[track_caller]
fn check<'a>(at: &[f64], f: impl Fn(Expr) -> Expr, value: impl Into<Values<'a>>, slope: &[f64]) {
    let (graph, value) = (Graph::new(), value.into());
    let x = graph.placeholder::<f32>("x", shape![_]);
    let fetches = (f(x), gradient(f(x), x).unwrap());
    for options in every_configuration() {
        let got = Session::with_options(&graph, options).run(fetches, [x.feed(at)]).unwrap();
        assert_close(&got.0, &value, 1e-6);
        assert_close(&got.1, slope, 1e-6);
    }
}

#[test]
fn softmax_does_not_overflow() {
    check(&[1000.0, 1001.0, 999.0], Expr::softmax, [0.244728, 0.665241, 0.090031], &[0.0; 3]);
}

#[test]
fn confident_logits_give_finite_losses() {
    check(
        &[30.0, -120.0, 0.0],
        |x| x.sigmoid_cross_entropy([0, 1, 1]),
        [30.0, 120.0, LN_2],
        &[1.0, -1.0, -0.5],
    );
}

#[test]
fn hand_written_losses_never_take_log_zero() {
    check(&[120.0, 0.0], |x| x.softmax().log(), [0, -120], &[-1.0, 1.0]);
    check(&[-120.0], |x| x.sigmoid().log(), [-120], &[1.0]);
    check(&[120.0], |x| (1.0 - x.sigmoid()).log(), [-120], &[-1.0]);
    check(&[120.0, 0.0], |x| (1.0 - x.softmax()).log(), [-120, 0], &[-1.0, 1.0]);
    check(&[120.0], |x| (1.0 - x.sigmoid().named("p")).log(), [-120], &[-1.0]);
}

#[test]
fn masked_classes_give_finite_losses() {
    let logits = [0.0, f64::NEG_INFINITY, 0.0];
    check(&logits, |x| x.softmax_cross_entropy([1, 0, 0]), LN_2, &[-0.5, 0.0, 0.5]);
    check(&logits, |x| x.sparse_softmax_cross_entropy(0), LN_2, &[-0.5, 0.0, 0.5]);
    check(&logits, |x| x.softmax().cross_entropy([1, 0, 0]), LN_2, &[-0.5, 0.0, 0.5]);
}

#[test]
fn a_probability_of_zero_for_an_absent_class_gives_a_finite_gradient() {
    check(&[0.5, 0.0, 0.5], |p| p.cross_entropy([1, 0, 0]), LN_2, &[-2.0, 0.0, 0.0]);
    check(&[0.0, 1.0], |p| p.binary_cross_entropy([0, 1]), [0, 0], &[1.0, -1.0]);
}

#[test]
fn powers_of_negatives_and_zero_have_gradients() {
    check(&[-2.0, 0.0], |x| x.pow(2), [4, 0], &[-4.0, 0.0]);
    check(&[-2.0, 0.0], |x| x.pow([2, 0]), [4, 1], &[-4.0, 0.0]);
    check(&[2.0], |exponent| exponent.operand([0]).pow(exponent), [0], &[0.0]);
}

#[test]
fn a_constant_part_does_not_shift_a_gradient() {
    let joined = |w: Expr| w.graph().unwrap().concat([w.operand([5, 5]), w], 0);
    check(&[4.0], |w| (joined(w) * [1, 2, 3]).sum(), 27, &[3.0]);
}

#[test]
fn the_norm_has_a_gradient_at_zero() {
    check(&[0.0, 0.0], Expr::norm, 0, &[0.0, 0.0]);
    check(&[3.0, -4.0], Expr::norm, 5, &[0.6, -0.8]);
}

#[test]
fn relu_max_min_and_clip_keep_nan() -> Outcome {
    const NAN: f64 = f64::NAN;
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 3]);
    let zero = x.operand(0);
    for (y, row) in [
        (x.relu(), [NAN, 0.0, 3.0]),
        (x.maximum(0), [NAN, 0.0, 3.0]),
        (zero.maximum(x), [NAN, 0.0, 3.0]),
        (x.minimum(0), [NAN, -2.0, 0.0]),
        (zero.minimum(x), [NAN, -2.0, 0.0]),
        (x.clip(-1, 1), [NAN, -1.0, 1.0]),
        (x.leaky_relu(0.5), [NAN, -1.0, 3.0]),
        (x.max_over(keep(0)).broadcast_like(x), [NAN, -2.0, 3.0]),
        (x.max_over(keep(1)).broadcast_like(x), [NAN; 3]),
        (x.min().broadcast_like(x), [NAN; 3]),
    ] {
        for options in every_configuration() {
            let got = Session::with_options(&graph, options).run(y, [x.feed([[NAN, -2.0, 3.0]; 50])])?;
            assert_close(&got, [row; 50], 0.0);
        }
    }
    Ok(())
}

#[test]
fn long_f32_sums_do_not_stall() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let ones = vec![[1f32; 2]; 20_000_000];
    let (columns, all) = Session::new(&graph).run((x.mean_over(0), x.mean()), [x.feed(&ones[..])])?;
    assert_eq!((columns, all.item::<f32>()?), (tensor![1f32, 1.], 1.0));
    Ok(())
}

#[test]
fn a_value_used_twice_gets_both_gradients() {
    let twice = |x: Expr| {
        let u = x * x;
        u * u + u
    };
    check(&[3.0], twice, [90], &[114.0]);
}

#[test]
fn equal_looking_nodes_stay_apart() -> Outcome {
    let graph = Graph::new();
    let [a, b] = ["w", "w"].map(|name| graph.variable::<f32>(name, 2));
    let mut session = Session::new(&graph);
    assert_eq!(session.run(gradients(a + 3 * b, [a, b])?, [])?, [1f32, 3.].map(Tensor::scalar));

    let (ones, dropout) = (graph.ones::<f32>([10_000]), Dropout::rate(0.5));
    let agreement = ones.apply(dropout).equal(ones.apply(dropout)).cast::<f32>().mean();
    assert_close(&session.run_in(Mode::Training, agreement, [])?, 0.5, 0.015);
    Ok(())
}

#[test]
fn views_give_what_their_copies_give() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", shape![_, _]);
    let fetches = [x, x.cumsum(1), x.softmax(), x.matmul(x.t()), x.sum_over(0), x.argmax(1)];
    let (mut session, array) = (Session::new(&graph), Dice::new(0).array((6, 10)));
    let row = array.row(1);
    let (stepped, reversed) = (array.slice(s![..;2, 1..;3]), array.slice(s![..;-1, ..;-1]));
    for view in [array.t(), stepped, reversed, array.slice(s![2..4, ..]), row.broadcast((3, 10)).unwrap()] {
        let copy = Tensor::new(view.shape(), view.iter().copied().collect())?;
        let want = session.run(fetches, [x.feed(&copy)])?;
        assert_eq!(session.run(fetches, [x.feed(view)])?, want);
        assert_eq!(session.run(fetches, [x.feed(view.to_owned())])?, want);
        assert_eq!(session.run(graph.constant::<f64>(view), [])?, copy);
    }
    Ok(())
}

#[test]
fn a_variable_that_no_gradient_reaches_is_named() {
    let graph = Graph::new();
    let (w, chooser) = (graph.variable::<f32>("w", [1, 2]), graph.variable::<f32>("chooser", [0, 1]));
    let loss = w.gather(chooser.argmax(0), 0);
    assert_fails_with(Adam::new(0.1).minimize_over(loss, [w, chooser]), &["no gradient", "`chooser`"]);
    assert_fails_with(Adam::new(0.1).minimize(loss), &["`chooser`"]);
    assert!(Adam::new(0.1).minimize_over(loss, [w]).is_ok());
}

#[test]
fn no_loss_broadcasts_a_column_against_a_vector() {
    let graph = Graph::new();
    let column = graph.constant::<f32>([[1], [2], [4]]);
    let of_unknown_rank = graph.placeholder::<f32>("targets", shape![..]);
    let losses: [fn(Expr, Expr) -> Expr; 7] = [
        Losses::mse,
        Losses::squared_error,
        Losses::sigmoid_cross_entropy,
        |x, y| x.weighted_cross_entropy(y, 2),
        Losses::softmax_cross_entropy,
        Losses::cross_entropy,
        Losses::binary_cross_entropy,
    ];
    for loss in losses {
        assert_fails_with(loss(column, column.operand([1, 2, 4])).check(), &["[3]", "[3, 1]"]);
        let late = Session::new(&graph).run(loss(column, of_unknown_rank), [of_unknown_rank.feed([1, 2, 4])]);
        assert_fails_with(late, &["[3]", "[3, 1]"]);
    }
}

#[test]
fn a_label_out_of_range_is_named_and_changes_nothing() {
    let model = Classifier::new(4, 8);
    for options in every_configuration() {
        let mut session = Session::with_options(&model.graph, options);
        let before = state_bits(&mut session);
        for label in [3, -1] {
            let feeds = [model.x.feed([[0.5; 4]; 3]), model.labels.feed([0, 1, label])];
            assert_fails_with(session.run(model.train, feeds), &["row 2", &format!("label {label}"), "0..3"]);
        }
        assert_eq!(state_bits(&mut session), before);
    }
}

#[test]
fn a_lossy_feed_is_refused() -> Outcome {
    let graph = Graph::new();
    let (count, size) = (graph.placeholder::<i32>("count", []), graph.placeholder::<f32>("size", []));
    let mut session = Session::new(&graph);
    assert_fails_with(session.run(count, [count.feed(2.5)]), &["`count`", "2.5"]);
    assert_eq!(session.run(size, [size.feed(2)])?, Tensor::scalar(2f32));
    Ok(())
}

#[test]
fn optimizer_state_never_becomes_subnormal() -> Outcome {
    let rms_prop = RmsProp::new(0.01).momentum(0.5).centered();
    let rules: [&dyn UpdateRule; 4] =
        [&Adam::new(0.01), &Adadelta::new(1.0), &Momentum::new(0.01), &rms_prop];
    for rule in rules {
        let graph = Graph::new();
        let (variable, value) = (graph.variable::<f32>("w", 1), graph.placeholder::<f32>("gradient", []));
        let train = rule.apply_gradients([Gradient { variable, value }])?;
        let (mut session, state) = (Session::new(&graph), graph.variables());
        for step in 0..=3000 {
            let (_, values) = session.run((train, &state), [value.feed(step == 0)])?;
            let mut singles = values.iter().filter_map(|value| value.as_slice::<f32>().ok());
            assert!(singles.all(|value| value[0].is_normal() || value[0] == 0.0), "step {step}: {values:?}");
        }
    }
    Ok(())
}

#[test]
fn dropout_takes_the_share_to_drop() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_]);
    let y = x.apply(Dropout::rate(0.25));
    let feeds = [x.feed(vec![1; 100_000])];
    let (forward, backward) = Session::new(&graph).run_in(Mode::Training, (y, gradient(y, x)?), feeds)?;
    let count = |value: f32| forward.to_vec::<f32>().unwrap().iter().filter(|&&y| y == value).count();
    assert!(count(0.0).abs_diff(25_000) < 600, "{} zeros", count(0.0));
    assert_eq!(count(0.0) + count(1.0 / 0.75), 100_000);
    assert_eq!(forward, backward);
    for rate in [1.0, -0.1, f64::NAN] {
        assert_fails_with(x.apply(Dropout::rate(rate)).check(), &["dropout", &format!("not {rate}")]);
    }
    Ok(())
}

#[test]
fn deep_graphs_fit_a_small_stack() {
    let chain = |rounds: usize, link: fn(Expr, Expr) -> Expr| {
        let graph = Graph::new();
        let x = graph.placeholder::<f64>("x", []);
        let y = (0..rounds).fold(x, |y, _| link(y, x));
        let results = Session::new(&graph).run([y, gradient(y, x).unwrap()], [x.feed(2)]).unwrap();
        assert!(graph.len() < 20 * rounds, "{} nodes", graph.len());
        results.map(|result| result.item::<f64>().unwrap())
    };
    let deep = move || {
        assert_eq!(chain(200_000, |y, x| y + x), [400_002.0, 200_001.0]);
        assert_eq!(chain(60, |y, _| 0.5 * y + 0.5 * y), [2.0, 1.0]);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(deep).unwrap().join().unwrap();
}

/// Searching back from each choice in turn would visit five billion nodes.
#[test]
fn a_head_on_a_deep_frozen_body_differentiates_in_one_walk() -> Outcome {
    let graph = Graph::new();
    let (x, head) = (graph.placeholder::<f64>("x", []), graph.variable::<f64>("head", 1));
    let body = (0..100_000).fold(x, |y, _| y.if_training(y));
    assert_close(&Session::new(&graph).run(gradient(head * body, head)?, [x.feed(2)])?, 2, 0.0);

    // A source that only the predicting branch reads is still found.
    assert_close(&Session::new(&graph).run(gradient(body.if_training(3 * head), head)?, [])?, 3, 0.0);
    Ok(())
}

#[test]
fn nodes_added_while_running_do_not_disturb_the_step() -> Outcome {
    let graph = Graph::new();
    let count = graph.variable::<f32>("count", 0);
    let (tick, mut session) = (count.assign_add(1), Session::new(&graph));
    let plan = session.plan(tick, [])?;
    for step in 1..=10_000 {
        session.run(tick, [])?;
        assert_eq!(session.run(-count, [])?.item::<i32>()?, -step);
    }
    assert!(std::sync::Arc::ptr_eq(&plan, &session.plan(tick, [])?), "the step was compiled again");
    assert_eq!(session.plan(-count, [])?.kernels().len(), 1);
    Ok(())
}

#[test]
fn fetches_never_race_with_updates() -> Outcome {
    let graph = Graph::new();
    let w = graph.variable::<f32>("w", 2);
    let fetches = [GradientDescent::new(0.25).minimize(w * w)?, w * w, *w];
    let [a, b] = [("a", 1), ("b", 2)].map(|(name, value)| graph.variable::<f32>(name, [value; 40]));
    for options in every_configuration() {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let mut session = Session::with_options(&graph, options);
            let got = session.run(order.map(|at| fetches[at]), [])?;
            assert_eq!(got.map(|value| value.item::<i32>().unwrap()), order.map(|at| [1, 4, 2][at]));
            assert_eq!(session.run(w, [])?.item::<f32>()?, 1.0);
        }
        let mut session = Session::with_options(&graph, options);
        session.run((a.assign(b), b.assign(a)), [])?;
        assert_eq!(session.run((a.mean(), b.mean()), [])?, (Tensor::scalar(2f32), Tensor::scalar(1f32)));
        session.run((a.assign(a + b), b.assign(a - b)), [])?;
        assert_eq!(session.run((a.mean(), b.mean()), [])?, (Tensor::scalar(3f32), Tensor::scalar(1f32)));
    }
    Ok(())
}
