//! Optimizers as expressions. Their formulas are held by the conformance cases.

use gradflow::optim::{Gradient, Update, UpdateRule};
use gradflow::prelude::*;

use crate::support::*;

#[test]
fn minimize_is_compute_then_apply() -> Outcome {
    let graph = Graph::new();
    let w = graph.variable::<f32>("w", [1, -2]);
    let (loss, adam) = (w.pow(4).sum(), Adam::new(0.1));
    let [whole, halves] =
        [adam.minimize(loss)?, adam.apply_gradients(adam.compute_gradients(loss)?)?].map(|train| {
            let mut session = Session::new(&graph);
            (0..5).for_each(|_| _ = session.run(train, []).unwrap());
            session.get(w).unwrap()
        });
    assert_eq!(whole, halves);
    assert_close(&whole, [0.52, -1.51], 0.01);
    Ok(())
}

#[test]
fn a_hyperparameter_may_be_an_expression() -> Outcome {
    let graph = Graph::new();
    let (w, rate) = (graph.variable::<f32>("w", 0), graph.placeholder::<f32>("rate", []));
    let train = Momentum::new(rate).momentum(graph.state::<f64>("momentum", 0.5)).minimize(*w)?;
    let mut session = Session::new(&graph);
    session.run(train, [rate.feed(1)])?;
    session.run(train, [rate.feed(2)])?;
    assert_close(&session.get(w)?, -4, 0.0);
    Ok(())
}

#[test]
fn a_users_rule_is_an_optimizer() -> Outcome {
    struct SignOfSum;
    impl UpdateRule for SignOfSum {
        fn name(&self) -> &'static str {
            "sign_of_sum"
        }
        fn decrement(&self, update: &mut Update) -> Expr {
            let sum = update.slot("sum", 1.0);
            update.set(sum, *sum + update.gradient).sign()
        }
    }
    let graph = Graph::new();
    let w = graph.variable::<f32>("w", [0, 0]);
    let (train, mut session) = (SignOfSum.minimize((w * [2.0, -0.75]).sum())?, Session::new(&graph));
    session.run(train, [])?;
    session.run(train, [])?;
    assert_eq!(
        (session.get(w)?, session.get("sign_of_sum/w/sum")?),
        (tensor![-2f32, 0.], tensor![5f32, -0.5])
    );
    Ok(())
}

#[test]
fn each_rule_passes_over_a_variable_once() -> Outcome {
    let rules: [&dyn UpdateRule; 6] = [
        &GradientDescent::new(0.1),
        &Momentum::new(0.1).nesterov(),
        &Adam::new(0.1),
        &Adadelta::new(0.1),
        &RmsProp::new(0.1).centered().momentum(0.5),
        &Adagrad::new(0.1),
    ];
    for rule in rules {
        let graph = Graph::new();
        let variable = graph.variable::<f32>("w", graph.zeros::<f32>([7777]));
        let value = graph.placeholder::<f32>("gradient", [7777]);
        let train = rule.apply_gradients([Gradient { variable, value }])?;
        let plan = Session::new(&graph).plan(train, [value.feed([0; 7777])])?;
        assert_eq!(plan.to_string().matches("[7777]").count(), 1, "{}: {plan}", rule.name());
        assert!(plan.temporary_bytes() < 7777, "{}: {plan}", rule.name());
    }
    Ok(())
}

#[test]
fn an_embedding_is_updated_by_rows_to_the_same_values() -> Outcome {
    let rules: [&dyn UpdateRule; 2] = [&GradientDescent::new(0.1), &Adagrad::new(0.1)];
    for rule in rules {
        let graph = Graph::new();
        let table = graph.variable::<f32>("table", graph.random_normal::<f32>([1000, 7]));
        let words = graph.placeholder::<i32>("words", shape![_, 2]);
        let embedded = table.gather(words, 0).apply(Dropout::rate(0.25));
        let loss = (embedded * table.gather([5], 0)).tanh().sum();
        let by_rows = rule.minimize(loss)?;
        let densely =
            rule.apply_gradients([Gradient { variable: table, value: gradient(loss, table)? * 1 }])?;

        let feeds = [words.feed([[5, 999], [0, 999], [999, 17]])];
        let [(sparse_plan, sparse), (dense_plan, dense)] = [by_rows, densely].map(|train| {
            let mut session = Session::new(&graph);
            (0..3).for_each(|_| _ = session.run(train, &feeds).unwrap());
            (session.plan(train, &feeds).unwrap().to_string(), session.get(table).unwrap())
        });
        assert!(dense_plan.contains("7000") && !sparse_plan.contains("7000"), "{dense_plan}{sparse_plan}");
        assert_close(&sparse, dense, 1e-6);
        assert_ne!(sparse, Session::new(&graph).get(table)?);
    }
    Ok(())
}

#[test]
fn a_step_that_cannot_be_built_says_why() {
    let graph = Graph::new();
    let (w, x) = (graph.variable::<f32>("w", [1, 2]), graph.placeholder::<f32>("x", []));
    let adam = Adam::new(0.1);
    assert_fails_with(adam.minimize(*w), &["one number", "[2]"]);
    assert_fails_with(adam.minimize(x), &["nothing to train"]);
    assert_fails_with(adam.minimize_over(w.sum(), [w, w]), &["`w` is listed twice"]);
    assert_fails_with(adam.minimize(w.argmax(0)), &["needs floats", &here()]);
    assert_fails_with(adam.minimize((w + [1, 2, 3]).sum()), &["[2] and [3]", &here()]);
    assert_fails_with(adam.clone().beta1(1.0).minimize(w.sum()), &["adam", "beta1", "not 1", &here()]);
    assert_fails_with(Adagrad::new(-0.1).minimize(w.sum()), &["rate", "-0.1", &here()]);
    assert_fails_with(Adadelta::new(f64::NAN).minimize(w.sum()), &["rate", "NaN", &here()]);
    let scalar = Gradient { variable: w, value: x };
    assert_fails_with(adam.apply_gradients([scalar]), &["[] and [2]", &here()]);
}
