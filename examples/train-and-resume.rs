//! Stops a training halfway, resumes it from its checkpoint, and ends with the bits of an unbroken run.
//! It leaves figures, a CSV log and a log for TensorBoard.

use gradflow::Result;
use gradflow::datasets::ToySet;
use gradflow::prelude::*;
use gradflow::train::metrics::{Accuracy, ConfusionMatrix, RocAuc, RocCurve};
use gradflow_examples::Output;

const EPOCHS: usize = 60;

fn untrained() -> Result<Trainer> {
    let graph = Graph::with_seed(0);
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let logits = x.apply(Dense::new(64)).relu().apply(Dropout::rate(0.1)).apply(Dense::new(2));
    let adam = AdamW::new(ExponentialDecay::new(0.01, 500, 0.5));
    Ok(Task::classification(x, logits).metric(Accuracy).metric(RocAuc).minimize(adam)?)
}

fn main() -> Result<()> {
    let mut out = Output::terminal("train-and-resume")?;
    let [checkpoint, csv, events] = ["run.safetensors", "history.csv", "events"].map(|name| out.file(name));
    // An earlier run of this example would be resumed.
    if checkpoint.exists() {
        std::fs::remove_file(&checkpoint)?;
    }
    let (train, test) = ToySet::Moons.generate().split_at(600)?;
    let settings = || Fit::epochs(EPOCHS).validation_split(0.2).callback(EarlyStopping::patience(20));
    let kept = || {
        let logged = settings().callback(CsvLog::new(&csv)).callback(TensorBoard::new(&events).histograms());
        logged.checkpoint(&checkpoint)
    };

    // This stands for a crash or Ctrl-C.
    let interrupt = after_epoch(|progress| {
        if progress.history().epochs() == 15 {
            progress.stop();
        }
        Ok(())
    });
    writeln!(out, "stopped after {}", untrained()?.fit(&train, kept().callback(interrupt))?)?;

    // The same call on a new model finds the checkpoint and goes on.
    let mut resumed = untrained()?;
    let history = resumed.fit(&train, kept())?;
    writeln!(out, "resumed up to {history}")?;

    let mut unbroken = untrained()?;
    assert_eq!(history, unbroken.fit(&train, settings())?);
    assert_eq!(resumed.session.snapshot()?, unbroken.session.snapshot()?);
    let scores = resumed.evaluate(&test)?;
    writeln!(out, "the same bits as an unbroken run; on the test points: {scores}")?;
    assert!(scores.get("accuracy") > Some(0.9));

    let probabilities = resumed.predict(&test.features)?;
    history.plot().save(out.file("history.png"))?;
    RocCurve::new(&test.targets, &probabilities)?.plot().save(out.file("roc.png"))?;
    let confusion = ConfusionMatrix::new(&test.targets, &probabilities)?;
    Ok(confusion.plot(["upper moon", "lower moon"]).save(out.file("confusion.png"))?)
}
