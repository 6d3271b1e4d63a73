//! Writes a run's checkpoints, and takes it up again from the last.

use std::path::{Path, PathBuf};

use super::Checkpoint;
use super::settings::{Settings, describe};
use crate::error::require;
use crate::folder::make_folder_for;
use crate::run::Run;
use crate::{Callback, CallbackState, Fit, Progress, Result, TrainError};

#[derive(Default)]
pub(crate) struct Checkpointing {
    path: Option<PathBuf>,
    interval: Option<usize>,
    allows_changes: bool,
}

impl Fit<'_> {
    /// Keeps a checkpoint at `path`, whose folder is made if need be, and resumes from it if it is there.
    /// Run the same program again after a crash, or with more epochs, and it ends with the bits of an
    /// unbroken run.
    ///
    /// A checkpoint of another model, other data or other settings is an error, and is left as it is.
    pub fn checkpoint(mut self, path: impl Into<PathBuf>) -> Self {
        self.checkpoints.path = Some(path.into());
        self
    }

    /// Writes the checkpoint once in this many epochs, and after the last, instead of after each.
    pub fn checkpoint_every(mut self, epochs: usize) -> Self {
        self.checkpoints.interval = Some(epochs);
        self
    }

    /// Resumes even if the learning rate, the data or other settings have changed, as long as the variables
    /// are the same. A callback whose own settings have changed starts afresh.
    pub fn allow_changed_settings(mut self) -> Self {
        self.checkpoints.allows_changes = true;
        self
    }
}

pub(crate) struct Writer {
    path: PathBuf,
    interval: usize,
    settings: Settings,
}

impl Checkpointing {
    /// Restores the run if there is a checkpoint, and gives the callbacks' states from it.
    pub(crate) fn open(
        self,
        run: &Run<'_>,
        epochs: usize,
        progress: &mut Progress<'_>,
        callbacks: &[Box<dyn Callback + '_>],
    ) -> Result<(Option<Writer>, Vec<CallbackState>)> {
        let Some(path) = self.path else {
            require!(self.interval.is_none(), "`checkpoint_every` needs a path; add `.checkpoint(path)`");
            return Ok((None, Vec::new()));
        };
        let interval = self.interval.unwrap_or(1);
        require!(interval > 0, "checkpoints must be at least 1 epoch apart");
        let (settings, mut states) = (describe(run, progress.trainer, callbacks)?, Vec::new());

        make_folder_for(&path)?;
        if path.try_exists().map_err(|cause| TrainError::bad_file(&path, cause))? {
            let (saved, mut session) = (Checkpoint::read(&path)?, progress.trainer.session.clone());
            session.restore(&saved.snapshot).map_err(|cause| mismatch(&path, cause.to_string()))?;
            if !self.allows_changes {
                check_unchanged(&path, &saved.settings, &settings)?;
            }
            let done = saved.history.epochs();
            if done > epochs {
                return Err(mismatch(&path, format!("it is at epoch {done}, past the {epochs} asked for")));
            }
            (progress.trainer.session, progress.history, states) = (session, saved.history, saved.callbacks);
        }
        Ok((Some(Writer { path, interval, settings }), states))
    }
}

fn mismatch(path: &Path, cause: String) -> TrainError {
    TrainError::Mismatch { path: path.into(), cause: format!("{cause}. To start afresh, move or delete it") }
}

fn check_unchanged(path: &Path, then: &Settings, now: &Settings) -> Result<()> {
    let change = |(name, now): (&String, &String)| {
        then.get(name).filter(|then| *then != now).map(|then| format!("{name}: {then} then, {now} now"))
    };
    let changes: Vec<_> = now.iter().filter_map(change).collect();
    if changes.is_empty() {
        return Ok(());
    }
    let changes = changes.join("; ");
    Err(mismatch(
        path,
        format!("the run has changed ({changes}). To go on anyway, add `allow_changed_settings`"),
    ))
}

impl Writer {
    pub(crate) fn write_if_due(
        &self,
        is_last: bool,
        progress: &mut Progress<'_>,
        callbacks: &[Box<dyn Callback + '_>],
    ) -> Result<()> {
        if !is_last && !progress.history.epochs().is_multiple_of(self.interval) {
            return Ok(());
        }
        let checkpoint = Checkpoint {
            snapshot: progress.trainer.session.snapshot()?,
            history: progress.history.clone(),
            callbacks: callbacks.iter().filter_map(|callback| callback.save()).collect(),
            settings: self.settings.clone(),
        };
        checkpoint.write(&self.path)
    }
}
