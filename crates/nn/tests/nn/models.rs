use gradflow_graph::{Expr, Graph, Mode, shape, tensor};
use gradflow_nn::*;
use gradflow_runtime::Session;

use crate::{ROWS, Result, assert_close, assert_refused, value_of};

fn network(hidden: usize) -> Sequential {
    Sequential::new().then(Dense::new(hidden)).then(BatchNorm::new()).map(Expr::gelu).then(Dense::new(1))
}

#[test]
fn summaries_list_each_variable_once() -> Result {
    let (graph, model) = (Graph::new(), network(16));
    assert_eq!(model.summary()?.to_string(), "no variables; a layer has none until it is applied");
    let x = graph.placeholder::<f32>("x", shape![_, 3]);
    let seed = graph.variable::<f32>("seed", 2);
    let y = x.apply(&model) + (-x).apply(&model) * graph.variable::<f32>("gain", seed);
    let expected = "\
input x: f32 [?, 3]
layer       variable  type         parameters
dense       weights   f32 [3, 16]          48
            bias      f32 [16]             16
batch_norm  scale     f32 [16]             16
            shift     f32 [16]             16
            mean      f32 [16]             16  not trained
            variance  f32 [16]             16  not trained
dense_1     weights   f32 [16, 1]          16
            bias      f32 [1]               1
-           gain      f32 []                1
output: f32 [?, 1]
parameters: 146, trainable: 114";
    assert_eq!(Summary::of(y)?.to_string(), expected);
    assert_eq!((model.summary()?.parameters(), model.summary()?.trainable_parameters()), (145, 113));
    assert_eq!(variables_of(x.apply(&model))?, model.variables());
    assert!(Summary::of(y.matmul([[1], [2]])).is_err());
    Ok(())
}

#[test]
fn a_copy_takes_running_statistics_too() -> Result {
    let (graph, online, target) = (Graph::new(), network(4), network(4));
    let x = graph.placeholder::<f32>("x", shape![_, 3]);
    let outputs = [x.apply(&online), x.apply(&target)];
    let (mut session, feeds) = (Session::new(&graph), [x.feed(ROWS)]);
    session.run_in(Mode::Training, outputs[0], &feeds)?;
    let [source, before] = session.eval(outputs, &feeds)?;
    assert_ne!(source, before);

    session.run(copy_weights(online.variables(), target.variables())?, [])?;
    assert_eq!(session.eval(outputs, &feeds)?, [source.clone(), source]);
    Ok(())
}

#[test]
fn blending_moves_floats_part_of_the_way_and_copies_the_rest() -> Result {
    let graph = Graph::new();
    let from = [graph.variable::<f64>("w", [8, -8]), graph.state::<i64>("count", 7)];
    let to = [graph.variable::<f64>("w", [0, 8]), graph.state::<i64>("count", 0)];
    let blend = blend_weights([from, from].concat(), [to, to].concat(), 0.25)?;
    let mut session = Session::new(&graph);
    for expected in [[2.0, 4.0], [3.5, 1.0]] {
        session.run(blend, [])?;
        assert_close(session.get(to[0])?, &expected);
    }
    assert_eq!(session.get(to[1])?.item::<i64>()?, 7);

    session.set(to[0], [f64::NAN, 1e300])?;
    session.run(copy_weights(from, to)?, [])?;
    assert_eq!(session.get(to[0])?, tensor![8f64, -8.]);
    Ok(())
}

#[test]
fn mismatched_models_are_refused() {
    let (graph, other, narrow, wide) = (Graph::new(), Graph::new(), network(4), network(5));
    let x = graph.placeholder::<f32>("x", shape![_, 3]);
    x.apply(&narrow);
    assert_refused(copy_weights(narrow.variables(), wide.variables()), "none until it is applied");
    x.apply(&wide);
    let misfit = "dense/weights: f32 [3, 4] does not fit dense_2/weights: f32 [3, 5]";
    assert_refused(copy_weights(narrow.variables(), wide.variables()), misfit);
    assert_refused(
        copy_weights(narrow.variables(), narrow.trainable_variables()),
        "8 variables and the target 6",
    );

    let [a, b, c] = ["a", "b", "c"].map(|name| graph.variable::<f32>(name, 0));
    assert_refused(copy_weights([a, b], [c, c]), "would take both");
    assert_refused(copy_weights([other.variable::<f32>("a", 0)], [a]), "another graph");
    assert_refused(blend_weights([a], [b], f64::NAN), "from 0 to 1");
}

#[test]
fn a_custom_layer_shares_its_weights_and_passes_its_mode_inward() -> Result {
    let dropout = Dropout::rate(0.5);
    let gain = Custom::new("gain", move |x, layer| {
        Ok(layer.apply(x, &dropout) * layer.weight("factor", [layer.features()?], Init::Constant(3.0))?)
    });
    let graph = Graph::new();
    let x = graph.ones::<f32>([64]);
    assert_close(value_of(x.apply(&gain).apply(&gain), &[])?, &[9.0; 64]);
    assert_close(value_of(x.apply_in(Mode::Training, &gain).max(), &[])?, &[6.0]);
    assert_eq!((graph.variables(), gain.variables()[0].name()?), (gain.variables(), "gain/factor".into()));
    Ok(())
}

#[test]
fn a_custom_layers_mistakes_name_it_and_the_line_that_applies_it() {
    let picky = Custom::new("picky", |x, layer| match layer.features()? {
        1 => Ok(x * layer.weight("one", [], Init::Zeros)?),
        2 => Ok(x * layer.weight("two", [], Init::Zeros)?),
        _ => Err("too wide".into()),
    });
    let graph = Graph::new();
    let apply = |width: usize| graph.ones::<f32>([width]).apply(&picky).check();
    assert_refused(apply(3), &format!("picky at {}:{}: too wide", file!(), line!() - 1));
    assert!(apply(1).is_ok());
    assert_refused(apply(2), "first use did not make `two`");
}
