//! The forms in which a prediction's outputs are asked for.

use gradflow_graph::{DType, Element, Tensor};
use gradflow_kernels::SliceMut;

use super::Port;

/// What [`Model::predict`](crate::Model::predict) can ask for, and the form of its result.
///
/// | asked for | result |
/// |---|---|
/// | `"name"` | a [`Tensor`] |
/// | `["first", "second"]` | an array of them |
/// | a slice of names, or [`model.outputs()`](crate::Model::outputs) | a `Vec` of them |
pub trait OutputNames {
    /// The form of the result.
    type Tensors;

    /// The names, in order.
    fn names(&self) -> impl Iterator<Item = &str>;

    /// Builds the result, taking a tensor from `next` for each name.
    fn assemble(&self, next: impl FnMut() -> Tensor) -> Self::Tensors;
}

impl OutputNames for &str {
    type Tensors = Tensor;

    fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(*self)
    }

    fn assemble(&self, mut next: impl FnMut() -> Tensor) -> Tensor {
        next()
    }
}

impl<const COUNT: usize> OutputNames for [&str; COUNT] {
    type Tensors = [Tensor; COUNT];

    fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().copied()
    }

    fn assemble(&self, mut next: impl FnMut() -> Tensor) -> [Tensor; COUNT] {
        self.map(|_| next())
    }
}

impl<Name: AsRef<str>> OutputNames for &[Name] {
    type Tensors = Vec<Tensor>;

    fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(Name::as_ref)
    }

    fn assemble(&self, next: impl FnMut() -> Tensor) -> Vec<Tensor> {
        std::iter::repeat_with(next).take(self.len()).collect()
    }
}

/// Its name.
impl AsRef<str> for Port {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

/// Where [`Model::predict_into`](crate::Model::predict_into) writes an output: a `&mut` slice, array or
/// `Vec` of `f32`, `f64`, `i32`, `i64` or `bool`.
#[derive(Debug)]
pub struct ValuesMut<'a> {
    pub(super) elements: SliceMut<'a>,
    pub(super) dtype: DType,
    pub(super) len: usize,
}

macro_rules! slices {
    ($($type:ty => $variant:ident),*) => {$(
        impl<'a> From<&'a mut [$type]> for ValuesMut<'a> {
            #[inline]
            fn from(elements: &'a mut [$type]) -> Self {
                Self { dtype: <$type>::DTYPE, len: elements.len(), elements: SliceMut::$variant(elements) }
            }
        }
    )*};
}

slices!(f32 => F32, f64 => F64, i32 => I32, i64 => I64, bool => Flags);

impl<'a, T, const LEN: usize> From<&'a mut [T; LEN]> for ValuesMut<'a>
where
    &'a mut [T]: Into<Self>,
{
    #[inline]
    fn from(elements: &'a mut [T; LEN]) -> Self {
        elements.as_mut_slice().into()
    }
}

impl<'a, T> From<&'a mut Vec<T>> for ValuesMut<'a>
where
    &'a mut [T]: Into<Self>,
{
    #[inline]
    fn from(elements: &'a mut Vec<T>) -> Self {
        elements.as_mut_slice().into()
    }
}
