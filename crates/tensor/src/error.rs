use crate::{DType, Shape};

/// What can go wrong when making, reading or converting a tensor.
///
/// ```
/// use gradflow_tensor::{TensorError, tensor};
///
/// let error = tensor![1.0, 2.5].to_vec::<i32>().unwrap_err();
/// assert!(matches!(error, TensorError::Inexact { index: 1, .. }));
/// ```
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum TensorError {
    #[error("{found} values do not fill the shape {shape}; its sizes must multiply to {found}")]
    Length { shape: Shape, found: usize },
    #[error("the tensor holds {held}, not {asked}; `to_vec::<{asked}>()` and `convert` change the type")]
    DType { held: DType, asked: DType },
    #[error("the tensor has shape {shape}, but {expected} was asked for; `to_vec` takes any shape")]
    Rank { shape: Shape, expected: String },
    #[error("shapes {left} and {right} do not broadcast: from the last, dimensions must be equal or 1")]
    Broadcast { left: Shape, right: Shape },
    #[error("shapes {left} and {right} must be the same")]
    Mismatch { left: Shape, right: Shape },
    #[error(
        "the value {value} at position {index} is not exactly of type {integer}; \
         give whole numbers in its range, or use a float type"
    )]
    Inexact { value: String, index: usize, integer: &'static str },
    #[error("the value {value} at position {index} is not a bool, 0 or 1")]
    NotBool { value: String, index: usize },
    #[error("row {row} has {found} values, but row 0 has {expected}; pad or cut the rows to one length")]
    Ragged { row: usize, found: usize, expected: usize },
}

crate::debug_as_display!(TensorError);

/// Makes an error's `Debug` its message, since that is what `unwrap` and an error returned from `main` print.
#[doc(hidden)]
#[macro_export]
macro_rules! debug_as_display {
    ($error:ty) => {
        impl ::std::fmt::Debug for $error {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(self, f)
            }
        }
    };
}
