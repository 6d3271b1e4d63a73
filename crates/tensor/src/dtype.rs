use std::fmt;

use crate::Primitive;
use crate::tensor::{Data, Storage};

/// The type of a tensor's elements.
///
/// ```
/// use gradflow_tensor::{DType, Element, tensor};
///
/// assert_eq!(tensor![1, 2].convert(DType::F64)?.dtype(), f64::DTYPE);
/// assert_eq!((DType::I32.to_string(), DType::I32.is_float()), ("i32".into(), false));
/// # Ok::<(), gradflow_tensor::TensorError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after the Rust types")]
pub enum DType {
    F32,
    F64,
    I32,
    I64,
    Bool,
}

impl DType {
    /// Whether this is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is `I32` or `I64`.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::Bool => "bool",
        })
    }
}

/// Evaluates `$body` with `$T` standing for the Rust type of a [`DType`].
///
/// ```
/// use gradflow_tensor::{DType, with_dtype};
///
/// assert_eq!(with_dtype!(DType::F64, T => size_of::<T>()), 8);
/// ```
#[macro_export]
macro_rules! with_dtype {
    ($dtype:expr, $T:ident => $body:expr) => {
        match $dtype {
            $crate::DType::F32 => {
                type $T = f32;
                $body
            }
            $crate::DType::F64 => {
                type $T = f64;
                $body
            }
            $crate::DType::I32 => {
                type $T = i32;
                $body
            }
            $crate::DType::I64 => {
                type $T = i64;
                $body
            }
            $crate::DType::Bool => {
                type $T = bool;
                $body
            }
        }
    };
}

/// A Rust type that a tensor can hold: `f32`, `f64`, `i32`, `i64` or `bool`.
pub trait Element: Primitive + Stored + Default + PartialEq + fmt::Debug {
    /// The dtype of this type.
    const DTYPE: DType;
}

/// How an element type sits in a tensor. Not exported, which seals [`Element`].
pub trait Stored: Sized {
    fn wrap(storage: Storage<Self>) -> Data;
    fn storage(data: &Data) -> Option<&Storage<Self>>;
    fn storage_mut(data: &mut Data) -> Option<&mut Storage<Self>>;
}

macro_rules! elements {
    ($($type:ty, $variant:ident;)*) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$variant;
        }

        impl Stored for $type {
            fn wrap(storage: Storage<Self>) -> Data {
                Data::$variant(storage)
            }
            fn storage(data: &Data) -> Option<&Storage<Self>> {
                if let Data::$variant(storage) = data { Some(storage) } else { None }
            }
            fn storage_mut(data: &mut Data) -> Option<&mut Storage<Self>> {
                if let Data::$variant(storage) = data { Some(storage) } else { None }
            }
        }
    )*};
}

elements! {
    f32, F32;
    f64, F64;
    i32, I32;
    i64, I64;
    bool, Bool;
}
