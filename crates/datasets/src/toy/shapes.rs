//! Moons, circles, Gaussian clouds and XOR.

use std::f64::consts::{PI, TAU};

use ndarray::{Array1, Array2, array, aview1};

use crate::error::{require, require_non_negative, require_size};
use crate::{Dataset, Points, RandomState, Result};

/// Two interleaved half circles: `make_moons(rows, noise=noise, random_state=seed)`.
///
/// `noise` is the standard deviation added to each coordinate.
///
/// ```
/// let points = gradflow_datasets::moons(101, 0.1, 7)?;
/// assert_eq!(points.features.dim(), (101, 2));
/// assert_eq!(points.targets.sum(), 51);
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
pub fn moons(rows: usize, noise: f64, seed: u64) -> Result<Points> {
    two_curves(rows, noise, seed, |curve, index, count| {
        let (sin, cos) = (index as f64 * (PI / (count - 1).max(1) as f64)).sin_cos();
        match curve {
            Curve::Outer => [cos, sin],
            Curve::Inner => [1.0 - cos, 1.0 - sin - 0.5],
        }
    })
}

/// A circle of radius `factor` (class 1) inside the unit circle (class 0):
/// `make_circles(rows, noise=noise, factor=factor, random_state=seed)`.
///
/// ```
/// let points = gradflow_datasets::circles(2, 0.0, 0.5, 0)?;
/// assert_eq!(points.features.column(0).sum(), 1.5);
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
pub fn circles(rows: usize, noise: f64, factor: f64, seed: u64) -> Result<Points> {
    require((0.0..1.0).contains(&factor), "the inner circle's factor", "at least 0 and below 1", factor)?;
    two_curves(rows, noise, seed, |curve, index, count| {
        let (sin, cos) = (index as f64 * (TAU / count as f64)).sin_cos();
        match curve {
            Curve::Outer => [cos, sin],
            Curve::Inner => [cos * factor, sin * factor],
        }
    })
}

/// One cloud of `rows_per_class` points for each of `shifts`, shuffled.
///
/// On one stream seeded with `seed`, this draws `mean = randn(N)`, then each class from
/// `multivariate_normal(mean + shift, identity)`, then the order of `sklearn.utils.shuffle`.
///
/// ```
/// let tumours = gradflow_datasets::gaussian_classes(666, &[[0.0, 0.0], [3.0, 3.0], [3.0, 0.0]], 10)?;
/// assert_eq!(tumours.features.dim(), (1998, 2));
/// assert!((tumours.features[[0, 0]] - 1.83322304).abs() < 1e-8);
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
pub fn gaussian_classes<const N: usize>(
    rows_per_class: usize,
    shifts: &[[f64; N]],
    seed: u64,
) -> Result<Points> {
    for shift in shifts.as_flattened() {
        require(shift.is_finite(), "each shift", "finite", shift)?;
    }
    let rows = rows_per_class.saturating_mul(shifts.len());
    require_size(rows, N)?;
    let mut random = RandomState::new(seed);
    let mean = random.standard_normal(N);
    let centres: Vec<_> = shifts.iter().map(|shift| &mean + &aview1(shift)).collect();

    let mut features = random.standard_normal((rows, N));
    let targets = Array1::from_shape_fn(rows, |row| (row / rows_per_class) as i64);
    for (mut point, &class) in features.outer_iter_mut().zip(&targets) {
        point += &centres[class as usize];
    }
    (features, targets).shuffled_with(&mut random)
}

/// The four rows of exclusive or: `(0,0)`, `(0,1)`, `(1,0)`, `(1,1)`, labelled 0, 1, 1, 0.
///
/// ```
/// assert_eq!(gradflow_datasets::xor().targets.to_vec(), [0, 1, 1, 0]);
/// ```
pub fn xor() -> Points {
    Points { features: array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], targets: array![0, 1, 1, 0] }
}

#[derive(Clone, Copy)]
enum Curve {
    Outer = 0,
    Inner = 1,
}

/// Places half the rows on each curve with `place(curve, index, count)`, shuffles them, then adds noise.
fn two_curves(
    rows: usize,
    noise: f64,
    seed: u64,
    place: impl Fn(Curve, usize, usize) -> [f64; 2],
) -> Result<Points> {
    require_non_negative("the noise", noise)?;
    require_size(rows, 2)?;
    let (points, labels): (Vec<_>, Vec<_>) = [(Curve::Outer, rows / 2), (Curve::Inner, rows - rows / 2)]
        .into_iter()
        .flat_map(|(curve, count)| (0..count).map(move |index| (curve, index, count)))
        .map(|(curve, index, count)| (place(curve, index, count), curve as i64))
        .unzip();

    let mut random = RandomState::new(seed);
    let mut points = (Array2::from(points), Array1::from(labels)).shuffled_with(&mut random)?;
    points.features += &random.normal(0.0, noise, (rows, 2))?;
    Ok(points)
}
