//! The tutorials' networks and some with every kind of layer, trained briefly on their own data.

use anyhow::Result;
use gradflow::datasets::{ToySet, gaussian_classes, xor};
use gradflow::ndarray::{Array1, Array2, Axis, s};
use gradflow::prelude::*;
use gradflow_tests::exports::Case;

type Rows = (Array2<f32>, Array1<i64>);

/// The sizes of the batches to predict.
const BATCHES: [usize; 3] = [64, 1, 0];

fn rows_of<X: Copy + Into<f64>, Y: Copy + TryInto<i64>>(data: &Samples<X, Y>, count: usize) -> Rows {
    let rows: Vec<usize> = (0..data.len()).cycle().take(count).collect();
    let labels = data.targets.select(Axis(0), &rows).mapv(|label| label.try_into().unwrap_or(0));
    (data.features.select(Axis(0), &rows).mapv(|feature| feature.into() as f32), labels)
}

/// `network` gives the logits, and `outputs` what is exported of them.
fn trained(
    name: &str,
    data: &Rows,
    network: impl Fn(Expr) -> Expr,
    outputs: fn(Expr) -> Vec<Expr>,
) -> Result<Case> {
    let graph = Graph::with_seed(0);
    let x = graph.placeholder::<f32>("x", shape![_, data.0.ncols()]);
    let logits = network(x);
    let mut trainer = Task::classification(x, logits).minimize(Adam::new(0.003))?;
    trainer.fit(data, Fit::epochs(2).quiet())?;
    let calls = BATCHES.map(|rows| vec![data.0.slice(s![..rows, ..]).to_owned().into()]);
    Case::new(name, &mut trainer.session, &[x], &outputs(logits), calls.into())
}

pub fn cases() -> Result<Vec<Case>> {
    let pixels = rows_of(&Mnist::load(crate::root().join("examples/data/mnist"))?.test, 1024);
    let digits = (&pixels.0 / 255.0, pixels.1.clone());
    let tumours = gaussian_classes(1000, &[[0.0, 0.0], [3.0, 3.0], [3.0, 0.0]], 0)?;
    let (tumours, moons) = (rows_of(&tumours, 3000), rows_of(&ToySet::Moons.generate(), 3000));
    let is_malignant = (tumours.0.clone(), tumours.1.mapv(|class| class.min(1)));

    let classes = |logits: Expr| vec![logits.softmax(), logits.argmax(1)];
    let dense = |units| move |x: Expr| x.apply(Dense::new(units));
    let images = |x: Expr| x.reshape([-1, 28, 28, 1]);
    let block = |x: Expr, channels| x.apply(Conv::new(channels, 3)).relu().max_pool(2);
    let cnn = |x| dense(10)(dense(128)(block(block(images(x), 16), 32).flatten()).relu());
    let residual = |x| {
        let stem = images(x).apply(Conv::new(8, 5).stride(2).valid()).apply(BatchNorm::new()).relu();
        let branch = stem.apply(Conv::new(8, 3).dilation(2).without_bias()).apply(BatchNorm::new()).gelu();
        let pooled = (stem + branch).avg_pool(Window::new(3).stride(2).same()).global_avg_pool();
        dense(10)(pooled.apply(Dropout::rate(0.1)))
    };
    let sequence = |x: Expr| {
        let steps = x.reshape([-1, 28, 28]).apply(Conv::sequence(16, 3)).relu().max_pool(2);
        dense(10)(steps.apply(Conv::sequence(16, 4).stride(2)).apply(LayerNorm::new()).global_max_pool())
    };
    let embedded = |x: Expr| dense(10)(x.cast::<i32>().apply(Embedding::new(256, 2)).flatten());
    Ok(vec![
        trained("xor", &rows_of(&xor(), 2000), |x| dense(1)(dense(2)(x).relu()), |z| vec![z.tanh()])?,
        trained("tumour-binary", &is_malignant, dense(1), |z| vec![z.sigmoid()])?,
        trained("tumour-multiclass", &tumours, dense(3), classes)?,
        trained("logistic-moons", &moons, dense(2), classes)?,
        trained("mnist-softmax", &digits, dense(10), classes)?,
        trained("mnist-mlp", &pixels, |x| dense(10)(dense(392)(x).sigmoid()), classes)?,
        trained("mnist-cnn", &digits, cnn, classes)?,
        trained("residual", &digits, residual, classes)?,
        trained("sequence", &digits, sequence, classes)?,
        trained("embedding", &pixels, embedded, classes)?,
    ])
}
