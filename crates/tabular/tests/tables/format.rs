//! Saved table models.

use gradflow_runtime::Model;
use gradflow_tabular::TableModel;
use serde_json::{Value, json};

use crate::support::*;

/// Written by the first format, and never to be written again.
const FORMAT_1: &[u8] = include_bytes!("../fixtures/format-1.gradflow");

fn with_description(change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut graph = Model::from_bytes(FORMAT_1).unwrap();
    let mut description = description(FORMAT_1);
    change(&mut description);
    graph.attach("table", description.to_string());
    graph.to_bytes()
}

#[test]
fn the_first_format_still_predicts_the_same() {
    let model = TableModel::from_bytes(FORMAT_1).unwrap();
    let recorded = read(include_bytes!("../fixtures/format-1.csv"));
    let predictions = model.predict(&recorded).unwrap();
    assert_eq!(predictions.iter().len(), 6);
    for (prediction, expected) in predictions.iter().zip(recorded.column("probability_large").unwrap()) {
        assert!((prediction.probabilities[0] - expected.parse::<f32>().unwrap()).abs() < 1e-5);
    }
}

#[test]
fn a_loaded_model_is_the_saved_one() {
    let table = generated("x,kind,y", 50, |row| {
        format!("{},k{},{}", noise(row, 0), row % 3, noise(row, 0) + noise(row, 1))
    });
    let model = model(&table, &quick());
    let loaded = TableModel::from_bytes(&model.to_bytes()).unwrap();
    assert!(loaded.predict(&table).unwrap().iter().eq(model.predict(&table).unwrap().iter()));
    assert_eq!((loaded.summary(), loaded.schema()), (model.summary(), model.schema()));
}

#[test]
fn the_checksum_covers_the_preprocessing() {
    let mut bytes = FORMAT_1.to_vec();
    let at = bytes.windows(5).position(|window| window == b"\"red\"").unwrap();
    bytes[at + 1] = b'b';
    assert_fails(TableModel::from_bytes(&bytes), "checksum");
}

#[test]
fn other_and_inconsistent_models_are_refused() {
    for (pointer, value, message) in [
        ("/format", json!(2), "newer format 2"),
        ("/schema", json!(null), "malformed"),
        ("/encoding/numbers/0/input", json!(9), "do not fit"),
        ("/encoding/numbers/0/knots", json!([]), "do not fit"),
        ("/output", json!({"threshold": {"class": 2, "probability": 0.5}}), "do not fit"),
    ] {
        assert_fails(
            TableModel::from_bytes(&with_description(|it| *it.pointer_mut(pointer).unwrap() = value)),
            message,
        );
    }
    let graph = gradflow_runtime::Graph::new();
    let x = graph.placeholder::<f32>("x", [1]);
    let plain = Model::new(&mut gradflow_runtime::Session::new(&graph), [("x", x)], [("y", -x)]).unwrap();
    assert_fails(TableModel::from_bytes(&plain.to_bytes()), "not one of a table");
}
