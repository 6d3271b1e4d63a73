//! Tables, cells and the descriptions of table models. An input's first byte says which it is.
#![no_main]

use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

use gradflow_fuzz::{Outcome, accepted, fixture, sow};
use gradflow_runtime::Model;
use gradflow_tabular::{Options, Prepared, ReadOptions, Reader, Table, TableModel, Validation, train};

const FILE: u8 = 0;
const CELL: u8 = 1;
const DESCRIPTION: u8 = 2;
const KINDS: u8 = 3;
const ATTACHMENT: &str = "table";

/// The header and first rows of a table with a column of each type.
static ORDERS: LazyLock<String> = LazyLock::new(|| {
    let file = String::from_utf8(fixture("tabular", "orders.csv").expect("a fixture")).expect("UTF-8");
    file.split_inclusive('\n').take(13).collect()
});

static MODEL: LazyLock<TableModel> = LazyLock::new(|| {
    let options = Options { layers: Some(Vec::new()), epochs: Some(1), ..Options::default() };
    let table = reader(ORDERS.as_bytes()).and_then(|reader| reader.into_table().ok()).expect("a sound table");
    train(&table, "tier", &options).expect("it trains").model
});

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    let Some((&choice, bytes)) = input.split_first() else { return };
    match choice % KINDS {
        FILE => _ = file(bytes, usize::from(choice / KINDS)),
        CELL => cell(&String::from_utf8_lossy(bytes)),
        _ => _ = description(bytes),
    }
});

fn reader(bytes: &[u8]) -> Option<Reader<'_>> {
    accepted(Reader::new(bytes, "fuzzed.csv", &ReadOptions::default()))
}

fn file(bytes: &[u8], choice: usize) -> Option<()> {
    let table = accepted(reader(bytes)?.into_table())?;
    let names = table.names();
    let validation = match choice % 4 {
        0 | 1 => Validation::Folds,
        2 => Validation::Groups(names[0].clone()),
        _ => Validation::Latest(names[0].clone()),
    };
    prepare(&table, &names[names.len() - 1 - choice / 4 % names.len()], validation);
    use_on(&MODEL, bytes)
}

fn prepare(table: &Table, target: &str, validation: Validation) {
    if let Some(prepared) =
        accepted(Prepared::new(table, target, &Options { validation, ..Options::default() }))
    {
        assert!(!prepared.schema().to_string().is_empty());
        assert!(table.warnings().iter().chain(prepared.warnings()).all(|it| !it.to_string().is_empty()));
    }
}

fn use_on(model: &TableModel, bytes: &[u8]) -> Option<()> {
    accepted(model.predict_csv(reader(bytes)?, &["day"], io::sink()))?;
    accepted(model.evaluate(&reader(bytes)?.into_table().ok()?)).map(drop)
}

/// Reads the text as a value of each column in turn, and then as the columns of a table.
fn cell(text: &str) {
    let inputs = MODEL.schema().inputs();
    for column in &inputs {
        let field = |name| (name, (name == &column.name).then_some(text));
        let record: BTreeMap<_, _> = inputs.iter().map(|input| field(&input.name)).collect();
        if let Some(prediction) = accepted(MODEL.predict_record(&record)) {
            assert!(prediction.probabilities.iter().all(|it| (0.0..=1.0).contains(it)), "{prediction:?}");
        }
    }
    let rows = text.lines().zip(["a", "b"].into_iter().cycle()).map(|(line, class)| [line, class]);
    if let Some(table) = accepted(Table::from_rows(["x", "y"], rows)) {
        ["x", "y"].into_iter().for_each(|target| prepare(&table, target, Validation::Folds));
    }
}

fn description(bytes: &[u8]) -> Option<()> {
    let mut graph = Model::from_bytes(&MODEL.to_bytes()).expect("a sound model");
    graph.attach(ATTACHMENT, bytes);
    let model = accepted(TableModel::from_bytes(&graph.to_bytes()))?;
    assert!(!model.to_string().is_empty());
    use_on(&model, ORDERS.as_bytes())
}

fn seeds() -> Outcome<Vec<Vec<u8>>> {
    let untidy = "Harvest 2024\r\n\r\nday;fruit;weight\r\n;;kg\r\n01.02.2024;\"äpple\";0,18\r\n\
        3 Feb 2024; \"a; b\";1.234,5\r\n4/2/24;pear;(3)\r\nTotal;;7\r\n";
    let cells = [
        "1,234.5\n$5\n(12)\n3",
        "3 kg\n４ kg\n1e3",
        "2024-05-01T10:00:00+02:00\nMay 3rd, 2021 4:05 PM",
        "yes\nNA\nn",
    ];
    let files = [ORDERS.clone(), ORDERS.replace(',', "\t"), untidy.into()];
    let graph = Model::from_bytes(&MODEL.to_bytes())?;
    let mut seeds = vec![[&[DESCRIPTION], graph.attachment(ATTACHMENT).ok_or("no description")?].concat()];
    seeds.extend(files.map(|file| [&[FILE], file.as_bytes()].concat()));
    seeds.extend(cells.map(|cell| [&[CELL], cell.as_bytes()].concat()));
    Ok(seeds)
}
