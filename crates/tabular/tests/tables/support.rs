use gradflow_tabular::schema::{Column, Schema};
use gradflow_tabular::{Options, Prepared, ReadOptions, Reader, Result, Table, TableModel, train};

pub fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table> {
    Reader::new(bytes.as_ref(), "t.csv", options)?.into_table()
}

pub fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &ReadOptions::default()).unwrap()
}

/// A table with this header and a line for each number below `rows`.
pub fn generated(header: &str, rows: usize, line: impl Fn(usize) -> String) -> Table {
    read((0..rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n"))
}

/// A fixed number from 0 to 1 that looks random.
pub fn noise(row: usize, stream: usize) -> f64 {
    (((row + 1) as f64 * 12.9898 + stream as f64 * 78.233).sin() * 43_758.545).rem_euclid(1.0)
}

/// One small family, for tests that are not about the recipe.
pub fn quick() -> Options {
    Options { layers: Some(vec![16]), epochs: Some(40), rate: Some(0.02), ..Options::default() }
}

/// A model of the column `y`.
pub fn model(table: &Table, options: &Options) -> TableModel {
    train(table, "y", options).unwrap().model
}

/// The JSON that a saved model holds.
pub fn description(model: &[u8]) -> serde_json::Value {
    let graph = gradflow_runtime::Model::from_bytes(model).unwrap();
    serde_json::from_slice(graph.attachment("table").unwrap()).unwrap()
}

pub fn prepared(table: &Table) -> Result<Prepared> {
    Prepared::new(table, "y", &Options::default())
}

pub fn schema(table: &Table) -> Schema {
    prepared(table).unwrap().schema().clone()
}

pub fn column<'a>(schema: &'a Schema, name: &str) -> &'a Column {
    schema.columns.iter().find(|column| column.name == name).unwrap()
}

pub fn classes(schema: &Schema) -> Vec<&str> {
    schema.classes().iter().map(|class| class.name.as_str()).collect()
}

pub fn predict_csv(model: &TableModel, file: &str, copied: &[&str]) -> Result<String> {
    let mut csv = Vec::new();
    model.predict_csv(Reader::new(file.as_bytes(), "t.csv", &ReadOptions::default())?, copied, &mut csv)?;
    Ok(String::from_utf8(csv).unwrap())
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, expected: &str) {
    let Err(error) = result else { panic!("no error, but expected: {expected}") };
    assert!(error.to_string().contains(expected), "`{error}` lacks `{expected}`");
}
