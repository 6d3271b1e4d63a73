//! Iteration over a data set's rows, a few at a time.

use std::iter::FusedIterator;
use std::ops::Range;

use ndarray::{ArrayView, Axis, Dimension, Slice};

use crate::Dataset;
use crate::dataset::row_count;

/// The `(features, targets)` views that [`Dataset::batches`] yields.
///
/// Nothing is copied, and the views are contiguous whenever the data set is laid out row by row, as all
/// that this crate makes are.
#[must_use = "iterators are lazy"]
pub struct Batches<'a, D: Dataset + ?Sized> {
    features: ArrayView<'a, D::Feature, D::FeatureDim>,
    targets: ArrayView<'a, D::Target, D::TargetDim>,
    remaining: Range<usize>,
    size: usize,
}

impl<'a, D: Dataset + ?Sized> Batches<'a, D> {
    pub(crate) fn new(data: &'a D, size: usize) -> Self {
        let (features, targets) = (data.features(), data.targets());
        let rows = row_count(&features).max(row_count(&targets));
        let size = if size == 0 { rows.max(1) } else { size };
        Self { features, targets, remaining: 0..rows, size }
    }

    /// Leaves out the last batch if it is short.
    ///
    /// ```
    /// use gradflow_datasets::{Dataset, ToySet};
    ///
    /// let points = ToySet::Moons.generate();
    /// assert_eq!(points.batches(300).len(), 3);
    /// assert_eq!(points.batches(300).drop_remainder().len(), 2);
    /// ```
    pub fn drop_remainder(mut self) -> Self {
        self.remaining.end -= self.remaining.len() % self.size;
        self
    }
}

impl<'a, D: Dataset + ?Sized> Iterator for Batches<'a, D> {
    type Item = (ArrayView<'a, D::Feature, D::FeatureDim>, ArrayView<'a, D::Target, D::TargetDim>);

    fn next(&mut self) -> Option<Self::Item> {
        if self.remaining.is_empty() {
            return None;
        }
        let start = self.remaining.start;
        self.remaining.start += self.size.min(self.remaining.len());
        let rows = start..self.remaining.start;
        Some((rows_of(self.features.clone(), &rows), rows_of(self.targets.clone(), &rows)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let batches = self.remaining.len().div_ceil(self.size);
        (batches, Some(batches))
    }
}

impl<D: Dataset + ?Sized> ExactSizeIterator for Batches<'_, D> {}

impl<D: Dataset + ?Sized> FusedIterator for Batches<'_, D> {}

impl<D: Dataset + ?Sized> Clone for Batches<'_, D> {
    fn clone(&self) -> Self {
        let (features, targets) = (self.features.clone(), self.targets.clone());
        Self { features, targets, remaining: self.remaining.clone(), size: self.size }
    }
}

/// As many of `rows` as the array has.
fn rows_of<'a, T, D: Dimension>(mut array: ArrayView<'a, T, D>, rows: &Range<usize>) -> ArrayView<'a, T, D> {
    if let Some(&len) = array.shape().first() {
        array.slice_axis_inplace(Axis(0), Slice::from(rows.start.min(len)..rows.end.min(len)));
    }
    array
}
