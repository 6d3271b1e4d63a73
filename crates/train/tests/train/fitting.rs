use std::sync::{Arc, Mutex};

use gradflow_datasets::Dataset;
use gradflow_graph::ndarray::{Array2, Axis, s};
use gradflow_graph::{BoxError, CustomOp, Graph, Tensor, shape};
use gradflow_nn::{Apply, Dense, Layer, Losses};
use gradflow_optim::{Adam, GradientDescent, Optimizer};
use gradflow_runtime::{Epoch, Session};
use gradflow_train::metrics::{Accuracy, Rmse};
use gradflow_train::{Data, Fit, Task, Trainer};

use crate::support::{Outcome, Stateful, assert_fails, assert_near, level, moons, read};

fn classifier(outputs: usize) -> Outcome<Trainer> {
    let graph = Graph::with_seed(0);
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let logits = x.apply(Dense::new(16)).tanh().apply(Dense::new(outputs));
    Ok(Task::classification(x, logits).metric(Accuracy).minimize(Adam::new(0.03))?)
}

/// Passes its input on, and keeps each batch of it.
#[derive(Clone, Default)]
struct Spy(Arc<Mutex<Vec<Vec<i32>>>>);

impl CustomOp for Spy {
    fn name(&self) -> &str {
        "spy"
    }

    fn compute(&self, inputs: &[Tensor]) -> Result<Tensor, BoxError> {
        self.0.lock().unwrap().push(inputs[0].to_vec()?);
        Ok(inputs[0].clone())
    }
}

/// The batches of the rows `0..100` that the model sees in these runs.
fn batches_seen(seed: u64, runs: impl IntoIterator<Item = Fit<'static>>) -> Outcome<Vec<Vec<i32>>> {
    let (graph, spy, rows) = (Graph::with_seed(seed), Spy::default(), Vec::from_iter(0..100));
    let x = graph.placeholder::<f32>("x", shape![_]);
    let predicted = graph.custom(spy.clone(), [x]).stop_gradient() + graph.variable::<f32>("w", 0);
    let mut trainer = Task::regression(x, predicted).minimize(GradientDescent::new(0.1))?;
    for settings in runs {
        trainer.fit(Data::new(&rows, &rows), settings)?;
    }
    Ok(spy.0.lock().unwrap().clone())
}

fn sorted(batches: &[Vec<i32>]) -> Vec<i32> {
    let mut rows = batches.concat();
    rows.sort();
    rows
}

#[test]
fn each_epoch_takes_every_row_once_in_a_new_order() -> Outcome {
    let (seen, all) = (batches_seen(0, [Fit::epochs(2)])?, Vec::from_iter(0..100));
    assert_eq!(Vec::from_iter(seen.iter().map(Vec::len)), [32, 32, 32, 4, 32, 32, 32, 4]);
    assert!(sorted(&seen[..4]) == all && sorted(&seen[4..]) == all);
    assert!(seen[..4].concat() != all && seen[0] != seen[4]);

    assert_eq!(batches_seen(0, [Fit::epochs(1), Fit::epochs(1)])?, seen);
    assert_ne!(batches_seen(1, [Fit::epochs(2)])?, seen);
    assert_eq!(batches_seen(0, [Fit::epochs(1).in_order()])?.concat(), all);
    Ok(())
}

#[test]
fn held_out_rows_are_random_and_never_trained_on() -> Outcome {
    let run = || Fit::epochs(1).batch_size(100).validation_split(0.2);
    let [training, validation, later, again] = &batches_seen(0, [run(), run()])?[..] else { panic!() };
    assert_eq!(sorted(&[training.clone(), validation.clone()]), Vec::from_iter(0..100));
    assert!(validation.len() == 20 && validation[0] < 50 && validation[19] >= 50);
    assert!(again == validation && later.iter().all(|row| !validation.contains(row)));
    Ok(())
}

