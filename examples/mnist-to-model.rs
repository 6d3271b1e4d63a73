//! From MNIST's files to a saved classifier.

use gradflow::prelude::*;
use gradflow_examples::{MNIST, Output};

fn main() -> gradflow::Result<()> {
    let mnist = Mnist::load(MNIST)?;

    let graph = Graph::with_seed(0);
    let pixels = graph.placeholder::<f32>("pixels", shape![_, 784]);
    let hidden = (pixels / 255.0).apply(Dense::new(256)).relu().apply(Dropout::rate(0.2));
    let task = Task::classification(pixels, hidden.apply(Dense::new(10))).metric(metrics::Accuracy);
    let mut trainer = task.minimize(Adam::new(0.002))?;

    let settings = Fit::epochs(10).batch_size(128).validation_split(0.1);
    trainer.fit(&mnist.train, settings.callback(EarlyStopping::patience(2)))?;
    let scores = trainer.evaluate(&mnist.test)?;
    println!("on the test images: {scores}");
    assert!(scores.get("accuracy") > Some(0.97));

    Ok(trainer.model()?.save(Output::terminal("mnist-to-model")?.file("digits.gradflow"))?)
}
