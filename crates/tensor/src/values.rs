//! Arrays of any primitive number type on their way into a graph.

use std::ops::Range;

use ndarray::{Array, ArrayBase, ArrayView, Dimension};
use smallvec::smallvec;

use crate::primitive::{AnyElements, Elements};
use crate::tensor::{Storage, check_length, row_major};
use crate::{DType, Dims, Primitive, Tensor, TensorError, with_dtype};

/// An array of any primitive number type, borrowed where it is contiguous.
///
/// Feeds and constants take `impl Into<Values>`: a number, a slice, a `Vec`, a nested array, a `Vec`
/// of arrays, any ndarray array or view, or a [`Tensor`]. A `Vec` of `Vec`s goes through [`from_rows`](Self::from_rows).
///
/// ```
/// use gradflow_tensor::{DType, Values, tensor};
///
/// assert_eq!(Values::from([[1u8, 2], [3, 4]]).to_tensor(DType::F32)?, tensor![[1f32, 2.], [3., 4.]]);
/// assert!(Values::from(2.5).to_tensor(DType::I32).is_err());
/// # Ok::<(), gradflow_tensor::TensorError>(())
/// ```
#[derive(Clone)]
pub struct Values<'a> {
    dims: Dims,
    elements: AnyElements<'a>,
}

impl<'a> Values<'a> {
    /// Borrows row-major elements under the given dimensions.
    #[inline]
    pub fn new<T: Primitive>(dims: &[usize], elements: &'a [T]) -> Result<Self, TensorError> {
        check_length(dims, elements.len())?;
        Ok(Self::of(dims, Elements::Borrowed(elements)))
    }

    /// Copies rows of one length, such as a `Vec<Vec<f32>>`, into a matrix.
    ///
    /// ```
    /// use gradflow_tensor::Values;
    ///
    /// assert_eq!(Values::from_rows(&[vec![1, 2, 3], vec![4, 5, 6]])?.dims(), [2, 3]);
    /// assert!(Values::from_rows(&[vec![1, 2, 3], vec![4]]).is_err());
    /// # Ok::<(), gradflow_tensor::TensorError>(())
    /// ```
    pub fn from_rows<T: Primitive>(rows: &[impl AsRef<[T]>]) -> Result<Self, TensorError> {
        let (expected, mut elements) = (rows.first().map_or(0, |row| row.as_ref().len()), Storage::new());
        for (row, values) in rows.iter().map(AsRef::as_ref).enumerate() {
            if values.len() != expected {
                return Err(TensorError::Ragged { row, found: values.len(), expected });
            }
            elements.extend_from_slice(values);
        }
        Ok(Self::of(&[rows.len(), expected], Elements::Owned(elements)))
    }

    #[inline]
    fn of<T: Primitive>(dims: &[usize], elements: Elements<'a, T>) -> Self {
        Self { dims: Dims::from_slice(dims), elements: T::erase(elements) }
    }

    /// The size of each dimension.
    #[inline]
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The elements, if they are of type `T`.
    #[inline]
    pub fn as_slice<T: Primitive>(&self) -> Option<&[T]> {
        T::recover(&self.elements)
    }

    /// The given part of the first dimension, or `None` if there is no such part.
    #[inline]
    pub fn rows(&self, rows: Range<usize>) -> Option<Values<'_>> {
        let (&count, inner) = self.dims.split_first()?;
        (rows.start <= rows.end && rows.end <= count).then(|| {
            let width: usize = inner.iter().product();
            let mut dims = Dims::from_slice(&self.dims);
            dims[0] = rows.len();
            Values { dims, elements: self.elements.part(rows.start * width..rows.end * width) }
        })
    }

    /// Converts each element into `out`. Floats round; an inexact integer or bool is an error.
    pub fn convert_into<T: Primitive>(&self, out: &mut [T]) -> Result<(), TensorError> {
        check_length(&self.dims, out.len())?;
        self.elements.convert_into(out)
    }

    /// A tensor of the given dtype, converted as by [`convert_into`](Self::convert_into).
    pub fn to_tensor(&self, dtype: DType) -> Result<Tensor, TensorError> {
        let mut tensor = Tensor::zeros(dtype, &self.dims);
        with_dtype!(dtype, T => self.convert_into(tensor.as_mut_slice::<T>()?))?;
        Ok(tensor)
    }
}

