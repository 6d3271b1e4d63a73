//! A convolutional network for MNIST or, given its folder, for Fashion-MNIST.
//!
//! `cargo run --release --example mnist-cnn -- /usr/share/datasets/fashion-mnist`

use gradflow::prelude::*;
use gradflow_examples::{MNIST, Output};

const EPOCHS: usize = 5;
const BATCH: usize = 64;

fn main() -> gradflow::Result<()> {
    let folder = std::env::args_os().nth(1);
    let goal = if folder.is_some() { 0.91 } else { 0.99 };
    let data = Mnist::load(folder.unwrap_or(MNIST.into()))?;

    let graph = Graph::with_seed(0);
    let pixels = graph.placeholder::<f32>("pixels", shape![_, 784]);
    let images = (pixels / 255.0).reshape([-1, 28, 28, 1]);
    let strokes = images.apply(Conv::new(32, 3)).relu().max_pool(2);
    let parts = strokes.apply(Conv::new(48, 3)).relu().max_pool(2);
    let hidden = parts.flatten().apply(Dropout::rate(0.25)).apply(Dense::new(128)).relu();
    let logits = hidden.apply(Dropout::rate(0.25)).apply(Dense::new(10));

    let rate = OneCycle::new(0.005, EPOCHS * data.train.len().div_ceil(BATCH));
    let mut trainer = Task::classification(pixels, logits).minimize(AdamW::new(rate))?;
    trainer.fit(&data.train, Fit::epochs(EPOCHS).batch_size(BATCH))?;

    let accuracy = metrics::accuracy(&data.test.targets, &trainer.predict(&data.test.features)?)?;
    println!("test accuracy {accuracy:.4}");
    assert!(accuracy >= goal);
    Ok(trainer.model()?.save(Output::terminal("mnist-cnn")?.file("images.gradflow"))?)
}
