//! Reruns the tutorials and holds each to its pass rule.

mod examples;
mod reference;
mod report;
mod rules;
mod trial;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use indicatif::{ProgressBar, ProgressStyle};
use rules::{RUNS, Run};
use trial::{Check, Trial};

#[derive(clap::Args)]
pub struct Args {
    /// The runs to make; all of them by default.
    #[arg(
        value_name = "NAME",
        value_parser = PossibleValuesParser::new(RUNS.iter().map(|run| run.name)),
        hide_possible_values = true
    )]
    names: Vec<String>,
    /// Print the name of each run and make none.
    #[arg(long)]
    list: bool,
    /// The seed of the runs with random starts.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

struct Outcome {
    run: &'static Run,
    checks: Vec<Check>,
    /// What stopped the run before its last check.
    error: Option<String>,
    files: Vec<String>,
    log: String,
    seconds: f64,
}

impl Outcome {
    fn passed(&self) -> bool {
        self.error.is_none() && self.checks.iter().all(|check| check.passed)
    }

    fn print(&self) {
        let result = if self.passed() { "pass" } else { "FAIL" };
        println!("{result}  {:28} {:5.1} s", self.run.name, self.seconds);
        for Check { what, measured, required, .. } in self.checks.iter().filter(|check| !check.passed) {
            println!("      {what}: got {measured}, need {required}");
        }
        if let Some(error) = &self.error {
            println!("      {error}");
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let chosen = |run: &&Run| args.names.is_empty() || args.names.iter().any(|name| name == run.name);
    let runs: Vec<&Run> = RUNS.iter().filter(chosen).collect();
    if args.list {
        runs.iter().for_each(|run| println!("{}", run.name));
        return Ok(());
    }

    let folder = crate::root().join("target/reproduce");
    let style = ProgressStyle::with_template("{spinner} [{pos}/{len}] {prefix:.bold} {wide_msg:.dim}")?;
    let progress = ProgressBar::new(runs.len() as u64).with_style(style);
    progress.enable_steady_tick(Duration::from_millis(100));
    let mut outcomes = Vec::new();
    for run in runs {
        progress.inc(1);
        progress.set_prefix(run.name);
        progress.set_message("");
        let outcome = attempt(run, args.seed, &folder.join(run.name), &progress)?;
        progress.suspend(|| outcome.print());
        outcomes.push(outcome);
    }
    progress.finish_and_clear();

    report::write(&folder, args.seed, &outcomes)
        .with_context(|| format!("cannot write the report in {}", folder.display()))?;
    let failed: Vec<_> =
        outcomes.iter().filter(|outcome| !outcome.passed()).map(|outcome| outcome.run.name).collect();
    println!("Report: {}", folder.join("index.html").display());
    println!("{} passed, {} failed", outcomes.len() - failed.len(), failed.len());
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

/// Makes one run in an emptied folder. An error from the run itself is part of the outcome.
fn attempt(run: &'static Run, seed: u64, folder: &Path, progress: &ProgressBar) -> Result<Outcome> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot empty {}", folder.display()))?;
    }
    let mut trial = Trial::new(seed, folder.into(), progress)?;
    let start = Instant::now();
    let error = (run.judge)(&mut trial).err().map(|error| format!("{error:#}"));
    Ok(Outcome {
        run,
        error,
        seconds: start.elapsed().as_millis() as f64 / 1000.0,
        checks: trial.checks.0,
        files: trial.out.files().to_vec(),
        log: fs::read_to_string(folder.join("log.txt"))?,
    })
}
