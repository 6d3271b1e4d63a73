//! Properties of random graphs. `PROPTEST_CASES=20000` searches harder.

mod build;

use build::{Grown, Known, recipes};
use gradflow::ndarray::{ArrayD, Axis};
use gradflow::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::every_configuration;

/// As a share of a tensor's largest element, since terms cancel.
fn tolerance(dtype: DType) -> f64 {
    if dtype == DType::F32 { 1e-3 } else { 1e-10 }
}

fn disagreement(got: &Tensor, want: &Tensor) -> Option<String> {
    if got.dims() != want.dims() {
        return Some(format!("got {}, want {}", got.shape(), want.shape()));
    }
    let (dtype, [got, want]) = (got.dtype(), [got, want].map(|tensor| tensor.to_vec::<f64>().unwrap()));
    let allowed = tolerance(dtype) * want.iter().fold(1.0, |largest, x| x.abs().max(largest));
    let agree = |at: &usize| (got[*at] - want[*at]).abs() <= allowed;
    (0..want.len()).find(|at| !agree(at)).map(|at| format!("got {}, want {} at {at}", got[at], want[at]))
}

/// The results of one call, then every variable, in each configuration; with the plan, for messages.
fn outcomes(grown: &Grown, fetches: &[Expr]) -> Vec<(Vec<Tensor>, String)> {
    let outcome = |options| {
        let mut session = Session::with_options(&grown.graph, options);
        let mut results = session.run(fetches, &grown.feeds).unwrap();
        results.extend(grown.graph.variables().into_iter().map(|variable| session.get(variable).unwrap()));
        (results, format!("{options:?}\n{}", session.plan(fetches, &grown.feeds).unwrap()))
    };
    every_configuration().into_iter().map(outcome).collect()
}

fn compare((got, plan): &(Vec<Tensor>, String), want: &[Tensor]) -> Result<(), TestCaseError> {
    prop_assert_eq!(got.len(), want.len());
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        prop_assert_eq!(disagreement(got, want), None, "result {} of {}", at, plan);
    }
    Ok(())
}

fn some_nodes(grown: &mut Grown) -> Vec<Known> {
    let mut nodes: Vec<Known> = (0..grown.dice.below(4)).map(|_| grown.recent()).collect();
    nodes.extend(grown.nodes.last().cloned());
    nodes
}

/// A random assignment to a variable from other nodes, and the value that it should leave.
fn assignment(grown: &mut Grown, variable: Variable, old: &ArrayD<f64>) -> (Expr, ArrayD<f64>) {
    let Known { expr, value } = grown.existing(|dims| dims == old.shape()).unwrap();
    match grown.dice.below(7) {
        0 | 1 => (variable.assign(expr), value),
        2 => (variable.assign(expr * variable - 1), value * old - 1.0),
        3 => (variable.assign_sub(expr), old - value),
        4 => (grown.graph.group([variable.assign_add(expr), variable.assign_sub(2)]), old + value - 2.0),
        5 if old.ndim() > 0 => {
            let ((fed, indices), mut new) = (grown.fed_indices(old.shape()[0], old.shape()[0]), old.clone());
            for (&index, row) in indices.iter().zip(value.outer_iter()) {
                new.index_axis_mut(Axis(0), index).assign(&row);
            }
            (variable.assign_rows(fed, expr), new)
        }
        _ => (*variable, old.clone()),
    }
}

/// A scalar that weighs every element of some nodes differently.
fn objective(grown: &mut Grown) -> Expr {
    let terms = some_nodes(grown).into_iter().map(|node| (node.expr * grown.dice.array(node.dims())).sum());
    terms.reduce(|total, term| total + term).unwrap()
}

fn dtypes() -> impl Strategy<Value = DType> {
    prop::sample::select(&[DType::F64, DType::F32])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn values_and_assignments_agree_with_ndarray(recipe in recipes(), dtype in dtypes()) {
        let mut grown = Grown::new(&recipe, dtype);
        let nodes = some_nodes(&mut grown);
        let (mut assignments, mut new_values) = (Vec::new(), Vec::new());
        for input in grown.inputs.clone() {
            let Some(variable) = input.expr.as_variable() else { continue };
            let (effect, new) = assignment(&mut grown, variable, &input.value);
            assignments.push(effect);
            new_values.push(new);
        }
        let mut fetches: Vec<Expr> = nodes.iter().map(|node| node.expr).collect();
        fetches[0] = fetches[0].after(assignments);
        let want: Vec<Tensor> = nodes.into_iter().map(|node| node.value).chain(new_values).map(Tensor::from).collect();
        outcomes(&grown, &fetches).iter().try_for_each(|outcome| compare(outcome, &want))?;
    }

    #[test]
    fn training_agrees_across_plans_and_instruction_sets(recipe in recipes(), dtype in dtypes()) {
        let mut grown = Grown::new(&recipe, dtype);
        let first = objective(&mut grown);
        let inputs: Vec<Expr> = grown.inputs.iter().map(|input| input.expr).collect();
        let mut fetches = vec![gradient(first, grown.dice.pick(&inputs)).unwrap()];
        let loss = if grown.dice.one_in(3) { first + fetches[0].square().mean() } else { first };
        let updates = inputs.iter().zip(gradients(loss, inputs.clone()).unwrap()).filter_map(|(input, value)| {
            Some(gradflow::optim::Gradient { variable: input.as_variable()?, value })
        });
        let updates: Vec<_> = updates.collect();
        if !updates.is_empty() {
            fetches.push(Momentum::new(0.5).nesterov().apply_gradients(updates).unwrap());
        }

        let outcomes = outcomes(&grown, &fetches);
        let [unoptimized, portable, vectorized @ ..] = &outcomes[..] else { unreachable!() };
        compare(portable, &unoptimized.0)?;
        vectorized.iter().try_for_each(|outcome| compare(outcome, &portable.0))?;
    }

    #[test]
    fn gradients_agree_with_finite_differences(recipe in recipes(), second_order in any::<bool>()) {
        const STEP: f64 = 1e-6;
        let mut grown = Grown::new(&recipe, DType::F64);
        let mut y = objective(&mut grown);
        if second_order {
            y = gradient(y, grown.inputs[0].expr).unwrap().tanh().sum();
        }
        let mut session = Session::new(&grown.graph);
        for input in &grown.inputs {
            let direction = grown.dice.array(input.dims());
            let slope = (gradient(y, input.expr).unwrap() * &direction).sum();
            let mut at = |expr: Expr, step: f64| {
                let mut feeds = vec![input.expr.feed(&input.value + step * &direction)];
                feeds.extend(grown.feeds.iter().filter(|feed| feed.target != input.expr).cloned());
                session.eval(expr, feeds).unwrap().item::<f64>().unwrap()
            };
            let (analytic, numeric) = (at(slope, 0.0), (at(y, STEP) - at(y, -STEP)) / (2.0 * STEP));
            prop_assert!((analytic - numeric).abs() <= 1e-5 * (1.0 + numeric.abs()), "{analytic} against {numeric} for {}", input.expr);
        }
    }
}
