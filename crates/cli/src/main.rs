//! The `gradflow` command.

mod console;
mod datasets;
mod export;
mod failure;
mod input;
mod interrupt;
mod model;
mod outputs;
mod settings;
mod train;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use failure::Failure;

/// Trains a neural network on a CSV file, with no tuning, and predicts with it.
#[derive(Parser)]
#[command(name = "gradflow", version, after_help = EXAMPLE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Use this many threads [default: one for each core]. The results are the same with any number
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

const EXAMPLE: &str = "Example:
  gradflow train houses.csv --target price --out houses.gradflow
  gradflow predict houses.gradflow new-houses.csv > prices.csv";

#[derive(Subcommand)]
enum Command {
    /// Train a model that predicts one column of a table from the others
    Train(Box<train::Args>),
    /// Score a model on a table that has the target column
    Evaluate(model::Evaluate),
    /// Write a CSV row of predictions for each row of a table
    Predict(model::Predict),
    /// Show a model's columns, classes, layers and scores, and how it was trained
    Inspect(model::Inspect),
    /// Write a model as ONNX, with its preprocessing inside, for other runtimes
    Export(export::Args),
}

fn main() -> ExitCode {
    let Cli { command, threads } = Cli::parse();
    run(command, threads).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Command, threads: Option<u16>) -> Result<(), Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0).into()).build();
    let pool = pool.map_err(|cause| {
        Failure::usage(format!("cannot start the threads: {cause}; ask for fewer with --threads"))
    })?;
    pool.install(|| match command {
        Command::Train(args) => args.run(),
        Command::Evaluate(args) => args.run(),
        Command::Predict(args) => args.run(),
        Command::Inspect(args) => args.run(),
        Command::Export(args) => args.run(),
    })
}
