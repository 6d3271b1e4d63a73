//! The graph that is exported, and its tables of spellings, against `predict`. gradflow-onnx's own tests
//! cover the way from there to the file, and `cargo xtask onnx` runs such files in ONNX Runtime.

use gradflow_graph::ndarray::{Array1, Array2};
use gradflow_graph::{Feed, Tensor};

use super::*;
use crate::parse::Parser;
use crate::{Options, Table, Threshold, train};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Made-up orders. Each fifth row has a value that the others lack, such as a new category.
fn orders(columns: &[&str], keep: fn(usize) -> bool) -> Outcome<Table> {
    let all = Table::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/orders.csv"))?;
    let cells =
        columns.iter().map(|name| all.column(name).map(Vec::from_iter)).collect::<Result<Vec<_>>>()?;
    let rows = (0..all.len()).filter(|&row| keep(row)).map(|row| cells.iter().map(move |column| column[row]));
    Ok(Table::from_rows(columns, rows)?)
}

/// A model of the last column, and all the rows.
fn trained(columns: &[&str]) -> Outcome<(TableModel, Table)> {
    let (seen, options) =
        (orders(columns, |row| row % 5 != 4)?, Options { epochs: Some(3), ..Options::default() });
    Ok((train(&seen, columns[columns.len() - 1], &options)?.model, orders(columns, |_| true)?))
}

/// What the export's own first nodes make of the raw values.
fn inputs(model: &TableModel, table: &Table) -> Outcome<Vec<(String, Tensor)>> {
    let rows = Parser::after(model.schema()).rows(table, model.inputs())?;
    let mut inputs = Vec::new();
    for (at, column) in model.inputs().enumerate() {
        let values = match &column.kind {
            Kind::Category(categories) => {
                let known = spellings(categories);
                Array1::from_iter(
                    table.column(&column.name)?.map(|text| *known.get(text).unwrap_or(&UNKNOWN)),
                )
                .into()
            }
            _ => Array1::from_iter((0..rows.len()).map(|row| rows.row(row)[at])).into(),
        };
        inputs.push((column.name.clone(), values));
    }
    Ok(inputs)
}

fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    let scale = want.iter().fold(0.0, |scale, x| x.abs().max(scale));
    assert_eq!(got.len(), want.len());
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        assert!((got - want).abs() <= tolerance * scale, "element {at} is {got}, but should be {want}");
    }
}

fn assert_agrees(model: &TableModel, table: &Table) -> Outcome {
    let (export, expected) = (model.end_to_end()?, model.predict(table)?);
    let outputs = export.predict(inputs(model, table)?, export.outputs())?;
    assert_close(&outputs[0].to_vec()?, &Vec::from_iter(expected.iter().map(|row| row.value)), 1e-5);
    let probabilities = outputs.get(1).map_or(Ok(Vec::new()), Tensor::to_vec)?;
    assert_close(
        &probabilities,
        &Vec::from_iter(expected.iter().flat_map(|row| row.probabilities).map(f64::from)),
        1e-5,
    );
    Ok(model.to_onnx().map(drop)?)
}

const FEATURE_COLUMNS: [&str; 7] = ["day", "size", "weight", "colour", "shop", "member", "prediction"];

#[test]
fn classes_and_numbers_agree_with_predict() -> Outcome {
    for (target, outputs) in [("tier", &["prediction_", "probabilities"][..]), ("price", &["prediction_"])] {
        let (model, table) = trained(&[&FEATURE_COLUMNS[..], &[target]].concat())?;
        assert_agrees(&model, &table)?;
        let export = model.end_to_end()?;
        assert!(export.outputs().iter().map(|port| &port.name).eq(outputs));
        assert!(export.inputs().iter().map(|port| &port.name).eq(model.inputs().map(|column| &column.name)));
    }
    Ok(())
}

#[test]
fn a_lone_column_of_any_kind_agrees() -> Outcome {
    for column in ["day", "weight", "colour", "shop"] {
        let (model, table) = trained(&[column, "price"])?;
        assert_agrees(&model, &table)?;
    }
    Ok(())
}

#[test]
fn a_threshold_decides_for_either_class() -> Outcome {
    let (mut model, table) = trained(&["size", "price", "prediction"])?;
    for (at, class) in ["false", "true"].into_iter().enumerate() {
        let mut chances: Vec<f32> = model.predict(&table)?.iter().map(|row| row.probabilities[at]).collect();
        chances.sort_by(f32::total_cmp);
        // In the widest gap, so that rounding decides no row.
        let gap =
            chances.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0]))).ok_or("no rows")?;
        model.set_threshold(&Threshold {
            class: Some(class.into()),
            probability: gap[0].midpoint(gap[1]).into(),
        })?;
        assert_agrees(&model, &table)?;
    }
    Ok(())
}

/// Unlike predictions, this notices a fault in a feature that the networks hardly use.
#[test]
fn each_feature_and_code_is_as_encoded() -> Outcome {
    let (model, table) = trained(&[&FEATURE_COLUMNS[..], &["price"]].concat())?;
    let (encoding, graph) = (model.encoding(), Graph::new());
    let columns = inputs(&model, &table)?.into_iter().map(|(_, column)| graph.constant::<f64>(column));
    let rows = graph.stack(columns, 1);
    let fetches = (features(&graph, encoding, rows), codes(encoding, rows));
    let got = Session::new(&graph).run(fetches, Vec::<Feed>::new())?;

    let parsed = Parser::after(model.schema()).rows(&table, model.inputs())?;
    let (width, embedded) = (encoding.width(), encoding.embedded.len());
    let (mut features, mut codes) = (vec![0.0; table.len() * width], vec![0; table.len() * embedded]);
    encoding.expand(&encoding.condense(&parsed.values, parsed.width), width, &mut features, &mut codes);
    assert_close(&got.0.to_vec()?, &Vec::from_iter(features.into_iter().map(f64::from)), 1e-7);
    assert_eq!(got.1, Array2::from_shape_vec((table.len(), embedded), codes)?.into());
    Ok(())
}
