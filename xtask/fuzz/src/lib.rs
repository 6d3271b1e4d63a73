//! What the fuzz targets share.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::NamedTempFile;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// A file from the tests of one of the crates.
pub fn fixture(package: &str, name: &str) -> Outcome<Vec<u8>> {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates");
    Ok(fs::read(crates.join(package).join("tests/fixtures").join(name))?)
}

/// Writes a target's first inputs into the folder that `CORPUS` names, if it is set.
pub fn sow(seeds: fn() -> Outcome<Vec<Vec<u8>>>) {
    let Some(folder) = env::var_os("CORPUS").map(PathBuf::from) else { return };
    for (at, seed) in seeds().expect("the seeds can be made").into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{at}")), seed).expect("the corpus can be written");
    }
}

/// The process's one scratch file, now with these contents.
pub fn file_of(bytes: &[u8]) -> &'static Path {
    static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().expect("a scratch file"));
    fs::write(FILE.path(), bytes).expect("the scratch file can be written");
    FILE.path()
}

/// Any error is a fair answer, as long as it can be printed.
pub fn accepted<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.map_err(|error| assert!(!error.to_string().is_empty())).ok()
}
