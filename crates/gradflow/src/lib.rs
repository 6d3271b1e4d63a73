//! Train and serve small and mid-sized neural networks, fast on a CPU.
//!
//! Build a graph, differentiate it into more graph, and run it in a session, which compiles what you
//! fetch into a few fused, vectorized kernels.
//!
//! ```
//! use gradflow::prelude::*;
//!
//! let graph = Graph::with_seed(0);
//! let x = graph.placeholder::<f32>("x", shape![_, 2]);
//! let y = graph.placeholder::<i32>("y", shape![_]);
//! let logits = x.apply(Dense::new(16)).tanh().apply(Dense::new(2));
//! let train = Adam::new(0.05).minimize(logits.sparse_softmax_cross_entropy(y).mean())?;
//!
//! let mut session = Session::new(&graph);
//! let feeds = [x.feed([[0, 0], [0, 1], [1, 0], [1, 1]]), y.feed([0, 1, 1, 0])];
//! for _ in 0..200 {
//!     session.run(train, &feeds)?;
//! }
//! assert_eq!(session.eval(logits.argmax(1), &feeds)?, tensor![0i64, 1, 1, 0]);
//! # Ok::<(), gradflow::Error>(())
//! ```
//!
//! This crate only gathers the others, each of which can be used alone.
//!
//! | feature | adds |
//! |---|---|
//! | `datasets` (default) | toy sets, MNIST, splits and batches |
//! | `train` (default) | `fit`, metrics and callbacks |
//! | `progress` (default) | a progress bar while `fit` runs on a terminal |
//! | `checkpoint` | checkpoints, and weights from other libraries, as safetensors files |
//! | `npz`, `pickle`, `download` | `.npz` files, `mnist.pkl.gz`, and fetching MNIST |
//! | `images` | folders of PNG and JPEG files |
//! | `tabular` | models of tables, trained with no tuning |
//! | `onnx` | exporting models as ONNX |
//! | `plot`, `gif` | figures, and animated ones |

mod error;

pub use error::{Error, Result};
pub use gradflow_autograd as autograd;
#[cfg(feature = "datasets")]
pub use gradflow_datasets as datasets;
pub use gradflow_graph as graph;
pub use gradflow_nn as nn;
#[cfg(feature = "onnx")]
pub use gradflow_onnx as onnx;
pub use gradflow_optim as optim;
#[cfg(feature = "plot")]
pub use gradflow_plot as plot;
pub use gradflow_runtime as runtime;
#[cfg(feature = "tabular")]
pub use gradflow_tabular as tabular;
pub use gradflow_tensor as tensor;
pub use gradflow_tensor::ndarray;
#[cfg(feature = "train")]
pub use gradflow_train as train;

/// What most programs need: `use gradflow::prelude::*;`
pub mod prelude {
    pub use gradflow_autograd::{gradient, gradients};
    #[cfg(feature = "datasets")]
    pub use gradflow_datasets::{self as datasets, Augmentation, Dataset, Mnist, Samples};
    pub use gradflow_graph::{DType, Expr, Feed, Graph, Mode, Shape, Tensor, Variable, keep, shape, tensor};
    pub use gradflow_graph::{Padding, Sliding, Window};
    pub use gradflow_nn::{Activations, BatchNorm, Conv, Custom, Embedding, LayerNorm, Summary};
    pub use gradflow_nn::{Apply, Dense, Dropout, Init, Layer, Losses, Sequential};
    #[cfg(feature = "onnx")]
    pub use gradflow_onnx::Onnx;
    pub use gradflow_optim::{Adadelta, Adagrad, Adam, GradientDescent, Momentum, Optimizer, RmsProp};
    pub use gradflow_optim::{AdamW, Cosine, ExponentialDecay, OnPlateau, OneCycle, StepDecay, WarmUp};
    #[cfg(feature = "plot")]
    pub use gradflow_plot as plot;
    pub use gradflow_runtime::{Epoch, Model, Session, Values};
    #[cfg(feature = "checkpoint")]
    pub use gradflow_train::{Checkpoint, WeightFile};
    #[cfg(feature = "train")]
    pub use gradflow_train::{CsvLog, EarlyStopping, TensorBoard, after_epoch};
    #[cfg(feature = "train")]
    pub use gradflow_train::{Data, Fit, History, Task, Trainer, metrics};
}
