//! One-hot encoding and standard scaling.

mod common;

use common::{assert_close, assert_fails};
use gradflow_datasets::ndarray::{Array2, array};
use gradflow_datasets::{OneHotEncoder, StandardScaler, UnknownCategory, one_hot};

#[test]
fn labels_outside_the_classes_are_named() {
    assert_fails(one_hot(&[0, 3], 3), &["row 1", "label 3", "0..3"]);
    assert_fails(one_hot(&[-1], 3), &["row 0", "label -1"]);
    assert_fails(one_hot(&[0u8], 0), &["0..0"]);
    assert_fails(one_hot(&[0u8; 0], usize::MAX), &["limit"]);
    assert_eq!(one_hot(&[0u8; 0], 4).unwrap().dim(), (0, 4));
}

#[test]
fn the_encoder_sorts_categories_and_notices_new_ones() {
    let encoder = OneHotEncoder::fit(&array![["red", "S"], ["blue", "M"], ["red", "L"]]).unwrap();
    assert_eq!(encoder.categories(), [vec!["blue", "red"], vec!["L", "M", "S"]]);
    let table = array![["red", "M"], ["green", "S"]];
    assert_fails(encoder.transform(&table), &["row 1, column 0", "\"green\""]);
    assert_fails(encoder.transform(&array![["red"]]), &["expected 2 columns", "found 1"]);
    let encoded = encoder.on_unknown(UnknownCategory::Zeros).transform(&table).unwrap();
    assert_eq!(encoded, array![[0.0, 1.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 0.0, 1.0]]);
    assert_fails(OneHotEncoder::fit(&Array2::<u8>::zeros((0, 2))), &["rows"]);
}

#[test]
fn offset_and_unit_do_not_change_the_result() {
    let steps = Array2::from_shape_fn((3000, 1), |(row, _)| (row % 3) as f64 - 1.0);
    let expected = &steps * 1.5f64.sqrt();
    for (offset, unit) in [(1e15, 1.0), (-1.7e9, 0.125), (0.0, 1e-12), (3e-300, 1e-300), (0.0, 1e300)] {
        let table = &steps * unit + offset;
        let scaler = StandardScaler::fit(&table).unwrap();
        let scaled = scaler.transform(&table).unwrap();
        assert_close(&scaled, &expected);
        assert_close(&((scaler.inverse_transform(&scaled).unwrap() - offset) / unit), &steps);
    }
}

#[test]
fn constant_columns_become_zeros() {
    let table = Array2::from_shape_fn((1001, 4), |(row, column)| {
        [0.0, 0.1, 1e300, [0.3, 0.1 + 0.2][row % 2]][column]
    });
    let scaler = StandardScaler::fit(&table).unwrap();
    assert_eq!(scaler.scale(), array![1.0, 1.0, 1.0, 1.0]);
    assert_close(&scaler.transform(&table).unwrap(), &Array2::zeros((1001, 4)));
}

#[test]
fn single_precision_is_measured_in_double() {
    let table = array![[16_777_214f32], [16_777_215.0]];
    let scaler = StandardScaler::fit(&table).unwrap();
    assert_eq!(scaler.mean(), array![16_777_214.5]);
    assert_eq!(scaler.transform(&table).unwrap(), array![[-1.0], [1.0]]);
}

#[test]
fn the_scaler_refuses_what_it_cannot_measure() {
    assert_fails(StandardScaler::fit(&Array2::<f32>::zeros((0, 2))), &["rows"]);
    assert_fails(StandardScaler::fit(&array![[1.0, 2.0], [f64::NAN, 3.0]]), &["row 1, column 0", "NaN"]);
    let scaler = StandardScaler::fit(&array![[1.0, 2.0]]).unwrap();
    assert_fails(scaler.transform(&array![[1.0]]), &["expected 2 columns"]);
    assert_fails(scaler.inverse_transform(&array![[1.0, 2.0, 3.0]]), &["found 3"]);
    assert_eq!(scaler.transform(&Array2::<f64>::zeros((0, 2))).unwrap().dim(), (0, 2));
}
