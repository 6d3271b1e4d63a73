//! Feeds, state, and what one call does.

use gradflow::graph::Values;
use gradflow::ndarray::Array2;
use gradflow::prelude::*;

use crate::support::*;

#[test]
fn a_feed_may_be_any_primitive_type() -> Outcome {
    let graph = Graph::new();
    let mut session = Session::new(&graph);
    let targets = [
        graph.placeholder::<f32>("x", [2]),
        graph.placeholder::<f64>("x", [2]),
        graph.placeholder::<i32>("x", [2]),
        graph.placeholder::<i64>("x", [2]),
        graph.placeholder::<bool>("x", [2]),
    ];
    macro_rules! one_and_zero {
        ($($type:ty)*) => { [Values::from([true, false]), $(Values::from([1 as $type, 0 as $type])),*] };
    }
    for values in one_and_zero!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64) {
        for x in targets {
            let got = session.run(x, [x.feed(&values)])?;
            assert_eq!((got.dtype(), got.to_vec::<i32>()?), (x.dtype()?, vec![1, 0]));
        }
    }
    let [single, _, narrow, wide, flag] = targets;
    assert_eq!(session.run(single, [single.feed([0.1f64, 1e300])])?, tensor![0.1f32, f32::INFINITY]);
    assert_eq!(session.run(wide + 1, [wide.feed([i64::MAX - 1, 0])])?, tensor![i64::MAX, 1]);
    assert_fails_with(session.run(narrow, [narrow.feed([0, 1i64 << 31])]), &["2147483648", "position 1"]);
    assert_fails_with(session.run(wide, [wide.feed([f64::NAN, 0.0])]), &["NaN"]);
    assert_fails_with(session.run(flag, [flag.feed([0f32, 2.0])]), &["not a bool"]);
    Ok(())
}

#[test]
fn a_contiguous_feed_is_borrowed() {
    let array = Array2::<f32>::zeros((5, 3));
    let feed = Graph::new().placeholder::<f32>("x", shape![_, 3]).feed(&array);
    assert_eq!(feed.values.as_slice::<f32>().unwrap().as_ptr(), array.as_ptr());
}

#[test]
fn only_the_needed_placeholders_are_fed_and_any_node_may_be() -> Outcome {
    let graph = Graph::new();
    let [x, unused] = ["x", "unused"].map(|name| graph.placeholder::<f32>(name, []));
    let p = x.sigmoid();
    let mut session = Session::new(&graph);
    assert_close(&session.run(p, [x.feed(0)])?, 0.5, 0.0);
    assert_close(&session.run(p, [unused.feed(1), x.feed(0)])?, 0.5, 0.0);
    // The stable form of this log skips `p`, which must not hide the feed or the gradient.
    assert_close(&session.run(p.log(), [p.feed(1)])?, 0, 0.0);
    assert_close(&session.run(gradient(p.log(), p)?, [x.feed(0)])?, 2, 1e-6);
    Ok(())
}

#[test]
fn clones_resets_reads_and_writes_compile_nothing_more() -> Outcome {
    let model = Classifier::new(4, 8);
    let (mut session, feeds) = (Session::new(&model.graph), model.feeds(16));
    let start = state_bits(&mut session);
    session.run(model.train, &feeds)?;
    let (compiled, after_one_step) = (session.plans_compiled(), state_bits(&mut session));

    let mut clone = session.clone();
    clone.run(model.train, &feeds)?;
    assert_eq!(state_bits(&mut session), after_one_step);
    session.run(model.train, &feeds)?;
    assert_eq!(state_bits(&mut session), state_bits(&mut clone));

    clone.reset(8);
    assert_ne!(state_bits(&mut clone), start);
    clone.reset(model.graph.seed());
    clone.run(model.train, &feeds)?;
    assert_eq!(state_bits(&mut clone), after_one_step);

    clone.set("dense_1/bias", [1, 2, 3])?;
    assert_eq!(clone.get("dense_1/bias")?, tensor![1f32, 2., 3.]);
    assert_ne!(session.get("dense_1/bias")?, tensor![1f32, 2., 3.]);
    assert_eq!(session.plans_compiled(), compiled);
    Ok(())
}

#[test]
fn a_starting_value_reads_other_starting_values_whenever_it_is_needed() -> Outcome {
    let graph = Graph::new();
    let w = graph.variable::<f32>("w", graph.random_normal::<f32>([3]));
    let mut session = Session::new(&graph);
    let start = session.get(w)?;
    session.run(w.assign_add(1), [])?;
    assert_eq!(session.get(graph.state::<f32>("shadow", w))?, start);
    Ok(())
}