impl<T: Primitive> From<T> for Values<'_> {
    fn from(value: T) -> Self {
        Self::of(&[], Elements::Owned(smallvec![value]))
    }
}

impl<'a, T: Primitive> From<&'a [T]> for Values<'a> {
    fn from(elements: &'a [T]) -> Self {
        Self::of(&[elements.len()], Elements::Borrowed(elements))
    }
}

impl<'a, T: Primitive> From<&'a Vec<T>> for Values<'a> {
    fn from(elements: &'a Vec<T>) -> Self {
        elements[..].into()
    }
}

impl<T: Primitive> From<Vec<T>> for Values<'_> {
    fn from(elements: Vec<T>) -> Self {
        Self::of(&[elements.len()], Elements::Owned(elements.into()))
    }
}

impl<'a, T: Primitive, const COLUMNS: usize> From<&'a [[T; COLUMNS]]> for Values<'a> {
    fn from(rows: &'a [[T; COLUMNS]]) -> Self {
        Self::of(&[rows.len(), COLUMNS], Elements::Borrowed(rows.as_flattened()))
    }
}

impl<'a, T: Primitive, const COLUMNS: usize> From<&'a Vec<[T; COLUMNS]>> for Values<'a> {
    fn from(rows: &'a Vec<[T; COLUMNS]>) -> Self {
        rows[..].into()
    }
}

impl<T: Primitive, const COLUMNS: usize> From<Vec<[T; COLUMNS]>> for Values<'_> {
    fn from(rows: Vec<[T; COLUMNS]>) -> Self {
        Self::of(&[rows.len(), COLUMNS], Elements::Owned(rows.into_flattened().into()))
    }
}

macro_rules! nested_arrays {
    ($($array:ty, [$($size:ident),*], $a:ident => $flat:expr;)*) => {$(
        impl<'a, T: Primitive, $(const $size: usize),*> From<&'a $array> for Values<'a> {
            fn from($a: &'a $array) -> Self {
                Self::of(&[$($size),*], Elements::Borrowed($flat))
            }
        }

        impl<T: Primitive, $(const $size: usize),*> From<$array> for Values<'_> {
            fn from($a: $array) -> Self {
                Self::of(&[$($size),*], Elements::Owned(Storage::from_slice($flat)))
            }
        }
    )*};
}

nested_arrays! {
    [T; A], [A], array => array.as_slice();
    [[T; B]; A], [A, B], array => array.as_flattened();
    [[[T; C]; B]; A], [A, B, C], array => array.as_flattened().as_flattened();
}

impl<T: Primitive, D: Dimension> From<Array<T, D>> for Values<'_> {
    fn from(array: Array<T, D>) -> Self {
        Self::of(&Dims::from_slice(array.shape()), Elements::Owned(row_major(array).into()))
    }
}

impl<'a, T: Primitive, D: Dimension> From<ArrayView<'a, T, D>> for Values<'a> {
    #[inline]
    fn from(view: ArrayView<'a, T, D>) -> Self {
        match view.to_slice() {
            Some(elements) => Self::of(view.shape(), Elements::Borrowed(elements)),
            None => view.as_standard_layout().into_owned().into(),
        }
    }
}

impl<'a, T: Primitive, S: ndarray::Data<Elem = T>, D: Dimension> From<&'a ArrayBase<S, D>> for Values<'a> {
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl<'a> From<&'a Tensor> for Values<'a> {
    #[inline]
    fn from(tensor: &'a Tensor) -> Self {
        with_dtype!(tensor.dtype(), T => Self::of(tensor.dims(), Elements::Borrowed(tensor.as_slice::<T>().unwrap_or_default())))
    }
}

impl From<Tensor> for Values<'_> {
    fn from(mut tensor: Tensor) -> Self {
        with_dtype!(tensor.dtype(), T => {
            let elements = tensor.storage_mut::<T>().map(std::mem::take).unwrap_or_default();
            Self::of(tensor.dims(), Elements::Owned(elements))
        })
    }
}

impl<'a> From<&'a Values<'_>> for Values<'a> {
    #[inline]
    fn from(values: &'a Values<'_>) -> Self {
        let count = values.dims.iter().product();
        Self { dims: Dims::from_slice(&values.dims), elements: values.elements.part(0..count) }
    }
}
