//! From cells to types and values.

use gradflow_tabular::schema::{Kind, Matching, Reason};
use gradflow_tabular::{
    ColumnType, DateOrder, Decimal, Options, Prepared, ReadOptions, Result, Table, Task, WarningKind,
};

use crate::support::*;

/// How a column of these cells, each given twice, is read.
fn kind_with(cells: &[&str], options: &ReadOptions) -> Result<Kind> {
    let rows =
        cells.iter().chain(cells).enumerate().map(|(row, cell)| format!("{cell};{}\n", ["a", "b"][row % 2]));
    let table = read_with(format!("x;y\n{}", rows.collect::<String>()), options)?;
    Ok(prepared(&table)?.schema().columns[0].kind.clone())
}

fn kind(cells: &[&str]) -> Result<Kind> {
    kind_with(cells, &ReadOptions::default())
}

fn range(kind: Result<Kind>) -> [f64; 2] {
    match kind.unwrap() {
        Kind::Number(quantity) | Kind::Date(quantity) => quantity.range,
        other => panic!("{other:?}"),
    }
}

fn levels(cells: &[&str]) -> (Matching, Vec<String>) {
    let Ok(Kind::Category(categories)) = kind(cells) else { panic!("{cells:?}") };
    (categories.matching, categories.levels.into_iter().map(|level| level.name).collect())
}

#[test]
fn numbers_as_people_write_them() {
    for cells in [
        ["-1234.5", "1E+03"],
        ["-1234,5", "1.000"],
        ["-1.234,5", "1.000"],
        ["(1,234.50)", "1,000"],
        ["−1\u{a0}234,5", "1\u{202f}000"],
        ["1'234.5-", "+１０００"],
        ["-$1,234.50", "$1000"],
        ["$-1234.5", "1000"],
        ["-1234.5 kg", "1000kg"],
        ["-1234,5 €", "1.000 €"],
    ] {
        assert_eq!(range(kind(&[cells[0], cells[1], "n/a", "-", "#DIV/0!"])), [-1234.5, 1000.0], "{cells:?}");
    }
    assert_eq!(range(kind(&["12,34,567", "0.125"])), [0.125, 1_234_567.0]);
}

#[test]
fn ambiguous_numbers_are_settled_by_the_file_or_refused() {
    assert_fails(kind(&["950", "1,250"]), "line 3, column `x`: `1,250` may be 1250 or 1.25");
    assert_fails(kind(&["950", "1.250"]), "`1.250` may be 1.25 or 1250");
    assert_fails(kind(&["1.5", "2,5", "1.250"]), "line 4");
    let comma = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    assert_eq!(range(kind_with(&["950", "1.250"], &comma)), [950.0, 1250.0]);
    for file in ["x;z;y\n950;0,5;a\n1.250;1;b\n950;1;b\n", "x,y\n950,a\n\"1,250\",b\n950,b\n"] {
        assert_eq!(range(Ok(schema(&read(file)).columns[0].kind.clone())), [950.0, 1250.0]);
    }
}

#[test]
fn dates_as_people_write_them() {
    // By `date -u -d 2024-01-31 +%s`.
    let (day, noon) = (1_706_659_200.0, 1_706_659_200.0 + 12.0 * 3600.0);
    for cells in [
        ["2024-01-31", "2024-01-31T12:00:00Z"],
        ["31/01/2024", "31/1/24 12:00"],
        ["1/31/2024", "01/31/2024 12:00:00 PM"],
        ["31.01.2024", "2024/01/31 13:30:00.000+01:30"],
        ["31 Jan 2024", "Wed, 31 Jan 2024 07:00:00 -0500"],
        ["January 31st, 2024", "31-Jan-24 12:00 UTC"],
        ["20240131", "2024-01-31 12:00"],
    ] {
        assert_eq!(range(kind(&cells)), [day, noon], "{cells:?}");
    }
    assert_eq!(range(kind(&["3 Sept 2024", "4 Sep 2024"])), range(kind(&["2024-09-03", "2024-09-04"])));
    assert_fails(
        kind(&["01/02/2024", "03/02/2024"]),
        "line 2, column `x`: `01/02/2024` may have the day or the month",
    );
    assert_fails(kind(&["13/01/2024", "01/13/2024", "01/02/2024"]), "line 4");
    let day_first = ReadOptions { date_order: Some(DateOrder::DayFirst), ..ReadOptions::default() };
    assert_eq!(
        range(kind_with(&["01/02/2024", "02/02/2024"], &day_first)),
        [day + 86_400.0, day + 172_800.0]
    );
}

