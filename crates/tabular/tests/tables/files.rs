//! From bytes to cells.

use std::io::{self, Read};

use gradflow_tabular::encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use gradflow_tabular::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use gradflow_tabular::{ReadOptions, Reader, Table, WarningKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

fn cells(table: &Table) -> Vec<Vec<&str>> {
    table
        .names()
        .iter()
        .map(|name| [name.as_str()].into_iter().chain(table.column(name).unwrap()).collect())
        .collect()
}

fn expecting(name: &str) -> ReadOptions {
    ReadOptions { expected: vec![name.into()], ..ReadOptions::default() }
}

#[test]
fn layouts_give_the_same_cells() {
    let rows = "1,\"a, b\",x\n2,c,z\n3,d,z\n";
    let clean = read(format!("n,text,y\n{rows}"));
    for (file, skipped) in [
        ("n;text;y\r1;a, b;x\r2;c;z\r\n3;d;z".into(), None),
        ("n|text|y|\n1|a, b|x|\n2|c|z\n  \n3|d|z||\n".replacen("y|", "y", 1), None),
        ("n,text,y\n1,\"a, b\",x\n2,c\0,z\n3,d,z\n".into(), None),
        ("n text y\n1 \"a, b\" x\n2 c z\n3 d z\n".into(), None),
        ("n, \"text\", y\n1, \"a, b\", x\n2, \"c\", z\n3, d, z\n".into(), None),
        (format!("sep=,\nn,text,y\n{rows}"), Some(WarningKind::Title)),
        (format!("Sales, north; 2024,\nBy:,me,\n\nn,text,y\n{rows}"), Some(WarningKind::Title)),
        (format!("n,text,y\nkg,,\n{rows}"), Some(WarningKind::Units)),
        (format!("n,text,y\n{rows},,\n"), Some(WarningKind::EmptyRows)),
        (format!("n,text,y\n{rows}Total,,6\nSource: the survey\n"), Some(WarningKind::Footer)),
        (format!("n,text,y\n{}", rows.replace("2,c", "n,text,y\n2,c")), Some(WarningKind::RepeatedHeader)),
    ] {
        for options in [ReadOptions::default(), expecting("Y")] {
            let table = read_with(&file, &options).unwrap();
            assert_eq!(cells(&table), cells(&clean), "{file:?}");
            assert!(
                table.warnings().iter().map(|it| it.kind).eq(skipped),
                "{file:?}: {:?}",
                table.warnings()
            );
        }
    }
}

#[test]
fn rows_that_only_look_like_titles_or_totals_are_kept() {
    assert_eq!(read("brand,y\nTotal,1\nShell,2\nTotal,3\n").len(), 3);
    assert_eq!(read("grade,y\nGood,1\nPoor,2\nAverage,3\n").len(), 3);
    assert_eq!(read("brand,y\nTotal,1\n").len(), 1);
    assert_eq!(read("id,a,b\n1,2,3\n17,,\n").len(), 2);
    assert_eq!(read("a,b\nNA,unknown\n1,2\n3,4\n").len(), 3);
    assert_eq!(read("a,b\nnone,unknown\n1,2\n3,4\n").len(), 3);
    assert_eq!(read("x\n1,5\n\"\"\n2,5\n").column("x").unwrap().collect::<Vec<_>>(), ["1,5", "", "2,5"]);
    assert_eq!(read(",a\n0,5\n1,6\n").names(), ["column 1", "a"]);
    assert_eq!(read("land,2001,2002\nA,5,4\nB,3,2\n").len(), 2);
    assert_eq!(
        read_with("sex,y\nmale,a\nfemale,b\nmale,b\n", &expecting("male")).unwrap().names(),
        ["sex", "y"]
    );
}

#[test]
fn a_late_accent_settles_the_encoding_or_is_refused_by_its_line() {
    let file = |rows, last: &[u8]| [format!("town,y\n{}", "Bern,1\n".repeat(rows)).as_bytes(), last].concat();
    let (legacy, modern) = (b"Z\xfcrich und M\xfcnchen,2\n", "Zürich und München,2\n".as_bytes());
    let stated = ReadOptions { encoding: Some(WINDOWS_1252), ..ReadOptions::default() };
    let far = file(200_000, legacy);
    for table in [read(file(20_000, legacy)), read(file(200_000, modern)), read_with(&far, &stated).unwrap()]
    {
        assert_eq!(table.column("town").unwrap().last(), Some("Zürich und München"));
    }
    assert_fails(
        read_with(far, &ReadOptions::default()),
        "line 200002, column `town`: this is not valid UTF-8",
    );
}

#[test]
fn line_ends_are_counted_wherever_a_read_cuts_them() {
    for (end, padding) in ["\r\n", "\r"].into_iter().flat_map(|end| (0..5).map(move |padding| (end, padding)))
    {
        let file = format!("a{},b\n{}3\n4,5", "a".repeat(padding), "1,2\n".repeat(9000)).replace('\n', end);
        assert_fails(read_with(file, &ReadOptions::default()), "line 9002, column `b`: the row ends");
    }
}

#[test]
fn legacy_encodings_are_told_apart() {
    for (encoding, towns) in [
        (WINDOWS_1252, ["Île des Rêves", "São Paulo"]),
        (WINDOWS_1251, ["Москва", "Нижний Новгород"]),
        (SHIFT_JIS, ["東京都", "さいたま市"]),
    ] {
        let file = format!("town,y\n{}", format!("{},1\n{},2\n", towns[0], towns[1]).repeat(10));
        assert_eq!(cells(&read(encoding.encode(&file).0)), cells(&read(&file)));
    }
}

#[test]
fn faults_name_their_line_and_column() {
    let mixed = ["é,y\n".as_bytes(), "a,1\n".repeat(30_000).as_bytes(), b"\xe9,1\n"].concat();
    let long = format!("a,b\n1,2\n3,{}\n", "x".repeat(MAX_CELL_BYTES + 1));
    let wide = (0..=MAX_COLUMNS).map(|column| format!("c{column},")).collect::<String>() + "y\n";
    for (file, message) in [
        (&b"a,b,c\r\n1,2,3\r\n\r\n4,5\r\n6,7,8\r\n"[..], "line 4, column `c`: the row ends before"),
        (b"a,b\r1,\"x\ry\"\r1,2,3\r4,5\r", "line 4, column `b`: the row goes on"),
        (b"a,b\n1,2\n3,\"x\n4,5\n", "line 3, column `b`: a quote opens"),
        (b"a,b,c,d\n1,2,3,4\n1,2,3,\"x\n1,2,3,x\"\n1,2,3,4\n", "line 3, column `d`: a quote opens"),
        (b"a,b, a\n1,2,3\n", "line 1, column `a`: columns 1 and 3"),
        (b"5.1,3.5,setosa\n4.9,3.0,setosa\n", "line 1: this looks like data"),
        (b" \n\n", "it is empty"),
        (b"PK\x03\x04....", "spreadsheet workbook"),
        (b"[{\"a\": 1}]", "it is JSON"),
        (b"a\0,\0b\0\n\x001\0,\x002\0", "UTF-16 without"),
        (b"\x1f\x8b\x08\0", "cannot read it"),
        (&mixed, "line 30002, column `é`: this is not valid UTF-8"),
        (b"\xef\xbb\xbfa,b\r\n1,2\r\n3,\xe9\r\n", "line 3, column `b`: this is not valid UTF-8"),
        (long.as_bytes(), "line 3, column `b`: the cell is longer"),
        (wide.as_bytes(), "it has 50002 columns"),
    ] {
        assert_fails(read_with(file, &ReadOptions::default()), message);
    }
}

#[test]
fn an_endless_cell_is_refused() {
    let rows = format!("a,b\n{}3,\"", "1,2\n".repeat(40));
    for (start, message) in [("", "line 1: the row is longer"), (&rows, "line 42: the row is longer")] {
        let endless = start.as_bytes().chain(io::repeat(b'x'));
        assert_fails(
            Reader::new(endless, "t.csv", &ReadOptions::default()).and_then(Reader::into_table),
            message,
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_file_panics(parts in prop::collection::vec(prop::sample::select(&[
        ",", ",", ",", "\n", "\n", "\n", ";", "\r", "\"", " ", "y", "1", "2", "0", ".", "-", "é", "NA", "Total", "1e308",
        "2024-01-31", "1/2/03", ":", "(", ")", "$", "\u{a0}", "true",
    ][..]), 0..40), has_header: bool) {
        let file = format!("{}{}", if has_header { "x,y\n1,2\n" } else { "" }, parts.concat());
        if let Ok(table) = read_with(&file, &expecting("y")) {
            prop_assert!(table.len() <= file.matches(['\n', '\r']).count());
            if let Ok(prepared) = prepared(&table) {
                prop_assert!(!prepared.schema().inputs().is_empty());
            }
        }
    }
}