#[test]
fn fit_gives_the_bits_of_a_hand_written_loop() -> Outcome {
    let (graph, data) = (Graph::with_seed(0), moons());
    let (x, y) = (graph.placeholder::<f32>("x", shape![_, 2]), graph.placeholder::<i32>("y", shape![_]));
    let logits = x.apply(Dense::new(16)).tanh().apply(Dense::new(2));
    let step = Adam::new(0.03).minimize(logits.sparse_softmax_cross_entropy(y).mean())?;
    let mut session = Session::new(&graph);
    session.run_epoch(step, [x.feed(&data.features), y.feed(&data.targets)], &Epoch::batches_of(32))?;

    let mut trainer = classifier(2)?;
    trainer.fit(&data, Fit::epochs(1).in_order())?;
    assert_eq!(trainer.session.get("dense/weights")?, session.get("dense/weights")?);
    Ok(())
}

#[test]
fn one_logit_and_two_both_learn_from_flat_and_column_labels() -> Outcome {
    let (train, test) = moons().split_at(600)?;
    for outputs in [1, 2] {
        let (mut flat, mut column) = (classifier(outputs)?, classifier(outputs)?);
        let history = flat.fit(&train, Fit::epochs(30).validation(&test))?;
        assert!(history.last("validation_accuracy") > Some(0.9), "{history}");
        assert_eq!(history.last("validation_loss"), Some(flat.evaluate(&test)?.loss));

        let labels = train.targets.view().insert_axis(Axis(1));
        let same = column.fit(Data::new(&train.features, labels), Fit::epochs(30))?;
        assert_eq!(same.loss(), history.loss());
        assert_eq!(same.last("accuracy"), column.evaluate(&train)?.get("accuracy"));
    }
    Ok(())
}

#[test]
fn views_types_and_chosen_rows_train_as_their_copies_do() -> Outcome {
    let data = moons();
    let copy = data.select(&Vec::from_iter((0..800).step_by(2)))?.map_features(|value| value as f32);
    let expected = classifier(2)?.fit(&copy.map_targets(|label| label as i32), Fit::epochs(2))?;
    let stepped = Data::new(data.features.slice(s![..;2, ..]), data.targets.slice(s![..;2]));
    for same in [stepped, Data::from(&data).rows((0..800).step_by(2))] {
        assert_eq!(classifier(2)?.fit(same, Fit::epochs(2))?, expected);
    }
    Ok(())
}

#[test]
fn a_penalty_is_minimized_but_not_reported() -> Outcome {
    let graph = Graph::new();
    let (x, w) = (graph.placeholder::<f64>("x", shape![_]), graph.variable::<f64>("w", 0));
    let task = Task::regression(x, w * x).penalty(w.square()).penalty(2.0 * w.square()).metric(Rmse);
    let mut trainer = task.minimize(GradientDescent::new(0.1))?;
    // (w - 4)² + 3w² is least at 1.
    let history = trainer.fit(Data::new([1], [4]), Fit::epochs(50))?;
    assert_near(read(&mut trainer, "w")?, 1.0);
    assert_eq!(history.to_string(), "epoch 50: loss 9.0000, rmse 3.0000");
    Ok(())
}

#[test]
fn a_model_may_have_more_inputs_or_be_its_own_target() -> Outcome {
    let graph = Graph::new();
    let [x, z] = ["x", "z"].map(|name| graph.placeholder::<f64>(name, shape![_]));
    let (w, scale) = (graph.variable::<f64>("w", 0), graph.placeholder::<f64>("scale", []));
    let mut trainer = Task::regression(x, w * x + scale * z).minimize(GradientDescent::new(0.1))?;
    trainer.fit(Data::new([1, 2], [23, 46]).with(z.feed([2, 4])).with(scale.feed(10)), Fit::epochs(60))?;
    assert_near(trainer.predict_with([x.feed([1]), z.feed([1]), scale.feed(2)])?.item()?, 5.0);

    let mut copier = Task::new(x, x, w * x, (w * x).squared_error(x)).minimize(GradientDescent::new(0.1))?;
    copier.fit(Data::new([1, 2], [1, 2]), Fit::epochs(60))?;
    assert_near(read(&mut copier, "w")?, 1.0);
    Ok(())
}

