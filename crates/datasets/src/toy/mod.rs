//! Generated sets whose points equal scikit-learn's and NumPy's for the same seed.

mod classification;
mod shapes;

use std::fmt;
use std::str::FromStr;

pub use classification::Classification;
pub use shapes::{circles, gaussian_classes, moons, xor};

use crate::{Error, Result, Samples};

/// Coordinates `[rows, features]` and class numbers `[rows]`, typed as scikit-learn types them.
pub type Points = Samples<f64, i64>;

/// Three classic sets of 800 points in the plane, in two classes.
///
/// ```
/// use gradflow_datasets::ToySet;
///
/// let points = "circles".parse::<ToySet>()?.generate();
/// assert_eq!(points.features.dim(), (800, 2));
///
/// let error = "spirals".parse::<ToySet>().unwrap_err();
/// assert!(error.to_string().ends_with("moons, circles, linear"));
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ToySet {
    /// `make_moons(800, noise=0.2, random_state=0)`
    Moons,
    /// `make_circles(800, noise=0.2, factor=0.5, random_state=2)`
    Circles,
    /// `make_classification(800, n_features=2, n_redundant=0, n_informative=1, n_clusters_per_class=1,
    /// random_state=1)`
    Linear,
}

impl ToySet {
    /// Every set.
    pub const ALL: [Self; 3] = [Self::Moons, Self::Circles, Self::Linear];

    /// The name that parses to this set.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Moons => "moons",
            Self::Circles => "circles",
            Self::Linear => "linear",
        }
    }

    /// Its 800 points, already shuffled.
    pub fn generate(self) -> Points {
        const ROWS: usize = 800;
        match self {
            Self::Moons => moons(ROWS, 0.2, 0),
            Self::Circles => circles(ROWS, 0.2, 0.5, 2),
            Self::Linear => Classification::LINEAR.generate(ROWS, 1),
        }
        .expect("the built-in settings are in range")
    }
}

impl FromStr for ToySet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|set| set.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::UnknownSet { name: name.to_owned() })
    }
}

impl fmt::Display for ToySet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
