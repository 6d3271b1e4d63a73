//! Writing a file whole or not at all.

use std::fs::File;
use std::path::Path;

use crate::error::in_file;
use crate::{FileProblem, Result};

/// Has `fill` write a temporary file beside `path`, syncs it, and renames it into place. A file that
/// is replaced keeps its permissions.
pub(crate) fn write(path: &Path, fill: impl FnOnce(&mut File) -> Result<(), FileProblem>) -> Result<()> {
    in_file(path, || {
        let folder = path.parent().unwrap_or(Path::new("."));
        // `make_in` gives the file the usual permissions, where `tempfile_in` would hide it from other users.
        let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(earlier) = path.metadata() {
            temporary.as_file().set_permissions(earlier.permissions())?;
        }
        fill(temporary.as_file_mut())?;
        temporary.as_file().sync_all()?;
        temporary.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    })
}
