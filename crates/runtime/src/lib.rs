//! Runs gradflow graphs.
//!
//! A [`Session`] compiles what is fetched into a [`Plan`]: a short list of fused kernels over planned
//! memory, which runs with no graph walk, no hashing and no allocation.
//!
//! ```
//! use gradflow_graph::{Graph, shape, tensor};
//! use gradflow_runtime::Session;
//!
//! let graph = Graph::new();
//! let x = graph.placeholder::<f32>("x", shape![_]);
//! let total = graph.variable::<f32>("total", 0);
//! let add = total.assign_add(x.sum());
//!
//! let mut session = Session::new(&graph);
//! let (before, after, doubled) = session.run((total, add, 2.0 * x), [x.feed([1, 2, 3])])?;
//! assert_eq!((before.item::<f32>()?, after.item::<f32>()?), (0.0, 6.0));
//! assert_eq!(doubled, tensor![2f32, 4., 6.]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiler;
mod cpu;
mod diagnose;
mod epoch;
mod error;
mod fetch;
mod files;
mod host;
mod ir;
mod lower;
mod machine;
mod plan;
mod prepared;
mod profile;
mod saved;
mod session;
mod snapshot;

pub use compiler::{Optimization, Options};
pub use diagnose::{NonFinite, Origin};
pub use epoch::Epoch;
pub use error::RunError;
pub use fetch::Fetch;
pub use files::{FileError, write_atomically};
pub use gradflow_graph::{DType, Expr, Feed, Graph, Mode, Shape, Tensor, TensorError, Values, ndarray};
pub use gradflow_kernels::{Isa, Threads};
pub use plan::{Kernel, Plan};
pub use prepared::Prepared;
pub use profile::Profile;
pub use saved::{FormatError, Model, ModelError, OutputNames, Port, ValuesMut};
pub use session::{Session, VariableKey};
pub use snapshot::Snapshot;
