//! rten, which shares no code with gradflow, runs ONNX exports. `cargo xtask onnx` does so with ONNX Runtime.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use gradflow::graph::Op;
use gradflow::prelude::*;
use gradflow_tests::exports::{Case, difference, image_cases, op_cases, random_case};
use rten::Value;
use rten_tensor::prelude::*;

/// rten holds every float as an f32, and all else as an i32.
fn to_rten(tensor: &Tensor) -> Option<Value> {
    match tensor.dtype().is_float() {
        true => Value::from_shape(tensor.dims(), tensor.to_vec::<f32>().ok()?).ok(),
        false => Value::from_shape(tensor.dims(), tensor.to_vec::<i32>().ok()?).ok(),
    }
}

fn from_rten(value: &Value) -> Result<(Vec<usize>, Vec<f64>)> {
    Ok(match value {
        Value::FloatTensor(x) => (x.shape().into(), x.iter().map(|&x| x.into()).collect()),
        Value::Int32Tensor(x) => (x.shape().into(), x.iter().map(|&x| x.into()).collect()),
        other => bail!("an output holds {}", other.dtype()),
    })
}

fn check(case: &Case) -> Result<()> {
    // By way of a file, so that each case also checks saving and loading.
    let loaded = Model::from_bytes(&case.model.to_bytes())?;
    let export = rten::Model::load(Onnx::new(&loaded).to_bytes()?)?;
    let ids = |ports: &[gradflow::runtime::Port]| {
        ports.iter().map(|port| export.node_id(&port.name)).collect::<Result<Vec<_>, _>>()
    };
    let (inputs, outputs) = (ids(case.model.inputs())?, ids(case.model.outputs())?);
    for (number, call) in case.calls.iter().enumerate() {
        let Some(values) = call.iter().map(to_rten).collect::<Option<Vec<_>>>() else { continue };
        let feeds = inputs.iter().copied().zip(values.into_iter().map(Into::into)).collect();
        let (got, expected) = (export.run(feeds, &outputs, None), case.expected(call));
        let Some(expected) = expected else {
            ensure!(got.is_err(), "call {number} should fail");
            continue;
        };
        for (got, want) in got?.iter().zip(expected) {
            let (dims, got) = from_rten(got)?;
            ensure!(dims == want.dims(), "call {number} gives the shape {dims:?}, not {:?}", want.dims());
            difference(&got, &want.to_vec()?, case.least_scale).with_context(|| format!("call {number}"))?;
        }
    }
    Ok(())
}

fn assert_all_agree(cases: impl IntoIterator<Item = Case>) {
    let failure = |case: Case| check(&case).err().map(|error| format!("{}: {error:#}", case.name));
    let failures: Vec<String> = cases.into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn random_graphs_agree() -> Result<()> {
    assert_all_agree((0..200).map(random_case).collect::<Result<Vec<_>>>()?);
    Ok(())
}

#[test]
fn convolution_and_pooling_agree() -> Result<()> {
    assert_all_agree(image_cases()?);
    Ok(())
}

#[test]
fn each_op_agrees() -> Result<()> {
    let is_beyond_rten = |name: &str| match name.split_once(" (") {
        // It picks the last of equal elements, where ONNX asks for the first.
        Some(("argmax ties", _) | ("argmax" | "argmax rows", "bool)")) => true,
        // It panics on reversing an empty axis.
        Some(("flip empty", _)) => true,
        // It multiplies no integer matrices, and has no integers of 64 bits.
        Some((op, "i32)" | "i64)")) => op.starts_with("matmul"),
        // Its ReLU drops NaN, and its erf is rough near 0. The random graphs have both.
        Some(("cast to i64" | "relu" | "erf", "f32)" | "f64)")) => true,
        _ => false,
    };
    assert_all_agree(op_cases()?.into_iter().filter(|case| !is_beyond_rten(&case.name)));
    Ok(())
}

/// The compiler does not ask for an op's ONNX form, so this does: once it has a case, that must export.
#[test]
fn every_op_that_a_file_can_hold_has_a_case() -> Result<()> {
    let cases = op_cases()?.into_iter().chain(image_cases()?);
    let nodes = cases.flat_map(|case| case.model.graph().nodes());
    let used: HashSet<_> = nodes.map(|node| node.op.tag()).collect();
    let missing: Vec<_> = Op::STORED.iter().filter(|&tag| !used.contains(tag)).collect();
    ensure!(missing.is_empty(), "add cases of {missing:?} to tests/src/exports/ops.rs");
    Ok(())
}

#[test]
fn the_page_of_formats_has_a_row_for_every_op() {
    let page = include_str!("../../docs/formats.md");
    let table = page.split("\n### ").find(|section| section.starts_with("Ops")).unwrap_or_default();
    let first_cells = table.lines().filter_map(|row| row.split('|').nth(1));
    let listed: HashSet<_> = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert_eq!(listed, Op::STORED.iter().copied().collect());
}
