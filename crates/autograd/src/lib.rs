//! Reverse-mode differentiation, from graph to graph.
//!
//! A gradient is an ordinary expression, so it can be differentiated again, to any order.
//!
//! ```
//! use gradflow_autograd::gradient;
//! use gradflow_graph::Graph;
//! use gradflow_runtime::Session;
//!
//! let graph = Graph::new();
//! let x = graph.placeholder::<f64>("x", []);
//! let slope = gradient(x.pow(3), x)?;
//! let curvature = gradient(slope, x)?;
//!
//! let (slope, curvature) = Session::new(&graph).run((slope, curvature), [x.feed(2.0)])?;
//! assert_eq!((slope.item::<f64>()?, curvature.item::<f64>()?), (12.0, 12.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backward;
mod check;
mod rules;

pub use backward::{connected_gradients, gradient, gradients, trainable_inputs};
pub use check::{CheckError, check_gradients};
