//! Optimizers, each a few lines of graph expressions that the runtime fuses into one pass.
//!
//! ```
//! use gradflow_graph::Graph;
//! use gradflow_optim::{GradientDescent, Optimizer};
//! use gradflow_runtime::Session;
//!
//! let graph = Graph::new();
//! let w = graph.variable::<f32>("w", 0.0);
//! let train = GradientDescent::new(0.25).minimize((w - 3.0).square())?;
//!
//! let mut session = Session::new(&graph);
//! for _ in 0..30 {
//!     session.run(train, [])?;
//! }
//! assert!((session.get(w)?.item::<f32>()? - 3.0).abs() < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Defaults and formulas are TensorFlow 1's. Any hyperparameter may be an expression, such as a
//! placeholder, or a [`Schedule`]. [`Configured`] shows clipping, frozen variables and groups.

mod clip;
mod configured;
mod error;
mod hyper;
mod optimizer;
mod plateau;
mod rows;
mod rules;
mod schedule;
mod step;
mod update;

pub use configured::Configured;
pub use error::OptimError;
pub use hyper::Hyper;
pub use optimizer::{Gradient, Optimizer};
pub use plateau::{OnPlateau, Plateau};
pub use rules::{Adadelta, Adagrad, Adam, AdamW, GradientDescent, Momentum, RmsProp};
pub use schedule::{Cosine, ExponentialDecay, OneCycle, Schedule, StepDecay, WarmUp};
pub use update::{Slot, Update, UpdateRule};
