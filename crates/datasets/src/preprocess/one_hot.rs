//! Categories as columns of zeros and ones.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};

use ndarray::{Array2, AsArray, Ix2};

use super::{require_columns, require_rows_to_fit};
use crate::error::require_size;
use crate::{Error, Result};

/// A `[labels, classes]` matrix with a one in each label's column. Fails on a label outside `0..classes`.
///
/// ```
/// use gradflow_datasets::{ndarray::array, one_hot};
///
/// assert_eq!(one_hot(&[2, 0], 3)?, array![[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
pub fn one_hot<'a, L>(labels: impl AsArray<'a, L>, classes: usize) -> Result<Array2<f32>>
where
    L: Copy + TryInto<usize> + Display + 'a,
{
    let labels = labels.into();
    require_size(labels.len(), classes)?;
    let mut matrix = Array2::zeros((labels.len(), classes));
    for (row, &label) in labels.iter().enumerate() {
        match label.try_into() {
            Ok(class) if class < classes => matrix[[row, class]] = 1.0,
            _ => return Err(Error::Label { row, label: label.to_string(), classes }),
        }
    }
    Ok(matrix)
}

/// What a [`OneHotEncoder`] does with a value that it was not fitted on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnknownCategory {
    /// Fail, naming the row, the column and the value.
    #[default]
    Fail,
    /// Leave all of that column's outputs at zero.
    Zeros,
}

/// Encodes several columns of categories, such as integers or strings, side by side.
///
/// As in scikit-learn, each column's categories are sorted.
///
/// ```
/// use gradflow_datasets::{OneHotEncoder, ndarray::array};
///
/// let encoder = OneHotEncoder::fit(&array![[0, 0], [1, 1], [1, 2]])?;
/// assert_eq!(encoder.transform(&array![[0, 2]])?, array![[1.0, 0.0, 0.0, 0.0, 1.0]]);
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OneHotEncoder<T> {
    categories: Vec<Vec<T>>,
    unknown: UnknownCategory,
}

impl<T: Clone + Debug + Ord> OneHotEncoder<T> {
    /// Learns the categories of each column of `table`, which needs at least one row.
    pub fn fit<'a>(table: impl AsArray<'a, T, Ix2>) -> Result<Self>
    where
        T: 'a,
    {
        let table = table.into();
        require_rows_to_fit(table.nrows())?;
        let columns = table.columns().into_iter();
        let categories = columns.map(|column| BTreeSet::from_iter(column).into_iter().cloned().collect());
        Ok(Self { categories: categories.collect(), unknown: UnknownCategory::default() })
    }

    /// Chooses what [`transform`](Self::transform) does with a value that [`fit`](Self::fit) never saw.
    #[must_use]
    pub fn on_unknown(self, unknown: UnknownCategory) -> Self {
        Self { unknown, ..self }
    }

    /// Each input column's categories, in the order of the output columns.
    pub fn categories(&self) -> &[Vec<T>] {
        &self.categories
    }

    /// The number of output columns.
    pub fn width(&self) -> usize {
        self.categories.iter().map(Vec::len).sum()
    }

    /// Encodes `table` as `[rows, width]`.
    pub fn transform<'a>(&self, table: impl AsArray<'a, T, Ix2>) -> Result<Array2<f32>>
    where
        T: 'a,
    {
        let table = table.into();
        require_columns(self.categories.len(), table.ncols())?;
        require_size(table.nrows(), self.width())?;
        let mut matrix = Array2::zeros((table.nrows(), self.width()));
        for (row, values) in table.outer_iter().enumerate() {
            let mut offset = 0;
            for (column, (value, categories)) in values.iter().zip(&self.categories).enumerate() {
                match (categories.binary_search(value), self.unknown) {
                    (Ok(category), _) => matrix[[row, offset + category]] = 1.0,
                    (Err(_), UnknownCategory::Zeros) => {}
                    (Err(_), UnknownCategory::Fail) => {
                        let cause = format!("the encoder was not fitted on the category {value:?}");
                        return Err(Error::Cell { row, column, cause });
                    }
                }
                offset += categories.len();
            }
        }
        Ok(matrix)
    }
}
