use std::fmt;

/// A result with any of gradflow's errors, for `main` and other code that uses several crates.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any of gradflow's errors.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is one crate's error")]
pub enum Error {
    #[error(transparent)]
    Tensor(#[from] gradflow_tensor::TensorError),
    #[error(transparent)]
    Graph(#[from] gradflow_graph::GraphError),
    #[error(transparent)]
    GradientCheck(#[from] gradflow_autograd::CheckError),
    #[error(transparent)]
    Optimizer(#[from] gradflow_optim::OptimError),
    #[error(transparent)]
    Run(#[from] gradflow_runtime::RunError),
    #[error(transparent)]
    File(#[from] gradflow_runtime::FileError),
    #[error(transparent)]
    Model(#[from] gradflow_runtime::ModelError),
    #[cfg(feature = "datasets")]
    #[error(transparent)]
    Data(#[from] gradflow_datasets::Error),
    #[cfg(feature = "train")]
    #[error(transparent)]
    Train(#[from] gradflow_train::TrainError),
    #[cfg(feature = "onnx")]
    #[error(transparent)]
    Onnx(#[from] gradflow_onnx::OnnxError),
    #[cfg(feature = "plot")]
    #[error(transparent)]
    Plot(#[from] gradflow_plot::Error),
    #[error(transparent)]
    Array(#[from] gradflow_tensor::ndarray::ShapeError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Other(#[from] gradflow_graph::BoxError),
}

/// The message itself, since this is what an error returned from `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
