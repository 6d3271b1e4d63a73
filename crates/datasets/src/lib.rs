//! Toy data sets, MNIST, file readers, splits and batches on ndarray.
//!
//! ```
//! use gradflow_datasets::{Dataset, StandardScaler, ToySet, one_hot};
//!
//! // The same 800 points as scikit-learn's `make_moons(800, noise=0.2, random_state=0)`.
//! let moons = "moons".parse::<ToySet>()?.generate();
//! let (mut train, mut test) = moons.split_at(600)?;
//!
//! let scaler = StandardScaler::fit(&train.features)?;
//! train.features = scaler.transform(&train.features)?;
//! test.features = scaler.transform(&test.features)?;
//!
//! for epoch in 0..3 {
//!     for (points, labels) in train.shuffled(epoch)?.batches(256) {
//!         let targets = one_hot(labels, 2)?;
//!         assert_eq!(targets.dim(), (points.nrows(), 2));
//!     }
//! }
//! # Ok::<(), gradflow_datasets::Error>(())
//! ```
//!
//! | need | start at |
//! |---|---|
//! | Hold, split, shuffle and batch rows | [`Samples`], [`Dataset`] |
//! | Points equal to scikit-learn's | [`ToySet`], [`moons`], [`circles`], [`Classification`], [`gaussian_classes`], [`xor`] |
//! | Numbers equal to NumPy's | [`RandomState`] |
//! | Files | [`Mnist`], [`read_idx`], [`read_npy`] |
//! | Preprocessing | [`one_hot`], [`OneHotEncoder`], [`StandardScaler`] |
//! | Shift, flip, crop and add noise to images | [`Augmentation`] |
//!
//! | feature | adds |
//! |---|---|
//! | `npz` (default) | `Npz`, `Samples::save` and `Samples::load` |
//! | `images` | `ImageFolder` and `ImageLoader`, which read PNG and JPEG files |
//! | `pickle` | `PickledMnist`, which reads `mnist.pkl.gz` |
//! | `download` | `Download`, which fetches and caches MNIST and Fashion-MNIST |

mod augment;
mod batches;
mod dataset;
mod error;
mod files;
#[cfg(feature = "images")]
mod images;
mod mnist;
mod pixels;
mod preprocess;
mod random;
mod samples;
mod split;
mod toy;

pub use augment::{Augmentation, Augmented};
pub use batches::Batches;
pub use dataset::{Dataset, SamplesOf};
pub use error::{Error, FileProblem, MAX_VALUES, Result};
#[cfg(feature = "npz")]
pub use files::npz::Npz;
pub use files::{element::Element, idx::read_idx, npy::read_npy};
#[cfg(feature = "images")]
pub use images::{Channels, ImageFolder, ImageLoader, MAX_IMAGE_PIXELS, MAX_IMAGE_VALUES};
pub use mnist::Mnist;
#[cfg(feature = "download")]
pub use mnist::download::{Download, Progress};
#[cfg(feature = "pickle")]
pub use mnist::pickled::PickledMnist;
pub use ndarray;
pub use pixels::Pixel;
pub use preprocess::{OneHotEncoder, StandardScaler, UnknownCategory, one_hot};
pub use random::RandomState;
pub use samples::Samples;
pub use toy::{Classification, Points, ToySet, circles, gaussian_classes, moons, xor};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
