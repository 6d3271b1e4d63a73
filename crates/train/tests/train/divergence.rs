use gradflow_graph::{Expr, Graph, shape};
use gradflow_optim::GradientDescent;
use gradflow_runtime::Origin;
use gradflow_train::{Data, Divergence, Fit, Stage, Task, TrainError, Trainer};

use crate::support::{Outcome, level, read};

fn diverged(trainer: &mut Trainer, data: Data<'_>, settings: Fit<'_>) -> Divergence {
    match trainer.fit(data, settings) {
        Err(TrainError::Diverged(found)) => *found,
        other => panic!("expected a divergence, but got {other:?}"),
    }
}

/// Each step takes 1 from `w`, since `extra` has the factor 0.
fn countdown(start: f64, extra: impl Fn(Expr) -> Expr) -> Outcome<Trainer> {
    let graph = Graph::new();
    let [x, y] = ["x", "y"].map(|name| graph.placeholder::<f32>(name, shape![_]));
    let w = graph.variable::<f32>("w", start);
    Ok(Task::new(x, y, x, *w + y * extra(*w)).minimize(GradientDescent::new(1.0))?)
}

#[test]
fn the_step_and_the_node_are_named_and_the_epoch_is_undone() -> Outcome {
    for step in 1..=7 {
        // Two epochs of seven steps are sound, and in this step `w` is -0.5.
        let (mut trainer, line) = (countdown(12.5 + step as f64, |w| w.log())?, line!());
        let found = diverged(&mut trainer, Data::new([0; 13], [0; 13]), Fit::epochs(9).batch_size(2));
        assert_eq!((found.epoch, found.stage, found.step), (3, Stage::Training, step));
        let message = found.to_string();
        assert!(message.contains(&format!("training step {step} of epoch 3: log at")), "{message}");
        assert!(message.contains(&format!("divergence.rs:{line}")), "{message}");
        assert_eq!((found.history.epochs(), read(&mut trainer, "w")?), (2, step as f64 - 1.5));
    }
    Ok(())
}

#[test]
fn a_finite_loss_with_a_bad_gradient_is_caught_in_the_last_step() -> Outcome {
    let mut trainer = countdown(1.0, |w| w.sqrt())?;
    let found = diverged(&mut trainer, Data::new([0, 0], [0, 1]), Fit::epochs(1).batch_size(1).in_order());
    assert_eq!((found.epoch, found.step, read(&mut trainer, "w")?), (1, 2, 1.0));
    assert_eq!(found.cause.ok_or("no cause")?.origin, Origin::Computed);
    Ok(())
}

#[test]
fn a_nan_in_the_data_is_named_by_its_own_row() -> Outcome {
    let (clean, mut spoiled) = (vec![1.0; 1000], vec![1.0; 1000]);
    spoiled[617] = f64::NAN;
    let cases = [
        (Data::new(&clean, &spoiled), Fit::epochs(1), Stage::Training),
        (
            Data::new(&clean, &clean),
            Fit::epochs(1).validation(Data::new(&clean, &spoiled)),
            Stage::Validation,
        ),
    ];
    for (data, settings, stage) in cases {
        let mut trainer = level(0.1)?;
        let found = diverged(&mut trainer, data, settings);
        let cause = found.cause.ok_or("no cause")?;
        assert_eq!((found.stage, &*cause.node, cause.origin), (stage, "targets", Origin::Fed { row: 617 }));
        assert_eq!(read(&mut trainer, "level")?, 0.0);
    }
    Ok(())
}

#[test]
fn a_rate_that_is_too_high_leaves_finite_weights_and_the_last_checkpoint() -> Outcome {
    let (mut trainer, folder) = (level(1e30)?, tempfile::tempdir()?);
    let path = folder.path().join("run.safetensors");
    let found = diverged(&mut trainer, Data::new([0], [1]), Fit::epochs(99).checkpoint(&path));
    assert!(found.to_string().contains("try a lower learning rate"), "{found}");
    assert!(read(&mut trainer, "level")?.is_finite());
    assert_eq!(gradflow_train::Checkpoint::read(path)?.snapshot, trainer.session.snapshot()?);
    Ok(())
}
