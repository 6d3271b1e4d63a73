//! rten, which shares no code with gradflow, runs ONNX exports. `cargo xtask onnx` does so with ONNX Runtime.

use std::collections::HashSet;
use std::mem::discriminant;

use anyhow::{Context, Result, bail, ensure};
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
    let export = rten::Model::load(Onnx::new(&case.model).to_bytes()?)?;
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
        // It multiplies no integer matrices, and has no integers of 64 bits.
        Some((op, "i32)" | "i64)")) => op.starts_with("matmul"),
        // Its ReLU drops NaN, and its erf is rough near 0. The random graphs have both.
        Some(("cast to i64" | "relu" | "erf", "f32)" | "f64)")) => true,
        _ => false,
    };
    assert_all_agree(op_cases()?.into_iter().filter(|case| !is_beyond_rten(&case.name)));
    Ok(())
}

#[test]
fn the_cases_use_every_op_that_a_file_can_hold() -> Result<()> {
    let ops = |model: &Model| {
        model.graph().nodes().iter().map(|node| discriminant(&node.op)).collect::<HashSet<_>>()
    };
    let cases = op_cases()?.into_iter().chain(image_cases()?);
    let used: HashSet<_> = cases.flat_map(|case| ops(&case.model)).collect();
    let every_op =
        Model::from_bytes(include_bytes!("../../crates/runtime/tests/fixtures/format-1.gradflow"))?;
    assert!(used.is_superset(&ops(&every_op)));
    Ok(())
}
