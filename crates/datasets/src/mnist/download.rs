//! Fetching and caching the four IDX files.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sha2::{Digest, Sha256};

use super::{FILES, Mnist};
use crate::error::{in_file, require};
use crate::files::{atomic, input};
use crate::{Error, FileProblem, Result};

/// Longer time-outs are cut to this, so that adding one to the clock cannot overflow.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// Whether a [`Download`] draws a progress bar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    /// On standard error, if that is a terminal.
    #[default]
    Bar,
    /// Never.
    Hidden,
}

/// Fetches MNIST, or a set in its format, into a cache.
///
/// A file enters the cache, in one step, only once the SHA-256 of its uncompressed bytes is right. Cached
/// files are checked again on every use: sound ones need no network, and damaged ones are fetched anew.
///
/// ```no_run
/// use gradflow_datasets::Download;
///
/// let digits = Download::mnist().load()?;
/// let clothes = Download::fashion_mnist().cache_dir("data").load()?; // in data/fashion-mnist
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is downloaded before `fetch` or `load`"]
pub struct Download {
    name: String,
    checksums: [String; 4],
    mirrors: Vec<String>,
    cache_dir: Option<PathBuf>,
    stall_timeout: Duration,
    file_timeout: Duration,
    max_bytes: u64,
    progress: Progress,
}

impl Download {
    /// Handwritten digits, by Yann LeCun, Corinna Cortes and Christopher Burges.
    pub fn mnist() -> Self {
        let checksums = [
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ];
        Self::new("mnist", checksums).mirrors([
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ])
    }

    /// Pictures of clothes, by Zalando Research.
    pub fn fashion_mnist() -> Self {
        let checksums = [
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        ];
        Self::new("fashion-mnist", checksums)
            .mirrors(["https://storage.googleapis.com/tensorflow/tf-keras-datasets/"])
    }

    /// Another set with MNIST's file names, cached in the folder `name`. It needs [`mirrors`](Self::mirrors).
    ///
    /// `checksums` are the hexadecimal SHA-256 of the uncompressed training images, training labels, test
    /// images and test labels.
    pub fn new(name: &str, checksums: [&str; 4]) -> Self {
        Self {
            name: name.to_owned(),
            checksums: checksums.map(str::to_ascii_lowercase),
            mirrors: Vec::new(),
            cache_dir: None,
            stall_timeout: Duration::from_secs(30),
            file_timeout: Duration::from_secs(30 * 60),
            max_bytes: 64 << 20,
            progress: Progress::default(),
        }
    }

    /// Replaces the base URLs, which are tried in order.
    pub fn mirrors(self, urls: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { mirrors: urls.into_iter().map(Into::into).collect(), ..self }
    }

