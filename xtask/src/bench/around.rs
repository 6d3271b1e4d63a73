//! What surrounds a training: its memory, loading its data, and drawing its result.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result};
use gradflow::datasets::ToySet;
use gradflow::prelude::*;
use gradflow::runtime::Options;

use super::interleaved::Rounds;
use super::workload::Workload;

/// The peak counts from the start of the process, so this must run first.
fn memory(workload: &Workload) -> Result<()> {
    let mut training = workload.build::<f32>(Options::default())?;
    training.epoch()?;
    let status =
        std::fs::read_to_string("/proc/self/status").context("peak memory is read from Linux's /proc")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    let data =
        training.inputs.iter().map(|(_, values)| values.len() * size_of::<f32>()).sum::<usize>() as f64;
    let beyond = peak.context("no peak in /proc/self/status")? * 1024.0 - data;
    println!("peak memory of {}: {:.0} MB of data + {:.1} MB", workload.name, data / 1e6, beyond / 1e6);
    Ok(())
}

fn loading() -> Result<()> {
    let folder = crate::root().join("examples/data/mnist");
    let files = ["train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1"];
    let rounds = Rounds::<2>::run(Duration::ZERO, |task| match task {
        0 => Ok(Mnist::load(&folder).map(drop)?),
        _ => files.iter().try_for_each(|name| {
            let packed = std::fs::read(folder.join(format!("{name}-ubyte.gz")))?;
            Ok(flate2::bufread::GzDecoder::new(&packed[..]).read_to_end(&mut Vec::new()).map(drop)?)
        }),
    })?;
    println!(
        "loading MNIST: {:.0} ms; decompressing its files: {:.0} ms",
        rounds.seconds(0) * 1e3,
        rounds.seconds(1) * 1e3
    );
    Ok(())
}

fn drawing() -> Result<()> {
    let (moons, graph) = (ToySet::Moons.generate(), Graph::new());
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let (class, mut session) =
        (x.apply(Dense::new(32)).tanh().apply(Dense::new(2)).argmax(1), Session::new(&graph));
    let rounds = Rounds::<1>::run(Duration::ZERO, |_| {
        let predict = |grid: &_| session.eval(class, [x.feed(grid)]);
        Ok(plot::decision_regions(&moons.features, &moons.targets, predict)?
            .title("moons")
            .to_png()
            .map(drop)?)
    })?;
    println!("predicting, drawing and encoding decision regions: {:.0} ms", rounds.seconds(0) * 1e3);
    Ok(())
}

pub fn run(workloads: &[Workload]) -> Result<()> {
    workloads.iter().filter(|workload| workload.name == "mnist-mlp").try_for_each(memory)?;
    loading()?;
    drawing()
}
