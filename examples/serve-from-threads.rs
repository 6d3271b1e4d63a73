//! Trains a classifier and saves it, then answers requests on four threads from one loaded copy.

use std::path::Path;
use std::thread;

use gradflow::Result;
use gradflow::datasets::{Points, ToySet};
use gradflow::prelude::*;
use gradflow::runtime::ModelError;
use gradflow_examples::Output;

const THREADS: usize = 4;

fn train_and_save(train: &Points, path: &Path) -> Result<()> {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let y = graph.placeholder::<i64>("y", shape![_]);
    let logits = x.apply(Dense::new(32)).tanh().apply(Dropout::rate(0.1)).apply(Dense::new(2));
    let step = Adam::new(0.03).minimize(logits.sparse_softmax_cross_entropy(y).mean())?;

    let mut session = Session::new(&graph);
    for _ in 0..300 {
        session.run(step, [x.feed(&train.features), y.feed(&train.targets)])?;
    }
    // The labels, the dropout and Adam's state stay behind.
    Ok(Model::new(&mut session, [("point", x)], [("probabilities", logits.softmax())])?.save(path)?)
}

/// Answers one request, with no lock and no allocation. It needs only `gradflow-runtime`.
fn answer(model: &Model, point: [f64; 2]) -> Result<[f32; 2], ModelError> {
    let mut probabilities = [0.0; 2];
    model.predict_into([("point", &[point])], [("probabilities", &mut probabilities)])?;
    Ok(probabilities)
}

fn main() -> Result<()> {
    let mut out = Output::terminal("serve-from-threads")?;
    let path = out.file("moons.gradflow");
    let (train, test) = ToySet::Moons.generate().split_at(600)?;
    train_and_save(&train, &path)?;

    let model = Model::load(&path)?;
    writeln!(out, "loaded a model from {:?} to {:?}", model.inputs(), model.outputs())?;

    let requests: Vec<[f64; 2]> = test.features.outer_iter().map(|row| [row[0], row[1]]).collect();
    let serve = |share: &[[f64; 2]]| -> Result<Vec<_>, ModelError> {
        share.iter().map(|&point| answer(&model, point)).collect()
    };
    let answers = thread::scope(|scope| {
        let shares = requests.chunks(requests.len().div_ceil(THREADS));
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || serve(share))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("a thread panicked"))
            .collect::<Result<Vec<_>, _>>()
    })?
    .concat();
    assert_eq!(answers, serve(&requests)?, "the threads must give the bits that one thread gives");

    let right =
        answers.iter().zip(&test.targets).filter(|&([no, yes], &label)| (yes > no) == (label == 1)).count();
    writeln!(out, "{THREADS} threads answered {} requests, {right} of them rightly", answers.len())?;
    assert!(right * 10 >= answers.len() * 9, "the model must be right nine times in ten");
    Ok(())
}
