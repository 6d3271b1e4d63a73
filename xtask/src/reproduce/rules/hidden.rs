//! Hidden layers and overfitting.

use anyhow::{Context, Result};
use gradflow::plot::Plot;

use crate::reproduce::examples;
use crate::reproduce::reference::{self, recorded};
use crate::reproduce::trial::{Tolerance, Trial, beside};

pub fn toy_sets(trial: &mut Trial) -> Result<()> {
    let [moons, circles] = examples::mlp_toy_sets::run(trial.seed, &mut trial.out)?;
    trial.checks.below("test error on moons", moons, 0.06);
    trial.checks.below("test error on circles", circles, 0.15);
    Ok(())
}

pub fn xor(trial: &mut Trial) -> Result<()> {
    let trace = examples::xor::run(trial.seed, &[], &mut trial.out)?;
    let charts = [xor_replay(trial, "xor", true)?, xor_replay(trial, "xor-stuck", false)?];
    trial.checks.equal("starts that the wider network solves, of 100", trace.solved_when_wider, 100);
    trial.chart(charts)
}

fn xor_replay(trial: &mut Trial, name: &str, solves: bool) -> Result<Plot> {
    let replay = examples::xor::Network::as_published()?.train(trial.seed, &reference::start(name)?)?;
    let losses = recorded(name, "loss_every_1000")?;
    for (what, ours, expected) in [
        ("losses", &replay.losses, &losses),
        ("predictions", &replay.prediction.to_vec()?, &recorded(name, "prediction")?),
        ("hidden layer", &replay.hidden.to_vec()?, &recorded(name, "hidden")?),
    ] {
        trial.checks.close(&format!("replay of {name}: {what}"), ours, expected, Tolerance::Absolute(1e-3));
    }
    trial.checks.equal(&format!("replay of {name}: solved"), replay.solved, solves);
    let steps: Vec<_> = (0..10_000).step_by(1000).collect();
    let chart = beside(steps, ("TensorFlow", &losses), &[("replay", &replay.losses)]);
    Ok(chart.title(format!("Loss of {name}")).x_label("Step"))
}

pub fn xor_dropout(trial: &mut Trial) -> Result<()> {
    let trace = examples::xor_dropout::run(trial.seed, &mut trial.out)?;
    let ([first, second], [dropped, dropped_again]) = (trace.keeping_all, trace.dropping);
    trial.checks.close("predictions", &first.to_vec()?, &[0.0, 1.0, 1.0, 0.0], Tolerance::Absolute(0.3));
    trial.checks.equal("predictions repeat exactly when all units are kept", first == second, true);
    trial.checks.equal("they vary when 60% are, so dropout is wired in", dropped != dropped_again, true);
    Ok(())
}

pub fn regularization(trial: &mut Trial) -> Result<()> {
    let losses = examples::regularization::run(trial.seed, &mut trial.out)?;
    let (&(_, plain), cures) = losses.split_first().context("no network was trained")?;
    trial.checks.equal("cures", cures.len(), 5);
    for &(cure, loss) in cures {
        trial.checks.below(&format!("mean test loss: {cure} against plain"), loss, plain);
    }
    Ok(())
}
