//! Which rows train and which validate, and what they weigh.

use gradflow_runtime::Epoch;

use crate::bound::Bound;
use crate::data::check_weights;
use crate::error::{invalid, require};
use crate::metrics::classes_of;
use crate::{Data, Result, Trainer};

pub(crate) struct Split<'a> {
    pub(crate) validation: Validation<'a>,
    pub(crate) class_weights: ClassWeights,
}

pub(crate) enum Validation<'a> {
    None,
    Fraction(f64),
    Set(Box<Data<'a>>),
}

pub(crate) enum ClassWeights {
    None,
    Given(Vec<f64>),
    Balanced,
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
