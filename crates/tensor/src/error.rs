use crate::{DType, Shape};

/// What can go wrong when making, reading or converting a tensor.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum TensorError {
    #[error("{found} values do not fill the shape {shape}")]
    Length { shape: Shape, found: usize },
    #[error("the tensor holds {held}, not {asked}; `to_vec::<{asked}>()` and `convert` change the type")]
    DType { held: DType, asked: DType },
    #[error("the tensor has shape {shape}, but {expected} was asked for")]
    Rank { shape: Shape, expected: String },
    #[error("shapes {left} and {right} do not broadcast: from the last, dimensions must be equal or 1")]
    Broadcast { left: Shape, right: Shape },
    #[error("shapes {left} and {right} must be the same")]
    Mismatch { left: Shape, right: Shape },
    #[error("the value {value} at position {index} is not exactly an {dtype}")]
    Inexact { value: String, index: usize, dtype: DType },
    #[error("the value {value} at position {index} is not a bool, 0 or 1")]
    NotBool { value: String, index: usize },
}
