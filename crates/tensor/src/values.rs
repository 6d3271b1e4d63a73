//! Arrays of any primitive number type on their way into a graph.

use std::fmt::Display;
use std::ops::{Deref, Range};

use ndarray::{Array, ArrayBase, ArrayView, Dimension};
use smallvec::smallvec;

use crate::tensor::{Data, Storage, check_length, row_major};
use crate::{DType, Dims, Tensor, TensorError, with_dtype};

/// A primitive number type, or `bool`.
pub trait Primitive: Convertible + Copy + Default + Display + Send + Sync + 'static {}

/// How a primitive converts and sits in [`Values`]. Not exported, which seals [`Primitive`].
pub trait Convertible: Sized {
    const NAME: &str;

    /// Floats round; integers and bools must be exact.
    fn from_primitive(value: impl Primitive) -> Option<Self>;
    fn to_f32(self) -> f32;
    fn to_f64(self) -> f64;
    fn to_exact_i64(self) -> Option<i64>;
    fn erase(elements: Elements<'_, Self>) -> AnyElements<'_>;
    fn recover<'a>(elements: &'a AnyElements<'_>) -> Option<&'a [Self]>;
}

#[derive(Clone)]
pub enum Elements<'a, T> {
    Borrowed(&'a [T]),
    Owned(Storage<T>),
}

impl<T> Deref for Elements<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(elements) => elements,
            Self::Owned(elements) => elements,
        }
    }
}

fn float_to_exact_i64(value: f64) -> Option<i64> {
    // 2^63 saturates to i64::MAX, which rounds back to 2^63.
    let whole = value as i64;
    (whole as f64 == value && whole != i64::MAX).then_some(whole)
}

macro_rules! primitives {
    ($($variant:ident $type:ty, $x:ident => $number:expr, $exact:expr, $from:expr;)*) => {
        #[derive(Clone)]
        pub enum AnyElements<'a> {
            $($variant(Elements<'a, $type>)),*
        }

        impl AnyElements<'_> {
            fn convert_into<T: Primitive>(&self, out: &mut [T]) -> Result<(), TensorError> {
                match self {
                    $(Self::$variant(elements) => convert(elements, out)),*
                }
            }

            #[inline]
            fn part(&self, range: Range<usize>) -> AnyElements<'_> {
                match self {
                    $(Self::$variant(elements) => AnyElements::$variant(Elements::Borrowed(&elements[range]))),*
                }
            }
        }

        $(impl Primitive for $type {}

        #[allow(clippy::unnecessary_cast, clippy::useless_conversion, reason = "one body for every type")]
        #[allow(clippy::unnecessary_fallible_conversions, reason = "one body for every type")]
        impl Convertible for $type {
            const NAME: &str = stringify!($type);

            #[inline(always)]
            fn from_primitive($x: impl Primitive) -> Option<Self> {
                $from
            }
            #[inline(always)]
            fn to_f32(self) -> f32 {
                let $x = self;
                $number as f32
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                let $x = self;
                $number as f64
            }
            #[inline(always)]
            fn to_exact_i64(self) -> Option<i64> {
                let $x = self;
                $exact
            }
            #[inline]
            fn erase(elements: Elements<'_, Self>) -> AnyElements<'_> {
                AnyElements::$variant(elements)
            }
            #[inline]
            fn recover<'a>(elements: &'a AnyElements<'_>) -> Option<&'a [Self]> {
                if let AnyElements::$variant(elements) = elements { Some(elements) } else { None }
            }
        })*
    };
}

primitives! {
    F32 f32, x => x, float_to_exact_i64(x.into()), Some(x.to_f32());
    F64 f64, x => x, float_to_exact_i64(x), Some(x.to_f64());
    I8 i8, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    I16 i16, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    I32 i32, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    I64 i64, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    Isize isize, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    U8 u8, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    U16 u16, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    U32 u32, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    U64 u64, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    Usize usize, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    Bool bool, x => u8::from(x), Some(x.into()), x.to_exact_i64()?.try_into().ok();
}

fn convert<P: Primitive, T: Primitive>(from: &[P], to: &mut [T]) -> Result<(), TensorError> {
    for (index, (&value, out)) in from.iter().zip(to).enumerate() {
        *out = T::from_primitive(value).ok_or_else(|| inexact(&value, index, T::NAME))?;
    }
    Ok(())
}

#[cold]
fn inexact(value: &dyn Display, index: usize, wanted: &'static str) -> TensorError {
    let value = value.to_string();
    if wanted == bool::NAME {
        TensorError::NotBool { value, index }
    } else {
        TensorError::Inexact { value, index, integer: wanted }
    }
}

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

macro_rules! from_tensor {
    ($tensor:ident, $storage:ident => $elements:expr) => {
        match $tensor.data() {
            Data::F32($storage) => Self::of($tensor.dims(), $elements),
            Data::F64($storage) => Self::of($tensor.dims(), $elements),
            Data::I32($storage) => Self::of($tensor.dims(), $elements),
            Data::I64($storage) => Self::of($tensor.dims(), $elements),
            Data::Bool($storage) => Self::of($tensor.dims(), $elements),
        }
    };
}

impl<'a> From<&'a Tensor> for Values<'a> {
    #[inline]
    fn from(tensor: &'a Tensor) -> Self {
        from_tensor!(tensor, storage => Elements::Borrowed(&storage[..]))
    }
}

impl From<Tensor> for Values<'_> {
    fn from(tensor: Tensor) -> Self {
        from_tensor!(tensor, storage => Elements::Owned(storage.clone()))
    }
}

impl<'a> From<&'a Values<'_>> for Values<'a> {
    #[inline]
    fn from(values: &'a Values<'_>) -> Self {
        let count = values.dims.iter().product();
        Self { dims: Dims::from_slice(&values.dims), elements: values.elements.part(0..count) }
    }
}
