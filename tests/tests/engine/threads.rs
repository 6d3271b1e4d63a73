//! Threads change how long a call takes, and nothing else.

use std::sync::mpsc;

use gradflow::ndarray::s;
use gradflow::prelude::*;
use gradflow::runtime::Threads;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::support::*;

#[test]
fn one_seed_gives_the_same_bits_at_any_thread_count() -> Outcome {
    let model = Classifier::new(200, 300);
    let plan = Session::new(&model.graph).plan(model.train, model.feeds(128))?;
    assert!(plan.kernels().iter().any(|kernel| kernel.shared), "too small to use threads: {plan}");

    let train = |count, threads| {
        let (mut session, feeds) = (Session::new(&model.graph), model.feeds(700));
        session.set_threads(threads);
        ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(|| {
            let epoch = |seed| Epoch::batches_of(128).shuffled(seed);
            let losses =
                [0, 1].map(|seed| session.run_epoch((model.train, model.loss), &feeds, &epoch(seed)));
            (losses.map(|losses| bits(&losses.unwrap().1)), state_bits(&mut session))
        })
    };
    let alone = train(2, Threads::Caller);
    for count in [1, 2, 5] {
        assert!(train(count, Threads::Pool) == alone, "{count} threads");
    }
    Ok(())
}

#[test]
fn earlier_calls_do_not_change_the_bits() -> Outcome {
    let model = Classifier::new(200, 300);
    let (mut fresh, mut used) = (Session::new(&model.graph), Session::new(&model.graph));
    used.run(model.logits, [model.x.feed([[0; 200]; 128])])?;
    used.run(model.logits, model.feeds(500))?;
    assert_eq!(
        bits(&used.run(model.logits, model.feeds(128))?),
        bits(&fresh.run(model.logits, model.feeds(128))?)
    );
    Ok(())
}

#[test]
fn a_row_agrees_with_itself_in_any_batch() -> Outcome {
    let model = Classifier::new(200, 300);
    let (mut session, (features, _)) = (Session::new(&model.graph), model.data(600));
    let all = session.run(model.logits, [model.x.feed(&features)])?;
    for rows in [1, 2, 15, 16, 33, 257] {
        let few = session.run(model.logits, [model.x.feed(features.slice(s![..rows, ..]))])?;
        assert_close(&few, all.view::<f32>()?.slice(s![..rows, ..]), 1e-5);
    }
    Ok(())
}

#[test]
fn small_work_stays_on_the_calling_thread() -> Outcome {
    for width in [8, 16, 32, 64] {
        let model = Classifier::new(width, width);
        let plan = Session::new(&model.graph).plan(model.train, model.feeds(32))?;
        assert!(plan.kernels().iter().all(|kernel| !kernel.shared), "width {width}: {plan}");
    }
    Ok(())
}

#[test]
fn a_call_never_waits_for_a_busy_pool() -> Outcome {
    let model = Classifier::new(200, 300);
    let pool = ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let ((began, has_begun), (finish, has_finished)) = (mpsc::channel(), mpsc::channel());
    pool.spawn(move || {
        began.send(()).unwrap();
        has_finished.recv().unwrap()
    });
    has_begun.recv().unwrap();
    let busy = pool.install(|| Session::new(&model.graph).run(model.logits, model.feeds(256)));
    finish.send(()).unwrap();
    assert_eq!(busy?, Session::new(&model.graph).run(model.logits, model.feeds(256))?);
    Ok(())
}

#[test]
fn a_thousand_seeds_in_parallel_compile_once() {
    let model = Classifier::new(4, 8);
    let feeds = model.feeds(16);
    let train = |session: &Session, seed| {
        let mut session = session.clone();
        session.reset(seed);
        [(); 3].map(|()| bits(&session.run((model.train, model.loss), &feeds).unwrap().1))
    };
    let (shared, single) = (Session::new(&model.graph), Session::new(&model.graph));
    let losses: Vec<_> = (0..1000).into_par_iter().map(|seed| train(&shared, seed)).collect();
    assert_eq!(losses[999], train(&single, 999));
    assert_eq!(shared.plans_compiled(), single.plans_compiled());
    assert_eq!(losses.iter().collect::<std::collections::HashSet<_>>().len(), 1000);
}
