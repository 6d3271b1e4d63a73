//! MNIST, and sets in its format.

#[cfg(feature = "download")]
pub(crate) mod download;
#[cfg(feature = "pickle")]
pub(crate) mod pickled;

use std::path::{Path, PathBuf};

use ndarray::{Array1, Array2, Array3};

use crate::error::in_file;
use crate::{Error, FileProblem, Result, Samples, read_idx};

/// Training images and labels, then test images and labels, as the mirrors spell them without `.gz`.
const FILES: [&str; 4] = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
];

/// MNIST or Fashion-MNIST: raw pixels `[rows, 784]` from 0 (background) to 255, and labels from 0 to 9.
///
/// ```
/// use gradflow_datasets::{Dataset, Mnist};
///
/// # let temporary = tempfile::tempdir()?;
/// # let folder = temporary.path();
/// # for part in ["train", "t10k"] {
/// #     let images = [&[0, 0, 8, 3, 0, 0, 0, 100, 0, 0, 0, 28, 0, 0, 0, 28][..], &[0; 78_400]].concat();
/// #     std::fs::write(folder.join(format!("{part}-images-idx3-ubyte")), images)?;
/// #     let labels = [&[0, 0, 8, 1, 0, 0, 0, 100][..], &[0; 100]].concat();
/// #     std::fs::write(folder.join(format!("{part}-labels-idx1-ubyte")), labels)?;
/// # }
/// let mnist = Mnist::load(folder)?;
/// for (images, labels) in mnist.train.batches(100) {
///     assert_eq!((images.dim(), labels.len()), ((100, 784), 100));
/// }
/// let scaled = mnist.test.divided_by(255.0); // f32, from 0 to 1
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Mnist {
    /// 60,000 rows in the published sets.
    pub train: Samples<u8, u8>,
    /// 10,000 rows in the published sets.
    pub test: Samples<u8, u8>,
}

impl Mnist {
    /// The width and the height of an image.
    pub const SIDE: usize = 28;
    /// The length of a row of features.
    pub const PIXELS: usize = Self::SIDE * Self::SIDE;
    /// The number of different labels.
    pub const CLASSES: usize = 10;

    /// Reads the four IDX files in `folder`.
    ///
    /// Each may be spelled as `train-images-idx3-ubyte` or as `train-images.idx3-ubyte`, with or without `.gz`.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let [train_images, train_labels, test_images, test_labels] =
            FILES.map(|file| find(folder.as_ref(), file));
        let (train, test) = ([train_images?, train_labels?], [test_images?, test_labels?]);
        Ok(Self { train: read_pair(&train)?, test: read_pair(&test)? })
    }
}

fn find(folder: &Path, file: &str) -> Result<PathBuf> {
    let dotted = file.replace("-idx", ".idx");
    // The first is the one that a download verifies.
    let spellings = [format!("{file}.gz"), file.to_owned(), format!("{dotted}.gz"), dotted];
    in_file(folder, || {
        if !folder.metadata()?.is_dir() {
            return Err(FileProblem::Contents(
                "it is a file; name the folder that holds the four IDX files".into(),
            ));
        }
        let found = spellings.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        found.ok_or_else(|| {
            FileProblem::Contents(format!(
                "it has none of {}; name the folder that holds the four IDX files",
                spellings.join(", ")
            ))
        })
    })
}

fn read_pair([images_path, labels_path]: &[PathBuf; 2]) -> Result<Samples<u8, u8>> {
    let images: Array3<u8> = read_idx(images_path)?;
    let images = in_file(images_path, || match images.dim() {
        (rows, Mnist::SIDE, Mnist::SIDE) => {
            Ok(images.into_shape_with_order((rows, Mnist::PIXELS)).expect("readers return row-major arrays"))
        }
        (_, height, width) => {
            Err(FileProblem::Contents(format!("its images are {height}×{width}, not 28×28")))
        }
    })?;
    let labels = read_idx(labels_path)?;
    in_file(labels_path, || labelled(images, labels))
}

fn labelled<X>(images: Array2<X>, labels: Array1<u8>) -> Result<Samples<X, u8>, FileProblem> {
    if labels.len() != images.nrows() {
        let cause = format!("it holds {} labels for {} images", labels.len(), images.nrows());
        return Err(FileProblem::Contents(cause));
    }
    if let Some(row) = labels.iter().position(|&label| usize::from(label) >= Mnist::CLASSES) {
        let error = Error::Label { row, label: labels[row].to_string(), classes: Mnist::CLASSES };
        return Err(FileProblem::Contents(error.to_string()));
    }
    Ok(Samples { features: images, targets: labels })
}
