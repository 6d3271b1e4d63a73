//! Each op that can be saved comes back the same, from today's files and from those of every format.

use std::collections::HashSet;
use std::fmt::Write;
use std::mem::discriminant;

use gradflow_graph::{
    BinaryOp, ConvInput, Expr, Graph, Op, Pooling, Sliding, Span, Tensor, UnaryOp, Window, shape, tensor,
};
use gradflow_runtime::{Model, Session};

use crate::{Outcome, reloaded};

pub const FORMAT_1: &[u8] = include_bytes!("../fixtures/format-1.gradflow");
const FORMAT_1_PREDICTIONS: &str = include_str!("../fixtures/format-1.txt");
const STORED_OPS: usize = 37;

pub fn inputs() -> [(&'static str, Tensor); 3] {
    [
        ("x", tensor![[0.5f32, 1.25, 2.0], [3.0, 0.25, 1.5]]),
        ("ids", tensor![2, 2]),
        ("any", tensor![-1.5, 0.75]),
    ]
}

fn every_op(graph: &Graph, [x, ids, any]: [Expr; 3]) -> Vec<(String, Expr)> {
    let w = graph.variable::<f32>("w", [[1.0, -2.0], [0.5, 4.0], [-1.5, 0.25]]);
    let (row, picks) = (graph.constant::<f32>([2.0, 1.25, 0.5]), ids.expand_dims(1));
    let unary = UnaryOp::ALL.iter().map(|&op| {
        let needs_positives = matches!(op, UnaryOp::Sqrt | UnaryOp::Log | UnaryOp::Log1p);
        (op.name(), (if needs_positives { x } else { x - 1 }).primitive(Op::Unary(op), &[]))
    });
    let binary = BinaryOp::ALL.iter().map(|&op| (op.name(), x.primitive(Op::Binary(op), &[row])));
    let (image, filters) = (x.reshape([1, -1, 3, 1]), w.reshape([1, 2, 1, 3]));
    let (sliding, window) =
        (Sliding::same().stride([1, 2]).dilation([1, 2]), Window::new([1, 2]).stride([2, 1]));
    let features = image.conv2d(filters, sliding);
    let others = [
        ("conv", features),
        (
            "conv_gradient",
            image.primitive(Op::ConvGradient(ConvInput::Filters, sliding), &[filters, features]),
        ),
        ("max_pool", image.max_pool(window)),
        ("unpool", image.avg_pool(window).primitive(Op::Unpool(Pooling::Mean, window), &[image])),
        ("pad", x.pad(-1, 1, 2)),
        ("identity", any.named("carried")),
        ("stop_gradient", x.stop_gradient()),
        ("select", graph.constant::<bool>([true, false, true]).select(x, -1)),
        ("cast", x.cast::<i32>() * graph.constant::<i32>(-7)),
        ("f64", any * 0.1),
        ("sum", x.sum()),
        ("max", x.max_over(0)),
        ("min", x.min_over(-1)),
        ("sum_like", x.sum_like(row)),
        ("argmax", x.argmax(1) + 5_000_000_000i64),
        ("cumsum", x.cumsum(1)),
        ("cumsum_reverse", x.cumsum_reverse(0)),
        ("softmax", x.softmax_over(0)),
        ("log_softmax", x.log_softmax()),
        ("matmul", x.matmul(w)),
        ("reshape", x.reshape([-1, 2])),
        ("reshape_like", w.reshape_like(x)),
        ("reshape_to", w.reshape_to(x.dims())),
        ("broadcast", row.broadcast([2, 3])),
        ("broadcast_like", picks.broadcast_like(x)),
        ("broadcast_to", row.broadcast_to(x.dims())),
        ("squeeze", x.expand_dims(0).expand_dims(-1).squeeze(0)),
        ("t", x.t()),
        ("transpose", x.expand_dims(0).transpose([2, 0, 1])),
        ("slice", x.slice(1, -2..)),
        ("unslice", x.slice(1, ..1).primitive(Op::Unslice(Span { axis: 1, start: 1, end: Some(2) }), &[x])),
        ("concat", graph.concat([x, w.t()], 0)),
        ("part", x.primitive(Op::Part { axis: -1, index: 1 }, &[x.slice(1, ..1), x.matmul(w)])),
        ("gather", w.gather(ids, 0)),
        ("take_along", x.take_along(picks, 1)),
        ("scatter_add", w.scatter_add(ids, x.slice(1, 1..), 0)),
        ("scatter_add_along", x.scatter_add_along(picks, [[10], [20]], 1)),
        ("sum_duplicates", ids.primitive(Op::SumDuplicates, &[x])),
        ("one_hot", ids.one_hot_like(x)),
        ("count", x.count(1)),
        ("same_shape", w.t().same_shape_as(x)),
        ("assert", (-x).after([x.assert(x.greater(0), "x must be positive")])),
    ];
    unary.chain(binary).chain(others).map(|(name, output)| (name.into(), output)).collect()
}

/// The model of every op, and what its session computes.
fn built() -> Outcome<(Model, Vec<Tensor>)> {
    let graph = Graph::new();
    let placeholders = [
        graph.placeholder::<f32>("x", shape![_, 3]),
        graph.placeholder::<i32>("ids", shape![_]),
        graph.placeholder::<f64>("any", shape![..]),
    ];
    let (inputs, outputs) = (inputs(), every_op(&graph, placeholders));
    let feeds: Vec<_> = placeholders.iter().zip(&inputs).map(|(to, (_, values))| to.feed(values)).collect();
    let mut session = Session::new(&graph);
    let expected = session.eval(Vec::from_iter(outputs.iter().map(|&(_, output)| output)), feeds)?;
    let inputs = inputs.iter().map(|&(name, _)| name).zip(placeholders);
    let mut model = Model::new(&mut session, inputs, outputs.iter().map(|(name, to)| (name.as_str(), *to)))?;
    model.attach("note", "kept");
    Ok((model, expected))
}

fn kinds_of_op(model: &Model) -> usize {
    let nodes = model.graph().nodes();
    nodes[model.inputs().len()..].iter().map(|node| discriminant(&node.op)).collect::<HashSet<_>>().len()
}

fn heading(name: &str, value: &Tensor) -> String {
    format!("{name} {} {}", value.dtype(), value.shape())
}

#[test]
fn a_loaded_model_computes_what_its_session_did() -> Outcome {
    let (model, expected) = built()?;
    let model = reloaded(&model)?;
    assert!(kinds_of_op(&model) >= STORED_OPS);
    assert_eq!(model.predict(inputs(), model.outputs())?, expected);
    Ok(())
}

#[test]
fn a_file_of_format_1_predicts_as_when_it_was_written() -> Outcome {
    let model = Model::from_bytes(FORMAT_1)?;
    assert_eq!(kinds_of_op(&model), STORED_OPS);
    assert_eq!(model.attachment("note"), Some(&b"kept"[..]));
    assert_eq!(model.outputs().len(), FORMAT_1_PREDICTIONS.lines().count());
    for (output, line) in model.outputs().iter().zip(FORMAT_1_PREDICTIONS.lines()) {
        let found = model.predict(inputs(), output.name.as_str())?;
        let (expected_heading, numbers) = line.split_once(": ").ok_or(line)?;
        assert_eq!(heading(&output.name, &found), expected_heading);
        let expected = numbers.split(' ').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= 1e-5;
        assert!(
            found.len() == expected.len() && found.to_vec()?.iter().zip(&expected).all(close),
            "{line}: {found}"
        );
    }
    Ok(())
}

#[test]
fn format_1_is_still_written_byte_for_byte() -> Outcome {
    assert!(Model::from_bytes(FORMAT_1)?.to_bytes() == FORMAT_1);
    Ok(())
}

#[test]
#[ignore = "makes the fixture of a new format, in target/tmp; those of earlier formats never change"]
fn write_a_fixture() -> Outcome {
    let ((model, expected), mut lines) = (built()?, String::new());
    for (output, value) in model.outputs().iter().zip(expected) {
        let numbers: Vec<_> = value.to_vec::<f64>()?.iter().map(|number| format!("{number:.6}")).collect();
        writeln!(lines, "{}: {}", heading(&output.name, &value), numbers.join(" "))?;
    }
    model.save(concat!(env!("CARGO_TARGET_TMPDIR"), "/fixture.gradflow"))?;
    Ok(std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/fixture.txt"), lines)?)
}
