//! `mnist.pkl.gz`.

use std::path::Path;

use ndarray::Array2;

use super::{Mnist, labelled};
use crate::files::input::read_file;
use crate::files::pickle::{Pickle, PickledArray};
use crate::{FileProblem, Result, Samples};

/// MNIST as the `mnist.pkl.gz` of Theano-era tutorials holds it: pixels `[rows, 784]` divided by 256.
///
/// ```
/// use gradflow_datasets::PickledMnist;
///
/// # let path = "tests/fixtures/mnist-protocol-2.pkl.gz";
/// let mnist = PickledMnist::load(path)?;
/// assert_eq!(mnist.validation.features.ncols(), 784);
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct PickledMnist {
    /// The first 50,000 training images.
    pub train: Samples<f32, u8>,
    /// The last 10,000 training images.
    pub validation: Samples<f32, u8>,
    /// The 10,000 test images.
    pub test: Samples<f32, u8>,
}

impl PickledMnist {
    /// Reads a pickle, plain or gzip, of three `(images, labels)` pairs, from Python 2 or 3.
    ///
    /// The file is parsed, never run, and one that names anything but NumPy arrays is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read_file(path.as_ref(), |source| {
            let [train, validation, test] = pairs(Pickle::read(source)?).ok_or_else(|| {
                FileProblem::Contents("the pickle is not three (images, labels) pairs".into())
            })?;
            Ok(Self {
                train: decode("train", train)?,
                validation: decode("validation", validation)?,
                test: decode("test", test)?,
            })
        })
    }
}

type Pair = [Result<PickledArray, FileProblem>; 2];

fn pairs(pickle: Pickle) -> Option<[Pair; 3]> {
    let [train, validation, test] = pickle.items(pickle.root)?.map(|pair| pickle.items(pair));
    Some([train?, validation?, test?].map(|pair| pair.map(|array| pickle.array(array))))
}

fn decode(name: &str, [images, labels]: Pair) -> Result<Samples<f32, u8>, FileProblem> {
    let samples = || {
        let images: Array2<f32> = images?.decode()?;
        if images.ncols() != Mnist::PIXELS {
            return Err(FileProblem::Contents(format!("its images have {} pixels, not 784", images.ncols())));
        }
        labelled(images, labels?.decode()?)
    };
    samples().map_err(|problem| FileProblem::InArray { name: name.to_owned(), problem: problem.into() })
}
