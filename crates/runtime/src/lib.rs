//! Runs gradflow graphs.
//!
//! A [`Session`] compiles what is fetched into a [`Plan`]: a short list of fused kernels over planned
//! memory, which runs with no graph walk, no hashing and no allocation.
//!
//! ```
//! use gradflow_runtime::{Graph, Model, Session, shape, tensor};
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
//!
//! // A model goes to another program as one file, and needs none of the code that built it.
//! let file = Model::new(&mut session, [("x", x)], [("share", x / total)])?.to_bytes();
//! assert_eq!(Model::from_bytes(&file)?.predict([("x", [3, 12])], "share")?, tensor![0.5f32, 2.0]);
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
pub use gradflow_graph::{DType, Expr, Feed, Graph, Mode, Shape, Tensor, TensorError, Values};
pub use gradflow_graph::{ndarray, shape, tensor};
pub use gradflow_kernels::{Isa, Threads};
pub use plan::{Kernel, Plan};
pub use prepared::Prepared;
pub use profile::Profile;
pub use saved::{FormatError, Model, ModelError, OutputNames, Port, ValuesMut};
pub use session::{Session, VariableKey};
pub use snapshot::Snapshot;
