//! Assertions, data and a model that several modules use.

use std::fmt::Display;

use gradflow::graph::Values;
use gradflow::ndarray::{Array, Dimension, ShapeBuilder};
use gradflow::prelude::*;
use gradflow::runtime::{Isa, Optimization, Options};

pub type Outcome = gradflow::Result<()>;

/// The unoptimized plan, then the optimized one on each instruction set, the portable one first.
pub fn every_configuration() -> Vec<Options> {
    let optimized = Isa::available().into_iter().map(|isa| Options { isa: Some(isa), ..Options::default() });
    [Options { optimization: Optimization::None, ..Options::default() }]
        .into_iter()
        .chain(optimized)
        .collect()
}

/// The first position where `got` is further than `tolerance * (1 + |want|)` from `want`. NaN matches only NaN.
pub fn first_difference(got: &[f64], want: &[f64], tolerance: f64) -> Option<usize> {
    got.iter().zip(want).position(|(&got, &want)| match want.is_finite() {
        true => got.is_nan() || (got - want).abs() > tolerance * (1.0 + want.abs()),
        false => got != want && !(got.is_nan() && want.is_nan()),
    })
}

#[track_caller]
pub fn assert_close<'a>(got: &Tensor, want: impl Into<Values<'a>>, tolerance: f64) {
    let want = want.into().to_tensor(DType::F64).unwrap();
    assert_eq!(got.dims(), want.dims(), "got {got}, want {want}");
    let (got, want) = (got.to_vec::<f64>().unwrap(), want.to_vec::<f64>().unwrap());
    if let Some(at) = first_difference(&got, &want, tolerance) {
        panic!("at {at}, got {} and want {}", got[at], want[at]);
    }
}

#[track_caller]
pub fn assert_fails_with<T, E: Display>(outcome: Result<T, E>, parts: &[&str]) {
    let Err(error) = outcome else { panic!("it succeeded, but should fail with {parts:?}") };
    let message = error.to_string();
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

/// The caller's `file:line`, as errors print it.
#[track_caller]
pub fn here() -> String {
    let place = std::panic::Location::caller();
    format!("{}:{}", place.file(), place.line())
}

/// Equal only for the same bits, unlike floats.
pub fn bits(tensor: &Tensor) -> Vec<u64> {
    tensor.to_vec::<f64>().unwrap().into_iter().map(f64::to_bits).collect()
}

/// Every variable of the session, optimizer slots included.
pub fn state_bits(session: &mut Session) -> Vec<Vec<u64>> {
    session.graph().variables().into_iter().map(|variable| bits(&session.get(variable).unwrap())).collect()
}

/// A xorshift generator, so that test data owes nothing to the engine's own.
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0.wrapping_mul(0x2545_f491_4f6c_dd1d) >> 32) as usize % bound
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Numbers in [-1, 1) that f32 holds exactly.
    pub fn array<D: Dimension>(&mut self, dims: impl ShapeBuilder<Dim = D>) -> Array<f64, D> {
        Array::from_shape_simple_fn(dims, || self.below(1 << 22) as f64 / f64::from(1 << 21) - 1.0)
    }
}

/// A two-layer network with dropout, trained by Adam.
pub struct Classifier {
    pub graph: Graph,
    pub x: Expr,
    pub labels: Expr,
    pub logits: Expr,
    pub loss: Expr,
    pub train: Expr,
    features: usize,
}

impl Classifier {
    pub const CLASSES: usize = 3;

    pub fn new(features: usize, hidden: usize) -> Self {
        let graph = Graph::with_seed(7);
        let x = graph.placeholder::<f32>("x", shape![_, features]);
        let labels = graph.placeholder::<i32>("labels", shape![_]);
        let hidden = x.apply(Dense::new(hidden)).relu().apply(Dropout::rate(0.25));
        let logits = hidden.apply(Dense::new(Self::CLASSES));
        let loss = logits.sparse_softmax_cross_entropy(labels).mean();
        let train = Adam::new(0.01).minimize(loss).unwrap();
        Self { graph, x, labels, logits, loss, train, features }
    }

    pub fn data(&self, rows: usize) -> (gradflow::ndarray::Array2<f32>, Vec<i32>) {
        let mut dice = Dice::new(1);
        let features = dice.array((rows, self.features)).mapv(|x| x as f32);
        (features, (0..rows).map(|_| dice.below(Self::CLASSES) as i32).collect())
    }

    pub fn feeds(&self, rows: usize) -> [Feed<'static>; 2] {
        let (features, labels) = self.data(rows);
        [self.x.feed(features), self.labels.feed(labels)]
    }
}
