//! `cargo xtask conformance`: runs case files and counts the failures.

use std::path::PathBuf;

use gradflow::runtime::Options;
use gradflow_tests::conformance::{Report, default_files};

#[derive(clap::Args)]
pub struct Args {
    /// Files in the format of tests/cases/README.md [default: those in that folder]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut report = Report::default();
    for file in if args.files.is_empty() { default_files() } else { args.files } {
        report.add_file(&file, Options::default());
    }
    for failure in &report.failures {
        println!("FAILED {failure}");
    }
    println!("{} passed, {} failed", report.passed, report.failures.len());
    if !report.failures.is_empty() {
        // Returning an error would print a line after the count.
        std::process::exit(1);
    }
    Ok(())
}
