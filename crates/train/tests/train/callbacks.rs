use gradflow_graph::{Graph, shape};
use gradflow_optim::{GradientDescent, OnPlateau};
use gradflow_train::metrics::R2;
use gradflow_train::{Data, EarlyStopping, Feedback, Fit, Goal, Task, TrainError, after_epoch};

use crate::support::{Outcome, assert_fails, level, read, scripted};

/// The number of epochs and the best of them, when `stopping` watches these scores.
fn stopped(stopping: EarlyStopping, scores: &[f64]) -> Outcome<(usize, Option<usize>)> {
    let mut stopping = stopping.monitor("score");
    let settings = Fit::epochs(scores.len()).callback(scripted("score", scores)).callback(&mut stopping);
    let history = level(0.1)?.fit(Data::new([0], [1]), settings)?;
    Ok((history.epochs(), stopping.best().map(|(epoch, _)| epoch)))
}

#[test]
fn early_stopping_waits_as_long_as_it_is_told() -> Outcome {
    let (patience, scores) = (EarlyStopping::patience, [5.0, 4.0, 4.0, 3.9, 6.0, 7.0, 8.0, 1.0]);
    assert_eq!(stopped(patience(1), &scores)?, (3, Some(2)));
    assert_eq!(stopped(patience(2), &scores)?, (6, Some(4)));
    assert_eq!(stopped(patience(2).min_change(0.5), &scores)?, (4, Some(2)));
    assert_eq!(stopped(patience(4), &scores)?, (8, Some(8)));
    assert_eq!(stopped(patience(4).goal(Goal::Maximize), &scores)?, (8, Some(7)));
    assert_eq!(stopped(patience(2), &[f64::NAN, 1.0, f64::NAN, f64::NAN, 0.0])?, (4, Some(2)));
    assert_fails(stopped(patience(2), &[f64::NAN; 3]), "was NaN in each");
    assert_fails(stopped(patience(2).min_change(-1.0), &scores), "must be 0 or more");
    Ok(())
}

#[test]
fn a_metric_knows_its_goal_and_a_misspelt_one_is_refused() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", shape![_]);
    let task = Task::regression(x, graph.variable::<f64>("w", 0) * x).metric(R2);
    let (mut trainer, data) = (task.minimize(GradientDescent::new(0.01))?, Data::new([1, 2], [2, 4]));
    let watching =
        |name| Fit::epochs(9).validation(data.clone()).callback(EarlyStopping::patience(1).monitor(name));
    assert_eq!(trainer.fit(data.clone(), watching("validation_r2"))?.epochs(), 9);
    let known = "the history has: loss, validation_loss, validation_r2";
    assert_fails(trainer.fit(data.clone(), watching("val_r2")), known);
    Ok(())
}

#[test]
fn the_best_weights_come_back_after_an_error() -> Outcome {
    let mut trainer = level(0.25)?;
    let failing = after_epoch(|progress| match progress.history().epochs() {
        3 => Err(TrainError::Other("the printer is on fire".into())),
        _ => Ok(()),
    });
    // The level goes 4, 6, 7, and so away from the validation target.
    let settings = Fit::epochs(9).validation(Data::new([0], [4])).callback(EarlyStopping::patience(5));
    assert_fails(trainer.fit(Data::new([0], [8]), settings.callback(failing)), "on fire");
    assert_eq!(read(&mut trainer, "level")?, 4.0);
    Ok(())
}

#[test]
fn a_plateau_cuts_the_rate_that_the_next_epoch_uses() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", shape![_]);
    let plateau = OnPlateau::new(0.25).factor(0.5).patience(0).build(&graph)?;
    let task = Task::regression(x, graph.variable::<f64>("w", 0) * x);
    let mut trainer = task.minimize(GradientDescent::new(plateau))?;
    let settings = Fit::epochs(3).callback(scripted("score", &[1.0, 1.0, 0.5]));
    trainer.fit(Data::new([1], [8]), settings.callback(Feedback::from(plateau).monitor("score")))?;
    assert_eq!((read(&mut trainer, "plateau/rate")?, read(&mut trainer, "w")?), (0.125, 6.5));
    Ok(())
}

#[test]
fn a_history_plots_a_panel_for_each_score() -> Outcome {
    let settings = Fit::epochs(2).validation(Data::new([0], [4])).callback(scripted("rate", &[0.2, 0.1]));
    let figure = level(0.1)?.fit(Data::new([0], [1]), settings)?.plot().to_svg()?;
    let count = |text: &str| figure.matches(&format!(">{text}<")).count();
    assert_eq!(["epoch", "loss", "rate", "validation"].map(count), [2, 1, 1, 1]);
    Ok(())
}

#[test]
fn a_plateau_that_watches_the_wrong_way_is_refused() -> Outcome {
    let fit = |settings: OnPlateau, series| -> Outcome {
        let graph = Graph::new();
        let (x, plateau) = (graph.placeholder::<f64>("x", shape![_]), settings.build(&graph)?);
        let task = Task::regression(x, graph.variable::<f64>("w", 0) * x).metric(R2);
        let watched = Fit::epochs(2).callback(Feedback::from(plateau).monitor(series));
        task.minimize(GradientDescent::new(plateau))?.fit(Data::new([1, 2], [2, 4]), watched)?;
        Ok(())
    };
    let (falling, rising) = (OnPlateau::new(0.1), OnPlateau::new(0.1).maximize());
    assert_fails(fit(falling, "r2"), "would cut the rate while `r2` improves");
    assert_fails(fit(rising, "loss"), "would cut the rate while `loss` improves");
    fit(falling, "loss").and(fit(rising, "r2"))
}
