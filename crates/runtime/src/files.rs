//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// A file could not be read or written.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum FileError {
    #[error("cannot read {}: {cause}{}", path.display(), if_missing(cause, "; check the path and the working folder"))]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}{}", path.display(), if_missing(cause, "; create its folder first"))]
    Write { path: PathBuf, cause: io::Error },
}

gradflow_graph::debug_as_display!(FileError);

fn if_missing(cause: &io::Error, advice: &'static str) -> &'static str {
    if cause.kind() == ErrorKind::NotFound { advice } else { "" }
}

/// Replaces the file at `path` with `bytes`, so that a crash or a full disk leaves the earlier file whole.
///
/// The bytes go to a temporary file in the same folder, which is synced and renamed into place. A new
/// file gets the usual permissions, and an existing one keeps its own; a read-only one is refused.
/// A symbolic link stays, and the file that it leads to is replaced. A pipe or a device is simply
/// written to.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("notes.txt");
/// gradflow_runtime::write_atomically(&path, b"whole")?;
/// assert_eq!(std::fs::read(path)?, b"whole");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), FileError> {
    let path = path.as_ref();
    replace(path, bytes).map_err(|cause| FileError::Write { path: path.into(), cause })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let permissions = match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => return fs::write(path, bytes),
        Ok(existing) if existing.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(existing) => Some(existing.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = behind_links(path);
    let folder = folder_of(&target);

    // `make_in` gives the file the usual permissions, where `tempfile_in` would hide it from other users.
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let file = temporary.as_file_mut();
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    temporary.persist(&target)?;
    // The rename is an entry in the folder, which only Unix lets a program sync.
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Where a chain of links ends. Unlike `canonicalize`, this works when nothing is there yet.
fn behind_links(path: &Path) -> PathBuf {
    // `metadata` has already refused a loop.
    let mut target = path.to_owned();
    while let Ok(next) = fs::read_link(&target) {
        target = folder_of(&target).join(next);
    }
    target
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
