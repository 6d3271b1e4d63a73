//! Computation graphs: placeholders, variables and the ops between them.
//!
//! This crate only describes computations; `gradflow-runtime` runs them and `gradflow-autograd`
//! differentiates them.
//!
//! ```
//! use gradflow_graph::{Graph, shape};
//!
//! let graph = Graph::new();
//! let x = graph.placeholder::<f32>("x", shape![_, 3]);
//! let w = graph.variable::<f32>("w", [[1, 0], [0, 1], [1, 1]]);
//! let y = (2.0 * x.matmul(w) + 1.0).tanh();
//! assert_eq!(y.shape()?, shape![_, 2]);
//!
//! // A mistake does not panic. It poisons its node and all that is built on it.
//! let error = (y + x).sum().check().unwrap_err();
//! assert!(error.to_string().contains("[?, 2] and [?, 3]"));
//! # Ok::<(), gradflow_graph::GraphError>(())
//! ```

mod axes;
mod context;
mod dot;
mod error;
mod expr;
mod graph;
mod infer;
mod node;
mod op;
mod ops;
mod settings;
mod window;

pub use axes::{Axes, keep};
pub use context::composite;
pub use error::{GraphError, Place};
pub use expr::{Expr, Feed, Operand};
pub use gradflow_tensor::{DType, Element, Shape, Tensor, TensorError, Values, shape, tensor};
pub use gradflow_tensor::{Dims, debug_as_display, element_count, ndarray, with_dtype};
pub use graph::Graph;
pub use node::{Node, NodeId, TensorType};
pub use op::{Op, Role};
pub use ops::{BoxError, CustomOp, Mode, Variable};
pub use settings::{
    AssignMode, BinaryOp, ConvInput, Direction, Distribution, Indexing, Padding, Permutation, Pooling,
    Reduction, Span, Target, UnaryOp,
};
pub use window::{Sides, Sliding, Window};

// For the crates that run, store and export graphs.
#[doc(hidden)]
pub mod wire;
#[doc(hidden)]
pub use {axes::resolve_axis, context::without_place, window::Placement};
