use std::ops::RangeInclusive;

use ndarray::Array2;

use crate::{
    data::{self, Data},
    error::{Error, Result, at_most},
    interval::Interval,
};

/// Evenly spaced points over a rectangle, at which a model or a function is evaluated.
///
/// A grid has at least 2 points each way and at most [`Grid::MAX_POINTS`] in all.
///
/// ```
/// use gradflow_plot::Grid;
///
/// let grid = Grid::new(0.0..=1.0, 0.0..=4.0, [2, 3])?;
/// assert_eq!(grid.points(), ndarray::array![[0., 0.], [1., 0.], [0., 2.], [1., 2.], [0., 4.], [1., 4.]]);
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub(crate) xs: Vec<f64>,
    pub(crate) ys: Vec<f64>,
}

impl Grid {
    /// The most points that a grid may have.
    pub const MAX_POINTS: usize = 1 << 24;

    /// `columns` by `rows` points that include both ends of each range, like NumPy's `linspace`.
    pub fn new(x: RangeInclusive<f64>, y: RangeInclusive<f64>, [columns, rows]: [usize; 2]) -> Result<Self> {
        let (x, y) = (Interval::given("grid's x range", x)?, Interval::given("grid's y range", y)?);
        check_size([columns, rows])?;
        let spread =
            |range: Interval, count| (0..count).map(move |index| range.at(index as f64 / (count - 1) as f64));
        Ok(Self { xs: spread(x, columns).collect(), ys: spread(y, rows).collect() })
    }

    /// 512 by 384 points over the finite `points` (`[n, 2]`) and a margin, whatever their scale.
    pub fn around<K>(points: impl Data<K>) -> Result<Self> {
        let [x, y] = bounds(points)?.map(|range| range.distinct().padded(0.08));
        Self::new(x.low..=x.high, y.low..=y.high, [512, 384])
    }

    /// Points `step` apart, from each feature's minimum − `margin` up to but not including its maximum +
    /// `margin`: the very numbers that NumPy's `arange` gives.
    ///
    /// The scikit-learn convention is `Grid::stepped(&points, 0.5, 0.01)`. The size grows with the range of
    /// the data, so prefer [`Grid::around`] for features that are not scaled.
    pub fn stepped<K>(points: impl Data<K>, margin: f64, step: f64) -> Result<Self> {
        if !(step > 0.0 && step.is_finite()) {
            return Err(Error::setting("grid's step", "finite and above 0", step));
        }
        if !(margin >= 0.0 && margin.is_finite()) {
            return Err(Error::setting("grid's margin", "finite and at least 0", margin));
        }
        let ranges = bounds(points)?.map(|range| (range.low - margin, range.high + margin));
        let counts = ranges.map(|(start, stop)| ((stop - start) / step).ceil() as usize);
        check_size(counts)?;
        let [xs, ys] = [0, 1].map(|axis| {
            let start = ranges[axis].0;
            // NumPy steps by the rounded difference of the first two points.
            let stride = (start + step) - start;
            (0..counts[axis]).map(|index| start + index as f64 * stride).collect()
        });
        Ok(Self { xs, ys })
    }

    /// Every point, as `[columns × rows, 2]`. x changes fastest, as in a flattened NumPy `meshgrid`.
    pub fn points(&self) -> Array2<f64> {
        Array2::from(self.iter().collect::<Vec<_>>())
    }

    /// The number of points along x and along y.
    pub fn resolution(&self) -> [usize; 2] {
        [self.xs.len(), self.ys.len()]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = [f64; 2]> {
        self.ys.iter().flat_map(|&y| self.xs.iter().map(move |&x| [x, y]))
    }

    pub(crate) fn len(&self) -> usize {
        self.xs.len() * self.ys.len()
    }

    pub(crate) fn extent(&self) -> [Interval; 2] {
        [&self.xs, &self.ys].map(|values| Interval::covering(values.iter().copied()).unwrap_or_default())
    }
}

fn bounds<K>(points: impl Data<K>) -> Result<[Interval; 2]> {
    let mut points = data::points(points)?;
    points.retain(|point| point.iter().all(|value| value.is_finite()));
    let along = |axis: usize| {
        Interval::covering(points.iter().map(|point| point[axis]))
            .ok_or(Error::Empty { what: "finite points to lay a grid around" })
    };
    Ok([along(0)?, along(1)?])
}

fn check_size([columns, rows]: [usize; 2]) -> Result<()> {
    if columns < 2 || rows < 2 {
        return Err(Error::setting("grid's resolution", "at least 2 each way", [columns, rows]));
    }
    let what = "grid points (use a coarser grid, such as `Grid::around`)";
    at_most(what, columns.saturating_mul(rows), Grid::MAX_POINTS)
}
