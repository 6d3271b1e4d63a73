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

/// Converts the values into `out`, which must be of their length.
pub(crate) fn convert(values: &Values<'_>, dtype: DType, out: SliceMut<'_>) -> Result<(), TensorError> {
    if dtype == DType::Bool && values.as_slice::<bool>().is_none() {
        values.to_tensor(DType::Bool)?;
    }
    match out {
        SliceMut::F32(out) => values.convert_into(out),
        SliceMut::F64(out) => values.convert_into(out),
        SliceMut::I32(out) => values.convert_into(out),
        SliceMut::I64(out) => values.convert_into(out),
        SliceMut::Flags(out) => values.convert_into(out),
    }
}

pub(crate) fn to_buffer(tensor: &Tensor) -> Result<Buffer, OutOfMemory> {
    let mut buffer = Buffer::zeros(elem_of(tensor.dtype()), tensor.len())?;
    convert(&tensor.into(), tensor.dtype(), buffer.as_mut_slice())
        .expect("a tensor converts to its own type");
    Ok(buffer)
}

/// A tensor for the kernels to overwrite.
#[inline]
pub(crate) fn blank(dtype: DType, dims: &[usize]) -> Result<Tensor, OutOfMemory> {
    Tensor::to_overwrite(dtype, dims).map_err(OutOfMemory)
}

#[inline]
pub(crate) fn elements(tensor: &mut Tensor) -> SliceMut<'_> {
    const TYPED: &str = "a tensor has its own dtype";
    match tensor.dtype() {
        DType::Bool => SliceMut::Flags(tensor.as_mut_slice().expect(TYPED)),
        dtype => with_elem!(elem_of(dtype), T => T::erase_mut(tensor.as_mut_slice().expect(TYPED))),
    }
}

/// `from` must have these dimensions and be of `elem_of(dtype)`.
pub(crate) fn to_tensor(from: Slice<'_>, dtype: DType, dims: &[usize]) -> Tensor {
    let tensor = with_elem!(elem_of(dtype), T => match from.get::<T>().unwrap_or_default() {
        numbers if dtype == DType::Bool => Tensor::new(dims, numbers.iter().map(|&number| number != 0.cast()).collect()),
        numbers => Tensor::new(dims, numbers.to_vec()),
    });
    tensor.expect("the elements fit the dimensions")
}
