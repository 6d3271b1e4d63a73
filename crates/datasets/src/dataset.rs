//! The trait through which training reads data.

use ndarray::{Array, ArrayBase, ArrayView, Axis, Data, Dimension, RemoveAxis};

use crate::error::require;
use crate::{Batches, Error, RandomState, Result, Samples, split};

/// The owned [`Samples`] that has the element types and ranks of the data set `D`.
pub type SamplesOf<D> = Samples<
    <D as Dataset>::Feature,
    <D as Dataset>::Target,
    <D as Dataset>::FeatureDim,
    <D as Dataset>::TargetDim,
>;

/// Features and targets in memory, of any rank, with one row for each sample along axis 0.
///
/// Implement [`features`](Self::features) and [`targets`](Self::targets); the rest follows. [`Samples`]
/// is a `Dataset`, and so is a pair of arrays or views:
///
/// ```
/// use gradflow_datasets::Dataset;
/// use gradflow_datasets::ndarray::{Array1, Array3};
///
/// let data = (Array3::<f32>::zeros((10, 28, 28)), Array1::from_iter(0..10));
/// let sizes: Vec<usize> = data.batches(4).map(|(_images, labels)| labels.len()).collect();
/// assert_eq!(sizes, [4, 4, 2]);
///
/// let (train, test) = data.split_shuffled(0.2, 0)?;
/// assert_eq!((train.len(), test.len()), (8, 2));
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
pub trait Dataset {
    /// The element type of the features.
    type Feature: Clone;
    /// The element type of the targets.
    type Target: Clone;
    /// The rank of the features, the row axis included.
    type FeatureDim: RemoveAxis;
    /// The rank of the targets, the row axis included.
    type TargetDim: RemoveAxis;

    /// What a model reads.
    fn features(&self) -> ArrayView<'_, Self::Feature, Self::FeatureDim>;

    /// What it should predict.
    fn targets(&self) -> ArrayView<'_, Self::Target, Self::TargetDim>;

    /// The number of rows of features.
    fn len(&self) -> usize {
        row_count(&self.features())
    }

    /// Whether there are no rows.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fails unless the features and the targets have a row axis of the same length.
    fn check(&self) -> Result<()> {
        require(self.features().ndim() > 0, "the rank of the features", "at least 1", 0)?;
        require(self.targets().ndim() > 0, "the rank of the targets", "at least 1", 0)?;
        let (features, targets) = (self.len(), row_count(&self.targets()));
        if features == targets { Ok(()) } else { Err(Error::RowMismatch { features, targets }) }
    }

    /// Borrows `size` rows at a time, in order. The last batch may be short; see
    /// [`Batches::drop_remainder`].
    ///
    /// This form cannot fail and leaves no row out: a `size` of 0 gives one batch of all the rows, and
    /// arrays of unequal length give batches of unequal length. [`try_batches`](Self::try_batches) refuses
    /// both.
    fn batches(&self, size: usize) -> Batches<'_, Self> {
        Batches::new(self, size)
    }

    /// [`batches`](Self::batches), after a [`check`](Self::check) and for a `size` of at least 1.
    fn try_batches(&self, size: usize) -> Result<Batches<'_, Self>> {
        require(size > 0, "the batch size", "at least 1", size)?;
        self.check()?;
        Ok(self.batches(size))
    }

    /// Copies the given rows, in the given order. A row may repeat.
    fn select(&self, rows: &[usize]) -> Result<SamplesOf<Self>> {
        self.check()?;
        let len = self.len();
        for &row in rows {
            require(row < len, "a row number", format_args!("below {len}"), row)?;
        }
        Ok(Samples { features: gather(self.features(), rows), targets: gather(self.targets(), rows) })
    }

    /// A copy in the order of `sklearn.utils.shuffle(x, y, random_state=seed)`.
    fn shuffled(&self, seed: u64) -> Result<SamplesOf<Self>> {
        self.shuffled_with(&mut RandomState::new(seed))
    }

    /// [`shuffled`](Self::shuffled) on a running stream, which gives another order each time.
    fn shuffled_with(&self, random: &mut RandomState) -> Result<SamplesOf<Self>> {
        self.select(&random.permutation(self.len()))
    }

    /// Copies the rows before `row`, and the rest. Either side may be empty.
    fn split_at(&self, row: usize) -> Result<(SamplesOf<Self>, SamplesOf<Self>)> {
        split::at(self.len(), row)?.copy_from(self)
    }

    /// Copies `(train, test)` as `train_test_split(x, y, test_size=test_fraction, random_state=seed)` does:
    /// shuffled, with the number of test rows rounded up. Fails if a side would be empty.
    fn split_shuffled(&self, test_fraction: f64, seed: u64) -> Result<(SamplesOf<Self>, SamplesOf<Self>)> {
        split::shuffled(self.len(), test_fraction, seed)?.copy_from(self)
    }

    /// Like [`split_shuffled`](Self::split_shuffled), but each class gives its share of the test rows, to
    /// within one row. Rows with equal targets form a class, so one-hot targets work too.
    ///
    /// Every class keeps a row in training, even where that leaves the test side short. The rows chosen
    /// are not scikit-learn's.
    fn split_stratified(&self, test_fraction: f64, seed: u64) -> Result<(SamplesOf<Self>, SamplesOf<Self>)>
    where
        Self::Target: PartialOrd,
    {
        self.check()?;
        split::stratified(self.targets(), test_fraction, seed)?.copy_from(self)
    }
}

impl<S, T, D, E> Dataset for (ArrayBase<S, D>, ArrayBase<T, E>)
where
    S: Data<Elem: Clone>,
    T: Data<Elem: Clone>,
    D: RemoveAxis,
    E: RemoveAxis,
{
    type Feature = S::Elem;
    type Target = T::Elem;
    type FeatureDim = D;
    type TargetDim = E;

    fn features(&self) -> ArrayView<'_, S::Elem, D> {
        self.0.view()
    }

    fn targets(&self) -> ArrayView<'_, T::Elem, E> {
        self.1.view()
    }
}

/// Zero for an array of dynamic rank 0, which has no row axis.
pub(crate) fn row_count<T, D: Dimension>(array: &ArrayView<'_, T, D>) -> usize {
    array.shape().first().copied().unwrap_or(0)
}

/// Unlike ndarray's `select`, promises a row-major result and copies each row in one piece.
fn gather<T: Clone, D: RemoveAxis>(array: ArrayView<'_, T, D>, rows: &[usize]) -> Array<T, D> {
    let mut shape = array.raw_dim();
    shape[0] = rows.len();
    let mut values = Vec::with_capacity(shape.size());
    for &row in rows {
        let row = array.index_axis(Axis(0), row);
        match row.as_slice() {
            Some(contiguous) => values.extend_from_slice(contiguous),
            None => values.extend(row.iter().cloned()),
        }
    }
    Array::from_shape_vec(shape, values).expect("every row was copied whole")
}
