//! Faults that users report against similar libraries in training and serving.
//!
//! These are tested where their code is:
//!
//! | fault | test |
//! |---|---|
//! | A last batch of one row | gradflow-nn's `a_last_batch_of_one_row_is_finite_and_leaves_the_statistics_alone` |
//! | Variance cancels | gradflow-nn's `a_large_mean_does_not_cancel_the_variance` |
//! | A model cannot be shared | gradflow-runtime's `four_threads_on_one_model_give_the_serial_results` |
//! | Old or damaged model files | gradflow-runtime's `saved::damage` |

use gradflow_graph::{Graph, shape};
use gradflow_optim::GradientDescent;
use gradflow_train::metrics::roc_auc;
use gradflow_train::{Data, EarlyStopping, Fit, Task};

use crate::support::{Outcome, Stateful, level, moons, read, scripted};

#[test]
fn dropout_is_not_left_on() -> Outcome {
    let (mut run, data) = (Stateful::new(8)?, moons());
    run.trainer.fit(&data, run.settings(2, 9))?;
    let (trainer, before) = (&mut run.trainer.clone(), run.trainer.session.snapshot()?);
    assert_eq!(trainer.predict(&data.features)?, trainer.predict(&data.features)?);
    assert_eq!(trainer.evaluate(&data)?, trainer.evaluate(&data)?);
    assert_eq!(trainer.session.snapshot()?, before);
    Ok(())
}

#[test]
fn the_short_last_batch_counts_by_its_rows() -> Outcome {
    let graph = Graph::new();
    let [x, y] = ["x", "y"].map(|name| graph.placeholder::<f32>(name, shape![_]));
    let losses = y + 0.0 * x * graph.variable::<f32>("w", 1);
    for losses in [losses, losses.mean()] {
        let mut trainer = Task::new(x, y, x, losses).minimize(GradientDescent::new(0.1))?;
        let data = Data::new([0; 5], [1, 1, 1, 1, 6]);
        assert_eq!(trainer.fit(data, Fit::epochs(1).batch_size(4).in_order())?.loss(), [2.0]);

        // Scoring has larger batches of its own.
        let last_is_large: Vec<i32> = (0..1025).map(|row| if row == 1024 { 1026 } else { 1 }).collect();
        assert_eq!(trainer.evaluate(Data::new([0; 1025], last_is_large))?.loss, 2.0);
    }
    Ok(())
}

#[test]
fn tied_scores_count_half_in_any_row_order() -> Outcome {
    let (labels, scores) = ([0, 1, 1], [0.5, 0.9, 0.5]);
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        assert_eq!(roc_auc(order.map(|row| labels[row]), order.map(|row| scores[row]))?, 0.75);
    }
    Ok(())
}

#[test]
fn a_resume_does_not_drift() -> Outcome {
    let (folder, data, patience) = (tempfile::tempdir()?, moons(), 3);
    let mut unbroken = Stateful::new(8)?;
    let history = unbroken.trainer.fit(&data, unbroken.settings(200, patience))?;
    assert!((5..200).contains(&history.epochs()), "the run must end by early stopping");

    // A fresh model takes over after every epoch, and twice more after the run has stopped.
    let path = folder.path().join("run.safetensors");
    for epochs in 1..history.epochs() + 3 {
        let (mut resumed, mut straight) = (Stateful::new(8)?, Stateful::new(8)?);
        let resumed_history =
            resumed.trainer.fit(&data, resumed.settings(epochs, patience).checkpoint(&path))?;
        assert_eq!(resumed_history, straight.trainer.fit(&data, straight.settings(epochs, patience))?);
        assert_eq!(resumed.trainer.session.snapshot()?, straight.trainer.session.snapshot()?);
    }
    Ok(())
}

#[test]
fn the_best_weights_are_not_lost_when_patience_outlasts_the_run() -> Outcome {
    let (mut trainer, mut two_epochs, data) = (level(0.1)?, level(0.1)?, Data::new([0], [1]));
    let mut stopping = EarlyStopping::patience(5);
    let losses = scripted("validation_loss", &[0.9, 0.5, 0.6, 0.7]);
    let history = trainer.fit(data.clone(), Fit::epochs(4).callback(losses).callback(&mut stopping))?;
    assert_eq!((history.epochs(), stopping.best()), (4, Some((2, 0.5))));

    two_epochs.fit(data, Fit::epochs(2))?;
    assert_eq!(read(&mut trainer, "level")?, read(&mut two_epochs, "level")?);
    Ok(())
}
