//! The forms in which a prediction's outputs are asked for.

use gradflow_graph::Tensor;
use gradflow_kernels::{Elem, Number, SliceMut};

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
/// `Vec` of `f32`, `f64`, `i32` or `i64`.
#[derive(Debug)]
pub struct ValuesMut<'a> {
    pub(super) elements: SliceMut<'a>,
    pub(super) elem: Elem,
    pub(super) len: usize,
}

impl<'a, T: Number> From<&'a mut [T]> for ValuesMut<'a> {
    #[inline]
    fn from(elements: &'a mut [T]) -> Self {
        Self { elem: T::ELEM, len: elements.len(), elements: T::erase_mut(elements) }
    }
}

impl<'a, T: Number, const LEN: usize> From<&'a mut [T; LEN]> for ValuesMut<'a> {
    #[inline]
    fn from(elements: &'a mut [T; LEN]) -> Self {
        elements.as_mut_slice().into()
    }
}

impl<'a, T: Number> From<&'a mut Vec<T>> for ValuesMut<'a> {
    #[inline]
    fn from(elements: &'a mut Vec<T>) -> Self {
        elements.as_mut_slice().into()
    }
}
