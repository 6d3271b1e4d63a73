//! The rows that a trainer reads.

use gradflow_datasets::Dataset;
use gradflow_graph::{Feed, Tensor, Values};
use gradflow_tensor::Primitive;

use crate::Result;
use crate::error::{invalid, require};

/// Features and targets, with the options that a bare [`Dataset`] lacks. Contiguous arrays are borrowed.
///
/// Wherever `impl Into<Data>` is asked for, `&dataset` will do.
///
/// ```
/// use gradflow_datasets::ToySet;
/// use gradflow_train::Data;
///
/// let points = ToySet::Moons.generate();
/// let recency: Vec<f32> = (0..800).map(|row| 1.0 + row as f32 / 800.0).collect();
/// let all = Data::from(&points).weights(&recency);
/// let (early, late) = (all.clone().rows(0..600), all.rows(600..800));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Data<'a> {
    pub(crate) features: Values<'a>,
    pub(crate) targets: Values<'a>,
    pub(crate) weights: Option<Values<'a>>,
    pub(crate) extra: Vec<Feed<'a>>,
    pub(crate) rows: Option<Vec<usize>>,
}

impl<'a> Data<'a> {
    /// Arrays of any number type and rank, with a row for each sample along the first axis. Targets of one
    /// column may be `[N]` or `[N, 1]`.
    pub fn new(features: impl Into<Values<'a>>, targets: impl Into<Values<'a>>) -> Self {
        Self {
            features: features.into(),
            targets: targets.into(),
            weights: None,
            extra: Vec::new(),
            rows: None,
        }
    }

    /// Features alone, for a task whose targets are its input, such as an autoencoder.
    pub fn unlabelled(features: impl Into<Values<'a>>) -> Self {
        let features = features.into();
        let rows = features.dims().first().copied().unwrap_or(0);
        Self::new(features, Tensor::full(&[rows, 0], false))
    }

    /// Gives each row of the arrays a weight in the loss, which becomes `Σ weight × loss / Σ weight`.
    pub fn weights(self, weights: impl Into<Values<'a>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// Takes only these rows, as for one fold, without copying them.
    pub fn rows(self, rows: impl IntoIterator<Item = usize>) -> Self {
        Self { rows: Some(rows.into_iter().collect()), ..self }
    }

    /// Feeds one more placeholder: a scalar for all rows, or an array with a row for each sample.
    pub fn with(mut self, feed: Feed<'a>) -> Self {
        self.extra.push(feed);
        self
    }

    /// The number of rows in the arrays.
    pub(crate) fn stored_rows(&self) -> usize {
        self.features.dims().first().copied().unwrap_or(0)
    }

    /// The rows that it takes, once the arrays are found to agree.
    pub(crate) fn checked_rows(&self) -> Result<Vec<usize>> {
        let (count, targets) = (self.stored_rows(), self.targets.dims().first().copied().unwrap_or(0));
        require!(
            count == targets,
            "the features have {count} rows, but the targets have {targets}; give one target for each row"
        );
        let rows = self.rows.clone().unwrap_or_else(|| (0..count).collect());
        let Some(&last) = rows.iter().max() else { return Err(invalid!("the data has no rows")) };
        require!(last < count, "row {last} is chosen, but the data has {count} rows");
        Ok(rows)
    }

    /// The weight of each stored row, if there are weights.
    pub(crate) fn checked_weights(&self) -> Result<Option<Vec<f64>>> {
        let Some(given) = &self.weights else { return Ok(None) };
        let (dims, count) = (given.dims(), self.stored_rows());
        require!(
            dims == [count],
            "the weights have shape {dims:?}, but must be one for each of {count} rows"
        );
        let weights = numbers(given)?;
        check_weights(&weights, "row")?;
        Ok(Some(weights))
    }
}

pub(crate) fn check_weights(weights: &[f64], owner: &str) -> Result<()> {
    for (at, weight) in weights.iter().enumerate() {
        require!(
            (0.0..f64::INFINITY).contains(weight),
            "the weight of {owner} {at} is {weight}, but must be finite and not negative"
        );
    }
    Ok(())
}

/// The elements in row-major order.
pub(crate) fn numbers(values: &Values<'_>) -> Result<Vec<f64>> {
    let mut numbers = vec![0.0; values.dims().iter().product()];
    values.convert_into(&mut numbers)?;
    Ok(numbers)
}

impl<'a, D: Dataset<Feature: Primitive, Target: Primitive> + ?Sized> From<&'a D> for Data<'a> {
    fn from(dataset: &'a D) -> Self {
        Self::new(dataset.features(), dataset.targets())
    }
}
