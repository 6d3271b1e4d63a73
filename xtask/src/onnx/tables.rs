//! Table models, trained with the default recipe and given the raw values of rows that they have not all seen.

use std::path::Path;

use anyhow::{Context, Result};
use chrono::{NaiveDate, NaiveDateTime};
use gradflow_tabular::schema::{Column, Kind};
use gradflow_tabular::{Options, Table, TableModel, train};

use super::exchange::{Array, Call, Trial};

const PENGUINS: &str = "crates/cli/data/penguins.csv";
/// Dates, booleans and gaps. Each fifth row has a value that the others lack, such as a new category.
const ORDERS: &str = "crates/tabular/tests/fixtures/orders.csv";

fn vector(dtype: &str, elements: impl Iterator<Item = impl ToString>) -> Array {
    let elements: Vec<String> = elements.map(|element| element.to_string()).collect();
    Array { dtype: dtype.into(), dims: vec![elements.len()], elements }
}

/// Read without gradflow, as a user of the export would.
fn raw(table: &Table, column: &Column) -> Result<Array> {
    let cells = table.column(&column.name)?;
    let seconds = |text: &str| {
        let time = text.parse::<NaiveDateTime>().or_else(|_| text.parse::<NaiveDate>().map(Into::into));
        time.map_or(f64::NAN, |time| time.and_utc().timestamp() as f64)
    };
    Ok(match column.kind {
        Kind::Category(_) => vector("object", cells),
        Kind::Date(_) => vector("float64", cells.map(seconds)),
        _ => vector("float64", cells.map(|text| text.parse().unwrap_or(f64::NAN))),
    })
}

fn call(model: &TableModel, table: &Table) -> Result<Call> {
    let columns = model.schema().inputs();
    let inputs = columns.iter().map(|column| Ok((column.name.clone(), raw(table, column)?)));
    let first =
        if columns.iter().any(|column| column.name == "prediction") { "prediction_" } else { "prediction" };
    let predicted = model.predict(table)?;
    let outputs = match model.schema().classes().len() {
        0 => vec![(first.into(), vector("float64", predicted.iter().map(|row| row.value)))],
        classes => {
            let chances =
                vector("float32", predicted.iter().flat_map(|row| row.probabilities).map(f64::from));
            vec![
                (first.into(), vector("object", predicted.iter().filter_map(|row| row.label))),
                ("probabilities".into(), Array { dims: vec![table.len(), classes], ..chances }),
            ]
        }
    };
    Ok(Call { inputs: inputs.collect::<Result<_>>()?, outputs: Some(outputs) })
}

/// Learns `target` from `only` these columns, or from all, on four rows in five.
fn trial(path: &Path, target: &str, only: &[&str]) -> Result<Trial> {
    let file = Table::read(path)?;
    let is_kept = |name: &&String| only.is_empty() || only.contains(&name.as_str()) || *name == target;
    let names: Vec<&String> = file.names().iter().filter(is_kept).collect();
    let cells =
        names.iter().map(|name| file.column(name).map(Vec::from_iter)).collect::<Result<Vec<_>, _>>()?;
    let part = |keep: fn(&usize) -> bool| {
        Table::from_rows(&names, (0..file.len()).filter(keep).map(|row| cells.iter().map(move |it| it[row])))
    };
    let model = train(&part(|row| row % 5 != 4)?, target, &Options::default())?.model;
    Ok(Trial {
        name: format!("{target} in {} from {only:?}", path.display()),
        export: model.to_onnx()?,
        calls: vec![call(&model, &part(|_| true)?)?, call(&model, &part(|&row| row == 4)?)?],
        least_scale: 0.0,
    })
}

pub fn trials(extra: &[[String; 2]]) -> Result<Vec<Trial>> {
    let own: [(&str, &str, &[&str]); 9] = [
        (PENGUINS, "species", &[]),
        (PENGUINS, "sex", &[]),
        (PENGUINS, "body_mass_g", &[]),
        (ORDERS, "tier", &[]),
        (ORDERS, "price", &[]),
        (ORDERS, "price", &["day"]),
        (ORDERS, "price", &["size"]),
        (ORDERS, "price", &["colour"]),
        (ORDERS, "price", &["shop"]),
    ];
    let own = own.map(|(file, target, only)| (crate::root().join(file), target, only));
    let all =
        own.into_iter().chain(extra.iter().map(|[file, target]| (file.into(), target.as_str(), &[][..])));
    all.map(|(path, target, only)| trial(&path, target, only).with_context(|| path.display().to_string()))
        .collect()
}
