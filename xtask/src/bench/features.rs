//! Every feature around the engine, on a small and on a large input.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use gradflow::datasets::{Classification, ImageLoader, OneHotEncoder, RandomState, StandardScaler};
use gradflow::ndarray::{Array1, Array2, Ix2, Ix3};
use gradflow::plot::{Animation, Contour, Grid, Images, Plot, Regions};
use gradflow::prelude::*;
use gradflow::train::metrics::{Average, ConfusionMatrix, RocCurve};

use super::{Args, median};

/// A name, what the sizes count, a small and a large size, and what to time at one size.
type Group = (&'static str, &'static str, [usize; 2], fn(&mut Bench, usize) -> Result<()>);

const GROUPS: [Group; 9] = [
    ("generators", "rows", [1000, 200_000], generators),
    ("rows", "rows of 32", [1000, 200_000], rows),
    ("files", "rows of 784", [10, 10_000], files),
    ("images", "pixels a side, 8 files", [32, 768], images),
    ("metrics", "rows", [1000, 500_000], metrics),
    ("fit", "hidden units, 3 epochs of 256×784", [8, 512], fit),
    ("optimizers", "weights a side", [8, 1024], optimizers),
    ("layers", "columns of 128 rows", [16, 1024], layers),
    ("plots", "values", [100, 90_000], plots),
];

struct Bench {
    folder: tempfile::TempDir,
    seconds: Vec<(String, f64)>,
}

