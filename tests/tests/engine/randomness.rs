//! Random ops: their streams and their statistics. Bounds are five standard errors or more.

use gradflow::prelude::*;

use crate::support::*;

const DRAWS: usize = 200_000;

#[test]
fn other_nodes_do_not_shift_a_stream() -> Outcome {
    let draws = |crowded: bool| {
        let graph = Graph::with_seed(3);
        let others =
            crowded.then(|| graph.random_normal::<f32>([5]).sum() + graph.random_uniform::<f32>([4]));
        let (noise, mut session) = (graph.random_uniform::<f32>([5]), Session::new(&graph));
        [(); 2].map(|()| {
            session.run(others.as_slice(), []).unwrap();
            session.run(noise, []).unwrap()
        })
    };
    let [first, second] = draws(false);
    assert_ne!(first, second);
    assert_eq!(draws(true), [first, second]);
    Ok(())
}

#[test]
fn one_random_node_is_one_draw_in_a_call() -> Outcome {
    let graph = Graph::new();
    let noise = graph.random_normal::<f32>([100]);
    for options in every_configuration() {
        let (alone, used) = Session::with_options(&graph, options).run((noise, (noise * 2) - noise), [])?;
        assert_eq!(alone, used);
    }
    Ok(())
}

#[test]
fn looking_never_changes_training() -> Outcome {
    let model = Classifier::new(4, 8);
    let (mut watched, mut left_alone) = (Session::new(&model.graph), Session::new(&model.graph));
    let feeds = model.feeds(16);
    for _ in 0..3 {
        let (_, foreseen) = watched.eval((model.train, model.loss), &feeds)?;
        watched.eval_in(Mode::Training, model.logits, &feeds)?;
        watched.run(model.logits, &feeds)?;
        watched.profile(model.train, &feeds)?;
        assert_close(&watched.run((model.train, model.loss), &feeds)?.1, foreseen, 1e-6);
        left_alone.run((model.train, model.loss), &feeds)?;
    }
    assert_eq!(state_bits(&mut watched), state_bits(&mut left_alone));
    Ok(())
}

#[test]
fn draws_have_their_distributions_moments_and_no_correlation() -> Outcome {
    let graph = Graph::new();
    let mut session = Session::new(&graph);
    let uniform = [graph.random_uniform::<f32>([DRAWS]), graph.random_uniform::<f64>([DRAWS])];
    let normal = [graph.random_normal::<f32>([DRAWS]), graph.random_normal::<f64>([DRAWS])];
    let truncated = [graph.truncated_normal::<f32>([DRAWS]), graph.truncated_normal::<f64>([DRAWS])];
    for (draws, range, [mean, variance, kurtosis]) in [
        (uniform, 0.0..1.0, [0.5, 1.0 / 12.0, 1.8]),
        (normal, -7.0..7.0, [0.0, 1.0, 3.0]),
        (truncated, -2.0..2.0, [0.0, 0.773_741, 2.365_537]),
    ] {
        for draw in draws {
            let [first, second] = [(); 2].map(|()| session.run(draw, []).unwrap().to_vec::<f64>().unwrap());
            assert!(first.iter().all(|x| range.contains(x)));
            let standard = |x: f64| (x - mean) / f64::sqrt(variance);
            let moment = |power| first.iter().map(|&x| standard(x).powi(power)).sum::<f64>() / DRAWS as f64;
            let correlation = |other: &[f64]| {
                first.iter().zip(other).map(|(&a, &b)| standard(a) * standard(b)).sum::<f64>() / DRAWS as f64
            };
            let errors = [
                moment(1),
                moment(2) - 1.0,
                (moment(4) - kurtosis) / 7.0,
                correlation(&first[1..]),
                correlation(&second),
            ];
            assert!(errors.iter().all(|error| error.abs() < 0.016), "{draw}: {errors:?}");
        }
    }
    Ok(())
}

#[test]
fn categorical_draws_follow_the_softmax() -> Outcome {
    let graph = Graph::new();
    let logits = graph.constant::<f32>([1.0, 0.0, 2.0, 7.0]).log().broadcast([DRAWS, 4]) + 50;
    let shares = Session::new(&graph).run(logits.random_categorical().one_hot::<f64>(4).mean_over(0), [])?;
    assert_close(&shares, [0.1, 0.0, 0.2, 0.7], 0.005);
    assert_eq!(shares.as_slice::<f64>()?[1], 0.0);
    Ok(())
}
