//! What goes into a model, and what is refused.

use gradflow_graph::{BoxError, CustomOp, Distribution, Graph, Op, Tensor, shape, tensor};
use gradflow_runtime::{Model, Session};

use crate::{Outcome, assert_fails, reloaded};

fn ops(model: &Model) -> Vec<String> {
    model.graph().nodes().iter().map(|node| node.op.name().into()).collect()
}

#[test]
fn only_what_predicts_is_kept() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_]);
    let keep = graph.placeholder::<f32>("keep", []);
    let w = graph.scope("layer", || graph.variable::<f32>("w", 2.0 * graph.ones::<f32>([2])));
    let seen = graph.state::<f32>("seen", 0);
    let dropped = x.random_like(Distribution::Uniform).less(keep).select(x, 0);
    let y = (dropped.if_training(x) * w).after([graph.group([seen.assign_add(1).named("tick")])]);

    let mut session = Session::new(&graph);
    session.run(graph.step([w.assign_add([1, 2])]), [])?;
    let model = reloaded(&Model::new(&mut session, [("x", x)], [("y", y)])?)?;
    session.set(w, [0, 0])?;

    assert_eq!(ops(&model), ["placeholder", "constant", "mul"]);
    for _ in 0..2 {
        assert_eq!(model.predict([("x", [1, 10])], "y")?, tensor![3f32, 40.]);
    }
    let weights = model.graph().find("layer/w").ok_or("the variable's name is lost")?.node()?;
    assert!(matches!(&weights.op, Op::Constant(value) if *value == tensor![3f32, 4.]));
    assert_eq!(format!("{:?} {:?}", model.inputs(), model.outputs()), "[x: f32 [?]] [y: f32 [2]]");
    assert_eq!(session.get(seen)?.item::<f32>()?, 0.0);
    Ok(())
}

#[test]
fn any_node_may_be_an_input_or_an_output() -> Outcome {
    let graph = Graph::new();
    let logit = graph.placeholder::<f32>("logit", []);
    let (noise, scale) = (graph.random_normal::<f32>([]), graph.variable::<f32>("scale", 3));
    let p = logit.sigmoid();
    let inputs = [("p", p), ("noise", noise), ("unused", logit)];
    let outputs = [("y", p.log() + scale * noise), ("p", p), ("scale", *scale)];
    let model = reloaded(&Model::new(&mut Session::new(&graph), inputs, outputs)?)?;
    let results = model.predict([("noise", 2), ("p", 1)], model.outputs())?;
    assert_eq!(results, [6f32, 1., 3.].map(Tensor::scalar));
    Ok(())
}

#[test]
fn the_logarithm_of_a_probability_stays_finite() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", []);
    let model = reloaded(&Model::new(&mut Session::new(&graph), [("x", x)], [("y", x.sigmoid().log())])?)?;
    assert_eq!(model.predict([("x", -200)], "y")?.item::<f32>()?, -200.0);
    Ok(())
}

#[test]
fn what_only_lends_its_shape_is_not_needed() -> Outcome {
    let graph = Graph::new();
    let (x, labels) = (graph.placeholder::<f32>("x", shape![_]), graph.placeholder::<f32>("labels", [2]));
    let table = graph.variable::<f32>("table", graph.random_normal::<f32>([1000, 100]));
    let y =
        labels.ones_like() + table.count(0).cast::<f32>() + x.random_like(Distribution::Normal).ones_like();
    let model = Model::new(&mut Session::new(&graph), [("x", x)], [("y", y)])?;
    assert!(model.to_bytes().len() < 2000);
    assert_eq!(reloaded(&model)?.predict([("x", [0, 0])], "y")?, tensor![1002f32, 1002.]);
    Ok(())
}

#[test]
fn assertions_survive_beside_assignments() -> Outcome {
    let graph = Graph::new();
    let (x, calls) = (graph.placeholder::<f32>("x", []), graph.state::<i64>("calls", 0));
    let y =
        x.sqrt().after([graph.group([calls.assign_add(1), x.assert(x.greater(0), "x must be positive")])]);
    let model = reloaded(&Model::new(&mut Session::new(&graph), [("x", x)], [("y", y)])?)?;
    assert_eq!(model.predict([("x", 4)], "y")?.item::<f32>()?, 2.0);
    assert_eq!(model.predict([("x", -4)], "y").unwrap_err().to_string(), "assert: x must be positive");
    Ok(())
}

struct Opaque;

impl CustomOp for Opaque {
    fn name(&self) -> &str {
        "opaque"
    }

    fn compute(&self, inputs: &[Tensor]) -> Result<Tensor, BoxError> {
        Ok(inputs[0].clone())
    }
}

#[test]
fn what_cannot_be_saved_is_named_with_its_line() {
    let graph = Graph::new();
    let (x, other) = (graph.placeholder::<f32>("x", [2]), graph.placeholder::<f32>("other", [2]));
    let state = graph.state::<f32>("state", [0, 0]);
    let mut session = Session::new(&graph);
    for (output, name, cause) in [
        (x + other, "`other`", "list it among"),
        (graph.custom(Opaque, [x]).relu(), "`opaque_", "custom op"),
        (x + graph.random_normal::<f32>([2]), "`random_normal_", "random numbers"),
        (state.assign_add(x).tanh(), "`assign_add_", "keeps no state"),
        (x.reshape([3]), "reshape", "do not fill"),
        (x.broadcast(vec![2; 65]), "`broadcast_", "limit of 64"),
    ] {
        assert_fails(Model::new(&mut session, [("x", x)], [("y", output)]), &[name, "freezing.rs:", cause]);
    }

    assert_fails(
        Model::new(&mut session, [("x", x), ("x", other)], [("y", x)]),
        &["two inputs are named `x`"],
    );
    assert_fails(Model::new(&mut session, [("x", x)], [("y", x), ("y", -x)]), &["two outputs are named `y`"]);
    assert_fails(
        Model::new(&mut session, [("a", x), ("b", x)], [("y", x)]),
        &["`x` is listed as two inputs"],
    );
    assert_fails(Model::new(&mut session, [("x", x)], []), &["no outputs"]);
    assert_fails(Model::new(&mut Session::new(&Graph::new()), [("x", x)], [("y", x)]), &["another graph"]);
}

#[test]
fn a_file_holds_the_attachments_and_nothing_added_to_the_graph_later() -> Outcome {
    let mut model = crate::network([2, 2, 2, 2])?;
    model.attach("scores", [0, 255]);
    model.attach("columns", "replaced");
    model.attach("columns", "größe");
    let bytes = model.to_bytes();
    model.graph().variable::<f32>("later", 0);

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.gradflow");
    model.save(&path)?;
    let loaded = Model::load(&path)?;
    assert_eq!(loaded.to_bytes(), bytes);
    assert!(loaded.attachments().eq([("columns", "größe".as_bytes()), ("scores", &[0, 255])]));
    assert_eq!(loaded.attachment("absent"), None);
    Ok(())
}
