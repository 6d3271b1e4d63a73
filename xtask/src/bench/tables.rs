//! The default recipe on real tables: its scores against scikit-learn's, and its speed.
//!
//! `--workloads` names a JSON map from each table to its `target` and its `scikit_learn` scores. Beside it
//! is a folder for each table, with `train.csv` and `test.csv`. `--peers` needs a `python3` on the PATH
//! that has scikit-learn and pandas.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use gradflow_tabular::{Options, Prepared, Table, TableModel, train};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Args, median, peers};

#[derive(Deserialize)]
struct Case {
    target: String,
    scikit_learn: BTreeMap<String, Baseline>,
}

#[derive(Deserialize)]
struct Baseline {
    #[serde(alias = "log_loss", alias = "rmse")]
    loss: f64,
}

#[derive(Deserialize)]
struct PeerTimes {
    read_seconds: f64,
    fit_seconds: f64,
}

/// The result of the work, and its seconds.
pub(super) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    let result = black_box(work()?);
    Ok((result, start.elapsed().as_secs_f64()))
}

fn median_seconds<T>(repeats: usize, work: impl Fn() -> Result<T>) -> Result<f64> {
    Ok(median(&mut (0..repeats).map(|_| Ok(timed(&work)?.1)).collect::<Result<Vec<_>>>()?))
}

pub(super) fn record_seconds(model: &TableModel, records: &[Map<String, Value>]) -> Result<f64> {
    let predict_all = || Ok(records.iter().try_for_each(|record| model.predict_record(record).map(drop))?);
    Ok(median_seconds(9, predict_all)? / records.len() as f64)
}

/// The first rows as a service would have them: with numbers as numbers.
pub(super) fn records(table: &Table) -> Result<Vec<Map<String, Value>>> {
    let mut records = vec![Map::new(); table.len().min(1000)];
    for name in table.names() {
        for (record, cell) in records.iter_mut().zip(table.column(name)?) {
            record.insert(name.clone(), cell.parse::<f64>().map_or(cell.into(), Value::from));
        }
    }
    Ok(records)
}

pub fn run(args: &Args) -> Result<()> {
    let cases: BTreeMap<String, Case> = serde_json::from_slice(&std::fs::read(&args.workloads)?)
        .context("give `--workloads` a map of tables, as docs/tables.md describes")?;
    let (cases, mut log_ratios) = (args.chosen(Vec::from_iter(cases), |(name, _)| name)?, 0.0);
    print!(
        "{:<12}{:>12}{:>8}{:>10}{:>12}{:>10}{:>11}",
        "", "test loss", "ratio", "read ms", "prepare ms", "train s", "record µs"
    );
    println!("{}", if args.peers { "  pandas ms  sklearn MLP s" } else { "" });
    for (name, Case { target, scikit_learn }) in &cases {
        let [training, test] =
            ["train.csv", "test.csv"].map(|file| args.workloads.with_file_name(name).join(file));
        let read = median_seconds(9, || Ok(Table::read(&training)?))?;
        let table = Table::read(&training)?;
        let prepare = median_seconds(3, || Ok(Prepared::new(&table, target, &Options::default())?))?;
        let (bytes, whole) =
            timed(|| Ok(train(&Table::read(&training)?, target, &Options::default())?.model.to_bytes()))?;

        let model = TableModel::from_bytes(&bytes)?;
        let record = record_seconds(&model, &records(&table)?)?;
        let loss = model.evaluate(&Table::read(test)?)?.scores.model.loss();
        let ratio = loss / scikit_learn.values().map(|baseline| baseline.loss).fold(f64::INFINITY, f64::min);
        log_ratios += ratio.ln();
        print!(
            "{name:<12}{loss:>12.4}{ratio:>8.3}{:>10.2}{:>12.2}{whole:>10.2}{:>11.1}",
            1e3 * read,
            1e3 * prepare,
            1e6 * record
        );
        if args.peers {
            let task = model.schema().task().to_string();
            let script_args = [training.as_os_str(), target.as_ref(), task.as_ref()];
            for times in peers::script::<PeerTimes>(Path::new("python3"), "tables.py", &script_args)? {
                print!("{:>11.2}{:>15.2}", 1e3 * times.read_seconds, times.fit_seconds);
            }
        }
        println!();
    }
    println!("geometric mean of the ratios: {:.3}", (log_ratios / cases.len() as f64).exp());
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use clap::Parser;

    use super::*;

    #[test]
    fn the_commands_in_the_docs_run() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let cases = r#"{"birds": {"target": "species", "scikit_learn": {"linear": {"log_loss": 0.04}}}}"#;
        fs::write(folder.path().join("baselines.json"), cases)?;
        fs::create_dir(folder.path().join("birds"))?;
        for name in ["birds/train.csv", "birds/test.csv"] {
            fs::copy(crate::root().join("crates/cli/data/penguins.csv"), folder.path().join(name))?;
        }
        let page = include_str!("../../../docs/tables.md");
        let lines: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("cargo ")).collect();
        assert!(!lines.is_empty());
        for line in lines {
            let words = line.split(' ').map(|word| word.replace("TABLES", &folder.path().to_string_lossy()));
            let crate::Command::Bench(args) = crate::Command::try_parse_from(words)? else {
                panic!("{line}")
            };
            super::super::run(args)?;
        }
        Ok(())
    }
}
