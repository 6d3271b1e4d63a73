//! Trains gradflow models: `fit`, metrics, callbacks and checkpoints.
//!
//! ```
//! use gradflow_datasets::{Dataset, ToySet};
//! use gradflow_graph::{Graph, shape};
//! use gradflow_nn::{Apply, Dense};
//! use gradflow_optim::Adam;
//! use gradflow_train::{EarlyStopping, Fit, Task, metrics::Accuracy};
//!
//! let (train, test) = ToySet::Moons.generate().split_at(600)?;
//!
//! let graph = Graph::with_seed(0);
//! let x = graph.placeholder::<f32>("x", shape![_, 2]);
//! let logits = x.apply(Dense::new(32)).relu().apply(Dense::new(2));
//! let mut trainer = Task::classification(x, logits).metric(Accuracy).minimize(Adam::new(0.02))?;
//!
//! trainer.fit(&train, Fit::epochs(200).validation_split(0.2).callback(EarlyStopping::patience(10)))?;
//! assert!(trainer.evaluate(&test)?.get("accuracy") > Some(0.9));
//! assert_eq!(trainer.predict(&test.features)?.dims(), [200, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | need | start at |
//! |---|---|
//! | Say what is learned, and by which optimizer | [`Task`] |
//! | Train, evaluate and predict | [`Trainer`], [`Fit`] |
//! | Sample weights, chosen rows, more inputs | [`Data`] |
//! | Scores | [`metrics`] |
//! | Act after each epoch | [`EarlyStopping`], [`Feedback`], [`CsvLog`], [`TensorBoard`], [`after_epoch`], [`Callback`] |
//!
//! | feature | adds |
//! |---|---|
//! | `progress` (default) | a progress bar on terminals |
//! | `checkpoint` | `Fit::checkpoint`, `Checkpoint`, `WeightFile` and `save_weights` |
//! | `plot` | `plot` methods of [`History`], [`metrics::ConfusionMatrix`] and [`metrics::RocCurve`] |

mod augment;
mod bar;
mod bound;
mod callbacks;
mod data;
mod divergence;
mod error;
mod features;
#[cfg(feature = "checkpoint")]
mod files;
mod fit;
mod folder;
mod history;
pub mod metrics;
mod run;
mod split;
mod task;
mod trainer;

pub use callbacks::{
    Callback, CallbackState, CsvLog, EarlyStopping, Feedback, Progress, TensorBoard, after_epoch,
};
pub use data::Data;
pub use divergence::{Divergence, Stage};
pub use error::{Result, TrainError};
#[cfg(feature = "checkpoint")]
pub use files::{Checkpoint, WeightFile, save_weights};
pub use fit::Fit;
pub use history::{History, Scores};
pub use metrics::{Goal, Metric};
pub use task::Task;
pub use trainer::Trainer;
