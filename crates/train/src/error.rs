use std::path::PathBuf;

use gradflow_graph::{BoxError, GraphError, TensorError};
use gradflow_optim::OptimError;
use gradflow_runtime::{FileError, ModelError, RunError};

use crate::Divergence;

/// A result with a [`TrainError`].
pub type Result<T, E = TrainError> = std::result::Result<T, E>;

/// Why training, scoring or a file failed.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum TrainError {
    #[error(transparent)]
    Graph(#[from] GraphError),
    #[error(transparent)]
    Optimizer(#[from] OptimError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Tensor(#[from] TensorError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Model(#[from] ModelError),
    /// Data or a setting that cannot be used.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Diverged(#[from] Box<Divergence>),
    #[error("cannot compute {name}: {cause}")]
    Metric { name: String, cause: Box<TrainError> },
    /// The file is damaged or not of the expected kind.
    #[error("cannot use {}: {cause}", path.display())]
    BadFile { path: PathBuf, cause: String },
    /// The file is sound, but was made for another model or with other settings.
    #[error("{} does not fit: {cause}", path.display())]
    Mismatch { path: PathBuf, cause: String },
    /// For the errors of users' own callbacks and metrics.
    #[error(transparent)]
    Other(#[from] BoxError),
}

gradflow_graph::debug_as_display!(TrainError);

impl TrainError {
    pub(crate) fn bad_file(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::BadFile { path: path.into(), cause: cause.to_string() }
    }
}

macro_rules! invalid {
    ($($message:tt)*) => { $crate::TrainError::Invalid(format!($($message)*)) };
}

/// Returns [`TrainError::Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)*));
        }
    };
}

pub(crate) use {invalid, require};
