use gradflow_graph::{DType, Graph, shape, tensor};
use gradflow_nn::{Apply, BatchNorm, Dense, Dropout, Embedding, Init, Layer, Losses};
use gradflow_optim::{Adagrad, GradientDescent, Optimizer, UpdateRule};
use gradflow_runtime::Session;

use crate::{Result, assert_close, assert_refused, value_of};

#[test]
fn ids_pick_rows_and_bad_ones_are_refused() -> Result {
    let graph = Graph::new();
    let ids = graph.placeholder::<i64>("ids", shape![_, 2]);
    let embedding = Embedding::new(3, 2).table(tensor![[1, 2], [3, 4], [5, 6]]);
    let vectors = ids.apply(&embedding);
    assert_eq!(value_of(vectors, &[ids.feed([[2, 0]])])?, tensor![[[5f32, 6.], [1., 2.]]]);

    let error = value_of(vectors, &[ids.feed([[2, 0], [1, 3]])]).unwrap_err().to_string();
    assert!(error.starts_with("embedding at") && error.contains("3 in row 1 is outside 0..3"), "{error}");
    assert_refused(ids.cast::<f32>().apply(&embedding).check(), "needs integers");
    assert_refused(ids.apply(Embedding::new(3, 2).dtype(DType::I32)).check(), "must hold floats");
    Ok(())
}

#[test]
fn the_gradients_of_repeated_ids_add_up_before_the_rule() -> Result {
    let graph = Graph::new();
    let embedding = Embedding::new(3, 1).dtype(DType::F64).table(Init::Zeros);
    let loss = graph.constant::<i32>([2, 0, 2, 2]).apply(&embedding).sum();
    let mut session = Session::new(&graph);
    session.run(Adagrad::new(1.0).initial_sum(16.0).minimize(loss)?, [])?;
    assert_close(session.get(embedding.variables()[0])?, &[-1.0 / 17f64.sqrt(), 0.0, -3.0 / 5.0]);
    Ok(())
}

#[test]
fn a_step_does_not_grow_with_the_table() -> Result {
    let plan = |rows: usize, rule: &dyn UpdateRule| -> Result<_> {
        let graph = Graph::new();
        let [left, right] = ["left", "right"].map(|name| graph.placeholder::<i32>(name, shape![_, 2]));
        let embedding = Embedding::new(rows, 8);
        let joined = (left.apply(&embedding) * right.apply(&embedding)).flatten();
        let score = joined.apply(BatchNorm::new()).apply(Dropout::rate(0.1)).apply(Dense::new(1));
        let train = rule.minimize(score.mse([[1], [0]]))?;
        let plan =
            Session::new(&graph).plan(train, [left.feed([[1, 2], [2, 9]]), right.feed([[7, 2], [0, 1]])])?;
        // A kernel that passes over the whole table shows its size in its summary.
        let passes =
            plan.kernels().iter().filter(|kernel| kernel.summary.contains(&(rows * 8).to_string())).count();
        Ok((passes, plan.kernels().len(), plan.temporary_bytes()))
    };
    for rule in [&GradientDescent::new(0.1) as &dyn UpdateRule, &Adagrad::new(0.1)] {
        let large = plan(1_000_000, rule)?;
        assert_eq!((large.0, large), (0, plan(1_000, rule)?));
    }
    assert!(plan(1_000, &gradflow_optim::Adam::new(0.1))?.0 > 0);
    Ok(())
}
