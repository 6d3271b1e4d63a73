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
        let larger = |largest: f64, value: f64, _| if value.abs() > largest { value.abs() } else { largest };
        let largest = fold_rows(table, &vec![(); table.ncols()], f64::MIN_POSITIVE, larger);
        // Dividing by a power of two is exact, and keeps the squares of tiny and of huge values in range.
        let unit = largest.mapv(|largest| f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits()));
        // Measuring from the first value keeps a large offset out of the sums.
        let origin = table.row(0).mapv(Into::into) / &unit;
        let mean_of = |offset: &Array1<f64>, is_squared: bool| {
            let frames: Vec<_> =
                (0..unit.len()).map(|at| [unit[at].recip(), origin[at], offset[at]]).collect();
            let add = |sum: f64, value: f64, [factor, origin, offset]: [f64; 3]| {
                let distance = value * factor - origin - offset;
                sum + if is_squared { distance * distance } else { distance }
            };
            fold_rows(table, &frames, 0.0, add) / table.nrows() as f64
        };
        let offset = mean_of(&Array1::zeros(unit.len()), false);
        if offset.iter().any(|offset| !offset.is_finite())
            && let Some(((row, column), &value)) = table.indexed_iter().find(|(_, value)| !value.is_finite())
        {
            let cause = format!("cannot fit a scaler on {}", Into::<f64>::into(value));
            return Err(Error::Cell { row, column, cause });
        }
        let deviation = mean_of(&offset, true).sqrt() * &unit;
        let mean = (&origin + offset) * &unit;
        // A spread below the mean's own rounding, as between 0.3 and 0.1 + 0.2, is not a signal.
        let scale = |&deviation: &f64, mean: &f64| {
            if deviation > f64::EPSILON * mean.abs() { deviation } else { 1.0 }
        };
        Ok(Self { scale: Zip::from(&deviation).and(&mean).map_collect(scale), mean })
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

/// Folds each column with its own `extra`. It goes row by row, as the values lie in memory.
fn fold_rows<T: Copy + Into<f64>, E: Copy>(
    table: ArrayView2<'_, T>,
    extras: &[E],
    start: f64,
    fold: impl Fn(f64, f64, E) -> f64,
) -> Array1<f64> {
    let mut totals = Array1::from_elem(table.ncols(), start);
    for row in table.rows() {
        Zip::from(&mut totals)
            .and(row)
            .and(extras)
            .for_each(|total, &value, &extra| *total = fold(*total, value.into(), extra));
    }
    totals
}
