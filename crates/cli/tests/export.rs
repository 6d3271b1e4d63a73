//! `gradflow export`, run as a user would.

use std::fs;
use std::process::Command;

use gradflow_onnx::Onnx;
use gradflow_runtime::{Graph, Model, Session};
use gradflow_tabular::TableModel;

#[test]
fn it_writes_what_the_library_does_and_harms_nothing() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let file = |name: &str| folder.path().join(name);
    let run = |line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gradflow"));
        let output = command.args(line.split(' ')).current_dir(folder.path()).output().expect("it starts");
        (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
    };
    assert_eq!(run("train --dataset penguins --epochs 1 --out birds").0, Some(0));
    let (code, message) = run("export birds --onnx birds.onnx");
    assert!(code == Some(0) && message.contains("island: strings"), "{message}");

    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", [2]);
    let plain = Model::new(&mut Session::new(&graph), [("x", x)], [("p", x.softmax())])?;
    plain.save(file("plain"))?;
    assert_eq!(run("export plain --onnx plain.onnx").0, Some(0));
    assert!(fs::read(file("plain.onnx"))? == Onnx::new(&plain).to_bytes()?);

    for (line, expected, part) in [
        ("export birds --onnx ./birds", 2, "would replace the model"),
        ("export birds --onnx -", 2, "the name of a file"),
        ("export birds --onnx nowhere/birds.onnx", 3, "cannot write nowhere"),
        ("export plain.onnx --onnx birds.onnx", 3, "plain.onnx"),
    ] {
        let (code, message) = run(line);
        assert!(code == Some(expected) && message.contains(part), "{line}: {code:?} {message}");
    }
    assert!(fs::read(file("birds.onnx"))? == TableModel::load(file("birds"))?.to_onnx()?);
    Ok(())
}
