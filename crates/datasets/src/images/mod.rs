//! Folders of PNG and JPEG files.

mod decode;
mod listing;

use std::path::{Path, PathBuf};

use decode::Header;
use ndarray::{Array4, AsArray, Dimension, Ix2, Ix4};
use rayon::prelude::*;

use crate::error::{in_file, require};
use crate::{Error, FileProblem, Result, Samples};

/// The most values that loaded images may hold together (4 GiB).
pub const MAX_IMAGE_VALUES: usize = 1 << 30;

/// The most pixels that one file may have.
pub const MAX_IMAGE_PIXELS: usize = 1 << 26;

/// What each pixel of a loaded image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channels {
    /// Its brightness.
    Grey = 1,
    /// Red, green and blue.
    Rgb = 3,
}

/// The images in a folder that has a folder for each class.
///
/// ```
/// # let root = tempfile::tempdir()?;
/// # let pets = root.path();
/// # for class in ["cat", "dog"] {
/// #     std::fs::create_dir(pets.join(class))?;
/// #     image::RgbImage::new(40, 30).save(pets.join(class).join("1.png"))?;
/// # }
/// use gradflow_datasets::ImageFolder;
///
/// let pets = ImageFolder::load(pets)?;
/// assert_eq!(pets.classes, ["cat", "dog"]);
/// assert_eq!(pets.samples.features.dim(), (2, 30, 40, 3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ImageFolder {
    /// Pixels from 0 to 1 as `[rows, height, width, channels]`, and each row's position in `classes`.
    /// The rows are in order of class, so shuffle before a split.
    pub samples: Samples<f32, usize, Ix4>,
    /// The names of the classes' folders, in order, with numbers by their value: `1`, `2`, `10`.
    pub classes: Vec<String>,
    /// Each row's file.
    pub paths: Vec<PathBuf>,
    /// The files that are not images, or are in no class. Hidden files are not listed.
    pub skipped: Vec<PathBuf>,
    loader: ImageLoader,
}

impl ImageFolder {
    /// Loads images that all have one size. [`ImageLoader`] has the options.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        ImageLoader::new().folder(folder)
    }

    /// Loads further images as these were: with their size, channels, background and class numbers.
    pub fn loader(&self) -> &ImageLoader {
        &self.loader
    }

    /// The name of the class with the highest score, for each row of `[rows, classes]`.
    pub fn best_classes<'a, D: Dimension>(&self, scores: impl AsArray<'a, f32, D>) -> Result<Vec<&str>> {
        let (scores, classes) = (scores.into(), self.classes.len());
        let table = scores.view().into_dimensionality::<Ix2>().ok().filter(|table| table.ncols() == classes);
        let table = table.ok_or_else(|| Error::Argument {
            name: "the scores' shape",
            expected: format!("[rows, {classes}]"),
            found: format!("{:?}", scores.shape()),
        })?;
        let best = table.outer_iter().enumerate().map(|(row, scores)| {
            if let Some(column) = scores.iter().position(|score| score.is_nan()) {
                return Err(Error::Cell { row, column, cause: "the score is NaN".into() });
            }
            let best = (0..classes).rev().max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            Ok(best.map_or("", |class| &self.classes[class]))
        });
        best.collect()
    }
}

/// How image files become an array. They are decoded on the current rayon pool.
///
/// ```
/// # let root = tempfile::tempdir()?;
/// # let photo = root.path().join("photo.jpg");
/// # image::RgbImage::new(400, 300).save(&photo)?;
/// use gradflow_datasets::{Channels, ImageLoader};
///
/// let images = ImageLoader::new().resize(28, 28).channels(Channels::Grey).files([photo])?;
/// assert_eq!(images.dim(), (1, 28, 28, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ImageLoader {
    size: Option<[usize; 2]>,
    channels: Option<Channels>,
    background: u8,
    classes: Option<Vec<String>>,
}

