//! The settings of one training run.

use gradflow_datasets::Augmentation;

use crate::split::{ClassWeights, Split, Validation};
use crate::{Callback, Data};

/// How [`Trainer::fit`](crate::Trainer::fit) trains. Unless told otherwise it takes batches of 32 rows, in a new random order
/// in each epoch, and leaves no row out. All randomness follows from the session's seed.
///
/// ```
/// use gradflow_train::{Data, Fit};
///
/// # let graph = gradflow_graph::Graph::new();
/// # let x = graph.placeholder::<f32>("x", gradflow_graph::shape![_]);
/// # let task = gradflow_train::Task::regression(x, graph.variable::<f32>("slope", 0) * x);
/// # let mut trainer = task.minimize(gradflow_optim::Adam::new(0.1))?;
/// let settings = Fit::epochs(5).batch_size(2).validation_split(0.25);
/// let history = trainer.fit(Data::new([1, 2, 3, 4], [2, 4, 6, 8]), settings)?;
/// assert!(history.iter().map(|(name, _)| name).eq(["loss", "validation_loss"]));
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[must_use = "pass the settings to `Trainer::fit`"]
pub struct Fit<'a> {
    pub(crate) epochs: usize,
    pub(crate) batch_size: usize,
    pub(crate) shuffles: bool,
    pub(crate) augmentation: Option<Augmentation>,
    pub(crate) split: Split<'a>,
    pub(crate) shows_progress: bool,
    pub(crate) callbacks: Vec<Box<dyn Callback + 'a>>,
    #[cfg(feature = "checkpoint")]
    pub(crate) checkpoints: crate::files::Checkpointing,
}

impl<'a> Fit<'a> {
    /// Passes over the data this many times, unless a callback stops it earlier.
    pub fn epochs(epochs: usize) -> Self {
        Self {
            epochs,
            batch_size: 32,
            shuffles: true,
            augmentation: None,
            split: Split { validation: Validation::None, class_weights: ClassWeights::None },
            shows_progress: true,
            callbacks: Vec::new(),
            #[cfg(feature = "checkpoint")]
            checkpoints: Default::default(),
        }
    }

    /// Sets the number of rows in each step. The last of an epoch may have fewer.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Takes the rows in their own order in every epoch.
    pub fn in_order(self) -> Self {
        Self { shuffles: false, ..self }
    }

    /// Trains on images that are changed anew in each epoch. Validation and metrics see them unchanged.
    ///
    /// ```
    /// use gradflow_datasets::Augmentation;
    /// use gradflow_train::Fit;
    ///
    /// let settings = Fit::epochs(10).augment(Augmentation::of_size(28, 28).shift(2).flip());
    /// ```
    pub fn augment(self, augmentation: Augmentation) -> Self {
        Self { augmentation: Some(augmentation), ..self }
    }

    /// Holds out this share of the rows, rounded up and chosen at random, and scores them after each epoch.
    /// One seed always holds out the same rows.
    pub fn validation_split(mut self, fraction: f64) -> Self {
        self.split.validation = Validation::Fraction(fraction);
        self
    }

    /// Scores this data after each epoch.
    pub fn validation(mut self, data: impl Into<Data<'a>>) -> Self {
        self.split.validation = Validation::Set(Box::new(data.into()));
        self
    }

    /// Weighs each row's loss by the entry for its class, in training and in validation alike.
    /// These multiply the [sample weights](Data::weights).
    pub fn class_weights(mut self, weights: impl IntoIterator<Item: Into<f64>>) -> Self {
        self.split.class_weights = ClassWeights::Given(weights.into_iter().map(Into::into).collect());
        self
    }

    /// Sets [`class_weights`](Self::class_weights) in inverse proportion to each class's training rows.
    pub fn balance_classes(mut self) -> Self {
        self.split.class_weights = ClassWeights::Balanced;
        self
    }

    /// Adds a callback, which runs after those added before. Pass `&mut callback` to look at it afterwards.
    pub fn callback(mut self, callback: impl Callback + 'a) -> Self {
        self.callbacks.push(Box::new(callback));
        self
    }

    /// Shows no progress bar. Otherwise there is one on standard error, if that is a terminal.
    pub fn quiet(self) -> Self {
        Self { shows_progress: false, ..self }
    }
}
