//! The trained families, blended into one graph.

use gradflow_graph::{Expr, Graph, shape};
use gradflow_runtime::{Model, Session};

use super::blend;
use super::data::Data;
use super::family::Trained;
use super::objective::Objective;
use crate::network::{CODES, FEATURES, OUTPUT};
use crate::outcomes::Outcomes;
use crate::{Family, Output, Problem, Result};

#[derive(Debug)]
pub(super) struct Ensemble {
    pub(super) data: Data,
    pub(super) objective: Objective,
    pub(super) families: Vec<Trained>,
    weights: Vec<f64>,
}

impl Ensemble {
    pub(super) fn blend(data: Data, objective: Objective, families: Vec<Trained>) -> Result<Self> {
        if families.is_empty() {
            return Err(Problem::Diverged.into());
        }
        let outputs: Vec<_> = families.iter().map(|family| &family.best.outputs[..]).collect();
        let weights = blend::weights(&objective, &data.held_out_rows(), &outputs);
        Ok(Self { data, objective, families, weights })
    }

    /// The graph that predicts.
    pub(super) fn graph(&self) -> Result<Model> {
        self.build(None, |total| if self.objective.has_classes() { total.softmax() } else { total })
    }

    /// The graph of all networks, or of those that left out one fold, before any softmax.
    pub(super) fn logit_graph(&self, fold: Option<usize>) -> Result<Model> {
        self.build(fold, |total| total)
    }

    fn build(&self, fold: Option<usize>, finish: impl FnOnce(Expr) -> Expr) -> Result<Model> {
        let (graph, encoding) = (Graph::new(), &self.data.encoding);
        let features = graph.placeholder::<f32>(FEATURES, shape![_, encoding.width()]);
        let codes = graph.placeholder::<i32>(CODES, shape![_, encoding.embedded.len()]);
        let mut total = graph.constant::<f32>(0);
        for (Trained { design, best, .. }, weight) in
            self.families.iter().zip(&self.weights).filter(|it| *it.1 > 0.0)
        {
            let nets = fold.map_or(&best.nets[..], |fold| &best.nets[fold..=fold]);
            let read = features.slice(1, ..design.width(encoding) as isize);
            for net in nets {
                let outputs = net.map(|values| graph.constant::<f32>(values)).outputs(design, read, codes);
                total = total + outputs * (weight / nets.len() as f64);
            }
        }
        Ok(Model::new(
            &mut Session::new(&graph),
            [(FEATURES, features), (CODES, codes)],
            [(OUTPUT, finish(total))],
        )?)
    }

    /// Each held-out row, as the networks that left it out predict it.
    pub(super) fn outcomes(&self, output: Output) -> Outcomes {
        let outputs: Vec<_> = self.families.iter().map(|family| &family.best.outputs[..]).collect();
        let mut outputs = blend::mixed(&outputs, &self.weights);
        self.objective.finish(&mut outputs);
        let targets = self.data.held_out_rows().into_iter().map(|row| self.data.targets[row]);
        Outcomes::new(targets.zip(outputs.chunks(self.objective.outputs())), output)
    }

    pub(super) fn summaries(&self) -> Vec<Family> {
        let summary = |(Trained { design, curve, best }, &weight): (&Trained, &f64)| Family {
            name: design.name.into(),
            networks: best.nets.len(),
            layers: design.layers.clone(),
            rate: design.rate,
            batch: design.batch,
            best_epoch: curve.epochs[best.round],
            epochs: self.data.epochs(design.steps, design.batch),
            weight,
        };
        self.families.iter().zip(&self.weights).map(summary).collect()
    }
}
