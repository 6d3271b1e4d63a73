//! `cargo xtask bench`

mod around;
mod augment;
mod calls;
mod convolutions;
mod embedding;
mod features;
mod fit;
mod interleaved;
mod ops;
pub mod peers;
mod runtimes;
mod serving;
mod table_sizes;
mod tables;
mod threads;
mod training;
mod variants;
mod workload;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use workload::Workload;

#[derive(clap::Args)]
pub struct Args {
    /// What to time.
    #[arg(long, value_enum, default_value_t = Suite::Training)]
    suite: Suite,
    /// A JSON list of workloads.
    #[arg(long, value_name = "FILE", default_value_os_t = crate::root().join("xtask/peers/workloads.json"))]
    workloads: PathBuf,
    /// Only these workloads, ops or groups of features.
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Time the Python peers too, and print the ratios.
    #[arg(long)]
    peers: bool,
    /// Where the peers are installed.
    #[arg(long, value_name = "FOLDER", default_value_os_t = crate::root().join("target/peers"))]
    cache: PathBuf,
    /// Print a JSON line for each timing of the training suite, as `peers.py` does.
    #[arg(long)]
    json: bool,
    /// Draw the training suite's ratios, as PNG or SVG.
    #[arg(long, value_name = "FILE", requires = "peers")]
    chart: Option<PathBuf>,
    /// Print the time of each kernel of each workload to standard error.
    #[arg(long)]
    profile: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Suite {
    /// Training steps.
    Training,
    /// The epoch call against prepared and plain steps, and compiling.
    Calls,
    /// Steps in f64, with AVX2 and on one thread.
    Variants,
    /// Trainings that compete for the cores.
    Threads,
    /// Single ops, beside NumPy.
    Ops,
    /// Single convolutions, beside PyTorch.
    Convolutions,
    /// Peak memory, loading MNIST and drawing a figure.
    Around,
    /// `fit` against the bare epoch call.
    Fit,
    /// Predictions through a loaded model.
    Serving,
    /// The same, beside ONNX Runtime, tract and rten.
    Runtimes,
    /// Augmenting MNIST for an epoch.
    Augment,
    /// Steps on a small and a large embedding.
    Embedding,
    /// Data sets, metrics, callbacks, optimizers, layers and plots, each small and large.
    Features,
    /// The default recipe on the tables that `--workloads` lists.
    Tables,
    /// Each feature for tables, on small, tall and wide ones.
    TableSizes,
}

fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}

impl Args {
    /// The items that `--only` names, or all.
    fn chosen<T>(&self, mut items: Vec<T>, name: fn(&T) -> &str) -> Result<Vec<T>> {
        if let Some(unknown) = self.only.iter().find(|wanted| items.iter().all(|item| name(item) != *wanted))
        {
            bail!(
                "there is no `{unknown}`; choose from {}",
                items.iter().map(name).collect::<Vec<_>>().join(", ")
            );
        }
        items.retain(|item| self.only.is_empty() || self.only.iter().any(|wanted| wanted == name(item)));
        Ok(items)
    }

    fn workloads(&self) -> Result<Vec<Workload>> {
        let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(&self.workloads)?)?);
        self.chosen(read().with_context(|| self.workloads.display().to_string())?, |workload: &Workload| {
            &workload.name
        })
    }
}

pub fn run(args: Args) -> Result<()> {
    match args.suite {
        Suite::Training => training::run(&args, &args.workloads()?),
        Suite::Calls => calls::run(&args.workloads()?),
        Suite::Variants => variants::run(&args.workloads()?),
        Suite::Threads => threads::run(&args.workloads()?),
        Suite::Ops => ops::run(&args),
        Suite::Convolutions => convolutions::run(&args),
        Suite::Around => around::run(&args.workloads()?),
        Suite::Fit => fit::run(&args.workloads()?, !args.only.is_empty()),
        Suite::Serving => serving::run(),
        Suite::Runtimes => runtimes::run(&args),
        Suite::Augment => augment::run(),
        Suite::Embedding => embedding::run(),
        Suite::Features => features::run(&args),
        Suite::Tables => tables::run(&args),
        Suite::TableSizes => table_sizes::run(&args),
    }
}
