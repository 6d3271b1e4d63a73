use std::collections::BTreeMap;

use gradflow_graph::Tensor;

use crate::error::require;
use crate::{Callback, CallbackState, Goal, Progress, Result};

const EPOCH: &str = "best_epoch";
const SCORE: &str = "best_score";
const VARIABLES: &str = "best/";

/// Stops when a score no longer improves, and puts back the variables of its best epoch.
///
/// They are put back however training ends: by this callback or another, at the last epoch, or in an error.
///
/// ```
/// use gradflow_train::{EarlyStopping, Fit};
///
/// let stopping = EarlyStopping::patience(5).monitor("validation_accuracy").min_change(0.001);
/// let settings = Fit::epochs(100).validation_split(0.1).callback(stopping);
/// ```
#[derive(Debug, Clone)]
#[must_use = "pass it to `Fit::callback`"]
pub struct EarlyStopping {
    patience: usize,
    monitor: Option<String>,
    goal: Option<Goal>,
    min_change: f64,
    best: Option<Best>,
}

#[derive(Debug, Clone)]
struct Best {
    epoch: usize,
    score: f64,
    variables: BTreeMap<String, Tensor>,
}

impl EarlyStopping {
    /// Stops after this many epochs in a row that do not improve the validation loss, or the training loss
    /// if there is no validation data.
    pub fn patience(epochs: usize) -> Self {
        Self { patience: epochs, monitor: None, goal: None, min_change: 0.0, best: None }
    }

    /// Watches this series of the [`History`](crate::History). A metric knows whether it should rise or fall.
    pub fn monitor(self, series: &str) -> Self {
        Self { monitor: Some(series.into()), ..self }
    }

    /// Says which way is better, for a series that a callback records. Otherwise lower is.
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal: Some(goal), ..self }
    }

    /// Counts a score as better only if it beats the best by more than this.
    pub fn min_change(self, min_change: f64) -> Self {
        Self { min_change, ..self }
    }

    /// The best epoch, from 1, and its score.
    pub fn best(&self) -> Option<(usize, f64)> {
        self.best.as_ref().map(|best| (best.epoch, best.score))
    }

    fn stop_if_out_of_patience(&self, progress: &mut Progress<'_>) {
        let waited = progress.history.epochs().saturating_sub(self.best().map_or(0, |(epoch, _)| epoch));
        if waited >= self.patience.max(1) {
            progress.stop();
        }
    }
}

impl Best {
    fn from_tensors(tensors: BTreeMap<String, Tensor>) -> Option<Self> {
        let epoch = tensors.get(EPOCH)?.item::<i64>().ok()?.try_into().ok()?;
        let score = tensors.get(SCORE)?.item().ok()?;
        let variable = |(name, value): (String, _)| Some((name.strip_prefix(VARIABLES)?.to_owned(), value));
        Some(Self { epoch, score, variables: tensors.into_iter().filter_map(variable).collect() })
    }

    fn to_tensors(&self) -> BTreeMap<String, Tensor> {
        let scalars =
            [(EPOCH.into(), Tensor::scalar(self.epoch as i64)), (SCORE.into(), Tensor::scalar(self.score))];
        let variables =
            self.variables.iter().map(|(name, value)| (format!("{VARIABLES}{name}"), value.clone()));
        variables.chain(scalars).collect()
    }
}

impl Callback for EarlyStopping {
    fn start(&mut self, progress: &mut Progress<'_>, saved: Option<BTreeMap<String, Tensor>>) -> Result<()> {
        let change = self.min_change;
        require!(change >= 0.0, "early stopping's least change must be 0 or more, not {change}");
        self.best = saved.and_then(Best::from_tensors);
        if self.best.is_some() {
            self.stop_if_out_of_patience(progress);
        }
        Ok(())
    }

    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        let (name, score) = progress.monitored(self.monitor.as_deref())?;
        let goal = self.goal.or(progress.goal_of(name)).unwrap_or(Goal::Minimize);
        let epoch = progress.history.epochs();
        let is_better = match self.best() {
            Some((_, best)) => goal.as_loss(best) - goal.as_loss(score) > self.min_change,
            None => !score.is_nan(),
        };
        if is_better {
            self.best =
                Some(Best { epoch, score, variables: progress.trainer.session.snapshot()?.variables });
        }
        require!(
            self.best.is_some() || epoch < self.patience,
            "early stopping found no best epoch, as `{name}` was NaN in each; does the data hold every class?"
        );
        self.stop_if_out_of_patience(progress);
        Ok(())
    }

    fn finish(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        Ok(progress.trainer.session.set_all(self.best.iter().flat_map(|best| &best.variables))?)
    }

    fn save(&self) -> Option<CallbackState> {
        let Self { patience, monitor, goal, min_change, best } = self;
        let monitor = monitor.as_deref().unwrap_or("the loss");
        let goal = goal.map_or("", |goal| if goal == Goal::Maximize { ", rising" } else { ", falling" });
        Some(CallbackState {
            name: format!(
                "early stopping on {monitor} (patience {patience}, least change {min_change}{goal})"
            ),
            tensors: best.as_ref().map(Best::to_tensors).unwrap_or_default(),
        })
    }
}
