use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};

use gradflow_datasets::{Points, ToySet};
use gradflow_graph::{Graph, shape};
use gradflow_nn::{Apply, BatchNorm, Dense, Dropout};
use gradflow_optim::{AdamW, Cosine, GradientDescent, OnPlateau, Optimizer, Plateau};
use gradflow_train::metrics::Accuracy;
use gradflow_train::{Callback, EarlyStopping, Fit, Task, Trainer, after_epoch};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

#[track_caller]
pub fn assert_fails(result: Result<impl Debug, impl Display>, words: &str) {
    match result {
        Ok(value) => panic!("expected an error with `{words}`, but got {value:?}"),
        Err(error) => assert!(error.to_string().contains(words), "`{words}` is not in: {error}"),
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-12 * expected.abs().max(1.0), "{found} is not {expected}");
}

pub fn moons() -> Points {
    ToySet::Moons.generate()
}

/// Predicts the variable `level` for every row. At a rate of 0.5, a step moves it to its batch's mean target.
pub fn level(rate: f64) -> Outcome<Trainer> {
    let graph = Graph::with_seed(0);
    let x = graph.placeholder::<f64>("x", shape![_]);
    let level = graph.variable::<f64>("level", 0) + 0.0 * x;
    Ok(Task::regression(x, level).minimize(GradientDescent::new(rate))?)
}

pub fn read(trainer: &mut Trainer, variable: &str) -> Outcome<f64> {
    Ok(trainer.session.get(variable)?.item()?)
}

/// Records these values, one an epoch, as the series `name`.
pub fn scripted<'a>(name: &'a str, values: &'a [f64]) -> impl Callback + 'a {
    after_epoch(move |progress| {
        progress.record(name, values[progress.history().epochs() - 1]);
        Ok(())
    })
}

/// A classifier of `moons` with every kind of state that a run can have.
pub struct Stateful {
    pub trainer: Trainer,
    plateau: Plateau,
}

impl Stateful {
    pub fn new(width: usize) -> Outcome<Self> {
        let graph = Graph::with_seed(3);
        let x = graph.placeholder::<f32>("x", shape![_, 2]);
        let (hidden, head) = (Dense::new(width).named("hidden"), Dense::new(2).named("head"));
        let logits = x.apply(hidden).apply(BatchNorm::new()).relu().apply(Dropout::rate(0.2)).apply(&head);
        let plateau = OnPlateau::new(0.02).factor(0.8).patience(0).build(&graph)?;
        let head = gradflow_nn::Layer::variables(&head);
        let optimizer = AdamW::new(plateau).group(head, AdamW::new(Cosine::new(0.02, 500))).clip_norm(1.0);
        Ok(Self { trainer: Task::classification(x, logits).metric(Accuracy).minimize(optimizer)?, plateau })
    }

    /// On `moons`, an epoch has five steps.
    pub fn settings<'a>(&self, epochs: usize, patience: usize) -> Fit<'a> {
        let settings = Fit::epochs(epochs).batch_size(128).validation_split(0.25).quiet();
        settings.callback(self.plateau).callback(EarlyStopping::patience(patience))
    }
}
