use gradflow_onnx::Onnx;
use gradflow_runtime::{Graph, Model, Session};
use gradflow_tabular::TableModel;

use crate::support::*;

#[test]
fn it_writes_what_the_library_does_and_harms_nothing() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Folder::with_model();
    assert_has(&folder.succeed("export model --onnx birds.onnx").messages, &["island: strings"]);

    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", [2]);
    let plain = Model::new(&mut Session::new(&graph), [("x", x)], [("p", x.softmax())])?;
    folder.write("plain", plain.to_bytes());
    folder.succeed("export plain --onnx plain.onnx");
    assert!(folder.read("plain.onnx") == Onnx::new(&plain).to_bytes()?);

    for (line, expected, part) in [
        ("export model --onnx ./model", 2, "would replace the model"),
        ("export model --onnx -", 2, "the name of a file"),
        ("export model --onnx exports/", 2, "the name of a file"),
        ("export model --onnx nowhere/birds.onnx", 3, "there is no folder nowhere"),
        ("export plain.onnx --onnx birds.onnx", 3, "plain.onnx"),
    ] {
        let Outcome { code, messages, .. } = folder.pipe("", line);
        assert!(code == Some(expected) && messages.contains(part), "{line}: {code:?} {messages}");
    }
    assert!(folder.read("birds.onnx") == TableModel::from_bytes(&folder.read("model"))?.to_onnx()?);
    Ok(())
}
