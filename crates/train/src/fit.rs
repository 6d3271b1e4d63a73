//! The settings of one training run, and the rows and weights that follow from them.

use gradflow_runtime::Epoch;

use crate::bound::Bound;
use crate::data::check_weights;
use crate::error::{invalid, require};
use crate::metrics::classes_of;
use crate::{Callback, Data, Result, Trainer};

/// How [`Trainer::fit`] trains. Unless told otherwise it takes batches of 32 rows, in a new random order
/// in each epoch, and leaves no row out. All randomness follows from the session's seed.
#[must_use = "pass the settings to `Trainer::fit`"]
pub struct Fit<'a> {
    pub(crate) epochs: usize,
    pub(crate) batch_size: usize,
    pub(crate) shuffles: bool,
    pub(crate) split: Split<'a>,
    pub(crate) shows_progress: bool,
    pub(crate) callbacks: Vec<Box<dyn Callback + 'a>>,
    #[cfg(feature = "checkpoint")]
    pub(crate) checkpoints: crate::files::Checkpointing,
}

/// Decides which rows train and which validate, and what they weigh.
pub(crate) struct Split<'a> {
    validation: Validation<'a>,
    class_weights: ClassWeights,
}

enum Validation<'a> {
    None,
    Fraction(f64),
    Set(Box<Data<'a>>),
}

enum ClassWeights {
    None,
    Given(Vec<f64>),
    Balanced,
}

impl<'a> Fit<'a> {
    /// Passes over the data this many times, unless a callback stops it earlier.
    pub fn epochs(epochs: usize) -> Self {
        Self {
            epochs,
            batch_size: 32,
            shuffles: true,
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

/// The seed of one of a session's shuffles. Draw 0 is the validation split's.
pub(crate) fn shuffle_seed(seed: u64, draw: u64) -> u64 {
    // An odd multiplier keeps the draws of nearby seeds apart.
    seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(draw)
}

impl Split<'_> {
    /// The training data, and the validation data if there is any.
    pub(crate) fn bind<'a>(
        &'a self,
        trainer: &Trainer,
        data: &'a Data<'_>,
    ) -> Result<(Bound<'a>, Option<Bound<'a>>)> {
        let mut rows = data.checked_rows()?;
        let held_out = match &self.validation {
            Validation::None => None,
            Validation::Set(set) => Some((&**set, set.checked_rows()?)),
            &Validation::Fraction(fraction) => {
                Some((data, hold_out(&mut rows, fraction, trainer.session.seed())?))
            }
        };
        let by_class = self.class_weights.for_rows(data, &rows)?;
        let bind =
            |data: &'a Data<'a>, rows| trainer.bind(data, rows, self.class_weights.apply(&by_class, data)?);
        Ok((bind(data, rows)?, held_out.map(|(data, rows)| bind(data, rows)).transpose()?))
    }
}

/// Takes a random share out of `rows`. Both sides keep their order.
fn hold_out(rows: &mut Vec<usize>, fraction: f64, seed: u64) -> Result<Vec<usize>> {
    require!(
        fraction > 0.0 && fraction < 1.0,
        "the validation share must be above 0 and below 1, not {fraction}"
    );
    let (total, count) = (rows.len(), (rows.len() as f64 * fraction).ceil() as usize);
    require!(count < total, "a validation share of {fraction} leaves none of {total} rows to train on");
    let mut places = Epoch::batches_of(1).shuffled(shuffle_seed(seed, 0)).order(total).into_iter();
    Ok(rows.extract_if(.., |_| places.next().is_some_and(|place| place < count)).collect())
}

impl ClassWeights {
    /// The weight of each class, given the training rows.
    fn for_rows(&self, data: &Data<'_>, rows: &[usize]) -> Result<Vec<f64>> {
        match self {
            Self::None => Ok(Vec::new()),
            Self::Given(weights) => check_weights(weights, "class").map(|()| weights.clone()),
            Self::Balanced => {
                let classes = classes_of(&data.targets)?;
                let mut counts = vec![0.0f64; classes.iter().max().map_or(0, |last| last + 1)];
                rows.iter().for_each(|&row| counts[classes[row]] += 1.0);
                Ok(counts.iter().map(|count| 1.0 / count.max(1.0)).collect())
            }
        }
    }

    /// The weight of each stored row, sample weights included.
    fn apply(&self, by_class: &[f64], data: &Data<'_>) -> Result<Option<Vec<f64>>> {
        let by_row = data.checked_weights()?;
        // A class that training never sees weighs as much as one that it sees once.
        let unlisted = match self {
            Self::None => return Ok(by_row),
            Self::Given(_) => None,
            Self::Balanced => Some(1.0),
        };
        let mut weights = by_row.unwrap_or_else(|| vec![1.0; data.stored_rows()]);
        for (row, (weight, class)) in weights.iter_mut().zip(classes_of(&data.targets)?).enumerate() {
            *weight *= by_class.get(class).copied().or(unlisted).ok_or_else(|| {
                invalid!("row {row} is of class {class}, but there are only {} class weights", by_class.len())
            })?;
        }
        Ok(Some(weights))
    }
}
