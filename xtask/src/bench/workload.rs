//! A training workload, built through the public API with the data and weights of `peers.py`.

use std::time::Instant;

use anyhow::{Result, ensure};
use gradflow::datasets::RandomState;
use gradflow::ndarray::{Array2, Axis};
use gradflow::prelude::*;
use gradflow::runtime::Options;
use serde::{Deserialize, Serialize};

const MNIST_SIDE: usize = 28;

#[derive(Clone, Deserialize)]
pub struct Workload {
    pub name: String,
    data: Data,
    rows: usize,
    layers: Vec<usize>,
    activation: Activation,
    loss: Loss,
    optimizer: Rule,
    lr: f64,
    pub batch: usize,
    #[serde(default)]
    conv: Vec<usize>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Data {
    Normal,
    Mnist,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Activation {
    Relu,
    Sigmoid,
    Tanh,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Loss {
    TanhMse,
    SoftmaxCe,
    SoftmaxBce,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    Sgd,
    Adam,
    Adadelta,
}

/// One line of `peers.py`'s output.
#[derive(Clone, Serialize, Deserialize)]
pub struct Timing {
    pub workload: String,
    pub peer: String,
    pub loss: f64,
    pub final_loss: f64,
    pub us_per_step: f64,
    pub first_epoch_s: f64,
}

/// A workload that is ready to run.
pub struct Training {
    pub session: Session,
    pub step: (Expr, Expr),
    pub inputs: [(Expr, Tensor); 2],
    pub batch: usize,
}

impl Workload {
    /// Two hidden layers as wide as the input, at batch 32.
    pub fn square(width: usize) -> Result<Self> {
        Ok(serde_json::from_value(serde_json::json!({
            "name": "square", "data": "normal", "rows": 6400, "layers": [width, width, width, 3], "activation": "tanh",
            "loss": "softmax_ce", "optimizer": "adam", "lr": 0.001, "batch": 32,
        }))?)
    }

    pub fn steps(&self) -> usize {
        self.rows / self.batch
    }

    /// The multiplications and additions of a step's matrix products, zeros included.
    pub fn flops(&self) -> f64 {
        let pixels = |block: usize| (MNIST_SIDE >> block).pow(2);
        let convolutions =
            self.filters().enumerate().map(|(block, dims)| dims.iter().product::<usize>() * pixels(block));
        let weights = convolutions
            .chain(self.layers.windows(2).map(|pair| pair[0] * pair[1]))
            .map(|count| count as f64);
        // The first layer needs no gradient for its input.
        2.0 * self.batch as f64
            * weights.enumerate().map(|(at, count)| count * if at == 0 { 2.0 } else { 3.0 }).sum::<f64>()
    }

    /// The sizes of each convolution's filters.
    fn filters(&self) -> impl Iterator<Item = [usize; 4]> {
        [&1].into_iter().chain(&self.conv).zip(&self.conv).map(|(&inputs, &outputs)| [3, 3, inputs, outputs])
    }

    fn data(&self, random: &mut RandomState) -> Result<(Array2<f32>, Array2<f32>)> {
        let (inputs, outputs) = (self.layers[0], self.layers[self.layers.len() - 1]);
        let (x, labels): (_, Vec<usize>) = match self.data {
            Data::Normal => {
                let x = random.standard_normal((self.rows, inputs)).mapv(|value| value as f32);
                let scores = x.mapv(f64::from).dot(&random.standard_normal((inputs, outputs.max(2))));
                let best = scores
                    .axis_iter(Axis(0))
                    .map(|row| (0..row.len()).rev().max_by(|&a, &b| row[a].total_cmp(&row[b])));
                (x, best.flatten().collect())
            }
            Data::Mnist => {
                let train = Mnist::load(crate::root().join("examples/data/mnist"))?.train;
                ensure!(self.rows <= train.len(), "MNIST has only {} rows", train.len());
                let x = shades(train.features, self.rows)?;
                (x, train.targets.iter().map(|&digit| digit.into()).collect())
            }
        };
        Ok((x, Array2::from_shape_fn((self.rows, outputs), |(row, class)| f32::from(labels[row] == class))))
    }

    /// The step and its loss. `start` gives each layer's weights.
    pub fn model(
        &self,
        [x, y]: [Expr; 2],
        mut start: impl FnMut(Dense, [usize; 2]) -> Dense,
    ) -> Result<(Expr, Expr)> {
        let mut scores = x;
        for (at, sizes) in self.layers.windows(2).enumerate() {
            let input = match self.activation {
                _ if at == 0 => scores,
                Activation::Relu => scores.relu(),
                Activation::Sigmoid => scores.sigmoid(),
                Activation::Tanh => scores.tanh(),
            };
            scores = input.apply(start(Dense::new(sizes[1]), [sizes[0], sizes[1]]));
        }
        let loss = match self.loss {
            Loss::TanhMse => scores.tanh().mse(y),
            Loss::SoftmaxCe => scores.softmax_cross_entropy(y).mean(),
            Loss::SoftmaxBce => {
                let (p, tiny) = (scores.softmax(), 1e-12);
                -(y * (p + tiny).log() + (1.0 - y) * (1.0 - p + tiny).log()).mean()
                    * self.layers[self.layers.len() - 1]
            }
        };
        let train = match self.optimizer {
            Rule::Sgd => GradientDescent::new(self.lr).minimize(loss),
            Rule::Adam => Adam::new(self.lr).minimize(loss),
            Rule::Adadelta => Adadelta::new(self.lr).minimize(loss),
        };
        Ok((train?, loss))
    }

    pub fn build<T: gradflow::tensor::Element>(&self, options: Options) -> Result<Training> {
        ensure!(self.layers.len() >= 2, "{}: `layers` needs an input and an output size", self.name);
        ensure!((1..=self.rows).contains(&self.batch), "{}: `batch` must be from 1 to `rows`", self.name);
        let (graph, mut random) = (Graph::new(), RandomState::new(0));
        let (features, targets) = self.data(&mut random)?;
        let x = graph.placeholder::<T>("x", shape![_, features.ncols()]);
        let y = graph.placeholder::<T>("y", shape![_, targets.ncols()]);
        let mut start = |dims: &[usize]| {
            let inputs: usize = dims[..dims.len() - 1].iter().product();
            Tensor::from((random.standard_normal(dims) / (inputs as f64).sqrt()).mapv(|weight| weight as f32))
        };
        let mut input = x;
        if !self.conv.is_empty() {
            input = input.reshape([-1, MNIST_SIDE as i64, MNIST_SIDE as i64, 1]);
            for dims in self.filters() {
                input = input.apply(Conv::new(dims[3], 3).filters(start(&dims))).relu().max_pool(2);
            }
            input = input.reshape([-1, self.layers[0] as i64]);
        }
        let step = self.model([input, y], |layer, dims| layer.weights(start(&dims)))?;
        let typed = |array: Array2<f32>| {
            if T::DTYPE == DType::F32 { Ok(array.into()) } else { Tensor::from(array).convert(T::DTYPE) }
        };
        let inputs = [(x, typed(features)?), (y, typed(targets)?)];
        Ok(Training { session: Session::with_options(&graph, options), step, inputs, batch: self.batch })
    }

    /// The median over five epochs after one to warm up, as `peers.py` measures.
    pub fn time(&self, training: &mut Training) -> Result<Timing> {
        let (mut seconds, mut losses) = (Vec::new(), Vec::new());
        for _ in 0..6 {
            let began = Instant::now();
            losses.push(training.epoch()?);
            seconds.push(began.elapsed().as_secs_f64());
        }
        let rounded = |value: f64, digits| (value * 10f64.powi(digits)).round() / 10f64.powi(digits);
        Ok(Timing {
            workload: self.name.clone(),
            peer: "gradflow".into(),
            loss: rounded(losses[0], 4),
            final_loss: rounded(losses[5], 4),
            first_epoch_s: rounded(seconds[0], 3),
            us_per_step: rounded(super::median(&mut seconds[1..]) / self.steps() as f64 * 1e6, 3),
        })
    }
}

/// The first rows, from 0 to 1. The bytes are freed as it goes, so that they do not add to the peak memory.
fn shades(pixels: Array2<u8>, rows: usize) -> Result<Array2<f32>> {
    const CHUNK: usize = 1 << 20;
    let (width, mut bytes) = (pixels.ncols(), pixels.into_raw_vec_and_offset().0);
    let mut shades = vec![0.0; rows * width];
    for (at, chunk) in shades.chunks_mut(CHUNK).enumerate().rev() {
        chunk
            .iter_mut()
            .zip(bytes.drain(at * CHUNK..))
            .for_each(|(shade, byte)| *shade = f32::from(byte) / 255.0);
        bytes.shrink_to_fit();
    }
    Ok(Array2::from_shape_vec((rows, width), shades)?)
}

/// The feeds of the batch that begins at row `start`.
pub fn batch<'a>(all: &'a [Feed<'a>; 2], start: usize, size: usize) -> [Feed<'a>; 2] {
    all.each_ref().map(|feed| {
        feed.target.feed(feed.values.rows(start..start + size).expect("the batch is within the data"))
    })
}

pub fn feeds(inputs: &[(Expr, Tensor); 2]) -> [Feed<'_>; 2] {
    inputs.each_ref().map(|(placeholder, values)| placeholder.feed(values))
}

impl Training {
    /// Trains for an epoch, and gives the last batch's loss.
    pub fn epoch(&mut self) -> Result<f64> {
        let batches = Epoch::batches_of(self.batch).drop_remainder();
        let (_, losses) = self.session.run_epoch(self.step, feeds(&self.inputs), &batches)?;
        Ok(losses.to_vec::<f64>()?.pop().unwrap_or(f64::NAN))
    }

    pub fn profile(&self) -> Result<gradflow::runtime::Profile> {
        Ok(self.session.profile_epoch(self.step, feeds(&self.inputs), &Epoch::batches_of(self.batch))?)
    }
}
