//! A network's parameters as expressions of its variables.
//!
//! Centring, gates and sizes only change how the variables learn. They multiply out into plain weights,
//! so the saved model has none of them, and the features keep their zeros.

use gradflow_graph::{Expr, Graph};
use gradflow_nn::Init;

use super::net::Net;
use super::objective::Objective;
use super::recipe::Design;
use crate::encoding::Encoding;
use crate::limits::MAX_WEIGHTS;
use crate::{Problem, Result};

const EMBEDDING_WIDTH: usize = 8;
/// Keeps a level near zero until several rows agree on it.
const EMBEDDING_RIDGE: f64 = 4.0;
const WAVES_EACH: usize = 6;
const WAVES_IN_ALL: usize = 512;
/// How much faster than the weights the frequencies learn.
const FREQUENCY_SPEED: f64 = 6.0;

impl Design {
    /// How many of the features it reads.
    pub(super) fn width(&self, encoding: &Encoding) -> usize {
        if self.bins > 0.0 { encoding.width() } else { encoding.width_without_bins() }
    }
}

pub(super) struct Blueprint<'a> {
    pub(super) graph: &'a Graph,
    pub(super) design: &'a Design,
    pub(super) encoding: &'a Encoding,
    pub(super) objective: &'a Objective,
    pub(super) feature_means: &'a [f32],
}

impl Blueprint<'_> {
    /// The parameters, and the penalty on them.
    pub(super) fn build(&self) -> Result<(Net<Expr>, Expr)> {
        let Self { graph, design, encoding, objective, .. } = self;
        let (width, depth) = (design.width(encoding), design.layers.len());
        let sizes = [&[width][..], &design.layers, &[objective.outputs()]].concat();
        let count = sizes.windows(2).fold(encoding.embedded_levels() * EMBEDDING_WIDTH, |count, pair| {
            count.saturating_add(pair[0].saturating_mul(pair[1]))
        });
        if count > MAX_WEIGHTS {
            return Err(Problem::TooManyWeights(count).into());
        }

        let first_spread = (encoding.numbers.len() as f64 + 1.0 + (width as f64).sqrt()).sqrt().recip();
        let (mut layers, mut penalty) = (Vec::new(), graph.constant::<f32>(0));
        for (at, pair) in sizes.windows(2).enumerate() {
            let spread = match at {
                0 if depth == 0 => 0.0,
                0 => first_spread,
                _ => (if at == depth { 0.3 } else { 1.4 }) / (pair[0] as f64).sqrt(),
            };
            let weights = self.variable("weights", pair, Init::Normal(spread));
            let bias = self.variable("bias", &pair[1..], Init::Zeros);
            let bias = if at == depth { bias + graph.constant::<f32>(&objective.prior) } else { bias };
            if design.ridge > 0.0 {
                penalty = penalty + design.ridge * weights.square().sum();
            }
            if at == 0 && design.lasso > 0.0 {
                penalty = penalty + design.lasso * (weights.square().sum_over(1) + 1e-6).sqrt().sum();
            }
            layers.push(if at == 0 { self.first_layer(weights, bias) } else { [weights, bias] });
        }
        let net =
            Net { layers, waves: self.waves(sizes[1], first_spread), embeddings: self.embeddings(sizes[1]) };
        if let Some([table, _]) = net.embeddings {
            penalty = penalty + EMBEDDING_RIDGE * table.square().sum();
        }
        Ok((net, penalty))
    }

    fn variable(&self, name: &str, dims: &[usize], start: Init) -> Expr {
        *self
            .graph
            .fresh_scope(name, || self.graph.variable::<f32>(name, start.sample::<f32>(self.graph, dims)))
    }

    fn first_layer(&self, weights: Expr, bias: Expr) -> [Expr; 2] {
        let Self { graph, design, encoding, .. } = self;
        let width = design.width(encoding);
        let bins =
            encoding.numbers.iter().flat_map(|it| vec![design.bins / (it.bins() as f32).sqrt(); it.bins()]);
        let sizes: Vec<f32> =
            vec![1.0; encoding.width_without_bins()].into_iter().chain(bins).take(width).collect();
        let mut factors = graph.constant::<f32>(sizes);
        if design.gates > 0.0 {
            factors = factors
                * design.gates
                * self.variable("gates", &[width], Init::Constant(design.gates.recip()));
        }
        let weights = weights * factors.expand_dims(1);
        let means = graph.constant::<f32>(&self.feature_means[..width]).expand_dims(0);
        [weights, bias - means.matmul(weights).squeeze(0)]
    }

    fn waves(&self, units: usize, spread: f64) -> Option<(Vec<i32>, [Expr; 3])> {
        let numbers = &self.encoding.numbers;
        if self.design.waves == 0.0 || numbers.is_empty() {
            return None;
        }
        let (each, mut read, mut feature) =
            ((WAVES_IN_ALL / numbers.len()).clamp(1, WAVES_EACH), Vec::new(), 0);
        for number in numbers {
            read.extend(vec![feature; each]);
            feature += 1 + i32::from(number.flags_gaps);
        }
        let frequencies =
            self.variable("frequencies", &[read.len()], Init::Normal(self.design.waves / FREQUENCY_SPEED));
        let phases = self.variable("phases", &[read.len()], Init::Uniform(0.0, std::f64::consts::TAU));
        let weights = self.variable("weights", &[read.len(), units], Init::Normal(0.5 * spread));
        Some((read, [frequencies * FREQUENCY_SPEED, phases, weights * (each as f64).sqrt().recip()]))
    }

    fn embeddings(&self, units: usize) -> Option<[Expr; 2]> {
        let columns = &self.encoding.embedded;
        (!columns.is_empty()).then(|| {
            // A level that a network never meets stays at zero.
            let levels = 1 + self.encoding.embedded_levels();
            let table = self.variable("table", &[levels, EMBEDDING_WIDTH], Init::Zeros);
            let weights =
                self.variable("weights", &[columns.len() * EMBEDDING_WIDTH, units], Init::Normal(0.3));
            [table, weights * self.design.embeddings]
        })
    }
}
