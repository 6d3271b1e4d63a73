//! Predictions through a loaded model, beside ONNX Runtime, tract and rten on its export.

use std::ffi::OsStr;
use std::hint::black_box;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gradflow::datasets::RandomState;
use gradflow::ndarray::{Array2, s};
use gradflow::prelude::*;
use gradflow::runtime::Threads;
use gradflow_tests::exports::difference;
use serde::Deserialize;

use super::interleaved::Rounds;
use super::peers::{Environment, json_lines, rust_peers, script};

const BATCHES: [usize; 2] = [1, 256];
const THREADS: [usize; 2] = [1, 2];
/// As the peers are timed: the median of 15 rounds of 20 ms.
const ROUND: Duration = Duration::from_millis(20);
const ROUNDS: u32 = 15;

struct Network {
    name: &'static str,
    /// The channels of each 3×3 convolution, which ReLU and 2×2 max pooling follow.
    convolutions: &'static [usize],
    sizes: &'static [usize],
    activation: fn(Expr) -> Expr,
    /// Whether it reads MNIST, which is mostly zeros, or normal draws.
    reads_mnist: bool,
}

fn networks() -> Vec<Network> {
    let dense =
        |name, sizes, activation| Network { name, convolutions: &[], sizes, activation, reads_mnist: false };
    vec![
        dense("20-64-64-3", &[20, 64, 64, 3], Expr::tanh),
        dense("54-256-128-7", &[54, 256, 128, 7], Expr::relu),
        Network { reads_mnist: true, ..dense("784-392-10", &[784, 392, 10], Expr::sigmoid) },
        dense("784-392-10-no-zeros", &[784, 392, 10], Expr::sigmoid),
        Network {
            convolutions: &[16, 32],
            reads_mnist: true,
            ..dense("mnist-cnn", &[784, 128, 10], Expr::relu)
        },
    ]
}

impl Network {
    fn loaded(&self) -> Result<Model> {
        let graph = Graph::with_seed(0);
        let x = graph.placeholder::<f32>("x", shape![_, self.sizes[0]]);
        // A bias of zeros would be folded away, which a trained one cannot be.
        let bias = || Init::Uniform(-0.1, 0.1);
        let mut y = x;
        if !self.convolutions.is_empty() {
            let block = |y: Expr, &channels| y.apply(Conv::new(channels, 3).bias(bias())).relu().max_pool(2);
            y = self.convolutions.iter().fold(x.reshape([-1, 28, 28, 1]), block).flatten();
        }
        for (at, &units) in self.sizes[1..].iter().enumerate() {
            y = if at == 0 { y } else { (self.activation)(y) }.apply(Dense::new(units).bias(bias()));
        }
        let model = Model::new(&mut Session::new(&graph), [("x", x)], [("p", y.softmax())])?;
        Ok(Model::from_bytes(&model.to_bytes())?)
    }

    fn rows(&self, count: usize) -> Result<Array2<f32>> {
        if !self.reads_mnist {
            return Ok(RandomState::new(0).standard_normal((count, self.sizes[0])).mapv(|x| x as f32));
        }
        let digits = Mnist::load(crate::root().join("examples/data/mnist"))?.test;
        Ok(digits.features.slice(s![..count, ..]).mapv(|pixel| f32::from(pixel) / 255.0))
    }
}

#[derive(Deserialize)]
struct Timing {
    peer: String,
    microseconds: f64,
    output: Vec<f64>,
}

fn time(model: &mut Model, rows: &Array2<f32>, threads: usize) -> Result<Timing> {
    model.set_threads(if threads == 1 { Threads::Caller } else { Threads::Pool });
    let mut output = model.predict([("x", rows)], "p")?.to_vec::<f32>()?;
    let microseconds = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
        let mut call = || anyhow::Ok(model.predict_into([("x", rows)], [("p", black_box(&mut output[..]))])?);
        let (began, mut calls) = (Instant::now(), 0);
        while began.elapsed() < ROUND {
            call()?;
            calls += 1;
        }
        let rounds = Rounds::<1>::run(ROUND * ROUNDS, |_| (0..calls).try_for_each(|_| call()))?;
        anyhow::Ok(rounds.seconds(0) * 1e6 / f64::from(calls))
    })?;
    Ok(Timing { peer: "gradflow".into(), microseconds, output: output.into_iter().map(f64::from).collect() })
}

struct Peers {
    python: PathBuf,
    rust: PathBuf,
    folder: PathBuf,
}

impl Peers {
    /// ONNX Runtime's timing comes first.
    fn time(&self, model: &Model, rows: &Array2<f32>, threads: usize) -> Result<Vec<Timing>> {
        let (export, input) = (self.folder.join("timed.onnx"), self.folder.join("timed.f32"));
        Onnx::new(model).save(&export)?;
        std::fs::write(&input, Vec::from_iter(rows.iter().flat_map(|x| x.to_le_bytes())))?;
        let numbers = [threads, rows.nrows(), rows.ncols()].map(|number| number.to_string());
        let args =
            [&[export.as_os_str(), input.as_os_str()][..], &numbers.each_ref().map(OsStr::new)].concat();
        let mut timings = script(&self.python, "time_onnxruntime.py", &args)?;
        timings.extend(json_lines::<Timing>(Command::new(&self.rust).args(args))?);
        Ok(timings)
    }

    /// The time of ONNX Runtime on a model that does next to nothing: Python's share, and some of its own.
    fn call_overhead(&self) -> Result<f64> {
        let graph = Graph::new();
        let x = graph.placeholder::<f32>("x", shape![_, 1]);
        let model = Model::new(&mut Session::new(&graph), [("x", x)], [("p", x.abs())])?;
        Ok(self.time(&model, &Array2::ones((1, 1)), 1)?[0].microseconds)
    }
}

pub fn run(args: &super::Args) -> Result<()> {
    let networks = args.chosen(networks(), |network| network.name)?;
    let (cache, mut peers) = (&args.cache, None);
    if args.peers {
        let found = Peers {
            python: Environment::Pip.python(cache)?,
            rust: rust_peers(cache)?,
            folder: cache.clone(),
        };
        let overhead = found.call_overhead()?;
        println!(
            "{overhead:.2} µs, the time of a call to a one-op model, is taken off each of ONNX Runtime's"
        );
        peers = Some((found, overhead));
    }
    let columns = ["gradflow", "onnxruntime", "tract", "rten", "speed-up"];
    let columns = columns[..if args.peers { 5 } else { 1 }].iter().map(|name| format!("{name:>13}"));
    println!("{:<22}{:>6}{:>9}{}", "µs a call", "batch", "threads", String::from_iter(columns));

    for network in networks {
        let mut model = network.loaded()?;
        for (batch, threads) in BATCHES.into_iter().flat_map(|batch| THREADS.map(|threads| (batch, threads)))
        {
            let rows = network.rows(batch)?;
            let ours = time(&mut model, &rows, threads)?;
            let mut line = format!("{:<22}{batch:>6}{threads:>9}{:>13.2}", network.name, ours.microseconds);
            if let Some((peers, overhead)) = &peers {
                let mut timings = peers.time(&model, &rows, threads)?;
                timings[0].microseconds -= overhead;
                for Timing { peer, microseconds, output } in &timings {
                    difference(output, &ours.output, 0.0).with_context(|| format!("{peer} disagrees"))?;
                    line += &format!("{microseconds:>13.2}");
                }
                let fastest = timings.iter().map(|timing| timing.microseconds).fold(f64::INFINITY, f64::min);
                line += &format!("{:>12.2}×", fastest / ours.microseconds);
            }
            println!("{line}");
        }
    }
    Ok(())
}
