use ndarray::{Array, ArrayBase, ArrayD, ArrayView, ArrayViewD, Dimension};
use smallvec::SmallVec;

use crate::recycle::{self, KEPT_LEN};
use crate::{DType, Dims, Element, Primitive, Shape, TensorError, Values, element_count, with_dtype};

/// A few elements sit inline, so that fetching a loss allocates nothing.
pub type Storage<T> = SmallVec<[T; 4]>;

#[derive(Clone, PartialEq)]
pub enum Data {
    F32(Storage<f32>),
    F64(Storage<f64>),
    I32(Storage<i32>),
    I64(Storage<i64>),
    Bool(Storage<bool>),
}

/// An owned, row-major array whose dtype and rank are known at run time.
///
/// ```
/// use gradflow_tensor::{Tensor, ndarray::Array2};
///
/// let t = Tensor::new(&[2, 3], vec![1, 2, 3, 4, 5, 6])?;
/// assert_eq!(t.to_vec::<f64>()?[5], 6.0);
/// let array: Array2<i32> = t.into_array()?;
/// assert_eq!(array[[1, 0]], 4);
/// # Ok::<(), gradflow_tensor::TensorError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Tensor {
    dims: Dims,
    data: Data,
}

impl Tensor {
    /// A tensor of these dimensions from its elements in row-major order.
    pub fn new<T: Element>(dims: &[usize], elements: Vec<T>) -> Result<Self, TensorError> {
        check_length(dims, elements.len())?;
        Ok(Self { dims: Dims::from_slice(dims), data: T::wrap(elements.into()) })
    }

    /// A tensor of rank 0.
    pub fn scalar<T: Element>(value: T) -> Self {
        Self::full(&[], value)
    }

    /// A tensor that holds `value` everywhere. Like `vec!`, it panics if that cannot be allocated.
    #[inline]
    pub fn full<T: Element>(dims: &[usize], value: T) -> Self {
        let count = element_count(dims).unwrap_or(usize::MAX);
        Self { dims: Dims::from_slice(dims), data: T::wrap(Storage::from_elem(value, count)) }
    }

    /// A tensor of zeros, or of `false`.
    #[inline]
    pub fn zeros(dtype: DType, dims: &[usize]) -> Self {
        with_dtype!(dtype, T => Self::full(dims, T::default()))
    }

    /// For the runtime's results. Its elements are zeros, or those of a tensor that this thread has dropped.
    /// The error is the number of bytes that the allocator refused.
    #[doc(hidden)]
    #[inline]
    pub fn to_overwrite(dtype: DType, dims: &[usize]) -> Result<Self, usize> {
        let len = element_count(dims).unwrap_or(usize::MAX);
        if let Some(data) = KEPT_LEN.contains(&len).then(|| recycle::take(dtype, len)).flatten() {
            return Ok(Self { dims: Dims::from_slice(dims), data });
        }
        if len > 1 << 24 {
            // Only `vec!` gets untouched zeros from the system, and it aborts on failure, so ask first.
            let bytes = with_dtype!(dtype, T => len.saturating_mul(size_of::<T>()));
            std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).map_err(|_| bytes)?;
        }
        Ok(Self::zeros(dtype, dims))
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        match self.data {
            Data::F32(_) => DType::F32,
            Data::F64(_) => DType::F64,
            Data::I32(_) => DType::I32,
            Data::I64(_) => DType::I64,
            Data::Bool(_) => DType::Bool,
        }
    }

    /// The size of each dimension.
    #[inline]
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The dimensions as a [`Shape`].
    pub fn shape(&self) -> Shape {
        self.dims().into()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.dims.iter().product()
    }

    /// Whether some dimension is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements, which must be of type `T`.
    pub fn as_slice<T: Element>(&self) -> Result<&[T], TensorError> {
        T::storage(&self.data)
            .map(Storage::as_slice)
            .ok_or(TensorError::DType { held: self.dtype(), asked: T::DTYPE })
    }

    /// The elements, which must be of type `T`, for writing.
    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T], TensorError> {
        self.storage_mut().map(Storage::as_mut_slice)
    }

    pub(crate) fn storage_mut<T: Element>(&mut self) -> Result<&mut Storage<T>, TensorError> {
        let held = self.dtype();
        T::storage_mut(&mut self.data).ok_or(TensorError::DType { held, asked: T::DTYPE })
    }

    /// The only element, as any number type, `usize` included. It converts as by [`convert`](Self::convert).
    pub fn item<T: Primitive>(&self) -> Result<T, TensorError> {
        if self.len() != 1 {
            return Err(TensorError::Rank { shape: self.shape(), expected: "a single value".into() });
        }
        let mut item = [T::default()];
        Values::from(self).convert_into(&mut item)?;
        Ok(item[0])
    }

    /// The elements in row-major order, as any number type. They convert as by [`convert`](Self::convert).
    pub fn to_vec<T: Primitive>(&self) -> Result<Vec<T>, TensorError> {
        let mut elements = vec![T::default(); self.len()];
        Values::from(self).convert_into(&mut elements)?;
        Ok(elements)
    }

    /// The same values in another dtype. Floats round; an inexact integer or bool is an error.
    pub fn convert(&self, dtype: DType) -> Result<Self, TensorError> {
        Values::from(self).to_tensor(dtype)
    }

    /// The same elements under other dimensions.
    pub fn reshape(mut self, dims: &[usize]) -> Result<Self, TensorError> {
        check_length(dims, self.len())?;
        self.dims = Dims::from_slice(dims);
        Ok(self)
    }

    /// An ndarray view of the elements, which must be of type `T`.
    pub fn view<T: Element>(&self) -> Result<ArrayViewD<'_, T>, TensorError> {
        ArrayView::from_shape(self.dims(), self.as_slice()?).map_err(|_| self.wrong_length())
    }

    /// The tensor as an ndarray array of the same type and rank, without copying.
    pub fn into_array<T: Element, D: Dimension>(mut self) -> Result<Array<T, D>, TensorError> {
        let elements = std::mem::take(self.storage_mut::<T>()?).into_vec();
        let array = ArrayD::from_shape_vec(self.dims(), elements).map_err(|_| self.wrong_length())?;
        array.into_dimensionality().map_err(|_| TensorError::Rank {
            shape: self.shape(),
            expected: format!("an array of rank {}", D::NDIM.unwrap_or_default()),
        })
    }

    fn wrong_length(&self) -> TensorError {
        TensorError::Length { shape: self.shape(), found: self.len() }
    }

    pub(crate) fn data(&self) -> &Data {
        &self.data
    }
}

