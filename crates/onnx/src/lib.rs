//! Exports a gradflow [`Model`](gradflow_runtime::Model) as ONNX, which most other runtimes load.
//!
//! ```
//! use gradflow_graph::{Graph, shape};
//! use gradflow_onnx::Onnx;
//! use gradflow_runtime::{Model, Session};
//!
//! let graph = Graph::new();
//! let x = graph.placeholder::<f32>("x", shape![_, 2]);
//! let p = x.matmul(graph.variable::<f32>("w", [[1, 0], [0, 2]])).softmax();
//! let model = Model::new(&mut Session::new(&graph), [("x", x)], [("p", p)])?;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("model.onnx");
//! Onnx::new(&model).save(path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod error;
mod export;
mod proto;
mod translate;
mod value;
mod writer;

pub use error::OnnxError;
pub use export::Onnx;
