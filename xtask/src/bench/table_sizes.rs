//! Each feature of `gradflow-tabular` on made-up tables that are small, tall, wide or full of codes.
//!
//! The tables stay in `target/tables`, for timing the command on them.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use anyhow::Result;
use gradflow_tabular::{Options, Prepared, ReadOptions, Reader, Table, TableModel, train};

use super::Args;
use super::tables::{record_seconds, records, timed};

struct Size {
    name: &'static str,
    rows: usize,
    numbers: usize,
    shops: usize,
}

const SIZES: [Size; 4] = [
    Size { name: "small", rows: 100, numbers: 5, shops: 10 },
    Size { name: "tall", rows: 1_000_000, numbers: 5, shops: 10 },
    Size { name: "wide", rows: 5_000, numbers: 997, shops: 10 },
    Size { name: "codes", rows: 300_000, numbers: 5, shops: 100_000 },
];

impl Size {
    /// Beside the numbers it has a category, a date, a boolean and the two classes of `y`.
    fn csv(&self) -> Result<String> {
        let noise = |row: usize, stream: usize| {
            (((row + 1) as f64 * 12.9898 + stream as f64 * 78.233).sin() * 43_758.545).rem_euclid(1.0)
        };
        let mut text: String = (0..self.numbers).map(|column| format!("x{column},")).collect();
        text += "shop,day,member,y\n";
        for row in 0..self.rows {
            for column in 0..self.numbers {
                write!(text, "{:.4},", 100.0 * noise(row, column))?;
            }
            let (shop, month, day) = (row % self.shops, 1 + row % 12, 1 + row % 23);
            let score = noise(row, 0) * noise(row, 1) + 0.3 * noise(shop, 2000) + 0.2 * noise(row, 2001);
            writeln!(text, "s{shop},2024-{month:02}-{day:02},{},{}", row % 7 < 2, score > 0.5)?;
        }
        Ok(text)
    }
}

fn show<T>(feature: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (result, seconds) = timed(work)?;
    println!("  {feature:<28}{:>12.2} ms", 1e3 * seconds);
    Ok(result)
}

fn features(file: &Path) -> Result<()> {
    let table = show("Table::read", || Ok(Table::read(file)?))?;
    let cells = table.names().iter().map(|name| Ok(table.column(name)?.collect()));
    let cells: Vec<Vec<&str>> = cells.collect::<Result<_>>()?;
    let rows = (0..table.len()).map(|row| cells.iter().map(move |column| column[row]));
    show("Table::from_rows", || Ok(Table::from_rows(table.names(), rows)?))?;
    let records = records(&table)?;
    show("Table::from_records", || Ok(Table::from_records(records.iter().cycle().take(table.len()))?))?;

    // Nothing after training depends on its length.
    let options = Options { time_limit: Some(Duration::ZERO), ..Options::default() };
    show("Prepared::new", || Ok(Prepared::new(&table, "y", &options)?))?;
    let training = show("train, stopped at once", || Ok(train(&table, "y", &options)?))?;
    show("importance", || Ok(training.importance()?))?;
    show("report", || Ok(training.report()?))?;
    let bytes = show("to_bytes", || Ok(training.model.to_bytes()))?;
    let model = show("from_bytes", || Ok(TableModel::from_bytes(&bytes)?))?;
    show("to_onnx", || Ok(model.to_onnx()?))?;

    println!("  {:<28}{:>12.1} µs", "predict_record", 1e6 * record_seconds(&model, &records)?);
    show("predict", || Ok(model.predict(&table)?))?;
    show("evaluate", || Ok(model.evaluate(&table)?))?;
    let reader = Reader::open(file, &ReadOptions::default())?;
    show("predict_csv", || Ok(model.predict_csv(reader, &["shop"], io::sink())?)).map(drop)
}

pub fn run(args: &Args) -> Result<()> {
    let folder = crate::root().join("target/tables");
    fs::create_dir_all(&folder)?;
    for size in args.chosen(SIZES.into(), |size| size.name)? {
        let file = folder.join(size.name).with_extension("csv");
        fs::write(&file, size.csv()?)?;
        println!("{}: {} rows in {}", size.name, size.rows, file.display());
        features(&file)?;
    }
    Ok(())
}
