//! The runs on MNIST.

use anyhow::Result;

use crate::reproduce::examples;
use crate::reproduce::reference::{self, published, recorded};
use crate::reproduce::trial::Tolerance::{Absolute, Relative};
use crate::reproduce::trial::{Trial, beside};

pub fn digits(trial: &mut Trial) -> Result<()> {
    let groups = examples::mnist_digits::run(3, &mut trial.out)?;
    for (index, group) in groups.iter().enumerate() {
        trial.checks.equal(
            &format!("labels of group {}", index + 1),
            group.targets.to_vec(),
            (0..10).collect(),
        );
    }
    let images = groups.iter().flat_map(|group| group.features.rows());
    let sums: Vec<f64> = images.map(|image| image.mapv(f64::from).sum()).collect();
    let expected = recorded("mnist-digits", "pixel_sums")?;
    trial.checks.close("each image's pixel sum, against NumPy's", &sums, &expected, Absolute(0.0));
    Ok(())
}

pub fn softmax(trial: &mut Trial) -> Result<()> {
    use examples::mnist_softmax::run;
    let random = run(trial.seed, &[], &mut trial.out)?;
    let replay = run(trial.seed, &reference::start("mnist-softmax")?, &mut trial.replay_output()?)?;
    let expected = recorded("mnist-softmax", "test_accuracy")?;

    trial.checks.close("replay: accuracy at every epoch", &replay, &expected, Absolute(0.002));
    trial.checks.at_least("random start: last accuracy", random.last().copied().unwrap_or(f64::NAN), 0.923);
    let chart = beside(0..100, ("TensorFlow", &expected), &[("replay", &replay), ("random start", &random)]);
    trial.chart([chart.title("Test accuracy")])
}

pub fn mlp(trial: &mut Trial) -> Result<()> {
    use examples::mnist_mlp::{EPOCHS, run};
    let random = run(trial.seed, &[], EPOCHS, &mut trial.out)?;
    // Only the first steps of the replay are compared, so one epoch is enough.
    let mut replay = run(trial.seed, &reference::start("mnist-mlp")?, 1, &mut trial.replay_output()?)?;
    replay.step_losses.truncate(20);
    let (costs, steps) = (published("mnist-mlp/cost")?, recorded("mnist-mlp", "first_20_step_losses")?);

    trial.checks.close("every epoch's cost, against the published", &random.costs, &costs, Relative(0.12));
    let what = format!("test accuracy (published: {:?})", published("mnist-mlp/test_accuracy")?[0]);
    trial.checks.at_least(&what, random.accuracy, 0.967);
    trial.checks.close("replay: the first 20 step losses", &replay.step_losses, &steps, Relative(0.02));
    trial.chart([
        beside(1..=EPOCHS, ("published", &costs), &[("random start", &random.costs)]).title("Cost"),
        beside(1..=20, ("TensorFlow", &steps), &[("replay", &replay.step_losses)])
            .title("Loss")
            .x_label("Step"),
    ])
}
