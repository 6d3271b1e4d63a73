//! The form of an export. Other runtimes check its values, in the workspace's `tests` and `cargo xtask onnx`.

use gradflow_graph::{Expr, Graph, Sliding, Window, shape};
use gradflow_onnx::{Onnx, OnnxError};
use gradflow_runtime::{Model, Session};
use rten_onnx::onnx::{GraphProto, ModelProto, ValueInfoProto};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn model(inputs: &[(&str, Expr)], outputs: &[(&str, Expr)]) -> Outcome<Model> {
    Ok(Model::new(&mut Session::new(&outputs[0].1.graph()?), inputs.to_vec(), outputs.to_vec())?)
}

fn parsed(export: &Onnx<'_>) -> Outcome<GraphProto> {
    Ok(ModelProto::parse_buf(&export.to_bytes()?)?.graph.ok_or("no graph")?)
}

fn ops(inputs: &[(&str, Expr)], output: Expr) -> Outcome<String> {
    let graph = parsed(&Onnx::new(&model(inputs, &[("y", output)])?))?;
    Ok(graph.node.iter().filter_map(|node| node.op_type.as_deref()).collect::<Vec<_>>().join(" "))
}

/// As `name: batch 3`, with `?` for a size that has neither a value nor a name.
fn described(ports: &[ValueInfoProto]) -> Option<Vec<String>> {
    let describe = |port: &ValueInfoProto| {
        let sizes = port.r#type.as_ref()?.tensor_type.as_ref()?.shape.as_ref()?.dim.iter();
        let sizes = sizes.map(|size| size.dim_value.map(|it| it.to_string()).or(size.dim_param.clone()));
        let sizes: Vec<String> = sizes.map(|size| size.unwrap_or("?".into())).collect();
        Some(format!("{}: {}", port.name.as_ref()?, sizes.join(" ")))
    };
    ports.iter().map(describe).collect()
}

fn assert_refused(outcome: Result<Vec<u8>, OnnxError>, part: &str) {
    let message = outcome.err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.contains(part), "`{part}` is not in `{message}`");
}

#[test]
fn images_turn_only_at_the_borders_of_a_convolutional_stretch() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 8, 8, 2]);
    let (filters, each) = (graph.variable::<f32>("w", graph.ones::<f32>([3, 3, 2, 2])), x.operand([1, 2]));
    let first = (x.conv2d(filters, Sliding::same()) + each).relu();
    let normalized = (first.conv2d(filters, Sliding::same()) + x - each) * (1.0 / each.sqrt());
    let joined = graph.concat([first, normalized], -1).max_pool(2);
    let dropped_out = joined.ones_like().mul_or_zero(joined);
    assert_eq!(
        ops(&[("x", x)], dropped_out.flatten().matmul(graph.constant::<f32>([[1; 3]; 64])).softmax())?,
        "Transpose Conv Relu Conv Add Add Mul Concat MaxPool Transpose Reshape MatMul Softmax"
    );

    let steps = graph.placeholder::<f32>("steps", shape![_, _, 2]);
    let features = (steps.conv1d(filters.gather(0, 0), Sliding::same().stride(2)) + each).tanh();
    assert_eq!(
        ops(&[("steps", steps)], features.avg_pool(Window::new(2).same()).global_max_pool())?,
        "Transpose Conv Tanh AveragePool ReduceMax Squeeze"
    );
    Ok(())
}

#[test]
fn weights_are_stored_once_and_constants_do_not_swell() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 100]);
    let w = graph.variable::<f32>("w", graph.random_normal::<f32>([100, 100]));
    let y =
        (0..20).fold(x, |state, _| state.matmul(w.t()).tanh()) + graph.ones::<f32>([5000, 100]).sum_over(0);
    assert!(Onnx::new(&model(&[("x", x)], &[("y", y)])?).to_bytes()?.len() < 45_000);
    Ok(())
}

#[test]
fn sizes_share_a_name_only_if_they_must_be_equal() -> Outcome {
    let graph = Graph::new();
    let [a, b, keys] = ["a", "b", "keys"].map(|name| graph.placeholder::<f32>(name, shape![_, 2]));
    let text = graph.placeholder::<i32>("text", shape![_, _]);
    let outputs = [
        ("joined", graph.concat([a, b.exp()], 1).reshape([-1, 2, 2])),
        ("scores", b.matmul(keys.t())),
        ("stretched", a + keys),
        ("pairs", keys.reshape([-1])),
        ("lengths", text.sum_over(1)),
    ];
    let export =
        parsed(&Onnx::new(&model(&[("a", a), ("b", b), ("keys", keys), ("text", text)], &outputs)?))?;
    let inputs = ["a: batch 2", "b: batch 2", "keys: batch3 2", "text: batch4 input4_axis1"];
    assert_eq!(described(&export.input).ok_or("no types")?, inputs);
    let outputs = ["joined: batch 2 2", "scores: batch ?", "stretched: ? 2", "pairs: ?", "lengths: batch4"];
    assert_eq!(described(&export.output).ok_or("no types")?, outputs);
    Ok(())
}

