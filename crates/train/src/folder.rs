use std::path::Path;

use gradflow_runtime::FileError;

/// Makes the folder of a file that a run will write, so that its absence does not cost the run.
pub(crate) fn make_folder_for(file: &Path) -> Result<(), FileError> {
    let made = file.parent().map_or(Ok(()), std::fs::create_dir_all);
    made.map_err(|cause| FileError::Write { path: file.into(), cause })
}
