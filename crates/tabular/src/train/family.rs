//! Trains the networks of one design side by side, and keeps them all from their best moment together.
//!
//! One fold of a small table is too few rows to choose an epoch by.

use gradflow_graph::Tensor;
use rayon::prelude::*;

use super::member::Member;
use super::net::Net;
use super::pace::Pace;
use super::program::Program;
use super::recipe::Design;
use super::split::derived;
use crate::Result;

/// How often the held-out rows are predicted: once an epoch, within these bounds.
const ROUNDS: [usize; 2] = [20, 40];
/// In steps, so that a schedule of any length has good moments to go back to. A quarter of an epoch is
/// never too long, or judging the rounds would take the square of the rows.
const LONGEST_ROUND: usize = 2000;
/// Rounds without a better loss after which a family that has clearly got worse stops.
const PATIENCE: usize = 6;
const CLEARLY_WORSE: f64 = 1.05;

/// The losses of one family as it trained: cross-entropies, or squared errors of the standardized target.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// When each was measured.
    pub epochs: Vec<f64>,
    /// The mean over the steps since the one before.
    pub training: Vec<f64>,
    /// On the held-out rows.
    pub held_out: Vec<f64>,
}

/// A family as it was at its best.
#[derive(Debug)]
pub(super) struct Best {
    loss: f64,
    pub(super) round: usize,
    /// One for each fold.
    pub(super) nets: Vec<Net<Tensor>>,
    /// A row for each of the held-out rows.
    pub(super) outputs: Vec<f32>,
}

#[derive(Debug)]
pub(super) struct Trained {
    pub(super) design: Design,
    pub(super) curve: Curve,
    pub(super) best: Best,
}

pub(super) struct Run<'a> {
    program: Program<'a>,
    members: Vec<Member<'a>>,
    steps: usize,
    curve: Curve,
    best: Option<Best>,
}

impl<'a> Run<'a> {
    pub(super) fn new(program: Program<'a>, seed: u64) -> Self {
        let member = |(at, fold)| Member::new(&program, fold, derived(seed, at));
        let members = program.data.folds.iter().enumerate().map(member).collect();
        Self { program, members, steps: 0, curve: Curve::default(), best: None }
    }

    pub(super) fn is_done(&self) -> bool {
        self.steps == self.program.design.steps
    }

    pub(super) fn round(&mut self, pace: &Pace<'_>) -> Result<()> {
        let (program @ Program { data, objective, design, .. }, round) =
            (&self.program, self.curve.epochs.len());
        let rounds = (data.epochs(design.steps, design.batch) as usize).clamp(ROUNDS[0], ROUNDS[1]);
        let longest = LONGEST_ROUND.max(data.rows_in_epoch() / design.batch / 4);
        let steps = design.steps.div_ceil(rounds).min(longest).min(design.steps - self.steps);
        let work =
            |member: &mut Member<'_>| Ok((member.train(program, steps, pace)?, member.predict(program)?));
        let results = self.members.par_iter_mut().with_max_len(1).map(work).collect::<Result<Vec<_>>>()?;
        self.steps += steps;

        let (losses, outputs): (Vec<f64>, Vec<_>) = results.into_iter().unzip();
        let outputs = data.pool(outputs);
        let loss = objective.loss(&data.held_out_rows(), &outputs);
        self.curve.epochs.push(data.epochs(self.steps, design.batch));
        self.curve.training.push(losses.iter().sum::<f64>() / losses.len() as f64);
        self.curve.held_out.push(loss);
        if loss < self.best.as_ref().map_or(f64::INFINITY, |best| best.loss) {
            let nets = self.members.iter_mut().map(|member| member.net(program)).collect::<Result<_>>()?;
            self.best = Some(Best { loss, round, nets, outputs });
        }
        let is_past = |best: &Best| round >= best.round + PATIENCE && loss > CLEARLY_WORSE * best.loss;
        if !loss.is_finite() || self.best.as_ref().is_some_and(is_past) {
            pace.skip((design.steps - self.steps) * self.members.len());
            self.steps = design.steps;
        }
        Ok(())
    }

    /// None if its loss was never finite.
    pub(super) fn finish(self) -> Option<Trained> {
        Some(Trained { design: self.program.design, curve: self.curve, best: self.best? })
    }
}
