//! Rates that change with the number of steps taken.

use std::f64::consts::PI;

use gradflow_graph::Expr;

use crate::Hyper;
use crate::hyper::Allowed::{Factor, Fraction, Positive, Size};

/// A rate, or any other hyperparameter, as an expression of the number of steps taken.
///
/// The optimizer counts its steps in the variable `rule/step`, and names the rate `rule/rate`.
/// A closure from `Expr` to `Expr` is a schedule too.
///
/// ```
/// use gradflow_graph::{Expr, Graph};
/// use gradflow_optim::{Adam, Cosine, Momentum, Optimizer, WarmUp};
/// use gradflow_runtime::Session;
///
/// let graph = Graph::new();
/// let loss = graph.variable::<f32>("w", 1.0).square();
/// Momentum::new(|step: Expr| 0.1 / (1.0 + step).sqrt()).minimize(loss)?;
/// let train = Adam::new(WarmUp::new(100, Cosine::new(0.01, 900))).minimize(loss)?;
///
/// let mut session = Session::new(&graph);
/// session.run(train, [])?;
/// assert_eq!(session.get("adam/step")?.item::<i64>()?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Schedule: Send + Sync {
    /// The value after this many steps, an f64 that is 0 during the first step.
    fn at(&self, step: Expr) -> Expr;
}

impl<F: Fn(Expr) -> Expr + Send + Sync> Schedule for F {
    fn at(&self, step: Expr) -> Expr {
        self(step)
    }
}

/// Multiplies the rate by a factor after each whole period.
///
/// ```
/// # use gradflow_optim::{StepDecay, Schedule};
/// # let graph = gradflow_graph::Graph::new();
/// # let mut session = gradflow_runtime::Session::new(&graph);
/// let rates = StepDecay::new(8.0, 10, 0.5).at(graph.constant::<f64>([0, 9, 10, 20]));
/// assert_eq!(session.eval(rates, [])?.to_vec::<f32>()?, [8.0, 8.0, 4.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StepDecay(ExponentialDecay);

impl StepDecay {
    /// `rate * factor^floor(step / period)`.
    pub fn new(rate: f64, period: usize, factor: f64) -> Self {
        Self(ExponentialDecay::new(rate, period, factor))
    }
}

impl Schedule for StepDecay {
    fn at(&self, step: Expr) -> Expr {
        // The half keeps rounding in the division from moving a drop by one step.
        self.0.decayed(step + 0.5, Expr::floor)
    }
}

/// Shrinks the rate smoothly, by a factor over each period.
///
/// ```
/// # use gradflow_optim::{ExponentialDecay, Schedule};
/// # let graph = gradflow_graph::Graph::new();
/// # let mut session = gradflow_runtime::Session::new(&graph);
/// let rates = ExponentialDecay::new(8.0, 10, 0.25).at(graph.constant::<f64>([0, 5, 10]));
/// assert_eq!(session.eval(rates, [])?.to_vec::<f32>()?, [8.0, 4.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ExponentialDecay {
    rate: f64,
    period: usize,
    factor: f64,
}

impl ExponentialDecay {
    /// `rate * factor^(step / period)`.
    pub fn new(rate: f64, period: usize, factor: f64) -> Self {
        Self { rate, period, factor }
    }

    fn decayed(&self, step: Expr, round: impl FnOnce(Expr) -> Expr) -> Expr {
        step.compose("decay", |_, _| {
            let periods = round(step / Positive.check("the period of a decay", self.period as f64)?);
            let factor = Factor.check("the factor of a decay", self.factor)?;
            Ok(Size.check("the rate", self.rate)? * step.operand(factor).pow(periods))
        })
    }
}

impl Schedule for ExponentialDecay {
    fn at(&self, step: Expr) -> Expr {
        self.decayed(step, |periods| periods)
    }
}

/// Half a cosine wave from `start` to `end` as `progress` goes from 0 to 1, and `end` afterwards.
fn ease(start: f64, end: f64, progress: Expr) -> Expr {
    end + 0.5 * (start - end) * (1.0 + (PI * progress.minimum(1)).cos())
}

/// Lowers the rate along half a cosine wave, and then holds it.
///
/// ```
/// # use gradflow_optim::{Cosine, Schedule};
/// # let graph = gradflow_graph::Graph::new();
/// # let mut session = gradflow_runtime::Session::new(&graph);
/// let rates = Cosine::new(8.0, 10).final_rate(2.0).at(graph.constant::<f64>([0, 5, 10, 99]));
/// assert_eq!(session.eval(rates, [])?.to_vec::<f32>()?, [8.0, 5.0, 2.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cosine {
    rate: f64,
    steps: usize,
    final_rate: f64,
}

