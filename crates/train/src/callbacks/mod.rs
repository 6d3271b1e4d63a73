//! What runs between epochs.

mod csv;
mod early_stopping;
mod events;
mod feedback;
mod pace;
mod tensorboard;

use std::collections::BTreeMap;

pub use csv::CsvLog;
pub use early_stopping::EarlyStopping;
pub use feedback::Feedback;
use gradflow_graph::Tensor;
pub use tensorboard::TensorBoard;

use crate::error::invalid;
use crate::history::VALIDATION;
use crate::{Goal, History, Result, Trainer};

/// Acts between the epochs of a [`fit`](Trainer::fit). For one without state, see [`after_epoch`].
///
/// ```
/// use gradflow_train::{Callback, Data, Fit, Progress, Result};
///
/// struct StopBelow(f64);
///
/// impl Callback for StopBelow {
///     fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
///         if progress.history().last("loss") < Some(self.0) {
///             progress.stop();
///         }
///         Ok(())
///     }
/// }
///
/// # let graph = gradflow_graph::Graph::new();
/// # let x = graph.placeholder::<f32>("x", gradflow_graph::shape![_]);
/// # let task = gradflow_train::Task::regression(x, graph.variable::<f32>("slope", 0) * x);
/// # let mut trainer = task.minimize(gradflow_optim::Adam::new(0.1))?;
/// let history = trainer.fit(Data::new([1, 2], [2, 4]), Fit::epochs(1000).callback(StopBelow(0.1)))?;
/// assert!(history.epochs() < 1000);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub trait Callback {
    /// Runs before the first epoch. After a resume, `saved` holds the tensors that [`save`](Self::save) gave.
    fn start(&mut self, progress: &mut Progress<'_>, saved: Option<BTreeMap<String, Tensor>>) -> Result<()> {
        let _ = (progress, saved);
        Ok(())
    }

    /// Runs once an epoch's scores are in the history, and before its checkpoint is written.
    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()>;

    /// Runs after the last checkpoint, also when training has failed.
    fn finish(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        let _ = progress;
        Ok(())
    }

    /// What a checkpoint must hold for this callback to resume. State in graph variables is saved anyway.
    fn save(&self) -> Option<CallbackState> {
        None
    }
}

/// A callback's part of a checkpoint.
#[derive(Debug, Clone, PartialEq)]
pub struct CallbackState {
    /// The callback's kind and settings. Only a callback that gives the same name gets the tensors back.
    pub name: String,
    /// Its state.
    pub tensors: BTreeMap<String, Tensor>,
}

impl<C: Callback + ?Sized> Callback for &mut C {
    fn start(&mut self, progress: &mut Progress<'_>, saved: Option<BTreeMap<String, Tensor>>) -> Result<()> {
        C::start(self, progress, saved)
    }

    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        C::after_epoch(self, progress)
    }

    fn finish(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        C::finish(self, progress)
    }

    fn save(&self) -> Option<CallbackState> {
        C::save(self)
    }
}

/// A closure as a callback.
///
/// ```
/// use std::time::{Duration, Instant};
///
/// use gradflow_train::{Fit, after_epoch};
///
/// let deadline = Instant::now() + Duration::from_secs(60);
/// let settings = Fit::epochs(1000).callback(after_epoch(|progress| {
///     println!("{}", progress.history());
///     if Instant::now() > deadline {
///         progress.stop();
///     }
///     Ok(())
/// }));
/// ```
pub fn after_epoch(action: impl FnMut(&mut Progress<'_>) -> Result<()>) -> impl Callback {
    struct Closure<F>(F);

    impl<F: FnMut(&mut Progress<'_>) -> Result<()>> Callback for Closure<F> {
        fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
            self.0(progress)
        }
    }

    Closure(action)
}

/// A training run, as a callback sees it.
///
/// ```
/// use gradflow_train::{Data, Fit, after_epoch};
///
/// # let graph = gradflow_graph::Graph::new();
/// # let x = graph.placeholder::<f32>("x", gradflow_graph::shape![_]);
/// # let task = gradflow_train::Task::regression(x, graph.variable::<f32>("slope", 0) * x);
/// # let mut trainer = task.minimize(gradflow_optim::Adam::new(0.1))?;
/// let log_slope = after_epoch(|progress| {
///     let slope = progress.trainer.session.get("slope")?.item()?;
///     progress.record("slope", slope);
///     Ok(())
/// });
/// let history = trainer.fit(Data::new([1, 2], [2, 4]), Fit::epochs(3).callback(log_slope))?;
/// assert!(history.last("slope") > Some(0.2));
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[derive(Debug)]
pub struct Progress<'a> {
    /// The model, to evaluate or to change.
    pub trainer: &'a mut Trainer,
    pub(crate) history: History,
    is_stopping: bool,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(trainer: &'a mut Trainer) -> Self {
        Self { trainer, history: History::default(), is_stopping: false }
    }

    /// The epochs so far.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Adds a value to the history for the latest epoch. Later callbacks can log or monitor it.
    pub fn record(&mut self, name: &str, value: f64) {
        self.history.record(name, value);
    }

    /// Makes the latest epoch the last. A run that is resumed goes on, unless it is stopped again.
    pub fn stop(&mut self) {
        self.is_stopping = true;
    }

    /// Whether a callback has asked to stop.
    pub fn is_stopping(&self) -> bool {
        self.is_stopping
    }

    /// The name and latest value of a series: by default the validation loss, or the loss without one.
    fn monitored<'s>(&self, name: Option<&'s str>) -> Result<(&'s str, f64)> {
        let has_validation = self.history.get("validation_loss").is_some();
        let name = name.unwrap_or(if has_validation { "validation_loss" } else { "loss" });
        let value = self.history.last(name).ok_or_else(|| {
            let known: Vec<_> = self.history.iter().map(|(name, _)| name).collect();
            invalid!("there is no score `{name}` to monitor; the history has: {}", known.join(", "))
        })?;
        Ok((name, value))
    }

    /// The goal of the loss or the metric behind a series, unless a callback records it.
    fn goal_of(&self, series: &str) -> Option<Goal> {
        let (name, metrics) = (series.strip_prefix(VALIDATION).unwrap_or(series), &self.trainer.task.metrics);
        let of_metric = metrics.iter().find(|metric| metric.name() == name).map(|metric| metric.goal());
        of_metric.or((name == "loss").then_some(Goal::Minimize))
    }
}
