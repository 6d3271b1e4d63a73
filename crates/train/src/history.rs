//! Scores, and their course over epochs.

use std::fmt;

/// Comes before the names of the scores on validation data.
pub(crate) const VALIDATION: &str = "validation_";

/// The loss and the metrics on one set of data. It prints as `loss 0.0712, accuracy 0.9780`.
///
/// ```
/// # let graph = gradflow_graph::Graph::new();
/// # let x = graph.placeholder::<f32>("x", gradflow_graph::shape![_]);
/// # let task = gradflow_train::Task::regression(x, graph.variable::<f32>("slope", 0) * x);
/// # let mut trainer = task.minimize(gradflow_optim::Adam::new(0.1))?;
/// let scores = trainer.evaluate(gradflow_train::Data::new([1, 2], [2, 4]))?;
/// assert_eq!((scores.loss, scores.get("accuracy")), (10.0, None));
/// assert_eq!(scores.to_string(), "loss 10.0000");
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Scores {
    /// The mean loss of a row.
    pub loss: f64,
    pub(crate) metrics: Vec<(String, f64)>,
}

impl Scores {
    /// The score of this name, such as `"accuracy"`.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter().find_map(|(known, value)| (known == name).then_some(value))
    }

    /// The loss, then each metric.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        let metrics = self.metrics.iter().map(|(name, value)| (name.as_str(), *value));
        [("loss", self.loss)].into_iter().chain(metrics)
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&summary(self.iter()))
    }
}

pub(crate) fn summary<'a>(scores: impl Iterator<Item = (&'a str, f64)>) -> String {
    let entry = |(name, value): (&str, f64)| match value.abs() {
        0.0 | 1e-3..1e6 => format!("{name} {value:.4}"),
        _ => format!("{name} {value:.3e}"),
    };
    scores.map(entry).collect::<Vec<_>>().join(", ")
}

/// Named series with a value for each epoch.
///
/// | series | holds |
/// |---|---|
/// | `loss` | the mean over the training rows, each as its step saw it |
/// | `validation_loss`, `validation_accuracy`, ... | the loss and the metrics on the validation data |
/// | `accuracy`, ... | without validation data, the metrics on the training rows after the epoch |
/// | any other | what a callback [recorded](crate::Progress::record), and NaN where it did not |
///
/// ```
/// use gradflow_train::{Data, Fit};
///
/// # let graph = gradflow_graph::Graph::new();
/// # let x = graph.placeholder::<f32>("x", gradflow_graph::shape![_]);
/// # let task = gradflow_train::Task::regression(x, graph.variable::<f32>("slope", 0) * x);
/// # let mut trainer = task.minimize(gradflow_optim::Adam::new(0.1))?;
/// let history = trainer.fit(Data::new([1, 2], [2, 4]), Fit::epochs(10))?;
/// assert_eq!(history.epochs(), 10);
/// assert!(history.loss()[9] < history.loss()[0]);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct History {
    pub(crate) epochs: usize,
    pub(crate) series: Vec<(String, Vec<f64>)>,
}

impl History {
    /// The number of epochs, those before a resume included.
    pub fn epochs(&self) -> usize {
        self.epochs
    }

    /// The training loss of each epoch.
    pub fn loss(&self) -> &[f64] {
        self.get("loss").unwrap_or_default()
    }

    /// The series of this name.
    pub fn get(&self, name: &str) -> Option<&[f64]> {
        self.iter().find_map(|(known, values)| (known == name).then_some(values))
    }

    /// The value of a series in the last epoch.
    pub fn last(&self, name: &str) -> Option<f64> {
        self.get(name)?.last().copied()
    }

    /// Each series, in the order in which they began.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.series.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }

    /// Each series' value in the last epoch.
    pub(crate) fn latest(&self) -> impl Iterator<Item = (&str, f64)> {
        self.iter().filter_map(|(name, values)| Some((name, *values.last()?)))
    }

    pub(crate) fn push(&mut self, entries: Vec<(String, f64)>) {
        self.epochs += 1;
        self.series.iter_mut().for_each(|(_, values)| values.push(f64::NAN));
        entries.iter().for_each(|(name, value)| self.record(name, *value));
    }

    pub(crate) fn record(&mut self, name: &str, value: f64) {
        let at = self.series.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.series.push((name.into(), vec![f64::NAN; self.epochs]));
            self.series.len() - 1
        });
        if let Some(last) = self.series[at].1.last_mut() {
            *last = value;
        }
    }

    /// The losses against the epoch, with a panel beside them for each other series.
    #[cfg(feature = "plot")]
    pub fn plot(&self) -> gradflow_plot::Figure {
        use gradflow_plot::{Color, Line, Plot};

        let mut panels: Vec<(&str, Vec<Line>)> = Vec::new();
        for (name, values) in self.iter() {
            let (score, line) = match name.strip_prefix(VALIDATION) {
                Some(score) => (score, Line::series(values).label("validation").color(Color::ORANGE)),
                None => (name, Line::series(values).label("training").color(Color::BLUE)),
            };
            match panels.iter_mut().find(|(known, _)| *known == score) {
                Some((_, lines)) => lines.push(line),
                None => panels.push((score, vec![line])),
            }
        }
        gradflow_plot::panels(panels.into_iter().map(|(score, lines)| {
            lines.into_iter().fold(Plot::default(), Plot::layer).x_label("epoch").y_label(score)
        }))
    }
}

/// The last epoch, as in `epoch 5: loss 0.0712, validation_loss 0.0954`.
impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "epoch {}: {}", self.epochs, summary(self.latest()))
    }
}