impl Drop for Tensor {
    #[inline]
    fn drop(&mut self) {
        let capacity =
            with_dtype!(self.dtype(), T => self.storage_mut::<T>().map_or(0, |elements| elements.capacity()));
        if KEPT_LEN.contains(&capacity) {
            recycle::keep(std::mem::replace(&mut self.data, Data::Bool(Storage::new())));
        }
    }
}

pub(crate) fn check_length(dims: &[usize], found: usize) -> Result<(), TensorError> {
    if element_count(dims) == Some(found) {
        Ok(())
    } else {
        Err(TensorError::Length { shape: dims.into(), found })
    }
}

/// An array's elements in row-major order, copied only if they are not so already.
pub(crate) fn row_major<T: Copy, D: Dimension>(array: Array<T, D>) -> Vec<T> {
    if !array.is_standard_layout() {
        return array.iter().copied().collect();
    }
    let count = array.len();
    let (mut elements, offset) = array.into_raw_vec_and_offset();
    elements.drain(..offset.unwrap_or(0));
    elements.truncate(count);
    elements
}

impl<T: Element, D: Dimension> From<Array<T, D>> for Tensor {
    fn from(array: Array<T, D>) -> Self {
        Self { dims: Dims::from_slice(array.shape()), data: T::wrap(row_major(array).into()) }
    }
}

impl<T: Element, D: Dimension> From<ArrayView<'_, T, D>> for Tensor {
    fn from(view: ArrayView<'_, T, D>) -> Self {
        view.to_owned().into()
    }
}

impl<T: Element, S: ndarray::Data<Elem = T>, D: Dimension> From<&ArrayBase<S, D>> for Tensor {
    fn from(array: &ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl<T: Element> From<Vec<T>> for Tensor {
    fn from(elements: Vec<T>) -> Self {
        Array::from(elements).into()
    }
}

/// Any dtype as f64, which is how `gradflow-plot` reads a tensor. Large `i64` values round.
impl From<&Tensor> for ArrayD<f64> {
    fn from(tensor: &Tensor) -> Self {
        let elements = tensor.to_vec().expect("every dtype converts to f64");
        // ndarray refuses only an empty shape whose other sizes overflow.
        Self::from_shape_vec(tensor.dims(), elements).unwrap_or_else(|_| Self::zeros(vec![0]))
    }
}

impl<T: Element, D: Dimension> TryFrom<Tensor> for Array<T, D> {
    type Error = TensorError;

    fn try_from(tensor: Tensor) -> Result<Self, TensorError> {
        tensor.into_array()
    }
}
