//! Moves values between host tensors and the kernels' buffers, where a bool is an f32 0 or 1.

use gradflow_graph::{DType, Tensor, TensorError, Values};
use gradflow_kernels::{Buffer, Elem, Number, OutOfMemory, Slice, SliceMut, with_elem};

#[inline]
pub(crate) fn elem_of(dtype: DType) -> Elem {
    match dtype {
        DType::F32 | DType::Bool => Elem::F32,
        DType::F64 => Elem::F64,
        DType::I32 => Elem::I32,
        DType::I64 => Elem::I64,
    }
}

/// The values as they are, if the kernels can read them as this dtype.
#[inline]
pub(crate) fn borrow<'a>(values: &'a Values<'_>, dtype: DType) -> Option<Slice<'a>> {
    with_elem!(elem_of(dtype), T => values.as_slice::<T>().filter(|_| dtype != DType::Bool).map(T::erase))
}

/// Converts the values into `out`, which must be of their length and of `elem_of(dtype)`.
pub(crate) fn convert(values: &Values<'_>, dtype: DType, out: SliceMut<'_>) -> Result<(), TensorError> {
    if dtype == DType::Bool && values.as_slice::<bool>().is_none() {
        values.to_tensor(DType::Bool)?;
    }
    match out {
        SliceMut::F32(out) => values.convert_into(out),
        SliceMut::F64(out) => values.convert_into(out),
        SliceMut::I32(out) => values.convert_into(out),
        SliceMut::I64(out) => values.convert_into(out),
    }
}

pub(crate) fn to_buffer(tensor: &Tensor) -> Result<Buffer, OutOfMemory> {
    let mut buffer = Buffer::zeros(elem_of(tensor.dtype()), tensor.len())?;
    convert(&tensor.into(), tensor.dtype(), buffer.as_mut_slice())
        .expect("a tensor converts to its own type");
    Ok(buffer)
}

/// A tensor for the kernels to write a value of this dtype to. [`finish`] completes it.
#[inline]
pub(crate) fn blank(dtype: DType, dims: &[usize]) -> Tensor {
    Tensor::to_overwrite(if dtype == DType::Bool { DType::F32 } else { dtype }, dims)
}

/// The elements of a [`blank`].
#[inline]
pub(crate) fn elements(blank: &mut Tensor) -> SliceMut<'_> {
    with_elem!(elem_of(blank.dtype()), T => T::erase_mut(blank.as_mut_slice().expect("a blank is never bool")))
}

#[inline]
pub(crate) fn finish(blank: &mut Tensor, dtype: DType) {
    if dtype == DType::Bool {
        let mut bools = Tensor::to_overwrite(DType::Bool, blank.dims());
        if let (Ok(bools), Ok(numbers)) = (bools.as_mut_slice::<bool>(), blank.as_slice::<f32>()) {
            bools.iter_mut().zip(numbers).for_each(|(bit, &number)| *bit = number != 0.0);
        }
        *blank = bools;
    }
}

/// `from` must have these dimensions and be of `elem_of(dtype)`.
pub(crate) fn to_tensor(from: Slice<'_>, dtype: DType, dims: &[usize]) -> Tensor {
    let mut tensor = blank(dtype, dims);
    with_elem!(elem_of(dtype), T => {
        if let (Some(to), Some(from)) = (elements(&mut tensor).get::<T>(), from.get::<T>()) {
            to.copy_from_slice(from);
        }
    });
    finish(&mut tensor, dtype);
    tensor
}
