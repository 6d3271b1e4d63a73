//! Clusters on the corners of a hypercube.

use std::collections::HashSet;

use ndarray::{Array1, Array2, s};

use crate::error::{require, require_non_negative, require_size};
use crate::{Dataset, Points, RandomState, Result};

/// Past this many, scikit-learn draws corners in another way.
const MAX_INFORMATIVE: usize = 30;
const MAX_CLUSTERS: usize = 1 << 20;

/// The settings of scikit-learn's `make_classification`, with its defaults and its points.
///
/// Classes are balanced, and there are no repeated features.
///
/// ```
/// use gradflow_datasets::Classification;
///
/// let settings = Classification { classes: 3, informative: 4, ..Classification::default() };
/// assert_eq!(settings.generate(500, 0)?.features.dim(), (500, 20));
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Classification {
    /// All the columns. Those neither informative nor redundant are noise. Default 20.
    pub features: usize,
    /// Columns that tell the clusters apart, from 1 to 30. Default 2.
    pub informative: usize,
    /// Linear mixtures of the informative columns. Default 2.
    pub redundant: usize,
    /// Default 2.
    pub classes: usize,
    /// Each cluster needs a corner, of which there are `2^informative`; at most `2^20` in all. Default 2.
    pub clusters_per_class: usize,
    /// The share of rows whose label is redrawn at random (`flip_y`). Default 0.01.
    pub label_noise: f64,
    /// Half the side of the hypercube (`class_sep`). Default 1.
    pub separation: f64,
}

impl Default for Classification {
    fn default() -> Self {
        Self { features: 20, informative: 2, redundant: 2, clusters_per_class: 2, ..Self::LINEAR }
    }
}

impl Classification {
    /// The settings of [`ToySet::Linear`](crate::ToySet::Linear): two clusters in the plane, apart on one axis.
    pub const LINEAR: Self = Self {
        features: 2,
        informative: 1,
        redundant: 0,
        classes: 2,
        clusters_per_class: 1,
        label_noise: 0.01,
        separation: 1.0,
    };

    /// Draws `rows` shuffled points.
    pub fn generate(&self, rows: usize, seed: u64) -> Result<Points> {
        self.check(rows)?;
        let mut random = RandomState::new(seed);
        let (signal, mut labels) = self.clusters(rows, &mut random);

        let useful = self.informative + self.redundant;
        let mixing = random.uniform(-1.0..1.0, (self.informative, self.redundant));
        let mut features = Array2::zeros((rows, self.features));
        features.slice_mut(s![.., ..self.informative]).assign(&signal);
        features.slice_mut(s![.., self.informative..useful]).assign(&signal.dot(&mixing));
        features.slice_mut(s![.., useful..]).iter_mut().for_each(|noise| *noise = random.next_normal());

        let redrawn: Vec<usize> = (0..rows).filter(|_| random.next_uniform() < self.label_noise).collect();
        for row in redrawn {
            labels[row] = random.below(self.classes) as i64;
        }

        let mut points = (features, labels).shuffled_with(&mut random)?;
        let (columns, mut before) = (random.permutation(self.features), Array1::zeros(self.features));
        for mut row in points.features.rows_mut() {
            before.assign(&row);
            row.iter_mut().zip(&columns).for_each(|(value, &column)| *value = before[column]);
        }
        Ok(points)
    }

    fn check(&self, rows: usize) -> Result<()> {
        let informative = self.informative;
        let range = format_args!("from 1 to {MAX_INFORMATIVE}");
        require((1..=MAX_INFORMATIVE).contains(&informative), "`informative`", range, informative)?;
        let useful = informative.saturating_add(self.redundant);
        let room = format_args!("at least {useful}, the informative and the redundant together");
        require(self.features >= useful, "`features`", room, self.features)?;
        let clusters = self.classes.saturating_mul(self.clusters_per_class);
        let corners = MAX_CLUSTERS.min(1 << informative);
        let room = format_args!("from 1 to {corners} with {informative} informative features");
        require((1..=corners).contains(&clusters), "`classes` times `clusters_per_class`", room, clusters)?;
        require((0.0..=1.0).contains(&self.label_noise), "`label_noise`", "from 0 to 1", self.label_noise)?;
        require_non_negative("`separation`", self.separation)?;
        require_size(rows, self.features)?;
        require_size(informative, self.redundant)
    }

    /// The informative columns and the labels, cluster after cluster.
    fn clusters(&self, rows: usize, random: &mut RandomState) -> (Array2<f64>, Array1<i64>) {
        let (clusters, width) = (self.classes * self.clusters_per_class, self.informative);
        let corners = distinct_below(1 << width, clusters, random);
        let mut signal = random.standard_normal((rows, width));
        let mut labels = Array1::zeros(rows);

        // In floating point, as scikit-learn has it: the rounding decides the sizes.
        let least = (rows as f64 * (1.0 / self.classes as f64) / self.clusters_per_class as f64) as usize;
        let spare = rows - least * clusters;
        let mut start = 0;
        for (cluster, corner) in corners.into_iter().enumerate() {
            let end = start + least + spare / clusters + usize::from(cluster < spare % clusters);
            let centre = Array1::from_shape_fn(width, |axis| match corner >> (width - 1 - axis) & 1 {
                0 => -self.separation,
                _ => self.separation,
            });
            let mut points = signal.slice_mut(s![start..end, ..]);
            let placed = points.dot(&random.uniform(-1.0..1.0, (width, width))) + centre;
            points.assign(&placed);
            labels.slice_mut(s![start..end]).fill((cluster % self.classes) as i64);
            start = end;
        }
        (signal, labels)
    }
}

/// `count` different numbers below `end`. scikit-learn picks its method by their ratio, and so must we to
/// stay on its stream.
fn distinct_below(end: usize, count: usize, random: &mut RandomState) -> Vec<usize> {
    let ratio = count as f64 / end as f64;
    if ratio <= 0.01 {
        let mut seen = HashSet::new();
        std::iter::repeat_with(|| random.below(end))
            .filter(|&number| seen.insert(number))
            .take(count)
            .collect()
    } else if ratio < 0.99 {
        let mut numbers = random.permutation(end);
        numbers.truncate(count);
        numbers
    } else {
        let mut reservoir: Vec<usize> = (0..count).collect();
        for number in count..end {
            if let Some(slot) = reservoir.get_mut(random.below(number + 1)) {
                *slot = number;
            }
        }
        reservoir
    }
}
