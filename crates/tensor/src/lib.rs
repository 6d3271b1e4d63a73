//! Dtypes, shapes and host tensors: the values that go into and come out of a gradflow graph.
//!
//! ```
//! use gradflow_tensor::{DType, shape, tensor};
//!
//! let t = tensor![[1.0f32, 2.0], [3.0, 4.5]];
//! assert_eq!((t.dtype(), t.dims()), (DType::F32, &[2, 2][..]));
//! assert_eq!(t.to_string(), "[[  1,   2],\n [  3, 4.5]]");
//! assert_eq!(t.view::<f32>()?.sum(), 10.5); // an ndarray view
//!
//! // A shape may leave dimensions unknown, and broadcasts as in NumPy.
//! assert_eq!(shape![_, 1].broadcast(&shape![3])?, shape![_, 3]);
//! # Ok::<(), gradflow_tensor::TensorError>(())
//! ```

mod display;
mod dtype;
mod error;
mod primitive;
mod recycle;
mod shape;
mod tensor;
mod values;

pub use dtype::{DType, Element};
pub use error::TensorError;
pub use ndarray;
pub use primitive::Primitive;
pub use shape::{Dims, Shape, element_count};
pub use tensor::Tensor;
pub use values::Values;

/// A [`Tensor`] from a nested literal. The dtype is that of the Rust literals.
///
/// ```
/// use gradflow_tensor::{DType, tensor};
///
/// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].dims(), [2, 3]);
/// assert_eq!(tensor![0.5f32, 1.5].dtype(), DType::F32);
/// ```
#[macro_export]
macro_rules! tensor {
    ($($rows:tt)*) => {
        $crate::Tensor::from($crate::ndarray::array![$($rows)*])
    };
}

/// A [`Shape`]: `_` is an unknown dimension, `shape![]` a scalar and `shape![..]` an unknown rank.
///
/// ```
/// use gradflow_tensor::shape;
///
/// let pixels = 28;
/// assert_eq!(shape![_, pixels * pixels].to_string(), "[?, 784]");
/// assert_eq!(shape![..].rank(), None);
/// ```
#[macro_export]
macro_rules! shape {
    (..) => { $crate::Shape::unknown() };
    (@[$($done:expr),*]) => { $crate::Shape::from_iter::<[Option<usize>; _]>([$($done),*]) };
    (@[$($done:expr),*] _ $(, $($rest:tt)*)?) => { $crate::shape!(@[$($done,)* None] $($($rest)*)?) };
    (@[$($done:expr),*] $size:expr $(, $($rest:tt)*)?) => {
        $crate::shape!(@[$($done,)* Some($size)] $($($rest)*)?)
    };
    ($($dims:tt)*) => { $crate::shape!(@[] $($dims)*) };
}
