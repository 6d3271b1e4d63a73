use gradflow_graph::{Graph, shape};
use gradflow_nn::Losses;
use gradflow_optim::GradientDescent;
use gradflow_train::{Data, Fit, Task};

use crate::support::{Outcome, assert_fails, assert_near, level, read};

/// The weighted mean of the targets, as one step finds it.
fn learned(data: Data<'_>, settings: Fit<'_>) -> Outcome<f64> {
    let mut trainer = level(0.5)?;
    trainer.fit(data, settings)?;
    read(&mut trainer, "level")
}

#[test]
fn a_weight_counts_as_repeated_rows_at_any_scale() -> Outcome {
    for scale in [1.0, 1e-9, 1e9] {
        let data =
            Data::new([0; 4], [1, 5, 100, 2]).weights([2.0, 1.0, 0.0, 1.0].map(|weight| weight * scale));
        assert_near(learned(data.clone(), Fit::epochs(1))?, (1.0 + 1.0 + 5.0 + 2.0) / 4.0);
        assert_near(learned(data.clone().rows([0, 1]), Fit::epochs(1))?, 7.0 / 3.0);

        let loss = (1.0 + 1.0 + 25.0 + 4.0) / 4.0;
        assert_near(level(0.0)?.evaluate(data.clone())?.loss, loss);
        assert_near(level(0.0)?.fit(data, Fit::epochs(1).batch_size(3))?.loss()[0], loss);
    }
    Ok(())
}

#[test]
fn class_weights_multiply_sample_weights() -> Outcome {
    let data = Data::new([0; 4], [0, 0, 0, 1]);
    assert_near(learned(data.clone(), Fit::epochs(1))?, 0.25);
    assert_near(learned(data.clone(), Fit::epochs(1).balance_classes())?, 0.5);
    assert_near(learned(data.clone(), Fit::epochs(1).class_weights([1, 9]))?, 0.75);
    assert_near(learned(data.weights([1, 1, 1, 3]), Fit::epochs(1).class_weights([1, 9]))?, 0.9);
    Ok(())
}

#[test]
fn validation_weighs_classes_as_training_does() -> Outcome {
    let settings = Fit::epochs(1).balance_classes().validation(Data::new([0; 2], [0, 1]));
    let history = level(0.0)?.fit(Data::new([0; 4], [0, 0, 0, 1]), settings)?;
    assert_near(history.last("validation_loss").ok_or("no validation")?, 0.75);
    Ok(())
}

#[test]
fn bad_weights_are_refused() -> Outcome {
    let (data, once) = (|| Data::new([0; 2], [0, 2]), || Fit::epochs(1));
    assert_fails(learned(data().weights([1, -1]), once()), "the weight of row 1 is -1");
    assert_fails(learned(data().weights([f64::NAN, 1.0]), once()), "the weight of row 0 is NaN");
    assert_fails(learned(data().weights([0, 0]), once()), "are 0");
    assert_fails(learned(data().weights([1]), once()), "one for each of 2 rows");
    assert_fails(learned(data(), once().class_weights([1, 2])), "row 1 is of class 2");
    assert_fails(learned(Data::new([0], [0.5]), once().balance_classes()), "a class is a whole number");

    let graph = Graph::new();
    let [x, y] = ["x", "y"].map(|name| graph.placeholder::<f32>(name, shape![_]));
    let line = x * graph.variable::<f32>("w", 0);
    let mut trainer = Task::new(x, y, line, line.mse(y)).minimize(GradientDescent::new(0.1))?;
    assert_fails(trainer.fit(data().weights([1, 2]), once()), "without `.mean()`");
    Ok(())
}