#[test]
fn a_later_file_follows_its_own_notation_and_else_that_of_training() {
    let table =
        generated("x;day;y", 28, |row| format!("{},5;{}/03/2024;{}", row % 9, row + 1, row % 9 + row));
    let model = model(&table, &quick());
    let predict = |file| predict_csv(&model, file, &[]).unwrap();
    let plain = predict("x,day\n1.250,2024-03-02\n");
    assert_eq!(predict("x;day\n1,250;02/03/2024\n"), plain);
    assert_eq!(predict("x\tday\n1.250\t02/03/2024\n"), predict("x,day\n1250,2024-03-02\n"));
    assert!(predict("x;day\n1.250;03/02/2024\n0.5;03/13/2024\n").starts_with(&plain));

    // Streaming has guessed as in training long before it meets a date with the month first.
    let long = format!("x;day\n1;03/02/2024\n{}1;03/13/2024\n", "1;03/03/2024\n".repeat(5000));
    assert_fails(predict_csv(&model, &long, &[]), "line 2, column `day`: `03/02/2024` may have the day");
}

#[test]
fn spellings_merge_in_words_but_not_in_codes() {
    assert_eq!(
        levels(&["Café", " CAFÉ", "cafe\u{301}.", "Ｔｅａ", "tea", "Café"]),
        (Matching::Words, vec!["Café".into(), "Ｔｅａ".into()])
    );
    assert_eq!(levels(&["Yes", "y", "NO"]).0, Matching::Truths);
    assert_eq!(levels(&["T", "F", "N"]).1.len(), 3);
    assert_eq!(levels(&["1", "1.0", "3+", "3+"]).1, ["1", "3+"]);
    for codes in [&["aB", "Ab", "AB"][..], &["x1Y", "X1y", "q"], &["AA", "Aa", "aa"], &["007", "7", "07"]] {
        assert_eq!(levels(codes), (Matching::Codes, codes.iter().map(|code| code.to_string()).collect()));
    }
    let many: Vec<String> = (0..70).flat_map(|code| [format!("k{code}"), format!("K{code}")]).collect();
    assert_eq!(levels(&many.iter().map(String::as_str).collect::<Vec<_>>()).1.len(), 140);
    assert_eq!(levels(&["male", "NA", "?", "None"]).1, ["", "male", "None"]);
}

#[test]
fn a_stray_among_numbers_is_an_error_until_the_type_is_forced() {
    let table = generated("x,y", 40, |row| {
        format!("{}{},{}", if row == 7 { "about " } else { "" }, row % 20, row % 2)
    });
    assert_fails(prepared(&table), "line 9, column `x`: `about 7` is not a number");
    let options = Options { types: vec![("X".into(), ColumnType::Number)], ..Options::default() };
    let forced = Prepared::new(&table, "y", &options).unwrap();
    assert_eq!((forced.schema().columns[0].missing, forced.warnings()[0].kind), (1, WarningKind::Unreadable));
}

#[test]
fn a_long_column_is_read_as_a_short_one_is() {
    let incomes = generated("x,y", 20_000, |row| match row {
        19_990.. => "refused,0".into(),
        _ => format!("{},{}", 30_000 + 7 * row, row % 2),
    });
    assert_fails(prepared(&incomes), "line 19992, column `x`: `refused` is not a number");
    let cards = generated("x,y", 6000, |row| format!("4000000000{:06},{}", row % 2000, row % 2));
    assert_eq!(schema(&cards).columns[0].kind.column_type(), ColumnType::Code);
}

