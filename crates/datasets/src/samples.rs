//! The container that generators, readers and splits return.

use ndarray::{Array, ArrayView, Dimension, Ix1, Ix2, RemoveAxis};

use crate::{Dataset, Result, one_hot};

/// Features and their targets, with one row for each sample along axis 0.
///
/// Splits, shuffles and batches come from [`Dataset`].
///
/// ```
/// use gradflow_datasets::{Dataset, Samples, ndarray::array};
///
/// let pixels = Samples::new(array![[0u8, 255], [51, 0]], array![1u8, 0])?;
/// let ready = pixels.divided_by(255.0).with_one_hot_targets(2)?;
/// assert_eq!(ready.len(), 2);
/// assert_eq!(ready.features, array![[0.0, 1.0], [0.2, 0.0]]);
/// assert_eq!(ready.targets, array![[0.0, 1.0], [1.0, 0.0]]);
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Samples<X, Y, D: Dimension = Ix2, E: Dimension = Ix1> {
    /// What a model reads.
    pub features: Array<X, D>,
    /// What it should predict.
    pub targets: Array<Y, E>,
}

impl<X: Clone, Y: Clone, D: RemoveAxis, E: RemoveAxis> Samples<X, Y, D, E> {
    /// Checks that both arrays have the same number of rows, and lays them out row by row so that
    /// every batch is contiguous.
    pub fn new(features: Array<X, D>, targets: Array<Y, E>) -> Result<Self> {
        let samples = Self { features: row_major(features), targets: row_major(targets) };
        samples.check()?;
        Ok(samples)
    }

    /// A copy with `convert` applied to every feature.
    pub fn map_features<T>(&self, convert: impl FnMut(X) -> T) -> Samples<T, Y, D, E> {
        Samples { features: self.features.mapv(convert), targets: self.targets.clone() }
    }

    /// A copy with `convert` applied to every target.
    pub fn map_targets<T>(&self, convert: impl FnMut(Y) -> T) -> Samples<X, T, D, E> {
        Samples { features: self.features.clone(), targets: self.targets.mapv(convert) }
    }

    /// A copy with the features as `f32`, divided by `divisor`: 255 brings pixels into `0..=1`.
    pub fn divided_by(&self, divisor: f32) -> Samples<f32, Y, D, E>
    where
        X: Into<f32>,
    {
        self.map_features(|feature| feature.into() / divisor)
    }
}

impl<X, Y: Copy + TryInto<usize> + std::fmt::Display, D: Dimension> Samples<X, Y, D> {
    /// Replaces the labels with their [`one_hot`] rows.
    pub fn with_one_hot_targets(self, classes: usize) -> Result<Samples<X, f32, D, Ix2>> {
        Ok(Samples { targets: one_hot(&self.targets, classes)?, features: self.features })
    }
}

impl<X: Clone, Y: Clone, D: RemoveAxis, E: RemoveAxis> Dataset for Samples<X, Y, D, E> {
    type Feature = X;
    type Target = Y;
    type FeatureDim = D;
    type TargetDim = E;

    fn features(&self) -> ArrayView<'_, X, D> {
        self.features.view()
    }

    fn targets(&self) -> ArrayView<'_, Y, E> {
        self.targets.view()
    }
}

pub(crate) fn row_major<T: Clone, D: Dimension>(array: Array<T, D>) -> Array<T, D> {
    if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() }
}
