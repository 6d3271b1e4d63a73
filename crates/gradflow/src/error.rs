/// A result with any of gradflow's errors, for `main` and other code that uses several crates.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any of gradflow's errors.
///
/// ```
/// use gradflow::prelude::*;
///
/// fn first_row() -> gradflow::Result<Vec<f32>> {
///     let (too_narrow, graph) = (tensor![[1.0, 2.0]], Graph::new());
///     let x = graph.placeholder::<f32>("x", shape![_, 3]);
///     Ok(Session::new(&graph).run(x.gather(0, 0), [x.feed(too_narrow)])?.to_vec()?)
/// }
///
/// assert!(matches!(first_row(), Err(gradflow::Error::Run(_))));
/// ```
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
    #[cfg(feature = "tabular")]
    #[error(transparent)]
    Table(#[from] gradflow_tabular::Error),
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

gradflow_graph::debug_as_display!(Error);

/// A message of your own, as in `Err("the model did not learn".into())`.
impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::Other(message.into())
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Other(message.into())
    }
}
