use gradflow_runtime::FileError;

/// A model could not be exported.
///
/// ```
/// use gradflow_onnx::{Onnx, OnnxError};
/// use gradflow_runtime::{Graph, Model, Session, shape};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![..]);
/// let model = Model::new(&mut Session::new(&graph), [("x", x)], [("y", x.exp())])?;
/// assert!(matches!(Onnx::new(&model).to_bytes(), Err(OnnxError::UnknownRank { .. })));
/// # Ok::<(), gradflow_runtime::ModelError>(())
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum OnnxError {
    #[error("the op `{op}` (node `{node}`) has no ONNX form: {cause}")]
    Op { op: String, node: String, cause: String },
    #[error(
        "the input `{name}` may have any number of dimensions, and ONNX must know how many; give its \
         placeholder a shape such as `shape![_, _]`"
    )]
    UnknownRank { name: String },
    #[error("ONNX takes an empty name to mean no value; give each input and output a name")]
    EmptyName,
    #[error("`{name}` names both an input and an output, which ONNX cannot tell apart; rename one")]
    SharedName { name: String },
    #[error("`{name}` cannot be text: {cause}")]
    Text { name: String, cause: String },
    #[error("the file would take {bytes} bytes, and an ONNX file holds less than 2 GiB")]
    TooLarge { bytes: usize },
    #[error(transparent)]
    File(#[from] FileError),
}

gradflow_graph::debug_as_display!(OnnxError);
