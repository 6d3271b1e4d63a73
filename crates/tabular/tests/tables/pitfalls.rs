//! Faults that users report against similar libraries, each with the default options unless it says otherwise.

use gradflow_tabular::schema::Kind;
use gradflow_tabular::{Metrics, Options, WarningKind, train};
use serde_json::json;

use crate::support::*;

#[test]
fn class_order_does_not_follow_the_rows() {
    for file in ["x,y\n1,yes\n2,no\n3,no\n", "x,y\n1,no\n2,yes\n3,yes\n"] {
        let model = model(&read(file), &Options::default());
        assert_eq!(classes(model.schema()), ["no", "yes"]);
        assert!(
            predict_csv(&model, file, &[])
                .unwrap()
                .starts_with("prediction,probability_no,probability_yes\n")
        );
    }
    assert_eq!(
        classes(&schema(&generated("x,y", 30, |row| format!("{row},{}", [10, 2, 1][row % 3])))),
        ["1", "2", "10"]
    );
}

#[test]
fn columns_are_matched_by_name() {
    let table =
        generated("a,b,y", 60, |row| format!("{},{},{}", noise(row, 0), noise(row, 1), noise(row, 0) > 0.5));
    let model = model(&table, &quick());
    let predict = |file| predict_csv(&model, file, &[]);
    assert_eq!(predict("b,id,a\n0.1,7,0.9\n").unwrap(), predict("a,b\n0.9,0.1\n").unwrap());
    assert_ne!(predict("b,a\n0.9,0.1\n").unwrap(), predict("a,b\n0.9,0.1\n").unwrap());
    assert_fails(predict("b,id\n0.1,7\n"), "the model needs `a`");
}

#[test]
fn an_unseen_category_gives_a_prediction_and_one_counted_warning() {
    let table =
        generated("colour,y", 30, |row| format!("{},{}", ["blue", "green", "red"][row % 3], row % 3 == 0));
    let model = model(&table, &quick());
    let predictions = model.predict(&read("colour\nred\nteal\nteal\npink\n")).unwrap();
    assert!(predictions.iter().all(|it| (it.probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-5));
    let [warning] = &predictions.warnings[..] else { panic!("{:?}", predictions.warnings) };
    assert_eq!((warning.kind, warning.count, &*warning.example), (WarningKind::UnseenCategory, 3, "teal"));
    assert_eq!(warning.place.line, Some(3));
}

#[test]
fn a_constant_column_is_harmless_and_a_tiny_one_informative() {
    let table =
        generated("constant,tiny,y", 1000, |row| format!("0.1,{},{}", ["1e-12", "3e-12"][row % 2], row % 2));
    let model = model(&table, &Options::default());
    for (tiny, label) in [(1e-12, "0"), (3e-12, "1")] {
        let prediction = model.predict_record(&json!({"constant": 0.2, "tiny": tiny})).unwrap();
        assert_eq!(prediction.label, Some(label));
        assert!(prediction.probabilities[prediction.value as usize] > 0.99);
    }
}

#[test]
fn na_is_a_region_and_rows_without_a_target_are_counted() {
    let table = read("age,region,y\n20,EU,a\n,NA,b\n40,AS,a\n30,EU,\n35,AF,NA\n");
    let training = train(&table, "y", &Options::default()).unwrap();
    let (schema, saved) = (training.model.schema(), description(&training.model.to_bytes()));
    let Kind::Category(regions) = &column(schema, "region").kind else { panic!("{schema}") };
    assert!(regions.levels.iter().map(|level| &level.name).eq(["EU", "NA", "AS"]));
    let age = &saved["encoding"]["numbers"][0];
    assert_eq!(
        (column(schema, "age").missing, &age["centre"], &age["flags_gaps"]),
        (1, &json!(30.0), &json!(true))
    );
    assert_eq!((training.warnings[0].kind, training.warnings[0].count), (WarningKind::NoTarget, 2));
    assert_eq!((training.model.summary().rows, classes(schema)), (3, vec!["a", "b"]));
}

#[test]
fn imbalance_is_reported_and_can_be_weighted() {
    // The positives are among the highest quarter of x, where they are still a minority.
    let table = generated("x,y", 100, |row| format!("{},{}", row % 4, u8::from(row % 20 == 3)));
    let scores = model(&table, &Options::default()).summary().scores.clone();
    let Metrics::Classification { accuracy, balanced_accuracy, .. } = scores.baseline else { panic!() };
    assert_eq!((accuracy, balanced_accuracy), (0.95, 0.5));
    assert_eq!((scores.classes[1].rows, scores.classes[1].recall), (5, Some(0.0)));

    let balanced = model(&table, &Options { balance_classes: true, ..Options::default() });
    assert_eq!(balanced.summary().scores.classes[1].recall, Some(1.0));
}

#[test]
fn a_file_sorted_by_label_is_split_evenly_and_its_single_row_trained_on() {
    let class = |row: usize| usize::from(row >= 40) + usize::from(row >= 50);
    let table = generated("x,y", 51, |row| {
        format!("{},{}", 3.0 * class(row) as f64 + noise(row, 0), ["A", "B", "C"][class(row)])
    });
    let model = model(&table, &Options::default());
    let warnings = prepared(&table).unwrap().warnings().to_vec();
    assert_eq!((warnings[0].kind, warnings[0].place.line), (WarningKind::LoneClass, Some(52)));
    let held_out: Vec<_> =
        model.summary().scores.classes.iter().map(|class| (class.rows, class.recall)).collect();
    assert_eq!(held_out, [(40, Some(1.0)), (10, Some(1.0)), (0, None)]);
    assert_eq!(model.predict(&table).unwrap().iter().last().unwrap().label, Some("C"));
}

#[test]
fn a_prediction_does_not_depend_on_the_other_rows() {
    let model =
        model(&generated("x,y", 50, |row| format!("{},{}", noise(row, 0), noise(row, 0).powi(2))), &quick());
    let alone = predict_csv(&model, "x\n0.3\n", &[]).unwrap();
    let beside = predict_csv(&model, &format!("x\n0.3\n{}", "1e300\n".repeat(300)), &[]).unwrap();
    assert!(beside.starts_with(&alone));
    assert!(beside.lines().skip(1).all(|line| line.parse::<f64>().unwrap().is_finite()));
}

#[test]
fn a_large_target_is_predicted_in_its_own_units() {
    for offset in [5e5, 1e15] {
        let table = generated("x,y", 100, |x| format!("{x},{}", offset + 20_000.0 * x as f64));
        let model = model(&table, &Options::default());
        let Metrics::Regression { r2, .. } = model.summary().scores.model else { panic!() };
        assert!(r2 > Some(0.99), "{r2:?}");
        let predicted = model.predict_record(&json!({"x": 50.5})).unwrap().value;
        assert!((predicted - offset - 1_010_000.0).abs() < 20_000.0, "{predicted}");
    }
}
