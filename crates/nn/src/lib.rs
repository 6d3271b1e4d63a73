//! Layers, initializers, losses and penalties. They build graph and run nothing.
//!
//! ```
//! use gradflow_graph::{Graph, shape};
//! use gradflow_nn::{Apply, Dense, Dropout, Layer, Losses};
//!
//! let graph = Graph::new();
//! let x = graph.placeholder::<f32>("x", shape![_, 784]);
//! let digits = graph.placeholder::<i32>("digits", shape![_]);
//!
//! let hidden = Dense::new(128);
//! let logits = x.apply(&hidden).relu().apply(Dropout::rate(0.2)).apply(Dense::new(10));
//! let loss = logits.sparse_softmax_cross_entropy(digits).mean() + 1e-4 * hidden.variables()[0].l2_loss();
//! assert_eq!(loss.shape()?, shape![]);
//! # Ok::<(), gradflow_graph::GraphError>(())
//! ```

mod activations;
mod conv;
mod custom;
mod dense;
mod dropout;
mod embedding;
mod init;
mod layer;
mod losses;
mod mistakes;
mod norm;
mod sequential;
mod settings;
mod summary;
mod transfer;
mod weights;

pub use activations::Activations;
pub use conv::Conv;
pub use custom::Custom;
pub use dense::Dense;
pub use dropout::Dropout;
pub use embedding::Embedding;
pub use gradflow_graph::Mode;
pub use init::{Init, Initializer};
pub use layer::{Apply, Layer};
pub use losses::Losses;
pub use norm::{BatchNorm, LayerNorm};
pub use sequential::Sequential;
pub use summary::{Summary, variables_of};
pub use transfer::{blend_weights, copy_weights};
pub use weights::{Builder, Weights};
