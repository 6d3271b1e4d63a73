//! NumPy's `.npz` format: a zip archive of `.npy` files.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use ndarray::{Array, Dimension, RemoveAxis};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::element::Element;
use super::input::refuse_empty_or_web_page;
use super::{atomic, npy};
use crate::error::in_file;
use crate::{Dataset, FileProblem, Result, Samples};

const SUFFIX: &str = ".npy";
const FEATURES: &str = "x";
const TARGETS: &str = "y";

/// An open `.npz` file, as written by `np.savez` or `np.savez_compressed`.
///
/// ```
/// use gradflow_datasets::{Npz, ndarray::Array2, xor};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("xor.npz");
/// xor().save(&path)?;
/// let mut file = Npz::open(&path)?;
/// assert_eq!(file.names(), ["x", "y"]);
/// let x: Array2<f32> = file.read("x")?;
/// assert_eq!(x.dim(), (4, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Npz {
    path: PathBuf,
    archive: ZipArchive<BufReader<File>>,
}

impl Npz {
    /// Reads the list of arrays, but none of their data.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || {
            let mut file = BufReader::new(File::open(path)?);
            refuse_empty_or_web_page(&mut file)?;
            Ok(Self { path: path.to_owned(), archive: ZipArchive::new(file).map_err(zip_problem)? })
        })
    }

    /// The names of the arrays.
    pub fn names(&self) -> Vec<String> {
        let files = self.archive.file_names().flatten();
        files.filter_map(|file| file.strip_suffix(SUFFIX).map(str::to_owned)).collect()
    }

    /// Reads one array, as [`read_npy`](crate::read_npy) does.
    pub fn read<T: Element, D: Dimension>(&mut self, name: &str) -> Result<Array<T, D>> {
        let Some(index) = self.archive.index_for_name(&format!("{name}{SUFFIX}")) else {
            let cause = format!("it has no array named {name:?}, only {:?}", self.names());
            return in_file(&self.path, || Err(FileProblem::Contents(cause)));
        };
        in_file(&self.path, || {
            let entry = self.archive.by_index(index).map_err(zip_problem);
            entry
                .and_then(|entry| npy::read(&mut BufReader::new(entry)))
                .map_err(|problem| FileProblem::InArray { name: name.to_owned(), problem: problem.into() })
        })
    }
}

impl<X: Element, Y: Element, D: RemoveAxis, E: RemoveAxis> Samples<X, Y, D, E> {
    /// Writes a `.npz` file that holds the features as `x` and the targets as `y`.
    ///
    /// A file already at `path` is replaced in one step, and is kept if saving fails.
    ///
    /// ```
    /// use gradflow_datasets::{Points, ToySet};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("moons.npz");
    /// let moons = ToySet::Moons.generate();
    /// moons.save(&path)?;
    /// assert_eq!(Points::load(&path)?, moons);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check()?;
        atomic::write(path.as_ref(), |file| {
            let options =
                SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
            let mut archive = ZipWriter::new(file);
            archive.start_file(format!("{FEATURES}{SUFFIX}"), options).map_err(zip_problem)?;
            npy::write(&mut archive, &self.features)?;
            archive.start_file(format!("{TARGETS}{SUFFIX}"), options).map_err(zip_problem)?;
            npy::write(&mut archive, &self.targets)?;
            archive.finish().map(drop).map_err(zip_problem)
        })
    }

    /// Reads what [`save`](Self::save) or `np.savez(path, x=x, y=y)` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = Npz::open(path)?;
        let samples = Self::new(file.read(FEATURES)?, file.read(TARGETS)?);
        in_file(&file.path, || samples.map_err(|error| FileProblem::Contents(error.to_string())))
    }
}

fn zip_problem(error: ZipError) -> FileProblem {
    match error {
        ZipError::Io(error) => error.into(),
        other => FileProblem::Malformed(format!("it is truncated, damaged or not a .npz file ({other})")),
    }
}
