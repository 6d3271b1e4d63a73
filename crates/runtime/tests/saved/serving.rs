//! Predicting through `&self`.

use std::sync::{Arc, Barrier};

use allocation_counter::measure;
use gradflow_graph::{Graph, shape, tensor};
use gradflow_runtime::{Model, Session, Tensor, Threads, Values, ValuesMut};

use crate::{Outcome, assert_fails, network};

const WIDTHS: [usize; 4] = [20, 64, 64, 3];

fn rows(count: usize) -> Vec<[f32; 20]> {
    (0..count).map(|row| std::array::from_fn(|column| ((row * 20 + column + count) as f32).sin())).collect()
}

#[test]
fn four_threads_on_one_model_give_the_serial_results() -> Outcome {
    // More sizes than a thread keeps plans for.
    let predict_all = |model: &Model, first: usize| {
        let sizes = (0..140).map(|turn| (first + turn) % 70);
        Vec::from_iter(sizes.map(|size| (size, model.predict([("x", &rows(size)[..])], "p").unwrap())))
    };
    let serial = predict_all(&network(WIDTHS)?, 0);

    let (model, start) = (Arc::new(network(WIDTHS)?), Arc::new(Barrier::new(4)));
    let threads = [0, 0, 1, 35].map(|first| {
        let (model, start) = (model.clone(), start.clone());
        std::thread::spawn(move || {
            start.wait();
            predict_all(&model, first)
        })
    });
    for (size, found) in threads.into_iter().flat_map(|thread| thread.join().unwrap()) {
        assert_eq!(found, serial[size].1, "{size} rows");
    }
    Ok(())
}

#[test]
fn the_pool_gives_the_bits_of_the_calling_thread() -> Outcome {
    let (mut model, batch) = (network(WIDTHS)?, rows(4000));
    let alone = model.predict([("x", &batch[..])], "p")?;
    model.set_threads(Threads::Pool);
    assert_eq!(model.predict([("x", &batch[..])], "p")?, alone);
    Ok(())
}

#[test]
fn predicting_into_slices_allocates_nothing() -> Outcome {
    let (models, batch) = ([network(WIDTHS)?, network([20, 8, 8, 3])?], rows(12));
    let doubles = [batch[0].map(f64::from)];
    let (mut p, mut class) = ([0f32; 36], [0i64; 12]);
    let mut calls = || {
        for model in &models {
            model.predict_into([("x", &doubles)], [("p", &mut p[..3])]).unwrap();
            for size in 1..=12 {
                let outputs =
                    [("class", ValuesMut::from(&mut class[..size])), ("p", (&mut p[..3 * size]).into())];
                model.predict_into([("x", &batch[..size])], outputs).unwrap();
            }
        }
    };
    assert!(measure(&mut calls).count_total > 0, "the first calls compile, and the counter must see that");
    assert_eq!(measure(&mut calls).count_total, 0);

    let expected = models[1].predict([("x", &batch[..])], ["p", "class"])?;
    assert_eq!([Tensor::new(&[12, 3], p.into())?, Tensor::new(&[12], class.into())?], expected);
    Ok(())
}

#[test]
fn a_dropped_model_leaves_no_memory_behind() -> Outcome {
    let (bytes, batch) = (network(WIDTHS)?.to_bytes(), rows(100));
    let serve = || drop(Model::from_bytes(&bytes).unwrap().predict([("x", &batch[..])], "p").unwrap());
    serve();
    // Other tests' graphs come and go in the same registry, which accounts for a few hundred bytes.
    let left = measure(|| (0..50).for_each(|_| serve())).bytes_current;
    assert!(left < bytes.len() as i64, "50 models left {left} bytes");
    Ok(())
}

#[test]
fn outputs_that_need_no_kernel_and_bools_are_written_too() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_]);
    let outputs = [("ones", x.ones_like()), ("positive", x.greater(0)), ("same", x)];
    let model = Model::new(&mut Session::new(&graph), [("x", x)], outputs)?;
    let (mut results, mut positive) = ([[9f32; 2]; 3], [true; 2]);
    let numbers =
        ["same", "ones", "same"].into_iter().zip(results.each_mut().map(gradflow_runtime::ValuesMut::from));
    model.predict_into([("x", [-2, 3])], numbers.chain([("positive", (&mut positive).into())]))?;
    assert_eq!((results, positive), ([[-2., 3.], [1., 1.], [-2., 3.]], [false, true]));
    assert_eq!(model.predict([("x", [-2, 3])], "positive")?, tensor![false, true]);
    Ok(())
}

#[test]
fn a_bad_call_says_what_is_wrong_and_harms_no_later_one() -> Outcome {
    let graph = Graph::new();
    let (table, ids) = (graph.placeholder::<f32>("a", [3]), graph.placeholder::<i32>("b", shape![_]));
    let inputs = [("table", table), ("ids", ids)];
    let model = Model::new(&mut Session::new(&graph), inputs, [("picked", table.gather(ids, 0))])?;
    let with = |ids: Values<'static>| [("table", Values::from([5, 6, 7])), ("ids", ids)];
    let good = || with([2, 0].into());

    let listed = "`table: f32 [3]`, `ids: i32 [?]`";
    assert_fails(model.predict([("tabel", [1])], "picked"), &["no input `tabel`", listed]);
    assert_fails(model.predict([("ids", [1])], "picked"), &["input `table` is needed but not given", listed]);
    assert_fails(model.predict(good(), "pick"), &["no output `pick`", "`picked: f32 [?]`"]);
    assert_fails(model.predict([("ids", [1]), ("ids", [1])], "picked"), &["`ids` is fed twice"]);
    assert_fails(model.predict(with(1.into()), "picked"), &["`ids` has shape [?], but was given []"]);
    assert_fails(model.predict(with([0.5].into()), "picked"), &["`ids` cannot take", "0.5"]);
    assert_fails(
        model.predict(with([0, 3].into()), "picked"),
        &["gather: the index 3 in row 1 is outside 0..3"],
    );
    assert_fails(
        model.predict_into(good(), [("picked", &mut [0f32; 3])]),
        &["`picked`", "of 2 f32", "of 3 f32"],
    );
    assert_fails(model.predict_into(good(), [("picked", &mut [0f64; 2])]), &["of 2 f32", "of 2 f64"]);
    assert_eq!(model.predict(good(), "picked")?, tensor![7f32, 5.]);
    Ok(())
}

#[test]
fn zeros_are_not_skipped_against_infinite_weights() -> Outcome {
    let (graph, mut weights) = (Graph::new(), gradflow_runtime::ndarray::Array2::<f32>::ones((400, 100)));
    weights[(7, 3)] = f32::INFINITY;
    let x = graph.placeholder::<f32>("x", [1, 400]);
    let model = Model::new(&mut Session::new(&graph), [("x", x)], [("y", x.matmul(&weights))])?;
    let y = model.predict([("x", [[0f32; 400]])], "y")?.to_vec::<f32>()?;
    assert!(y[3].is_nan() && y[4] == 0.0);
    Ok(())
}
