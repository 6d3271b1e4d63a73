//! `cargo xtask onnx`

mod exchange;
mod tables;
mod trained;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use exchange::{Outcome, Trial};
use gradflow_tests::exports::{Case, image_cases, op_cases, random_case};

use crate::bench::peers::{Environment, script};

#[derive(clap::Args)]
pub struct Args {
    /// How many random graphs to check.
    #[arg(long, value_name = "COUNT", default_value_t = 1000)]
    random: u64,
    /// Also train on this CSV file, with plain numbers and ISO dates, to predict this column; may be repeated.
    #[arg(long, num_args = 2, value_names = ["FILE", "TARGET"])]
    table: Vec<String>,
    /// Only the models whose names contain this.
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Where ONNX Runtime is installed, and the exports are left.
    #[arg(long, value_name = "FOLDER", default_value_os_t = crate::root().join("target/peers"))]
    cache: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let (python, folder) = (Environment::Pip.python(&args.cache)?, args.cache.join("exports"));
    std::fs::create_dir_all(&folder)?;
    let of_cases = |cases: Vec<Case>| cases.iter().map(Trial::new).collect::<Result<Vec<_>>>();
    let groups = [
        ("trained", of_cases(trained::cases()?)?),
        ("tables", tables::trials(args.table.as_chunks().0)?),
        ("ops", of_cases(op_cases()?)?),
        ("images", of_cases(image_cases()?)?),
        ("random", of_cases((0..args.random).map(random_case).collect::<Result<_>>()?)?),
    ];

    let (mut checked, mut failed) = (0, 0);
    println!("{:<10}{:>8}{:>8}{:>22}", "models", "count", "failed", "largest difference");
    for (group, mut trials) in groups {
        trials.retain(|trial| trial.name.contains(&args.only));
        let list = exchange::write(&folder, group, &trials)?;
        let outcomes: Vec<Outcome> = script(&python, "run_exports.py", &[list.as_os_str()])?;
        ensure!(outcomes.len() == trials.len(), "run_exports.py left out some of the {group} models");
        let (mut largest, mut failures) = (0.0, 0);
        for (trial, outcome) in trials.iter().zip(outcomes) {
            match trial.judge(outcome) {
                Ok(difference) => largest = difference.max(largest),
                Err(error) => {
                    eprintln!("{}: {error:#}", trial.name);
                    failures += 1;
                }
            }
        }
        println!("{group:<10}{:>8}{failures:>8}{largest:>22.1e}", trials.len());
        (checked, failed) = (checked + trials.len(), failed + failures);
    }
    ensure!(checked > 0, "no model's name contains `{}`", args.only);
    ensure!(failed == 0, "{failed} exports failed; they are in {}", folder.display());
    Ok(())
}
