//! Checkpoints and weights, as safetensors files.

mod checkpoint;
mod resume;
mod settings;
mod tensors;
mod weights;

pub use checkpoint::Checkpoint;
pub(crate) use resume::Checkpointing;
pub use weights::{WeightFile, save_weights};