    /// The folder in which each set gets a folder of its own. By default, `gradflow` in the user's cache
    /// folder: `~/.cache/gradflow` on Linux.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(folder.into()), ..self }
    }

    /// How long to wait for a mirror's address, its connection or its next bytes. Default 30 seconds.
    pub fn stall_timeout(self, timeout: Duration) -> Self {
        Self { stall_timeout: timeout.min(LONGEST_TIMEOUT), ..self }
    }

    /// How long one file may take from one mirror. Default 30 minutes.
    pub fn file_timeout(self, timeout: Duration) -> Self {
        Self { file_timeout: timeout.min(LONGEST_TIMEOUT), ..self }
    }

    /// The most that one file may hold, compressed or not. Default 64 MiB; MNIST needs 45.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Whether to draw a progress bar.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// [`fetch`](Self::fetch), then [`Mnist::load`].
    pub fn load(&self) -> Result<Mnist> {
        Mnist::load(self.fetch()?)
    }

    /// Downloads the files that the cache lacks, and returns their folder.
    pub fn fetch(&self) -> Result<PathBuf> {
        let folder = self.folder()?;
        let mut mirrors: Vec<&str> = self.mirrors.iter().map(|url| url.trim_end_matches('/')).collect();
        for (file, checksum) in FILES.iter().zip(&self.checksums) {
            let file = format!("{file}.gz");
            let path = folder.join(&file);
            if File::open(&path).is_ok_and(|cached| self.verify(BufReader::new(cached), checksum).is_ok()) {
                continue;
            }
            require(!mirrors.is_empty(), "the number of mirrors", "at least 1", 0)?;
            in_file(&folder, || Ok(fs::create_dir_all(&folder)?))?;
            match self.first_sound_copy(&mut mirrors, &file, checksum) {
                Ok(bytes) => atomic::write(&path, |cached| Ok(cached.write_all(&bytes)?))?,
                Err(failures) => return Err(Error::Download { path, failures }),
            }
        }
        Ok(folder)
    }

    fn folder(&self) -> Result<PathBuf> {
        let parts: Vec<_> = Path::new(&self.name).components().collect();
        let plain = matches!(parts[..], [Component::Normal(_)]);
        require(plain, "the set's name", "a plain folder name", format_args!("{:?}", self.name))?;
        let cache = match &self.cache_dir {
            Some(folder) => folder.clone(),
            None => {
                etcetera::choose_base_strategy().map_err(|_| Error::NoCacheDir)?.cache_dir().join("gradflow")
            }
        };
        Ok(cache.join(&self.name))
    }

    /// Moves the mirror that worked to the front, so that a dead one costs one time-out and not four.
    fn first_sound_copy(
        &self,
        mirrors: &mut [&str],
        file: &str,
        checksum: &str,
    ) -> Result<Vec<u8>, Vec<String>> {
        let mut failures = Vec::new();
        for index in 0..mirrors.len() {
            let url = format!("{}/{file}", mirrors[index]);
            match self.get(&url, file, checksum) {
                Ok(bytes) => {
                    mirrors.rotate_left(index);
                    return Ok(bytes);
                }
                Err(cause) => failures.push(format!("{url}: {cause}")),
            }
        }
        Err(failures)
    }

    fn get(&self, url: &str, file: &str, checksum: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let stall = Some(self.stall_timeout);
        let request = ureq::get(url).config().timeout_global(Some(self.file_timeout));
        let request = request.timeout_resolve(stall).timeout_connect(stall).timeout_per_read(stall);
        let body = request.build().call()?.into_body();

        let announced = body.content_length();
        self.check_size(announced.unwrap_or(0))?;
        let bar = self.progress_bar(file, announced);
        let mut bytes = Vec::new();
        bar.wrap_read(body.into_reader()).take(self.max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        self.check_size(bytes.len() as u64)?;
        self.verify(&bytes[..], checksum)?;
        Ok(bytes)
    }

    fn verify(&self, file: impl BufRead, checksum: &str) -> Result<(), FileProblem> {
        let mut contents = input::contents(file)?;
        let (mut hash, mut size) = (Sha256::new(), 0);
        while let chunk @ [_, ..] = contents.fill_buf()? {
            hash.update(chunk);
            let len = chunk.len();
            contents.consume(len);
            size += len as u64;
            self.check_size(size)?;
        }
        let found: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        if found != checksum {
            return Err(FileProblem::Contents(format!("its SHA-256 is {found}, but should be {checksum}")));
        }
        Ok(())
    }

    fn check_size(&self, bytes: u64) -> Result<(), FileProblem> {
        if bytes > self.max_bytes {
            return Err(FileProblem::Contents(format!(
                "it is larger than the limit of {} bytes",
                self.max_bytes
            )));
        }
        Ok(())
    }

    fn progress_bar(&self, file: &str, bytes: Option<u64>) -> ProgressBar {
        let (bar, template) = match (self.progress, bytes) {
            (Progress::Hidden, _) => return ProgressBar::hidden(),
            (Progress::Bar, Some(bytes)) => {
                (ProgressBar::new(bytes), "{msg} {wide_bar} {bytes}/{total_bytes} {eta}")
            }
            (Progress::Bar, None) => (ProgressBar::no_length(), "{msg} {spinner} {bytes}"),
        };
        bar.with_style(ProgressStyle::with_template(template).expect("the templates are well formed"))
            .with_message(format!("{}/{file}", self.name))
            .with_finish(ProgressFinish::AndClear)
    }
}
