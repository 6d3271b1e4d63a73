//! What steps allocate and keep. A binary of its own, since it replaces the allocator.

// Only this thread is counted, and these models are too small to leave it.
use allocation_counter::measure;
use gradflow::ndarray::Array2;
use gradflow::prelude::*;

/// A session, the features and labels to feed, and a training step with its loss.
fn small_model() -> (Session, [Expr; 2], (Expr, Expr)) {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 4]);
    let labels = graph.placeholder::<i32>("labels", shape![_]);
    let logits = x.apply(Dense::new(16)).tanh().apply(Dropout::rate(0.1)).apply(Dense::new(3));
    let loss = logits.sparse_softmax_cross_entropy(labels).mean();
    (Session::new(&graph), [x, labels], (Adam::new(0.01).minimize(loss).unwrap(), loss))
}

#[test]
fn a_hundred_thousand_steps_allocate_nothing() {
    let (mut session, [x, labels], fetches) = small_model();
    let mut prepared = session.prepare(fetches).unwrap();
    // The features are borrowed and the labels converted.
    let (features, classes) = (Array2::<f32>::ones((8, 4)), vec![1u8; 8]);
    let mut step = |number: usize| {
        let feeds = [x.feed(&features), labels.feed(&classes)];
        let outcome = match number % 2 {
            0 => prepared.run(&mut session, feeds),
            _ => session.run(fetches, feeds),
        };
        assert!(outcome.unwrap().1.item::<f32>().unwrap().is_finite());
    };
    assert!(measure(|| step(0)).count_total > 0, "compiling was not counted");
    assert_eq!(measure(|| (0..100_000).for_each(step)).count_total, 0);
}

#[test]
fn an_epoch_allocates_no_more_for_more_steps() {
    let (mut session, [x, labels], fetches) = small_model();
    let (features, classes) = (Array2::<f32>::ones((8000, 4)), vec![1u8; 8000]);
    let feeds = [x.feed(&features), labels.feed(&classes)];
    let mut allocations = |rows| {
        let epoch = Epoch::batches_of(8).rows((0..rows).rev().collect());
        measure(|| _ = session.run_epoch(fetches, &feeds, &epoch).unwrap()).count_total
    };
    allocations(80);
    assert_eq!(allocations(8000), allocations(80));
}

#[test]
fn ten_thousand_batch_sizes_keep_a_flat_heap() {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_]);
    let (y, mut session, ones) = ((x - x.mean()).square().sum(), Session::new(&graph), vec![1f32; 10_000]);
    let mut kept_after = |sizes: std::ops::Range<usize>| {
        measure(|| sizes.rev().for_each(|size| _ = session.run(y, [x.feed(&ones[..size])]).unwrap()))
            .bytes_current
    };
    let (first_hundred, rest) = (kept_after(9900..10_000), kept_after(0..9900));
    assert!(rest < first_hundred / 10, "{first_hundred} bytes, then {rest} more");
    assert_eq!((session.plans_compiled(), session.plans_kept()), (10_000, 64));
}

#[test]
fn dropped_models_leave_nothing_behind() {
    let train = || {
        let (mut session, [x, labels], fetches) = small_model();
        session.run(fetches, [x.feed([[1; 4]]), labels.feed([1])]).unwrap();
    };
    train();
    // The registry of graphs is shared with other threads, and may grow by a node of its tree.
    let kept = measure(|| (0..200).for_each(|_| train())).bytes_current;
    assert!(kept < 1000, "{kept} bytes");
}
