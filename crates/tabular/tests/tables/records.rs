//! Records in, and CSV out.

use std::io::{self, Read};

use gradflow_tabular::{ColumnType, Options, ReadOptions, Reader, Table, TableModel, WarningKind};
use serde::Serialize;
use serde_json::json;

use crate::support::*;

#[derive(Serialize)]
struct Order {
    grade: f32,
    net_weight: Option<f64>,
    is_rush: bool,
    y: &'static str,
}

fn order(row: usize) -> Order {
    let net_weight = (!row.is_multiple_of(7)).then(|| noise(row, 0));
    Order {
        grade: [1.0, 2.0, 0.1][row % 3],
        net_weight,
        is_rush: row % 4 == 1,
        y: ["late", "fine", "fine"][row % 3],
    }
}

fn orders() -> (Table, TableModel) {
    let table = Table::from_records((0..60).map(order)).unwrap();
    let model = model(&table, &Options { types: vec![("grade".into(), ColumnType::Category)], ..quick() });
    (table, model)
}

#[test]
fn a_record_predicts_as_its_row_does_on_any_thread() {
    let (table, model) = orders();
    let model = &model;
    std::thread::scope(|scope| {
        for (row, expected) in model.predict(&table).unwrap().iter().enumerate().take(8) {
            scope.spawn(move || assert_eq!(model.predict_record(&order(row)).unwrap(), expected));
        }
    });
}

#[test]
fn equal_values_of_other_types_are_the_same() {
    let (_, model) = orders();
    let predict = |record| model.predict_record(&record).unwrap();
    let expected = predict(json!({"grade": 1, "net_weight": 0.5, "is_rush": true}));
    assert_eq!((expected.label, &expected.warnings[..]), (Some("late"), &[][..]));
    assert_eq!(predict(json!({"grade": 1.0, "net_weight": "0.5", "is_rush": 1, "more": [1]})), expected);
    assert_eq!(predict(json!({"isRush": "Yes", "Grade": "1", "Net Weight": " 0,5"})), expected);
}

#[test]
fn odd_records_give_warnings_and_bad_ones_errors() {
    let (_, model) = orders();
    let odd = model.predict_record(&json!({"grade": 7, "net_weight": 500, "is_rush": null})).unwrap();
    let kinds: Vec<_> = odd.warnings.iter().map(|warning| warning.kind).collect();
    assert_eq!(kinds, [WarningKind::UnseenCategory, WarningKind::UnseenGap, WarningKind::OutOfRange]);
    for (record, message) in [
        (json!({"grade": 1, "is_rush": true}), "the model needs `net_weight`"),
        (
            json!({"grade": 1, "net_weight": "heavy", "is_rush": true}),
            "column `net_weight`: `heavy` is not a number",
        ),
        (json!({"grade": 1, "net_weight": "5 lb", "is_rush": true}), "`5 lb` is not a number"),
        (json!({"grade": [1], "net_weight": 1, "is_rush": true}), "column `grade`: a record must be"),
        (json!([1, 2]), "no named fields"),
    ] {
        assert_fails(model.predict_record(&record), message);
    }
    assert_fails(Table::from_rows(["a", "b"], [vec![1, 2], vec![3]]), "row 2, column `b`");
}

#[test]
fn formulas_stay_text_and_plain_cells_are_not_altered() {
    let model =
        model(&generated("x,y", 20, |row| format!("{},{}", row % 2, ["=1+1", "+ve"][row % 2])), &quick());
    let csv = predict_csv(&model, "=id,x\n1,0\n2,1\n", &["=id"]).unwrap();
    assert!(
        csv.starts_with("'=id,prediction,probability_+ve,probability_=1+1\n1,'=1+1,")
            && csv.contains("\n2,+ve,")
    );

    let copied = |cell: &str| {
        let csv = predict_csv(&model, &format!("id,x\n{cell},0\n"), &["id"]).unwrap();
        csv.lines().nth(1).unwrap().split(',').next().unwrap().to_owned()
    };
    for plain in ["-1", "+1.5e-3", "-5%", "-ve", "+ve control", "-", "+/-", "<=50K", "@home", "a=b"] {
        assert_eq!(copied(plain), plain);
    }
    for formula in ["=A1", "=x", "@SUM(1)", "-2+3", "+A1", "-2-3", "+cmd|' /C x'!A0", "\t=1"] {
        assert_eq!(copied(formula), format!("'{}", formula.trim()));
    }
}

#[test]
fn streaming_takes_no_more_memory_for_more_rows() {
    let model = model(
        &generated("x,kind,y", 30, |row| format!("{},k{},{}", noise(row, 0), row % 3, row % 2)),
        &quick(),
    );
    // Every row has a new number and a new category, so nothing may be kept for each value.
    let file = |rows| (0..rows).map(|row| format!("0.{row:06},new{row:06}\n")).collect::<String>();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let [_, few, many] = [10, 25_000, 60_000].map(file).map(|rows| {
        let stream = || {
            let reader =
                Reader::new(b"x,kind\n".chain(rows.as_bytes()), "t.csv", &ReadOptions::default()).unwrap();
            let warnings = model.predict_csv(reader, &["kind"], io::sink()).unwrap();
            assert_eq!(warnings[0].count, rows.lines().count());
        };
        pool.install(|| allocation_counter::measure(stream).bytes_max)
    });
    assert!(many < few + few / 100, "{few} and then {many} bytes");
}
