//! Which files of a folder are images, and of which class.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::decode::looks_like_an_image;
use crate::error::{in_file, require};
use crate::{Error, FileProblem, Result};

/// What systems leave beside a user's files, apart from those whose names start with a dot.
const LITTER: [&str; 5] = ["thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"];

/// Those of other formats are taken too, so that they are refused by name and not lost unseen.
const EXTENSIONS: [&str; 12] =
    ["png", "jpg", "jpeg", "jfif", "gif", "bmp", "webp", "tif", "tiff", "heic", "heif", "avif"];

#[derive(Default)]
pub(super) struct Listing {
    pub classes: Vec<String>,
    pub paths: Vec<PathBuf>,
    pub labels: Vec<usize>,
    pub skipped: Vec<PathBuf>,
}

fn fault<T>(path: &Path, cause: impl Into<String>) -> Result<T> {
    Err(Error::File { path: path.into(), problem: FileProblem::Contents(cause.into()) })
}

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// Sorts as text, but for runs of digits, which sort by their value.
fn natural_key(name: &OsStr) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = runs.map(|run| match run[0].is_ascii_digit() {
        true => {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            (digits.len(), digits.into())
        }
        false => (usize::MAX, run.into()),
    });
    key.collect()
}

/// What is visible in `folder`, down to this depth, in natural order.
fn entries(folder: &Path, depth: usize) -> Result<Vec<DirEntry>> {
    let is_visible = |name: &OsStr| !name.as_encoded_bytes().starts_with(b".") && !is_among(name, &LITTER);
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true).into_iter();
    let mut entries = Vec::new();
    for entry in walk.filter_entry(|entry| is_visible(entry.file_name())) {
        match entry {
            Ok(entry) => entries.push(entry),
            Err(error)
                if error.depth() > 0 && !error.path().and_then(Path::file_name).is_none_or(is_visible) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let problem = error.into_io_error().map(FileProblem::Io);
                let looping = || FileProblem::Contents("it links to a folder that it is in".into());
                return Err(Error::File { path, problem: problem.unwrap_or_else(looping) });
            }
        }
    }
    entries.sort_by_cached_key(|entry| {
        let names = entry.path().strip_prefix(folder).unwrap_or(entry.path()).iter();
        names.map(|name| (natural_key(name), name.to_owned())).collect::<Vec<_>>()
    });
    Ok(entries)
}

pub(super) fn list(root: &Path, known: Option<&[String]>) -> Result<Listing> {
    if !in_file(root, || Ok(root.metadata()?))?.is_dir() {
        return fault(root, "it is a file; name the folder that holds a folder for each class");
    }
    let (folders, loose): (Vec<_>, _) =
        entries(root, 1)?.into_iter().partition(|entry| entry.file_type().is_dir());
    refuse_splits(root, &folders)?;
    let mut listing = Listing { classes: known.unwrap_or_default().into(), ..Listing::default() };
    listing.skipped.extend(loose.into_iter().map(DirEntry::into_path));
    let numbers: HashMap<&str, usize> =
        known.unwrap_or_default().iter().map(String::as_str).zip(0..).collect();
    require(numbers.len() == listing.classes.len(), "the classes", "distinct", listing.classes.join(", "))?;

    for folder in &folders {
        let (path, before) = (folder.path(), listing.paths.len());
        let Some(name) = folder.file_name().to_str() else {
            return fault(path, "a class's name must be Unicode");
        };
        let label = match (numbers.get(name), known) {
            (Some(&label), _) => label,
            (None, Some(known)) => {
                return fault(path, format!("it is none of the classes {}", known.join(", ")));
            }
            (None, None) => listing.classes.len(),
        };
        for entry in entries(path, usize::MAX)?.into_iter().filter(|entry| entry.file_type().is_file()) {
            let file = entry.into_path();
            let is_image = file.extension().is_some_and(|ending| is_among(ending, &EXTENSIONS));
            if is_image || looks_like_an_image(&file) { &mut listing.paths } else { &mut listing.skipped }
                .push(file);
        }
        listing.labels.resize(listing.paths.len(), label);
        if known.is_none() {
            if listing.paths.len() == before {
                return fault(
                    path,
                    "it holds no images; each folder beside it is a class, so fill or remove it",
                );
            }
            listing.classes.push(name.into());
        }
    }
    if listing.paths.is_empty() {
        return fault(
            root,
            "it holds no folders of images; put each class's images in a folder named after it",
        );
    }
    Ok(listing)
}

/// Taken for classes, `train` and `test` would load without a word.
fn refuse_splits(root: &Path, folders: &[DirEntry]) -> Result<()> {
    let named = |names: &[&str]| folders.iter().find(|folder| is_among(folder.file_name(), names));
    match (named(&["train", "training"]), named(&["test", "testing", "val", "valid", "validation"])) {
        (Some(train), Some(_)) => fault(
            root,
            format!("its folders are parts of a data set, not classes; load {}", train.path().display()),
        ),
        _ => Ok(()),
    }
}