impl Default for ImageLoader {
    fn default() -> Self {
        Self { size: None, channels: None, background: u8::MAX, classes: None }
    }
}

impl ImageLoader {
    /// Keeps the images' own size, uses one channel if all are grey, and puts transparent ones on white.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stretches each image to this size, averaging the pixels that merge.
    #[must_use]
    pub fn resize(self, height: usize, width: usize) -> Self {
        Self { size: Some([height, width]), ..self }
    }

    /// Converts each image to these channels.
    #[must_use]
    pub fn channels(self, channels: Channels) -> Self {
        Self { channels: Some(channels), ..self }
    }

    /// Sets the grey that shows through transparent pixels, from 0 (black) to 255 (white).
    #[must_use]
    pub fn background(self, grey: u8) -> Self {
        Self { background: grey, ..self }
    }

    /// Numbers the classes in this order. One may have no folder; a folder of any other name is an error.
    #[must_use]
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { classes: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Loads each folder in `folder` as a class, with the folders inside it.
    pub fn folder(&self, folder: impl AsRef<Path>) -> Result<ImageFolder> {
        let listing::Listing { classes, paths, labels, skipped } =
            listing::list(folder.as_ref(), self.classes.as_deref())?;
        let features = self.files(&paths)?;
        let (_, height, width, depth) = features.dim();
        let channels = if depth == 1 { Channels::Grey } else { Channels::Rgb };
        let loader = self.clone().resize(height, width).channels(channels).classes(&classes);
        Ok(ImageFolder { samples: Samples::new(features, labels.into())?, classes, paths, skipped, loader })
    }

    /// Loads these files as `[files, height, width, channels]`, with pixels from 0 to 1.
    pub fn files(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Array4<f32>> {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        require(!paths.is_empty(), "the number of image files", "at least 1", 0)?;
        if let Some(size) = self.size {
            let holds = (1..=MAX_IMAGE_PIXELS).contains(&size[0].saturating_mul(size[1]));
            let expected = format_args!("from 1 to {MAX_IMAGE_PIXELS} pixels");
            require(holds, "the size to resize to", expected, format_args!("{size:?}"))?;
        }
        let headers: Vec<_> = paths.par_iter().map(|path| in_file(path, || decode::header(path))).collect();
        let headers = headers.into_iter().collect::<Result<Vec<_>>>()?;
        let [height, width] = self.size.map_or_else(|| common_size(&paths, &headers), Ok)?;
        let richest = headers.iter().map(|header| header.channels).max();
        let channels = self.channels.or(richest).unwrap_or(Channels::Grey);

        let shape = [paths.len(), height, width, channels as usize];
        let each = height * width * channels as usize;
        require(
            each.saturating_mul(paths.len()) <= MAX_IMAGE_VALUES,
            "the images' shape",
            format_args!("at most {MAX_IMAGE_VALUES} values, as `ImageLoader::resize` can make it"),
            format_args!("{shape:?}"),
        )?;
        let mut pixels = vec![0.0; each * paths.len()];
        let failure = pixels.par_chunks_mut(each).zip(&paths).find_map_first(|(to, path)| {
            in_file(path, || decode::read(path, [height, width], channels, self.background, to)).err()
        });
        failure.map_or_else(
            || Ok(Array4::from_shape_vec(shape, pixels).expect("it was made of this shape")),
            Err,
        )
    }
}

fn common_size(paths: &[PathBuf], headers: &[Header]) -> Result<[usize; 2]> {
    let size @ [height, width] = headers[0].size;
    let Some(odd) = headers.iter().position(|header| header.size != size) else { return Ok(size) };
    let ([down, across], first) = (headers[odd].size, paths[0].display());
    let cause = format!(
        "it is {across} wide and {down} high, but {first} is {width} wide and {height} high; choose one size \
         with `ImageLoader::resize`"
    );
    Err(Error::File { path: paths[odd].clone(), problem: FileProblem::Contents(cause) })
}
