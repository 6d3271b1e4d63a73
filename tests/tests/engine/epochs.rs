//! `run_epoch` is a loop of `run`, bit for bit.

use gradflow::ndarray::{Array1, Axis};
use gradflow::prelude::*;

use crate::support::*;

const ROWS: usize = 70;

#[test]
fn an_epoch_equals_a_loop_of_calls() -> Outcome {
    let model = Classifier::new(5, 20);
    let (features, labels) = model.data(ROWS);
    let labels = Array1::from(labels);
    let borrowed = [model.x.feed(&features), model.labels.feed(&labels)];
    let converted =
        [model.x.feed(features.mapv(f64::from)), model.labels.feed(labels.mapv(|label| label as u8))];
    let correct = model.logits.argmax(1).equal(model.labels.cast::<i64>());
    let fetches = [model.train, model.loss, model.logits, correct, model.x.count(0), model.x];

    for (size, epoch, taken) in [
        (10, Epoch::batches_of(10), ROWS),
        (32, Epoch::batches_of(32), ROWS),
        (100, Epoch::batches_of(100), ROWS),
        (1, Epoch::batches_of(1).shuffled(1), ROWS),
        (23, Epoch::batches_of(23).shuffled(2), ROWS),
        (32, Epoch::batches_of(32).shuffled(3).drop_remainder(), 64),
        (80, Epoch::batches_of(80).rows((0..90).map(|row| row * 11 % ROWS).collect()), 90),
    ] {
        let (mut looped, mut want) = (Session::new(&model.graph), fetches.map(|_| Vec::new()));
        for rows in epoch.order(ROWS)[..taken].chunks(size) {
            let batch = [
                model.x.feed(features.select(Axis(0), rows)),
                model.labels.feed(labels.select(Axis(0), rows)),
            ];
            want.iter_mut().zip(looped.run(fetches, batch)?).for_each(|(all, step)| all.extend(bits(&step)));
        }
        for feeds in [&borrowed, &converted] {
            let mut session = Session::new(&model.graph);
            let got = session.run_epoch(fetches, feeds, &epoch)?;
            assert_eq!([got[1].dims(), got[2].dims()], [&[taken.div_ceil(size)][..], &[taken, 3]]);
            assert_eq!(got.each_ref().map(bits), want, "{epoch:?}");
            assert_eq!(state_bits(&mut session), state_bits(&mut looped), "{epoch:?}");
        }
    }
    Ok(())
}

#[test]
fn a_shuffle_takes_each_row_once_and_favours_no_order() {
    let mut counts = std::collections::BTreeMap::<Vec<usize>, usize>::new();
    (0..6000).for_each(|seed| *counts.entry(Epoch::batches_of(1).shuffled(seed).order(3)).or_default() += 1);
    assert!(counts.keys().eq(&[[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]));
    assert!(counts.values().all(|count| count.abs_diff(1000) < 150), "{counts:?}");
}

#[test]
fn scalar_and_unbatched_feeds_reach_every_step_whole() -> Outcome {
    let graph = Graph::new();
    let [x, weights] = ["x", "weights"].map(|name| graph.placeholder::<f32>(name, shape![_]));
    let offset = graph.placeholder::<f32>("offset", []);
    let (y, feeds) =
        (x * weights.sum() + offset, [x.feed([1, 2, 3]), weights.feed([4, 6]), offset.feed(0.5)]);
    let (mut session, pairs) = (Session::new(&graph), Epoch::batches_of(2));
    assert_fails_with(session.run_epoch(y, &feeds, &pairs), &["`x` has 3 rows", "`weights` has 2"]);
    assert_eq!(session.run_epoch(y, &feeds, &pairs.unbatched(weights))?, tensor![10.5f32, 20.5, 30.5]);
    Ok(())
}

#[test]
fn the_steps_before_an_error_stand() -> Outcome {
    let model = Classifier::new(5, 20);
    let (features, labels) = model.data(ROWS);
    for epoch in [Epoch::batches_of(8), Epoch::batches_of(8).shuffled(1)] {
        let order = epoch.order(ROWS);
        let mut three_steps = Session::new(&model.graph);
        three_steps.run_epoch(model.train, model.feeds(ROWS), &epoch.clone().rows(order[..24].to_vec()))?;

        let row = order[27];
        for (label, cause) in
            [(7.0, format!("label 7 in row {row} ")), (0.5, format!("0.5 at position {row} "))]
        {
            let mut damaged: Vec<f64> = labels.iter().map(|&label| label.into()).collect();
            damaged[row] = label;
            let (mut session, feeds) =
                (Session::new(&model.graph), [model.x.feed(&features), model.labels.feed(damaged)]);
            assert_fails_with(session.run_epoch(model.train, feeds, &epoch), &["step 3", &cause]);
            assert_eq!(state_bits(&mut session), state_bits(&mut three_steps));
        }
    }
    Ok(())
}

#[test]
fn an_epoch_that_cannot_be_cut_takes_no_step() -> Outcome {
    let graph = Graph::new();
    let (x, total) = (graph.placeholder::<f32>("x", shape![_]), graph.variable::<f32>("total", 0));
    let (add, feeds, mut session) = (total.assign_add(x.sum()), [x.feed([1, 2, 3])], Session::new(&graph));
    let pairs = Epoch::batches_of(2);
    for (fetch, epoch, cause) in [
        (x, Epoch::batches_of(0), "the batch size is 0"),
        (x, Epoch::batches_of(4).drop_remainder(), "3 rows make no batch of 4"),
        (x, pairs.clone().rows(vec![0, 3]), "outside 0..3"),
        (x, pairs.clone().unbatched(x), "no feed has rows"),
        (x.reshape([2]), pairs.clone(), "do not fill [2]"),
        (x.expand_dims(0), pairs, "cannot be joined"),
    ] {
        assert_fails_with(session.run_epoch((add, fetch), &feeds, &epoch), &[cause]);
    }
    assert_eq!(session.get(total)?.item::<f32>()?, 0.0);
    Ok(())
}

#[test]
fn a_bad_index_in_a_feed_that_is_not_cut_keeps_its_own_row() {
    let graph = Graph::new();
    let (x, picks) = (graph.placeholder::<f32>("x", shape![_]), graph.placeholder::<i32>("picks", [2]));
    let epoch = Epoch::batches_of(3).rows(vec![5, 4, 3]).unbatched(picks);
    let outcome =
        Session::new(&graph).run_epoch(x.gather(picks, 0), [x.feed([0; 6]), picks.feed([0, 9])], &epoch);
    assert_fails_with(outcome, &["index 9 in row 1 "]);
}
