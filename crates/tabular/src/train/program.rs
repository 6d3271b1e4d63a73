//! The training graph that the networks of a family share.

use gradflow_graph::{Expr, Feed, Graph, shape};
use gradflow_nn::Losses;
use gradflow_optim::{self as optim, Configured, Cosine, Optimizer as _, WarmUp};
use gradflow_runtime::{Session, Threads};

use super::blueprint::Blueprint;
use super::data::Data;
use super::net::Net;
use super::objective::Objective;
use super::recipe::Design;
use super::split::shuffled;
use crate::network::{Batch, CODES, FEATURES};
use crate::rows::Rows;
use crate::{Optimizer, Result};

/// Features are encoded this many at a time, which keeps them in the cache and memory small.
const ENCODED_AT_ONCE: usize = 32 * 1024;

pub(super) struct Program<'a> {
    pub(super) data: &'a Data,
    condensed: &'a Rows<u32>,
    pub(super) objective: &'a Objective,
    pub(super) design: Design,
    /// Each network runs a clone, so the graph is compiled once.
    pub(super) session: Session,
    inputs: [Expr; 2],
    pub(super) targets: Expr,
    pub(super) net: Net<Expr>,
    pub(super) outputs: Expr,
    pub(super) loss: Expr,
    pub(super) step: Expr,
}

impl<'a> Program<'a> {
    pub(super) fn new(
        design: Design,
        data: &'a Data,
        condensed: &'a Rows<u32>,
        objective: &'a Objective,
        optimizer: Optimizer,
    ) -> Result<Self> {
        let (graph, encoding, feature_means) =
            (Graph::new(), &data.encoding, &feature_means(data, condensed));
        let (net, penalty) =
            Blueprint { graph: &graph, design: &design, encoding, objective, feature_means }.build()?;
        let features = graph.placeholder::<f32>(FEATURES, shape![_, design.width(encoding)]);
        let codes = graph.placeholder::<i32>(CODES, shape![_, encoding.embedded.len()]);
        let targets = graph.placeholder::<f32>("targets", shape![_]);
        let outputs = net.outputs(&design, features, codes);
        let mut losses = match objective.has_classes() {
            true => outputs.sparse_softmax_cross_entropy(targets.cast::<i32>()),
            false => outputs.squeeze(1).squared_error(targets),
        };
        if objective.class_weights.iter().any(|&weight| weight != 1.0) {
            losses =
                losses * graph.constant::<f32>(&objective.class_weights).gather(targets.cast::<i32>(), 0);
        }
        let loss = losses.mean();
        let step = rule(optimizer, &design).minimize(loss + penalty / data.training_rows as f64)?;
        let mut session = Session::new(&graph);
        session.set_threads(Threads::Caller);
        Ok(Self {
            data,
            condensed,
            objective,
            design,
            session,
            inputs: [features, codes],
            targets,
            net,
            outputs,
            loss,
            step,
        })
    }

    pub(super) fn batches_at_once(&self) -> usize {
        ENCODED_AT_ONCE.div_ceil(self.design.width(&self.data.encoding).max(16) * self.design.batch)
    }

    pub(super) fn feeds<'b>(&self, batch: &'b mut Batch, rows: &[usize]) -> [Feed<'b>; 2] {
        let encoding = &self.data.encoding;
        batch.fill(encoding, self.design.width(encoding), &self.condensed.select(rows));
        let [features, codes] = batch.values();
        [self.inputs[0].feed(features), self.inputs[1].feed(codes)]
    }
}

/// The mean of each feature over some of the training rows.
fn feature_means(data: &Data, condensed: &Rows<u32>) -> Vec<f32> {
    let sample: Vec<usize> = shuffled(data.training_rows, 0).into_iter().take(2048).collect();
    let (mut batch, mut means) = (Batch::default(), vec![0.0; data.encoding.width()]);
    for &row in &sample {
        batch.fill(&data.encoding, means.len(), &condensed.select(&[row]));
        means
            .iter_mut()
            .zip(&batch.features)
            .for_each(|(mean, feature)| *mean += feature / sample.len() as f32);
    }
    means
}

fn rule(optimizer: Optimizer, design: &Design) -> Configured {
    let rising = design.steps / 20;
    let rate = WarmUp::new(rising, Cosine::new(design.rate, design.steps - rising));
    match optimizer {
        Optimizer::AdamW => optim::AdamW::new(rate).weight_decay(design.decay).beta2(0.99).into(),
        Optimizer::Adam => optim::Adam::new(rate).into(),
        Optimizer::RmsProp => optim::RmsProp::new(rate).into(),
        Optimizer::Adagrad => optim::Adagrad::new(rate).into(),
        Optimizer::Adadelta => optim::Adadelta::new(rate).epsilon(1e-6).into(),
        Optimizer::Momentum => optim::Momentum::new(rate).into(),
        Optimizer::Sgd => optim::GradientDescent::new(rate).into(),
    }
}
