//! Layers, initializers, penalties and accuracy.

use gradflow::prelude::*;

use crate::support::*;

#[test]
fn dense_works_on_the_last_axis_at_any_rank() -> Outcome {
    let graph = Graph::new();
    let layer = Dense::new(2).weights(tensor![[1, 2], [3, 4], [5, 6]]).bias(Init::Constant(0.5));
    let row = graph.constant::<f64>([1, 0, -1]);
    let mut session = Session::new(&graph);
    assert_close(&session.run(row.apply(&layer), [])?, [-3.5; 2], 0.0);
    assert_close(&session.run(row.broadcast([4, 5, 3]).apply(&layer), [])?, [[[-3.5; 2]; 5]; 4], 0.0);
    assert_eq!(graph.variables(), layer.variables());
    Ok(())
}

#[test]
fn a_layer_applied_twice_shares_its_weights_and_sums_their_gradients() -> Outcome {
    let graph = Graph::new();
    let layer = Dense::new(1).weights(Init::Constant(3.0)).without_bias();
    let y = graph.constant::<f32>([[2]]).apply(&layer).apply(&layer);
    let [weights] = layer.variables()[..] else { panic!("{:?}", layer.variables()) };
    assert_eq!(
        Session::new(&graph).run([y, gradient(y, weights)?], [])?,
        [tensor![[18f32]], tensor![[12f32]]]
    );
    Ok(())
}

#[test]
fn sequential_equals_its_layers_in_turn() -> Outcome {
    let network =
        Sequential::new().then(Dense::new(6)).map(Expr::tanh).then(Dropout::rate(0.5)).then(Dense::new(2));
    let by_hand = |x: Expr| x.apply(Dense::new(6)).tanh().apply(Dropout::rate(0.5)).apply(Dense::new(2));
    let output = |build: &dyn Fn(Expr) -> Expr| {
        let graph = Graph::new();
        let y = build(graph.ones::<f32>([3, 4]));
        (Session::new(&graph).run_in(Mode::Training, y, []).unwrap(), graph)
    };
    let (got, graph) = output(&|x| x.apply(&network));
    assert_eq!(got, output(&by_hand).0);
    assert_eq!((network.variables().len(), network.variables()), (4, graph.variables()));
    Ok(())
}

#[test]
fn dropout_follows_the_call_unless_its_use_overrides_it() -> Outcome {
    let graph = Graph::new();
    let (ones, network) = (graph.ones::<f32>([100]), Sequential::new().then(Dropout::rate(0.5)));
    let drops =
        [Mode::Auto, Mode::Training, Mode::Predicting].map(|mode| !ones.apply_in(mode, &network).all());
    let mut session = Session::new(&graph);
    assert_eq!(session.run(drops, [])?, [false, true, false].map(Tensor::scalar));
    assert_eq!(session.run_in(Mode::Training, drops, [])?, [true, true, false].map(Tensor::scalar));

    let keep = graph.placeholder::<f32>("keep", []);
    let y = ones.apply(Dropout::keep_probability(keep));
    assert_close(&session.run(y, [])?, [1; 100], 0.0);
    assert_close(&session.run_in(Mode::Training, y.max(), [keep.feed(0.25)])?, 4, 0.0);
    assert_fails_with(session.run_in(Mode::Training, y, [keep.feed(0)]), &["dropout", "above 0"]);
    Ok(())
}

#[test]
fn initializers_have_their_stated_mean_variance_and_range() -> Outcome {
    let (fan_in, fan_out) = (2.0 * 200.0, 2.0 * 300.0);
    let (glorot, he) = (2.0 / (fan_in + fan_out), 2.0 / fan_in);
    let graph = Graph::new();
    // The last column is the furthest value, in standard deviations.
    let (uniform, normal) = (1.72..1.74, 3.5..6.5);
    for (init, mean, variance, reach) in [
        (Init::Uniform(1.0, 4.0), 2.5, 0.75, &uniform),
        (Init::Normal(0.1), 0.0, 0.01, &normal),
        (Init::TruncatedNormal(0.1), 0.0, 0.007_737, &(2.26..2.28)),
        (Init::GlorotUniform, 0.0, glorot, &uniform),
        (Init::GlorotNormal, 0.0, glorot, &normal),
        (Init::HeUniform, 0.0, he, &uniform),
        (Init::HeNormal, 0.0, he, &normal),
        (Init::LecunNormal, 0.0, 1.0 / fan_in, &normal),
    ] {
        let standard = (graph.variable::<f32>("w", init.sample::<f32>(&graph, [2, 200, 300])) - mean)
            / f64::sqrt(variance);
        let found =
            Session::new(&graph).run([standard.mean(), standard.variance(), standard.abs().max()], [])?;
        let [mean, variance, furthest] = found.map(|value| value.item::<f64>().unwrap());
        assert!(mean.abs() < 0.015 && (variance - 1.0).abs() < 0.021, "{init:?}: {mean} {variance}");
        assert!(reach.contains(&furthest), "{init:?}: {furthest}");
    }
    Ok(())
}

#[test]
fn losses_penalties_and_accuracy_have_their_values() -> Outcome {
    let graph = Graph::new();
    let p = graph.constant::<f64>([[0.25, 0.75], [0.5, 0.5], [0.875, 0.125]]);
    let one_hot = [[0, 1], [0, 1], [1, 0]];
    let surprise = -(0.75f64 * 0.5 * 0.875).ln();
    for (y, want) in [
        (p.mse(one_hot), 0.109_375),
        (p.cross_entropy(one_hot).sum(), surprise),
        (p.binary_cross_entropy(one_hot).sum(), 2.0 * surprise),
        ((p - 0.5).l1_loss(), 1.25),
        ((p - 0.5).l2_loss(), 0.203_125),
        (p.accuracy([1, 1, 0]), 2.0 / 3.0),
        (p.accuracy(one_hot), 2.0 / 3.0),
        (p.accuracy(p), 1.0),
    ] {
        assert_close(&Session::new(&graph).run(y, [])?, want, 1e-14);
    }
    Ok(())
}