impl Bench {
    /// Keeps the median of at least three runs.
    fn time<T>(&mut self, name: &str, mut job: impl FnMut() -> Result<T>) -> Result<()> {
        let (first, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < 3 || first.elapsed() < Duration::from_millis(30) {
            let began = Instant::now();
            black_box(job()?);
            runs.push(began.elapsed().as_secs_f64());
        }
        self.seconds.push((name.into(), median(&mut runs)));
        Ok(())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

macro_rules! time {
    ($bench:ident: $($name:expr => $job:expr;)*) => { $($bench.time($name, || Ok($job))?;)* Ok(()) };
}

fn noise(rows: usize, columns: usize) -> Array2<f32> {
    RandomState::new(0).standard_normal((rows, columns)).mapv(|value| value as f32)
}

fn labels(rows: usize, classes: usize) -> Array1<usize> {
    RandomState::new(1).permutation(rows).into_iter().map(|row| row % classes).collect()
}

fn generators(bench: &mut Bench, rows: usize) -> Result<()> {
    let mut random = RandomState::new(0);
    time! { bench:
        "moons" => datasets::moons(rows, 0.2, 0)?;
        "circles" => datasets::circles(rows, 0.2, 0.5, 0)?;
        "gaussian_classes" => datasets::gaussian_classes(rows / 2, &[[0.0; 2], [3.0; 2]], 0)?;
        "Classification" => Classification::default().generate(rows, 0)?;
        "standard_normal" => random.standard_normal(rows);
        "uniform" => random.uniform(0.0..1.0, rows);
        "randint" => random.randint(0..1000, rows)?;
        "permutation" => random.permutation(rows);
    }
}

fn rows(bench: &mut Bench, rows: usize) -> Result<()> {
    let data = Samples::new(noise(rows, 32), labels(rows, 10))?;
    let categories = RandomState::new(0).randint(0..10, (rows, 4))?;
    let (scaler, encoder) = (StandardScaler::fit(&data.features)?, OneHotEncoder::fit(&categories)?);
    time! { bench:
        "shuffled" => data.shuffled(0)?;
        "split_at" => data.split_at(rows / 2)?;
        "split_shuffled" => data.split_shuffled(0.2, 0)?;
        "split_stratified" => data.split_stratified(0.2, 0)?;
        "batches of 32" => data.batches(32).map(black_box).count();
        "divided_by" => data.divided_by(255.0);
        "one_hot" => datasets::one_hot(&data.targets, 10)?;
        "OneHotEncoder::fit, 4 columns" => OneHotEncoder::fit(&categories)?;
        "OneHotEncoder::transform" => encoder.transform(&categories)?;
        "StandardScaler::fit" => StandardScaler::fit(&data.features)?;
        "StandardScaler::transform" => scaler.transform(&data.features)?;
    }
}

fn files(bench: &mut Bench, rows: usize) -> Result<()> {
    let data = Samples::new(noise(rows, 784), Array1::<u8>::zeros(rows))?;
    let [npz, npy, idx] = ["data.npz", "data.npy", "data.idx"].map(|name| bench.path(name));
    let header = format!("{{'descr':'<f4','fortran_order':False,'shape':({rows},784)}}");
    let floats: Vec<u8> = data.features.iter().flat_map(|value| value.to_le_bytes()).collect();
    std::fs::write(
        &npy,
        [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &floats].concat(),
    )?;
    let sizes = [0x803, rows as u32, 28, 28].map(u32::to_be_bytes);
    std::fs::write(&idx, [sizes.as_flattened(), &floats[..rows * 784]].concat())?;
    time! { bench:
        "Samples::save" => data.save(&npz)?;
        "Samples::load" => Samples::<f32, u8>::load(&npz)?;
        "read_npy" => datasets::read_npy::<f32, Ix2>(&npy)?;
        "read_npy, f32 as f64" => datasets::read_npy::<f64, Ix2>(&npy)?;
        "read_idx" => datasets::read_idx::<u8, Ix3>(&idx)?;
        "read_idx, u8 as f32" => datasets::read_idx::<f32, Ix3>(&idx)?;
    }
}

fn images(bench: &mut Bench, side: usize) -> Result<()> {
    let color = |x: u32, y: u32| image::Rgb([x, y, x * y / 64].map(|level| level as u8));
    let picture = image::RgbImage::from_fn(side as u32, side as u32, color);
    let [pngs, jpegs] = ["a.png", "a.jpg"].map(|name| vec![bench.path(name); 8]);
    picture.save(&pngs[0]).and(picture.save(&jpegs[0]))?;
    let pixels = ImageLoader::new().files(&pngs)?;
    let mut augmented =
        Augmentation::of_size(side, side).shift(2).flip().crop(0.8).noise(0.1).apply(&pixels, 0)?;
    time! { bench:
        "PNG" => ImageLoader::new().files(&pngs)?;
        "JPEG" => ImageLoader::new().files(&jpegs)?;
        "JPEG, resized to 28×28" => ImageLoader::new().resize(28, 28).files(&jpegs)?;
        "augmenting" => augmented.epoch(0).len();
    }
}

fn metrics(bench: &mut Bench, rows: usize) -> Result<()> {
    let (classes, scores, two) = (labels(rows, 10), noise(rows, 10), labels(rows, 2));
    let chances = noise(rows, 1).mapv(|logit| 1.0 / (1.0 + logit.exp()));
    time! { bench:
        "accuracy, 10 columns" => metrics::accuracy(&classes, &scores)?;
        "balanced_accuracy" => metrics::balanced_accuracy(&classes, &scores)?;
        "precision" => metrics::precision(&classes, &scores, Average::Macro)?;
        "recall" => metrics::recall(&classes, &scores, Average::Macro)?;
        "f1" => metrics::f1(&classes, &scores, Average::Macro)?;
        "ConfusionMatrix" => ConfusionMatrix::new(&classes, &scores)?;
        "log_loss, 1 column" => metrics::log_loss(&two, &chances)?;
        "roc_auc" => metrics::roc_auc(&two, &chances)?;
        "average_precision" => metrics::average_precision(&two, &chances)?;
        "RocCurve" => RocCurve::new(&two, &chances)?;
        "rmse" => metrics::rmse(&two, &chances)?;
        "mae" => metrics::mae(&two, &chances)?;
        "r2" => metrics::r2(&two, &chances)?;
    }
}

fn fit(bench: &mut Bench, units: usize) -> Result<()> {
    let (graph, data) = (Graph::new(), Samples::new(noise(256, 784), labels(256, 10))?);
    let many = Samples::new(Array2::<u8>::ones((units * 100, 784)), labels(units * 100, 10))?;
    let (x, plateau) = (graph.placeholder::<f32>("x", shape![_, 784]), OnPlateau::new(1e-3).build(&graph)?);
    let logits = x.apply(Dense::new(units)).relu().apply(Dense::new(10));
    let mut trainer = Task::classification(x, logits).minimize(Adam::new(plateau))?;
    let [csv, events, run, weights] = ["log.csv", "events", "run", "weights"].map(|name| bench.path(name));
    let (three, shifts) = (|| Fit::epochs(3).quiet(), Augmentation::of_size(28, 28).shift(2));
    let afresh = |settings: Fit<'static>| {
        _ = std::fs::remove_file(&run);
        settings.checkpoint(&run)
    };
    time! { bench:
        "fit" => trainer.fit(&data, three())?;
        "with validation" => trainer.fit(&data, three().validation(&data))?;
        "with balanced classes" => trainer.fit(&data, three().balance_classes())?;
        "with augmentation" => trainer.fit(&data, three().augment(shifts))?;
        "with EarlyStopping" => trainer.fit(&data, three().callback(EarlyStopping::patience(9)))?;
        "with OnPlateau" => trainer.fit(&data, three().callback(plateau))?;
        "with CsvLog" => trainer.fit(&data, three().callback(CsvLog::new(&csv)))?;
        "with TensorBoard" => trainer.fit(&data, three().callback(TensorBoard::new(&events)))?;
        "with histograms" => trainer.fit(&data, three().callback(TensorBoard::new(&events).histograms()))?;
        "checksum of 100 rows a unit" => trainer.fit(&many, afresh(Fit::epochs(0)))?;
        "with checkpoints" => trainer.fit(&data, afresh(three()))?;
        "resuming" => trainer.fit(&data, three().checkpoint(&run))?;
        "Checkpoint::read" => Checkpoint::read(&run)?;
        "save_weights" => trainer.save_weights(&weights)?;
        "loading weights" => WeightFile::read(&weights)?.load_into(&mut trainer.session)?;
        "evaluate" => trainer.evaluate(&data)?;
        "predict" => trainer.predict(&data.features)?;
    }
}

fn optimizers(bench: &mut Bench, side: usize) -> Result<()> {
    let graph = Graph::new();
    let loss = (graph.variable::<f32>("w", noise(side, side)) - 1.0).square().mean();
    for (name, step) in [
        ("GradientDescent", GradientDescent::new(1e-6).minimize(loss)?),
        ("Momentum", Momentum::new(1e-6).nesterov().minimize(loss)?),
        ("Adagrad", Adagrad::new(1e-6).minimize(loss)?),
        ("Adadelta", Adadelta::new(1e-6).minimize(loss)?),
        ("RmsProp", RmsProp::new(1e-6).minimize(loss)?),
        ("Adam", Adam::new(1e-6).minimize(loss)?),
        ("AdamW", AdamW::new(1e-6).minimize(loss)?),
        ("Adam, clip_value", Adam::new(1e-6).clip_value(1.0).minimize(loss)?),
        ("Adam, clip_norm", Adam::new(1e-6).clip_norm(1.0).minimize(loss)?),
        ("Adam, StepDecay", Adam::new(StepDecay::new(1e-6, 1000, 0.9)).minimize(loss)?),
        ("Adam, WarmUp and Cosine", Adam::new(WarmUp::new(9, Cosine::new(1e-6, 99_999))).minimize(loss)?),
        ("Adam, OneCycle", Adam::new(OneCycle::new(1e-6, 99_999)).minimize(loss)?),
    ] {
        let mut session = Session::new(&graph);
        bench.time(name, || Ok(session.run(step, [])?))?;
    }
    Ok(())
}

/// A step of gradient descent on each layer's or loss's input, and on its weights.
fn layers(bench: &mut Bench, width: usize) -> Result<()> {
    let graph = Graph::new();
    let (x, classes) =
        (graph.variable::<f32>("x", noise(128, width)), graph.constant::<i32>(labels(128, width)));
    let (y, images) =
        (graph.constant::<f32>(noise(128, width).mapv(|y| y > 0.0)), x.reshape([128, -1, 4, 4]));
    for (name, output) in [
        ("nothing", *x),
        ("Dense", x.apply(Dense::new(width))),
        ("Conv", images.apply(Conv::new(4, 3))),
        ("Embedding", classes.apply(Embedding::new(10_000, width))),
        ("BatchNorm", x.apply(BatchNorm::new())),
        ("LayerNorm", x.apply(LayerNorm::new())),
        ("Dropout", x.apply(Dropout::rate(0.5))),
        ("elu", x.elu()),
        ("gelu", x.gelu()),
        ("silu", x.silu()),
        ("squared_error", x.squared_error(y)),
        ("absolute_error", x.absolute_error(y)),
        ("huber", x.huber(y, 1.0)),
        ("sigmoid_cross_entropy", x.sigmoid_cross_entropy(y)),
        ("weighted_cross_entropy", x.weighted_cross_entropy(y, 2)),
        ("binary_cross_entropy", x.sigmoid().binary_cross_entropy(y)),
        ("softmax_cross_entropy", x.softmax_cross_entropy(y)),
        ("the same, sparse", x.sparse_softmax_cross_entropy(classes)),
        ("the same, smoothed", x.smoothed_sparse_softmax_cross_entropy(classes, 0.1)),
    ] {
        let step = GradientDescent::new(1e-6).minimize(output.square().mean())?;
        let mut session = Session::new(&graph);
        bench.time(name, || Ok(session.run(step, [])?))?;
    }
    Ok(())
}

fn plots(bench: &mut Bench, count: usize) -> Result<()> {
    let (side, points, classes) = (count.isqrt(), noise(count, 2), labels(count, 3));
    let (grid, matrix) = (Grid::new(-3.0..=3.0, -3.0..=3.0, [side; 2])?, noise(side, side));
    let (inside, digits) = (grid.points().column(0).mapv(|x| x.abs() < 1.0), noise(count.div_ceil(784), 784));
    let regions = || Plot::new(Regions::new(&grid, &inside));
    let kinds: [(&str, &dyn Fn() -> Plot); 7] = [
        ("scatter", &|| plot::scatter(&points, &classes)),
        ("line", &|| plot::line(0..count, points.column(0))),
        ("regions", &regions),
        ("contour", &|| Plot::new(Contour::of(&grid, |x, y| x.sin() * y.cos()))),
        ("heatmap", &|| plot::heatmap(&matrix)),
        ("images", &|| Plot::new(Images::new(&digits))),
        ("bars, the root of as many", &|| plot::bars(0..side, matrix.row(0))),
    ];
    for (name, plot) in kinds {
        bench.time(&format!("{name}, PNG"), || Ok(plot().to_png()?))?;
        bench.time(&format!("{name}, SVG"), || Ok(plot().to_svg()?))?;
    }
    time! { bench:
        "a GIF's frame of regions" => Animation::new().push(regions())?;
        "a GIF's frame of a heatmap" => Animation::new().push(plot::heatmap(&matrix))?;
    }
}

pub fn run(args: &Args) -> Result<()> {
    for (group, unit, sizes @ [small, large], time_at) in args.chosen(GROUPS.into(), |group| group.0)? {
        let mut bench = Bench { folder: tempfile::tempdir()?, seconds: Vec::new() };
        sizes.into_iter().try_for_each(|size| time_at(&mut bench, size))?;
        println!("\n{:<48}{small:>10}{large:>10}", format!("{group}: ms by {unit}"));
        let (smalls, larges) = bench.seconds.split_at(bench.seconds.len() / 2);
        for ((name, small), (_, large)) in smalls.iter().zip(larges) {
            println!("  {name:<46}{:>10.4}{:>10.3}", small * 1e3, large * 1e3);
        }
    }
    Ok(())
}