#[test]
fn variables_of_every_dtype_and_of_no_elements_can_be_assigned() -> Outcome {
    let graph = Graph::new();
    let (flags, count) =
        (graph.state::<bool>("flags", [true, false]), graph.state::<i64>("count", 1i64 << 60));
    let empty = graph.variable::<f64>("empty", graph.zeros::<f64>([0, 2]));
    let mut session = Session::new(&graph);
    let update =
        (flags.assign(graph.range::<f64>(2).greater(0) | !flags), count.assign_add(1), empty.assign_sub(1));
    session.run(update, [])?;
    assert_eq!(session.get(flags)?, tensor![false, true]);
    assert_eq!(session.get(count)?.item::<i64>()?, (1 << 60) + 1);
    assert_eq!(session.get(empty)?.dims(), [0, 2]);
    Ok(())
}

#[test]
fn additions_to_one_variable_combine_and_other_assignments_conflict() -> Outcome {
    let graph = Graph::new();
    let w = graph.variable::<f32>("w", [10, 20]);
    let mut session = Session::new(&graph);
    let once = w.assign_add(3);
    session.run((once, once, w.assign_add(3), w.assign_sub([1, 2])), [])?;
    assert_eq!(session.get(w)?, tensor![15f32, 24.]);
    for other in [w.assign([1, 1]), w.assign_add(1), w.assign_rows([0], [1])] {
        assert_fails_with(session.run((w.assign([0, 0]), other), []), &["already assigns to `w`"]);
    }
    assert_eq!(session.get(w)?, tensor![15f32, 24.]);
    Ok(())
}

#[test]
fn a_failed_call_changes_nothing_even_if_the_check_reads_the_update() -> Outcome {
    let graph = Graph::new();
    let (w, index) = (graph.variable::<f32>("w", [[1, 2], [3, 4]]), graph.placeholder::<i32>("index", [1]));
    let other = graph.variable::<f32>("other", [[0; 2]; 2]);
    let updated = w.assign(w * 2 + graph.random_uniform::<f32>([2, 2]));
    for late_failure in [
        updated.gather(index, 0),
        updated.assert(updated.sum().less(index.cast::<f32>()), "too large"),
        other.assign_rows(index, updated.slice(0, ..1)),
    ] {
        for options in every_configuration() {
            let mut session = Session::with_options(&graph, options);
            let mut untouched = session.clone();
            assert!(session.run((updated, late_failure), [index.feed([2])]).is_err());
            assert_eq!(state_bits(&mut session), state_bits(&mut untouched));
            assert_eq!(session.run(updated, [])?, untouched.run(updated, [])?);
        }
    }
    Ok(())
}

#[test]
fn a_call_is_training_only_if_it_runs_a_step_or_says_so() -> Outcome {
    let graph = Graph::new();
    let (w, only_for_training) = (graph.variable::<f32>("w", 1), graph.placeholder::<f32>("noise", []));
    let (train, training) = (GradientDescent::new(0.1).minimize(w.square())?, graph.training());
    let mut session = Session::new(&graph);
    assert!(session.run((training, train), [])?.0.item::<bool>()?);
    assert!(session.run((training, graph.group([train])), [])?.0.item::<bool>()?);
    assert!(!session.run((training, w.assign(0)), [])?.0.item::<bool>()?);
    assert!(session.run_in(Mode::Training, training, [])?.item::<bool>()?);
    assert!(!session.run_in(Mode::Predicting, (training, train), [])?.0.item::<bool>()?);

    let forked = (w * only_for_training).if_training(w * 5);
    assert_close(&session.run(gradient(forked, w)?, [])?, 5, 0.0);
    assert_close(&session.run_in(Mode::Training, gradient(forked, w)?, [only_for_training.feed(2)])?, 2, 0.0);
    Ok(())
}

#[test]
fn a_prepared_step_equals_run_at_any_size_and_in_any_session() -> Outcome {
    let model = Classifier::new(4, 8);
    let mut step = Session::new(&model.graph).prepare((model.train, model.loss))?;
    for _ in 0..2 {
        let (mut prepared, mut plain) = (Session::new(&model.graph), Session::new(&model.graph));
        for rows in [16, 16, 3, 16] {
            let feeds = model.feeds(rows);
            assert_eq!(step.run(&mut prepared, &feeds)?, plain.run((model.train, model.loss), &feeds)?);
        }
        assert_eq!(state_bits(&mut prepared), state_bits(&mut plain));
    }
    Ok(())
}