#[test]
fn any_names_are_kept_and_none_is_defined_twice() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let w = graph.variable::<f32>("w", [1, 2]);
    let y = (x * w).sum_over(1).exp();
    let innocent = parsed(&Onnx::new(&model(&[("x", x)], &[("y", y)])?))?;
    let own =
        innocent.node.iter().map(|node| &node.name).chain(innocent.initializer.iter().map(|it| &it.name));
    let own: Vec<&str> = own.filter_map(Option::as_deref).collect();

    let odd = [("größe \"in\" cm\n", x), ("copy", x), ("重み", *w)];
    let outputs: Vec<_> = own.iter().map(|&name| (name, y)).chain(odd).collect();
    let export = parsed(&Onnx::new(&model(&odd[..1], &outputs)?))?;
    assert!(
        export.output.iter().map(|port| port.name.as_deref()).eq(outputs.iter().map(|port| Some(port.0)))
    );
    let mut defined: Vec<&str> = export.node.iter().map(|node| node.output[0].as_str()).collect();
    defined.extend(export.initializer.iter().filter_map(|it| it.name.as_deref()).chain([odd[0].0]));
    defined.sort_unstable();
    assert!(defined.windows(2).all(|pair| pair[0] != pair[1]), "{defined:?}");
    assert!(outputs.iter().all(|(name, _)| defined.contains(name)));
    Ok(())
}

#[test]
fn what_onnx_cannot_say_is_named() -> Outcome {
    let graph = Graph::new();
    let (x, any) = (graph.placeholder::<f32>("x", shape![_]), graph.placeholder::<f32>("any", shape![..]));
    let id = graph.placeholder::<i64>("id", shape![_]);
    let export = |input, output| {
        Ok::<_, Box<dyn std::error::Error>>(Onnx::new(&model(&[input], &[output])?).to_bytes())
    };
    assert_refused(
        export(("any", any), ("y", any.exp()))?,
        "the input `any` may have any number of dimensions",
    );
    assert_refused(export(("x", x), ("x", x.exp()))?, "`x` names both an input and an output");
    assert_refused(export(("", x), ("y", x.exp()))?, "empty name");
    let ranks_vary = x.reshape_to(x.ones_like().cast::<i64>());
    assert_refused(
        export(("x", x), ("y", ranks_vary))?,
        "the op `reshape` (node `reshape_4`) has no ONNX form",
    );
    assert_refused(export(("x", x), ("y", x + x.operand([1]).gather(5, 0)))?, "`gather`");

    let both = model(&[("x", x), ("id", id)], &[("y", x.gather(id, 0))])?;
    assert_refused(Onnx::new(&both).text_input("x", [("a", 1)], 0).to_bytes(), "it holds f32");
    assert_refused(Onnx::new(&both).text_output("id", ["a"]).to_bytes(), "no such output");
    assert_refused(
        Onnx::new(&both).text_input("id", [("a", 1), ("a", 2)], 0).to_bytes(),
        "`a` stands for two",
    );
    Ok(())
}

#[test]
fn a_failed_export_leaves_the_earlier_file_and_a_repeated_one_is_the_same() -> Outcome {
    let (graph, folder) = (Graph::new(), tempfile::tempdir()?);
    let (x, path) = (graph.placeholder::<f32>("x", shape![_]), folder.path().join("model.onnx"));
    let good = model(&[("x", x)], &[("y", x.log1p())])?;
    Onnx::new(&good).save(&path)?;
    assert!(Onnx::new(&good).text_output("y", ["a"]).save(&path).is_err());
    assert!(std::fs::read(&path)? == Onnx::new(&Model::from_bytes(&good.to_bytes())?).to_bytes()?);
    assert!(
        Onnx::new(&good)
            .save(folder.path().join("no/such.onnx"))
            .is_err_and(|it| it.to_string().contains("such"))
    );
    Ok(())
}

#[test]
fn a_deep_graph_exports_on_a_small_stack() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_]);
    let deep = model(&[("x", x)], &[("y", (0..20_000).fold(x, |y, _| y.sin() + y))])?;
    let export = std::thread::Builder::new().stack_size(256 << 10).spawn(move || Onnx::new(&deep).to_bytes());
    let bytes = export?.join().map_err(|_| "it panicked")??;
    assert_eq!(ModelProto::parse_buf(&bytes)?.graph.map(|graph| graph.node.len()), Some(40_000));
    Ok(())
}