#[test]
fn only_the_chosen_variables_train() -> Outcome {
    let (graph, head) = (Graph::new(), Dense::new(2).named("head"));
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let task = Task::classification(x, x.apply(Dense::new(4)).apply(&head));
    let mut trainer =
        task.minimize_with(|objective| Adam::new(0.1).minimize_over(objective, head.variables()))?;
    let before = trainer.session.snapshot()?.variables;
    trainer.fit(&moons(), Fit::epochs(1))?;
    assert_eq!(trainer.session.get("dense/weights")?, before["dense/weights"]);
    assert_ne!(trainer.session.get("head/weights")?, before["head/weights"]);
    Ok(())
}

#[test]
fn its_model_predicts_as_the_trainer_does() -> Outcome {
    let (mut run, data) = (Stateful::new(8)?, moons());
    run.trainer.fit(&data, run.settings(2, 9))?;
    let rows = data.features.slice(s![..50, ..]);
    assert_eq!(run.trainer.model()?.predict([("x", rows)], "output")?, run.trainer.predict(rows)?);
    assert_eq!(run.trainer.predict(Array2::<f32>::zeros((0, 2)))?.dims(), [0, 2]);
    Ok(())
}

#[test]
fn bad_data_and_settings_are_refused_and_change_nothing() -> Outcome {
    let (mut trainer, rows) = (classifier(2)?, [[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]);
    let before = trainer.session.snapshot()?;
    let (good, once) = (|| Data::new(rows, [0, 1, 1]), || Fit::epochs(1).batch_size(1).in_order());
    let cases = [
        (Data::new(rows, [0, 1]), once(), "the features have 3 rows, but the targets have 2"),
        (Data::new(rows, [0, 1, 2]), once(), "the label 2 in row 2 is outside 0..2"),
        (Data::new(rows, [0.0, 1.0, 0.5]), once(), "0.5"),
        (Data::new(rows, [[1, 0], [0, 1], [0, 1]]), once(), "has shape [?], but was given [3, 2]"),
        (Data::new([[1], [2]], [0, 1]), once(), "`x`"),
        (good().rows([]), once(), "the data has no rows"),
        (good().rows([3]), once(), "row 3 is chosen"),
        (good(), once().batch_size(0), "batch size must be at least 1"),
        (good(), once().validation_split(f64::NAN), "above 0 and below 1"),
        (good(), once().validation_split(0.9), "none of 3 rows to train on"),
        (good(), once().validation(Data::new(rows, [0, 7, 1])), "the label 7 in row 1"),
        (good(), once().checkpoint_every(2), "needs a path"),
    ];
    for (data, settings, words) in cases {
        assert_fails(trainer.fit(data, settings), words);
        assert_eq!(trainer.session.snapshot()?, before);
    }
    assert_fails(trainer.predict([0.5, 0.5]), "even one sample needs the axis of rows");
    assert_fails(classifier(1)?.fit(Data::new(rows, [-1, 1, 1]), once()), "must be 0 or 1");
    assert_fails(level(0.1)?.fit(Data::new([1, 2], [[1, 2], [3, 4]]), once()), "[2, 2]");
    Ok(())
}

#[test]
fn bad_tasks_are_refused() {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let (logits, adam) = (x.apply(Dense::new(2)), || Adam::new(0.1));
    assert_fails(Task::classification(x, logits.softmax()).minimize(adam()), "leave out the last `softmax`");
    let twice = Task::classification(x, logits).metric(Accuracy).metric(Accuracy);
    assert_fails(twice.minimize(adam()), "two scores are named `accuracy`");
    let other = Graph::new();
    assert_fails(Task::regression(other.placeholder::<f32>("x", [1]), logits).minimize(adam()), "graph");
}
