use gradflow_graph::{Expr, Graph, shape};
use gradflow_optim::*;
use gradflow_runtime::Session;

use crate::{Problem, Result, assert_close, assert_refused};

#[test]
fn adamw_matches_pytorch() -> Result {
    let problem = Problem::new();
    // PyTorch adds epsilon after the bias correction, so the two are compared without one.
    let train = AdamW::new(0.1).epsilon(0.0).weight_decay(0.2).minimize(problem.loss)?;
    let expected = [1.37826604684, -2.28468078149, 3.18942342318, -0.0302622909163, 4.09823691557];
    assert_close(&problem.after_five(train)?, &expected);
    Ok(())
}

#[test]
fn groups_with_their_own_rates_and_betas_match_pytorch() -> Result {
    let problem = Problem::new();
    let slow = Adam::new(0.01).beta1(0.5).beta2(0.9).epsilon(0.0);
    let train = AdamW::new(0.1).epsilon(0.0).group([problem.b], slow).minimize(problem.loss)?;
    let expected = [1.49603923478, -2.4912572508, 3.4861816883, 0.448510202652, 4.0541937066];
    assert_close(&problem.after_five(train)?, &expected);
    Ok(())
}

#[test]
fn groups_add_no_backward_pass() -> Result {
    let products = |grouped: bool| -> Result<usize> {
        let graph = Graph::new();
        let [a, b] = ["a", "b"].map(|name| graph.variable::<f32>(name, graph.ones::<f32>([4, 4])));
        let (rule, loss) = (Adam::new(0.1), a.matmul(a).tanh().matmul(b).sum());
        if grouped { rule.group([b], Adam::new(0.01)).minimize(loss) } else { rule.minimize(loss) }?;
        Ok(graph.nodes().iter().filter(|node| node.op.name() == "matmul").count())
    };
    assert_eq!(products(true)?, products(false)?);
    Ok(())
}

#[test]
fn clipping_by_value_matches_pytorch() -> Result {
    let problem = Problem::new();
    let train = GradientDescent::new(0.1).clip_value(1.0).minimize(problem.loss)?;
    assert_close(&problem.after_five(train)?, &[1.4460053667, -2.5, 3.5, 0.0, 4.2681898953]);
    Ok(())
}

/// Two weights after one step at rate 1 from 0, where their gradients are `-slopes`.
fn clipped_to_norm_five(slopes: [f32; 2]) -> Result<Vec<f32>> {
    let graph = Graph::new();
    let [a, b] = ["a", "b"].map(|name| graph.variable::<f32>(name, 0));
    let train = GradientDescent::new(1.0).clip_norm(5.0).minimize(-(a * slopes[0] + b * slopes[1]))?;
    let mut session = Session::new(&graph);
    session.run(train, [])?;
    Ok(session.eval(graph.stack([a, b], 0), [])?.to_vec()?)
}

#[test]
fn the_norm_is_global_and_right_at_zero_and_past_overflow() -> Result {
    assert_eq!(clipped_to_norm_five([6.0, 8.0])?, [3.0, 4.0]);
    assert_eq!(clipped_to_norm_five([0.3, 0.4])?, [0.3, 0.4]);
    assert_eq!(clipped_to_norm_five([0.0, 0.0])?, [0.0, 0.0]);
    assert_eq!(clipped_to_norm_five([3.0, 4.0].map(|slope| slope * 2f32.powi(100)))?, [3.0, 4.0]);
    assert!(clipped_to_norm_five([f32::NAN, 1.0])?[0].is_nan());
    Ok(())
}

#[test]
fn clipping_by_norm_matches_pytorch() -> Result {
    let problem = Problem::new();
    let found = problem.after_five(Momentum::new(0.1).clip_norm(2.0).minimize(problem.loss)?)?;
    // Without the 1e-6 that PyTorch adds to the norm.
    let expected = [1.25596163824, -2.51192327647, 3.76788491471, -1.80179108601, 4.20382538429];
    assert_close(&found, &expected);
    Ok(())
}

/// The first four rows of a table after some clipped steps, and the step's temporary bytes.
fn trained_table(rows: usize, optimizer: &Configured, read: fn(Expr) -> Expr) -> Result<(Vec<f64>, usize)> {
    let graph = Graph::new();
    let table = graph.variable::<f64>("table", graph.ones::<f64>([rows, 2]));
    let gain = graph.variable::<f64>("gain", [1.0, -0.5]);
    let ids = graph.placeholder::<i32>("ids", shape![_]);
    let train = optimizer.minimize((read(*table).gather(ids, 0) * gain - 2.0).square().sum())?;
    let (mut session, feeds) = (Session::new(&graph), [ids.feed([3, 1, 3, 3, 0, 1])]);
    for _ in 0..3 {
        session.run(train, &feeds)?;
    }
    Ok((session.eval(table.slice(0, ..4), [])?.to_vec()?, session.plan(train, &feeds)?.temporary_bytes()))
}

#[test]
fn clipped_rows_stay_rows_and_equal_the_dense_step() -> Result {
    for optimizer in
        [GradientDescent::new(0.1).clip_norm(1.0), Adagrad::new(0.1).clip_value(3.0).clip_norm(5.0)]
    {
        let (rows, small) = trained_table(100, &optimizer, |table| table)?;
        assert_close(&rows, &trained_table(100, &optimizer, |table| table * 1.0)?.0);
        assert_eq!(trained_table(100_000, &optimizer, |table| table)?.1, small);
        assert!(trained_table(100_000, &optimizer, |table| table * 1.0)?.1 > small);
    }
    Ok(())
}

#[test]
fn frozen_variables_do_not_move_or_count_toward_the_norm() -> Result {
    let problem = Problem::new();
    let Problem { a, b, loss, .. } = problem;
    let rule = Momentum::new(0.1).clip_norm(1.0);
    let expected = problem.after_five(rule.minimize_over(loss, [b])?)?;
    assert_eq!(expected[..3], [1.0, -2.0, 3.0]);

    let frozen = rule.clone().group([a], Adam::new(1.0)).freeze([a]);
    assert_eq!(problem.after_five(frozen.minimize(loss)?)?, expected);
    assert_eq!(problem.after_five(frozen.apply_gradients(rule.compute_gradients(loss)?)?)?, expected);
    Ok(())
}

#[test]
fn mistakes_are_refused() {
    let (Problem { graph: _graph, a, b, loss }, other) = (Problem::new(), Problem::new());
    let adam = || Adam::new(0.1);
    assert_refused(adam().freeze([]).minimize(loss), "`freeze` was given no variables");
    assert_refused(adam().group([], adam()).minimize(loss), "`group` was given no variables");
    assert_refused(adam().group([a], adam()).group([a], adam()).minimize(loss), "`a` is listed twice");
    assert_refused(adam().freeze([a, b]).minimize(loss), "nothing to train");
    assert_refused(adam().freeze([other.a]).minimize(loss), "another graph");
    assert_refused(adam().clip_norm(0.0).minimize(loss), "`clip_norm` must be above 0");
    assert_refused(adam().clip_value(f64::NAN).minimize(loss), file!());
    assert_refused(AdamW::new(0.1).weight_decay(-1.0).minimize(loss), "weight_decay must be finite");
}
