//! The recorded cases pass, and the runner fails what it should.

use std::path::Path;

use gradflow::runtime::Options;
use gradflow_tests::conformance::{Report, default_files};
use serde_json::{Value, json};

use crate::support::every_configuration;

#[test]
fn every_recorded_case_passes_in_every_configuration() {
    for options in every_configuration() {
        let mut report = Report::default();
        default_files().iter().for_each(|file| report.add_file(file, options));
        assert_eq!((report.passed, report.failures), (249, Vec::new()), "{options:?}");
    }
}

fn floats(data: [f64; 2]) -> Value {
    json!({"dtype": "float", "shape": [2], "data": data})
}

fn square() -> Value {
    json!({
        "name": "square/small",
        "inputs": {"a": floats([-1.0, 100.0])},
        "nodes": [{"id": "y", "op": "square", "args": ["a"], "attrs": {}}],
        "value": floats([1.0, 1e4]),
        "upstream": floats([1.0, 0.5]),
        "grads": {"a": floats([-2.0, 100.0])},
        "second_grads": {"a": floats([-8.0, 200.0])},
    })
}

fn failures(file: &str, text: &str) -> Vec<String> {
    let mut report = Report::default();
    report.add_lines(Path::new(file), text, Options::default());
    report.failures
}

fn edited(pointer: &str, value: Value) -> String {
    let mut case = square();
    *case.pointer_mut(pointer).unwrap() = value;
    case.to_string()
}

#[test]
fn a_wrong_or_malformed_case_fails_and_says_why() {
    assert_eq!(failures("ops.jsonl", &square().to_string()), [""; 0]);
    for (text, cause) in [
        (edited("/value/data/0", json!(1.00021)), "square/small in f32: the value: got 1, want 1.00021"),
        (edited("/value/data/0", json!(1.0 + 2.1e-9)), "in f64: the value"),
        (edited("/grads/a/data/1", json!(101)), "the gradient for `a`"),
        (edited("/second_grads/a/data/1", json!(0)), "the second gradient for `a`"),
        (edited("/nodes/0/op", json!("sqrt")), "got NaN, want 1"),
        (edited("/value/data/0", json!("bare")).replace("\"bare\"", "NaN"), "got 1, want NaN"),
        (edited("/value/data/0", json!("bare")).replace("\"bare\"", "-Infinity"), "got 1, want -inf"),
        (edited("/value/shape", json!([1, 2])), "want f32 [1, 2]"),
        (edited("/inputs/a/shape", json!([3])), "do not fill"),
        (edited("/nodes/0/op", json!("cube")), "unknown op `cube`"),
        (edited("/nodes/0/attrs", json!({"axis": 1})), "unknown setting `axis`"),
        (edited("/nodes/0/args/0", json!("b")), "no input or earlier node `b`"),
        (edited("/nodes", json!([])), "there are no nodes"),
        (edited("/upstream", Value::Null), "needs `upstream`"),
        (edited("/value", Value::Null), "square/small is malformed"),
        ("{\"name\": ".into(), "ops.jsonl:1: this line is not JSON"),
        (String::new(), "there are no cases"),
    ] {
        let found = failures("ops.jsonl", &text);
        assert!(found.len() == 1 && found[0].contains(cause), "wanted `{cause}`, found {found:?}");
    }
}

#[test]
fn only_graphs_are_measured_against_their_largest_element() {
    let slightly_off = edited("/value/data/0", json!(1.000001));
    assert_eq!(failures("ops.jsonl", &slightly_off).len(), 1);
    assert_eq!(failures("graphs.jsonl", &slightly_off), [""; 0]);
    assert_eq!(failures("mixed.jsonl", &slightly_off.replace("square/small", "graph/0")), [""; 0]);
}
