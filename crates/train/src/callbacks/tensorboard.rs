use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use gradflow_graph::Tensor;
use gradflow_runtime::write_atomically;

use super::events;
use super::pace::Pace;
use crate::folder::make_folder_for;
use crate::{Callback, CallbackState, Progress, Result, TrainError};

const PREFIX: &str = "events.out.tfevents.";
const SUFFIX: &str = ".gradflow";
/// Each checkpoint holds the records that are not yet written, so they must not pile up.
const MOST_PENDING_BYTES: usize = 64 * 1024;

/// Logs the [`History`](crate::History) for TensorBoard, with the epoch as the step. Add it after callbacks
/// that record.
///
/// Give each run its own folder: a run that starts afresh replaces gradflow's event files there, and a
/// resumed one holds each epoch once.
///
/// ```
/// use gradflow_train::{Fit, TensorBoard};
///
/// // Watch with `tensorboard --logdir logs`.
/// let settings = Fit::epochs(20).callback(TensorBoard::new("logs/first").histograms());
/// ```
#[derive(Debug, Clone)]
#[must_use = "pass it to `Fit::callback`"]
pub struct TensorBoard {
    folder: PathBuf,
    has_histograms: bool,
    pace: Pace,
    /// The records since the last write. Each write makes a file, named by the epoch that it starts with,
    /// because a running TensorBoard notices new files but not replaced ones.
    pending: Vec<u8>,
    first_pending: i64,
    /// Whether files from `first_pending` on may be left from an earlier attempt.
    has_stale_files: bool,
}

impl TensorBoard {
    /// A log in this folder, which is made if need be.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            has_histograms: false,
            pace: Pace::default(),
            pending: Vec::new(),
            first_pending: 1,
            has_stale_files: true,
        }
    }

    /// Also logs a histogram of each trainable variable in each epoch.
    pub fn histograms(self) -> Self {
        Self { has_histograms: true, ..self }
    }

    fn remove_stale_files(&self) -> io::Result<()> {
        let first_epoch = |name: &str| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.parse::<i64>().ok();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if entry.file_name().to_str().and_then(first_epoch) >= Some(self.first_pending) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    fn write(&mut self, epochs: usize) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let path = self.folder.join(format!("{PREFIX}{:010}{SUFFIX}", self.first_pending));
        make_folder_for(&path)?;
        if self.has_stale_files {
            self.remove_stale_files().map_err(|cause| TrainError::bad_file(&self.folder, cause))?;
            self.has_stale_files = false;
        }
        write_atomically(path, &[&events::version_record()[..], &self.pending].concat())?;
        (self.pending, self.first_pending) = (Vec::new(), epochs as i64 + 1);
        Ok(())
    }
}

impl Callback for TensorBoard {
    fn start(&mut self, progress: &mut Progress<'_>, saved: Option<BTreeMap<String, Tensor>>) -> Result<()> {
        let (saved, next) = (saved.unwrap_or_default(), progress.history.epochs() as i64 + 1);
        let pending = saved.get("pending").map_or(Ok(Vec::new()), Tensor::to_vec::<i32>)?;
        self.pending = pending.into_iter().map(|byte| byte as u8).collect();
        self.first_pending = saved.get("first_pending").map_or(Ok(next), Tensor::item)?;
        self.has_stale_files = true;
        Ok(())
    }

    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        let scores = progress.history.latest().filter(|(_, value)| !value.is_nan());
        let mut values: Vec<_> = scores.map(|(name, value)| events::scalar(name, value)).collect();
        if self.has_histograms {
            let session = &mut progress.trainer.session;
            for variable in session.graph().trainable_variables() {
                values.extend(events::histogram(&variable.name()?, session.get(variable)?.to_vec()?));
            }
        }
        self.pending.extend(events::summary_record(progress.history.epochs(), values));
        let is_due = self.pace.is_due() || self.pending.len() > MOST_PENDING_BYTES;
        if is_due { self.write(progress.history.epochs()) } else { Ok(()) }
    }

    fn finish(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        self.write(progress.history.epochs())
    }

    fn save(&self) -> Option<CallbackState> {
        let pending = Tensor::from(self.pending.iter().map(|&byte| i32::from(byte)).collect::<Vec<_>>());
        let tensors =
            [("pending".into(), pending), ("first_pending".into(), Tensor::scalar(self.first_pending))];
        Some(CallbackState { name: "TensorBoard".into(), tensors: tensors.into() })
    }
}
