//! `cargo xtask bench`

mod embedding;
mod fit;
mod interleaved;
mod peers;
mod serving;
mod training;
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
    /// Only these workloads or ops.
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
    /// Print the time of each kernel of each workload to standard error.
    #[arg(long)]
    profile: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Suite {
    /// Training steps.
    Training,
    /// `fit` against the bare epoch call.
    Fit,
    /// Predictions through a loaded model.
    Serving,
    /// Steps on a small and a large embedding.
    Embedding,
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
        let mut workloads = self.chosen::<Workload>(
            read().with_context(|| self.workloads.display().to_string())?,
            |workload| &workload.name,
        )?;
        for skipped in workloads.extract_if(.., |workload| !workload.conv.is_empty()) {
            eprintln!("skipping {}: gradflow has no convolutions", skipped.name);
        }
        Ok(workloads)
    }
}

pub fn run(args: Args) -> Result<()> {
    match args.suite {
        Suite::Training => training::run(&args, &args.workloads()?),
        Suite::Fit => fit::run(&args.workloads()?, !args.only.is_empty()),
        Suite::Serving => serving::run(),
        Suite::Embedding => embedding::run(),
    }
}
