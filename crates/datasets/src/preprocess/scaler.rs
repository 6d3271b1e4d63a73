//! Standard scaling.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, AsArray, Ix2, Zip};
use num_traits::Float;

use super::{require_columns, require_rows_to_fit};
use crate::{Error, Result};

/// Moves each column to mean 0 and standard deviation 1, as scikit-learn's `StandardScaler` does.
///
/// It takes `f32` or `f64`, returns the same, and computes in `f64`. A constant column becomes zeros.
///
/// ```
/// use gradflow_datasets::{StandardScaler, ndarray::array};
///
/// let table = array![[1.0, 7.0], [5.0, 7.0]];
/// let scaler = StandardScaler::fit(&table)?;
/// let scaled = scaler.transform(&table)?;
/// assert_eq!(scaled, array![[-1.0, 0.0], [1.0, 0.0]]);
/// assert_eq!(scaler.inverse_transform(&scaled)?, table);
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct StandardScaler {
    mean: Array1<f64>,
    scale: Array1<f64>,
}

impl StandardScaler {
    /// Measures each column of `table`. Fails if it has no rows, or holds a NaN or an infinity.
    pub fn fit<'a, T: Float + Into<f64> + 'a>(table: impl AsArray<'a, T, Ix2>) -> Result<Self> {
        let table = table.into();
        require_rows_to_fit(table.nrows())?;
        if let Some(((row, column), &value)) = table.indexed_iter().find(|(_, value)| !value.is_finite()) {
            let cause = format!("cannot fit a scaler on {}", Into::<f64>::into(value));
            return Err(Error::Cell { row, column, cause });
        }
        let (mean, scale): (Vec<_>, Vec<_>) =
            table.columns().into_iter().map(|column| mean_and_scale(column.mapv(Into::into))).unzip();
        Ok(Self { mean: mean.into(), scale: scale.into() })
    }

    /// Each column's mean.
    pub fn mean(&self) -> ArrayView1<'_, f64> {
        self.mean.view()
    }

    /// Each column's population standard deviation, or 1 if it is constant.
    pub fn scale(&self) -> ArrayView1<'_, f64> {
        self.scale.view()
    }

    /// `(table - mean) / scale`. A NaN stays a NaN.
    pub fn transform<'a, T: Float + Into<f64> + 'a>(
        &self,
        table: impl AsArray<'a, T, Ix2>,
    ) -> Result<Array2<T>> {
        self.apply(table.into(), |value, mean, scale| (value - mean) / scale)
    }

    /// `table * scale + mean`, which undoes [`transform`](Self::transform).
    pub fn inverse_transform<'a, T: Float + Into<f64> + 'a>(
        &self,
        table: impl AsArray<'a, T, Ix2>,
    ) -> Result<Array2<T>> {
        self.apply(table.into(), |value, mean, scale| value * scale + mean)
    }

    fn apply<T: Float + Into<f64>>(
        &self,
        table: ArrayView2<'_, T>,
        formula: impl Fn(f64, f64, f64) -> f64,
    ) -> Result<Array2<T>> {
        require_columns(self.mean.len(), table.ncols())?;
        let mut result = table.as_standard_layout().into_owned();
        Zip::from(&mut result).and_broadcast(&self.mean).and_broadcast(&self.scale).for_each(
            |value, &mean, &scale| {
                *value = T::from(formula((*value).into(), mean, scale)).unwrap_or_else(T::nan)
            },
        );
        Ok(result)
    }
}

fn mean_and_scale(mut column: Array1<f64>) -> (f64, f64) {
    // Dividing by a power of two is exact, and keeps the squares of tiny and of huge values in range.
    const EXPONENT_BITS: u64 = f64::INFINITY.to_bits();
    let largest = column.fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    let unit = f64::from_bits(largest.to_bits() & EXPONENT_BITS);
    // Measuring from the first value keeps a large offset out of the sums.
    let origin = column[0] / unit;
    column.mapv_inplace(|value| value / unit - origin);

    let rows = column.len() as f64;
    let offset = column.sum() / rows;
    let variance = column.fold(0.0, |sum, value| sum + (value - offset).powi(2)) / rows;
    let (mean, deviation) = ((origin + offset) * unit, variance.sqrt() * unit);
    // A spread below the mean's own rounding, as between 0.3 and 0.1 + 0.2, is not a signal.
    (mean, if deviation > f64::EPSILON * mean.abs() { deviation } else { 1.0 })
}
