use gradflow_graph::ndarray::Array1;
use gradflow_graph::{Graph, shape, tensor};
use gradflow_nn::{Apply, BatchNorm, Dense};
use gradflow_runtime::Session;
use gradflow_train::{WeightFile, save_weights};

use crate::support::{Outcome, Stateful, assert_fails, fixture, moons};

fn renamed() -> Outcome<WeightFile> {
    let file = WeightFile::read(fixture("linear.safetensors"))?;
    Ok(file.rename("fc.weight", "dense/weights").rename("fc.bias", "dense/bias"))
}

#[test]
fn a_linear_layer_that_python_wrote_loads_by_name() -> Outcome {
    let graph = Graph::new();
    let y = graph.constant::<f32>([[1, 10, 100]]).apply(Dense::new(2));
    let mut session = Session::new(&graph);
    let start = session.snapshot()?;
    let cases = [
        (WeightFile::read(fixture("linear.safetensors"))?, "no tensor for `dense/weights`, `dense/bias`"),
        (WeightFile::read(fixture("linear.safetensors"))?.allow_missing(), "no variable takes `fc.bias`"),
        (
            WeightFile::read(fixture("linear.safetensors"))?.allow_missing().allow_unused(),
            "none of its tensors",
        ),
        (renamed()?, "has shape [3, 2], but was given [2, 3]"),
        (renamed()?.transpose("fc.weight"), "no tensor `fc.weight`, only `dense/bias`, `dense/weights`"),
        (renamed()?.transpose("dense/bias"), "`dense/bias`: "),
        (renamed()?.rename("dense/bias", "dense/weights"), "two tensors would be named"),
    ];
    for (file, words) in cases {
        assert_fails(file.load_into(&mut session), words);
        assert_eq!(session.snapshot()?, start);
    }

    renamed()?.transpose("dense/weights").skip("dense/bias").allow_missing().load_into(&mut session)?;
    assert_eq!(session.eval(y, [])?, tensor![[321f32, 654.]]);
    renamed()?.transpose("dense/weights").load_into(&mut session)?;
    assert_eq!(session.eval(y, [])?, tensor![[321.5f32, 653.5]]);
    Ok(())
}

#[test]
fn every_type_widens_as_numpy_widens_it() -> Outcome {
    let file = WeightFile::read(fixture("dtypes.safetensors"))?.allow_unused();
    let load = |name: &str, count: usize| -> Outcome<String> {
        let graph = Graph::new();
        let variable = graph.variable::<f64>("loaded", Array1::<f64>::zeros(count));
        let mut session = Session::new(&graph);
        file.clone().rename(name, "loaded").load_into(&mut session)?;
        // As text, NaN equals itself and -0 differs from 0.
        Ok(format!("{:?}", session.get(variable)?.to_vec::<f64>()?))
    };
    let names: Vec<_> = file.names().filter_map(|name| name.strip_suffix(" widened")).collect();
    assert_eq!(names.len(), 11);
    for name in names {
        let count = if name.ends_with("f16") { 12 } else { 2 };
        assert_eq!(load(name, count)?, load(&format!("{name} widened"), count)?, "{name}");
    }
    assert_fails(load("complex", 1), "the type C64 is not supported");
    Ok(())
}

#[test]
fn saved_weights_fit_a_graph_without_the_optimizer() -> Outcome {
    let (mut run, data, folder) = (Stateful::new(4)?, moons(), tempfile::tempdir()?);
    let (weights, checkpoint) = (folder.path().join("weights"), folder.path().join("checkpoint"));
    run.trainer.fit(&data, run.settings(1, 9).checkpoint(&checkpoint))?;
    run.trainer.save_weights(&weights)?;

    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let hidden = x.apply(Dense::new(4).named("hidden")).apply(BatchNorm::new()).relu();
    let (probabilities, point) = (hidden.apply(Dense::new(2).named("head")).softmax(), [[0.3, 0.1]]);
    for file in [WeightFile::read(&weights)?, WeightFile::read(&checkpoint)?.allow_unused()] {
        let mut session = Session::new(&graph);
        file.load_into(&mut session)?;
        assert_eq!(session.eval(probabilities, [x.feed(point)])?, run.trainer.predict(point)?);
    }
    assert_fails(save_weights(&mut run.trainer.session, [], &weights), "no variables to save");
    assert_fails(WeightFile::read(fixture("generate.py")), "not a safetensors file");
    assert_fails(WeightFile::read(folder.path().join("absent")), "absent");
    Ok(())
}

#[test]
fn tensors_that_add_up_to_all_of_memory_are_refused() -> Outcome {
    const BYTES: u64 = u64::MAX / 8;
    let entry = |at: u64| {
        let offsets = [at * BYTES, (at + 1) * BYTES];
        format!(r#""t{at}":{{"dtype":"U8","shape":[{BYTES}],"data_offsets":{offsets:?}}}"#)
    };
    let header = format!("{{{}}}", Vec::from_iter((0..8).map(entry)).join(","));
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat())?;
    assert_fails(WeightFile::read(&file), "cut short");
    Ok(())
}