impl Cosine {
    /// From `rate` to 0 over this many steps.
    pub fn new(rate: f64, steps: usize) -> Self {
        Self { rate, steps, final_rate: 0.0 }
    }

    /// Ends at this rate instead of 0.
    pub fn final_rate(self, final_rate: f64) -> Self {
        Self { final_rate, ..self }
    }
}

impl Schedule for Cosine {
    fn at(&self, step: Expr) -> Expr {
        step.compose("cosine", |_, _| {
            let progress = step / Positive.check("the steps of `Cosine`", self.steps as f64)?;
            Ok(ease(
                Size.check("the rate", self.rate)?,
                Size.check("the final rate", self.final_rate)?,
                progress,
            ))
        })
    }
}

/// Rises in a straight line to the start of another schedule, or to a fixed rate.
///
/// ```
/// # use gradflow_optim::{WarmUp, Schedule};
/// # let graph = gradflow_graph::Graph::new();
/// # let mut session = gradflow_runtime::Session::new(&graph);
/// let rates = WarmUp::new(3, 8.0).at(graph.constant::<f64>([0, 1, 3, 99]));
/// assert_eq!(session.eval(rates, [])?.to_vec::<f32>()?, [2.0, 4.0, 8.0, 8.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct WarmUp {
    steps: usize,
    then: Hyper,
}

impl WarmUp {
    /// This many steps at lower rates, none of them 0, and then `then` from its own step 0.
    pub fn new(steps: usize, then: impl Into<Hyper>) -> Self {
        Self { steps, then: then.into() }
    }
}

impl Schedule for WarmUp {
    fn at(&self, step: Expr) -> Expr {
        step.compose("warm_up", |_, _| {
            let steps = self.steps as f64;
            let rate = match &self.then {
                Hyper::Number(rate) => step.operand(Size.check("the rate", *rate)?),
                Hyper::Expr(rate) => *rate,
                Hyper::Schedule(schedule) => schedule.at((step - steps).relu()),
            };
            Ok(rate.cast_like(step) * ((step + 1.0) / (steps + 1.0)).minimum(1))
        })
    }
}

/// Rises to a peak and falls to almost 0, each along half a cosine wave, and then holds.
///
/// ```
/// # use gradflow_optim::{OneCycle, Schedule};
/// # let graph = gradflow_graph::Graph::new();
/// # let mut session = gradflow_runtime::Session::new(&graph);
/// let rates = OneCycle::new(8.0, 100).initial_rate(1.0).final_rate(0.5).at(graph.constant::<f64>([0, 29, 99]));
/// assert_eq!(session.eval(rates, [])?.to_vec::<f32>()?, [1.0, 8.0, 0.5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OneCycle {
    peak: f64,
    steps: usize,
    rising: f64,
    initial_rate: f64,
    final_rate: f64,
}

impl OneCycle {
    /// A cycle of this many steps in all.
    pub fn new(peak: f64, steps: usize) -> Self {
        Self { peak, steps, rising: 0.3, initial_rate: peak / 25.0, final_rate: peak / 25e4 }
    }

    /// The share of the steps that rise. By default 0.3.
    pub fn rising(self, rising: f64) -> Self {
        Self { rising, ..self }
    }

    /// The rate of the first step. By default the peak divided by 25.
    pub fn initial_rate(self, initial_rate: f64) -> Self {
        Self { initial_rate, ..self }
    }

    /// The rate of the last step. By default the peak divided by 250,000.
    pub fn final_rate(self, final_rate: f64) -> Self {
        Self { final_rate, ..self }
    }
}

impl Schedule for OneCycle {
    fn at(&self, step: Expr) -> Expr {
        step.compose("one_cycle", |_, _| {
            let peak = Size.check("the peak rate", self.peak)?;
            let steps = Positive.check("the steps of `OneCycle`", self.steps as f64)?;
            let top = Fraction.check("the rising share", self.rising)? * steps - 1.0;
            let rise = ease(Size.check("the initial rate", self.initial_rate)?, peak, step / top);
            let fall = (step - top) / (steps - 1.0 - top);
            Ok(step.less(top).select(rise, ease(peak, Size.check("the final rate", self.final_rate)?, fall)))
        })
    }
}
