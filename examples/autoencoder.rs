//! Squeezes each MNIST digit into 16 numbers and draws it again from them. The run fails unless that keeps
//! 70% of the test images' variance; the best linear code of this size keeps 60%. The argument is a seed.

use gradflow::ndarray::s;
use gradflow::prelude::*;
use gradflow_examples::{MNIST, Output, seed};

const CODE: usize = 16;

fn main() -> gradflow::Result<()> {
    let mnist = Mnist::load(MNIST)?;

    let graph = Graph::with_seed(seed()?);
    let pixels = graph.placeholder::<f32>("pixels", shape![_, Mnist::PIXELS]);
    let image = pixels / 255.0;
    let half = |outputs| Sequential::new().then(Dense::new(128)).map(Expr::relu).then(Dense::new(outputs));
    let code = image.apply(half(CODE).named("encoder"));
    let logits = code.apply(half(Mnist::PIXELS).named("decoder"));
    let drawn = 255.0 * logits.sigmoid();

    // The targets are the input itself, so the data needs no labels.
    let task = Task::new(pixels, pixels, drawn, logits.sigmoid_cross_entropy(image));
    let mut trainer = task.minimize(Adam::new(0.003))?;
    println!("{}", trainer.fit(Data::unlabelled(&mnist.train.features), Fit::epochs(5).batch_size(128))?);

    let kept = 1.0 - drawn.mse(pixels) / pixels.variance_over(0).mean();
    let kept: f64 = trainer.session.eval(kept, [pixels.feed(&mnist.test.features)])?.item()?;
    println!("{CODE} numbers keep {:.1}% of the test images' variance", 100.0 * kept);
    assert!(kept > 0.7);

    // A model may end or start at any node, so each half can be served alone.
    let encoder = Model::new(&mut trainer.session, [("pixels", pixels)], [("code", code)])?;
    let decoder = Model::new(&mut trainer.session, [("code", code)], [("pixels", drawn)])?;
    let digits = mnist.test.features.slice(s![..10, ..]);
    let codes = encoder.predict([("pixels", digits)], "code")?;
    let redrawn = decoder.predict([("code", codes)], "pixels")?;

    let labels = mnist.test.targets.slice(s![..10]);
    let before = plot::image_grid(digits, labels).title("Test images");
    let after = plot::image_grid(redrawn, labels).title("Drawn from their codes");
    Ok(plot::panels([before, after]).save(Output::terminal("autoencoder")?.file("digits.png"))?)
}