#[test]
fn row_numbers_and_identifiers_are_left_out() {
    let header = ",n,user_id,token,store_id,paid,year,stamp,y";
    let table = generated(header, 100, |row| {
        let (scattered, class) = (row * 37 % 100, row / 50);
        format!(
            "{row},{},{},t{scattered},{},{},{},{},{class}",
            scattered + 1,
            row * 911,
            row % 5,
            row % 7,
            1900 + row,
            1_700_000_000 + row
        )
    });
    let read: Vec<_> = schema(&table)
        .columns
        .into_iter()
        .map(|column| match column.kind {
            Kind::Ignored(reason) => Err(reason),
            kind => Ok(kind.column_type()),
        })
        .collect();
    let (counter, identifier, number) =
        (Err(Reason::RowNumber), Err(Reason::Identifier), Ok(ColumnType::Number));
    assert_eq!(
        read,
        [counter, counter, identifier, identifier, Ok(ColumnType::Code), number, number, number]
    );
}

#[test]
fn a_counter_is_kept_when_the_target_follows_it_but_not_when_the_file_is_sorted() {
    let is_kept = |target: fn(usize) -> f64| {
        let table = generated("x,other,y", 100, |row| format!("{row},{},{}", noise(row, 0), target(row)));
        matches!(schema(&table).columns[0].kind, Kind::Number(_))
    };
    assert!(is_kept(|row| 3.0 * row as f64) && is_kept(|row| row as f64 + 9.0 * noise(row, 1)));
    assert!(!is_kept(|row| row as f64 + 5.0 * (row / 30) as f64) && !is_kept(|row| noise(row, 1)));
}

#[test]
fn a_column_that_gives_the_target_away_is_pointed_out_and_kept() {
    let sorted_by_class = generated("boat,weak,y", 200, |row| {
        format!("{},{},{}", if row < 80 { format!("b{}", row % 9) } else { String::new() }, row % 3, row < 80)
    });
    let numeric = generated("boat,weak,y", 200, |row| {
        format!("{},{},{}", noise(row, 0).exp(), noise(row, 0) + noise(row, 1), noise(row, 0))
    });
    for table in [sorted_by_class, numeric] {
        let prepared = prepared(&table).unwrap();
        let [warning] = prepared.warnings() else { panic!("{:?}", prepared.warnings()) };
        assert_eq!((warning.kind, warning.place.column.as_deref()), (WarningKind::GivesAway, Some("boat")));
        assert_eq!(prepared.schema().inputs().len(), 2);
    }
}

#[test]
fn wide_letters_keep_the_printed_columns_in_line() {
    let printed = schema(&generated("東京,y", 20, |row| format!("{},{}", row % 3, row % 2))).to_string();
    assert!(printed.starts_with("  y     target") && printed.contains("\n  東京  number"), "{printed}");
}

#[test]
fn the_target_settles_the_task() {
    let with = |values: &'static [&str]| -> Table {
        generated("x,y", 60, |row| format!("{},{}", noise(row, 0), values[row % values.len()]))
    };
    assert_eq!(classes(&schema(&with(&["2.5", "-0.5", "2.50", "?"]))), ["-0.5", "2.5"]);
    assert_eq!(classes(&schema(&with(&["Yes ", "no", "Yes", "NO", "no", "NA"]))), ["no", "Yes"]);
    assert_eq!(classes(&schema(&with(&["EU", "NA", "AS"]))), ["AS", "EU", "NA"]);
    assert_eq!(schema(&with(&["0.5", "1", "1.5"])).task(), Task::Regression);
    let regression = Options { task: Some(Task::Regression), ..Options::default() };
    assert_eq!(
        Prepared::new(&with(&["1", "2", "3"]), "y", &regression).unwrap().schema().task(),
        Task::Regression
    );
    assert_fails(
        Prepared::new(&with(&["low", "high"]), "y", &regression),
        "line 2, column `y`: `low` is not a number",
    );
    assert_fails(prepared(&with(&["yes", "YES"])), "is `yes` in every row");
    assert_fails(prepared(&with(&[""])), "is empty in every row");
    assert_fails(
        prepared(&generated("x,y", 60, |row| format!("{},name {row}", row % 3))),
        "60 different values in 60 rows",
    );
    assert_fails(
        prepared(&generated("x,y", 4002, |row| format!("{},k{}", row % 3, row / 2))),
        "has 2001 classes",
    );
}
