//! The options for reading a table.

use std::io;
use std::path::Path;

use clap::ValueEnum;
use gradflow_tabular::encoding_rs::Encoding;
use gradflow_tabular::{DateOrder, Decimal, ReadOptions, Reader, Table};

use crate::console::warn;
use crate::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading (found from the file unless given)")]
pub struct Input {
    /// The character between cells, or `tab`
    #[arg(long, value_name = "CHARACTER", value_parser = separator)]
    separator: Option<u8>,
    /// The encoding, such as windows-1252 or utf-16le
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// The decimal mark in numbers such as 1,234
    #[arg(long, value_name = "MARK", ignore_case = true)]
    decimal: Option<Mark>,
    /// The order in dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    dates: Option<Order>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    DayFirst,
    MonthFirst,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character, such as `;`, or `tab`"),
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("give a name such as utf-8, utf-16le, windows-1252 or shift_jis")
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Input {
    /// `expected` has names that the header should have.
    pub fn open(&self, path: &Path, expected: Vec<String>) -> Result<Reader<'static>, Failure> {
        let options = ReadOptions {
            separator: self.separator,
            encoding: self.encoding,
            decimal: self.decimal.map(|mark| match mark {
                Mark::Point => Decimal::Point,
                Mark::Comma => Decimal::Comma,
            }),
            date_order: self.dates.map(|order| match order {
                Order::DayFirst => DateOrder::DayFirst,
                Order::MonthFirst => DateOrder::MonthFirst,
            }),
            expected,
        };
        Ok(match is_standard_stream(path) {
            true => Reader::new(io::stdin(), "standard input", &options)?,
            false => Reader::open(path, &options)?,
        })
    }

    pub fn read(&self, path: &Path, expected: Vec<String>) -> Result<Table, Failure> {
        let table = self.open(path, expected)?.into_table()?;
        warn(table.warnings());
        Ok(table)
    }
}
