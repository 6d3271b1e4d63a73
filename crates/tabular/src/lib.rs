//! From a table to a good saved model, with no tuning. The `gradflow` command is a thin layer over this.
//!
//! ```
//! # #[cfg(feature = "train")] {
//! use gradflow_tabular::{Options, Table, TableModel, train};
//! use serde_json::json;
//!
//! let fruit = |weight: u32| [weight.to_string(), if weight < 150 { "plum" } else { "pear" }.into()];
//! let table = Table::from_rows(["weight", "fruit"], (50..250).step_by(5).map(fruit))?;
//! let bytes = train(&table, "fruit", &Options::default())?.model.to_bytes();
//!
//! let model = TableModel::from_bytes(&bytes)?;
//! assert_eq!(model.predict_record(&json!({"weight": 70}))?.label, Some("plum"));
//! # }
//! # Ok::<(), gradflow_tabular::Error>(())
//! ```
//!
//! | need | start at |
//! |---|---|
//! | Read a file, or rows in memory | [`Table`], [`Reader`] |
//! | Train | `train`, `Options` |
//! | Save, load, predict and score | [`TableModel`] |
//! | See how columns are read | [`schema`] |
//!
//! | feature | adds |
//! |---|---|
//! | `train` (default) | `train` and `TableModel::evaluate`; a service that only predicts can do without |
//! | `onnx` | `TableModel::save_onnx`, an export that takes raw values |
//! | `report` | `Training::report`, an HTML page |

mod cell;
mod cells;
mod encoding;
mod error;
#[cfg(feature = "train")]
mod evaluate;
pub mod limits;
mod model;
mod names;
mod network;
#[cfg(feature = "onnx")]
mod onnx;
#[cfg(feature = "train")]
mod outcomes;
mod output;
mod parse;
mod predict;
mod read;
mod record;
#[cfg(feature = "report")]
mod report;
mod rows;
pub mod schema;
mod scores;
mod stream;
mod summary;
mod table;
#[cfg(feature = "train")]
mod train;
mod warning;
mod wording;

pub use cell::{DateOrder, Decimal};
pub use encoding_rs;
pub use error::{Error, Place, Problem, Result};
#[cfg(feature = "train")]
pub use evaluate::Evaluation;
pub use model::TableModel;
use output::Output;
pub use output::Threshold;
pub use predict::{Prediction, Predictions};
pub use read::{ReadOptions, Reader};
pub use schema::{ColumnType, Task};
pub use scores::{ClassScores, Metrics, Scores};
pub use summary::{Ending, Family, HeldOut, Optimizer, Summary};
pub use table::Table;
#[cfg(feature = "train")]
pub use train::{Curve, Options, Prepared, Training, Validation, train};
pub use warning::{Warning, WarningKind};
