//! The files that a command writes.

use std::path::{self, Path, PathBuf};

use crate::failure::{Failure, Status};
use crate::input::is_standard_stream;

/// Finds before the work, not after it, that `path` cannot be written or is one of the `taken` files.
/// Each file has a role for the message, such as "the model".
pub fn check(option: &str, role: &str, path: &Path, taken: &[(&str, Option<&Path>)]) -> Result<(), Failure> {
    let refuse =
        |status, cause: &str| Err(Failure::new(status, format!("{option} {}: {cause}", path.display())));
    let identity = |path: &Path| path.canonicalize().or_else(|_| path::absolute(path)).ok();
    let is_same = |other: &Path| identity(other) == identity(path);
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if let Some((other, _)) = taken.iter().find(|(_, other)| other.is_some_and(is_same)) {
        refuse(Status::Usage, &format!("{role} would replace {other}; give another name"))
    } else if is_standard_stream(path)
        || path.is_dir()
        || path.to_string_lossy().ends_with(path::is_separator)
    {
        refuse(Status::Usage, &format!("give the name of a file for {role}"))
    } else if !folder.is_dir() {
        refuse(Status::File, &format!("there is no folder {}; create it first", folder.display()))
    } else if path.metadata().is_ok_and(|file| file.permissions().readonly()) {
        refuse(Status::File, "the file is read-only; give another name")
    } else if (path.is_file() || !path.exists())
        && let Err(cause) = tempfile::tempfile_in(folder)
    {
        refuse(Status::File, &format!("cannot write in its folder: {}; choose another", cause.kind()))
    } else {
        Ok(())
    }
}

/// A name that no file has: half a training must not replace the result of a whole one.
pub fn beside_any_file(path: &Path) -> PathBuf {
    let marked = |count: usize| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(if count == 1 { ".interrupted".into() } else { format!(".interrupted-{count}") });
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    let is_free = |path: &PathBuf| path.metadata().map_or(true, |file| file.len() == 0);
    [path.into()].into_iter().chain((1..).map(marked)).find(is_free).expect("there are names without end")
}
