//! Files as people and spreadsheets save them give the same model and the same predictions.

use std::io::Write;

use flate2::write::GzEncoder;
use gradflow_tabular::encoding_rs::WINDOWS_1252;

use crate::support::*;

/// Changes the cells of each line, given its number from 0.
fn each_row(file: &str, separator: &str, change: impl Fn(usize, Vec<String>) -> Vec<String>) -> Vec<u8> {
    let row = |(at, line): (usize, &str)| {
        change(at, line.split(',').map(String::from).collect()).join(separator) + "\n"
    };
    file.lines().enumerate().map(row).collect::<String>().into()
}

/// Changes each cell, given its line and column from 0.
fn each_cell(file: &str, separator: &str, change: impl Fn(usize, usize, &str) -> String) -> Vec<u8> {
    each_row(file, separator, |line, cells| {
        cells.iter().enumerate().map(|(at, cell)| change(line, at, cell)).collect()
    })
}

fn variants(file: &str) -> Vec<(&'static str, Vec<u8>)> {
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(file.as_bytes()).unwrap();
    let marked = format!("\u{feff}{file}");
    let german = |_, column, cell: &str| match (column, cell.len()) {
        (5, 4) => format!("{}.{}", &cell[..1], &cell[1..]),
        _ => cell.replace('.', ","),
    };
    let shouted =
        |line: usize, _, cell: &str| if line.is_multiple_of(5) { cell.to_uppercase() } else { cell.into() };
    vec![
        ("gzip", gzip.finish().unwrap()),
        ("UTF-16 with tabs", marked.replace(',', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big-endian UTF-16", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("a byte-order mark and CRLF", marked.replace('\n', "\r\n").into()),
        ("Windows-1252", WINDOWS_1252.encode(file).0.into()),
        ("separate accents", file.replacen('é', "e\u{301}", 9).into()),
        ("German numbers", each_cell(file, ";", german)),
        (
            "quoted decimal commas",
            each_cell(file, ",", |_, _, cell| format!("\"{}\"", cell.replace('.', ","))),
        ),
        ("stray spaces", each_cell(file, ", ", |_, _, cell| format!("{cell}\u{a0}"))),
        ("letter case", each_cell(file, ",", shouted)),
        ("whole numbers with a point", file.replace(",2008", ",2008.0").into()),
        ("empty cells for NA", file.replace("NA", "").into()),
        ("names as words", file.replace('_', " ").into()),
        ("columns reversed", each_row(file, ",", |_, cells| cells.into_iter().rev().collect())),
        (
            "an index column",
            each_row(file, ",", |line, cells| {
                [vec![if line == 0 { String::new() } else { line.to_string() }], cells].concat()
            }),
        ),
        ("a trailing separator", file.replace('\n', ",\n").into()),
        (
            "a title, empty rows and totals",
            format!(
                "Species,,,,,,,\n\n{}Total,,1,2,3,4,,\n",
                file.replacen("2007\n", "2007\n,,,,,,,\n\n", 3)
            )
            .into(),
        ),
    ]
}

#[test]
fn variants_give_the_same_model_and_predictions() {
    let (folder, clean) =
        (Folder::new(), PENGUINS.replace("Adelie", "Adélie").replace("Dream", "Île des Rêves"));
    let train =
        |name: &str| folder.succeed(&format!("train {name}.csv --target species --out {name} {QUICK}")).out;
    let predict = |model: &str, file: &str| folder.succeed(&format!("predict {model} {file}.csv")).out;
    folder.write("clean.csv", &clean);
    let expected = [train("clean"), predict("clean", "clean"), predict("clean", "clean")];
    for (name, bytes) in variants(&clean) {
        folder.write("variant.csv", bytes);
        assert!(
            [train("variant"), predict("variant", "clean"), predict("clean", "variant")] == expected,
            "{name}"
        );
    }
}
