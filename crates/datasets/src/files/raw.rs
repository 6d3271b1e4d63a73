//! From a header and a run of bytes to an array: the part that all formats share.

use std::any::type_name;
use std::io::BufRead;

use ndarray::{Array, ArrayD, Dimension, ShapeBuilder};

use super::element::{Dtype, Element};
use super::input::{expect_end, read_promised};
use crate::FileProblem;
use crate::samples::row_major;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

pub(crate) struct Header {
    pub dtype: Dtype,
    pub byte_order: ByteOrder,
    pub column_major: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// `descriptor` is NumPy's, such as `<f4`.
    pub(crate) fn numpy(
        descriptor: &str,
        column_major: bool,
        shape: Vec<usize>,
    ) -> Result<Self, FileProblem> {
        let dtype = descriptor.strip_prefix(['<', '>', '|']).and_then(Dtype::from_code).ok_or_else(|| {
            FileProblem::Malformed(format!(
                "its dtype {descriptor:?} is not supported; save it as bool, an integer, float32 or float64"
            ))
        })?;
        let byte_order = if descriptor.starts_with('>') { ByteOrder::Big } else { ByteOrder::Little };
        Ok(Self { dtype, byte_order, column_major, shape })
    }

    /// Reads the data, which must be all that is left of `source`.
    pub(crate) fn read<T: Element, D: Dimension>(
        &self,
        source: &mut dyn BufRead,
    ) -> Result<Array<T, D>, FileProblem> {
        self.check_rank::<D>()?;
        let bytes = read_promised(source, self.byte_len()? as u64)?;
        expect_end(source)?;
        self.decode(bytes)
    }

    /// The result is row-major, whatever the file's order.
    pub(crate) fn decode<T: Element, D: Dimension>(
        &self,
        mut bytes: Vec<u8>,
    ) -> Result<Array<T, D>, FileProblem> {
        self.check_rank::<D>()?;
        let (needed, found, size) = (self.byte_len()?, bytes.len(), self.dtype.size());
        if needed != found {
            let cause = format!("the shape {:?} needs {needed} bytes, but there are {found}", self.shape);
            return Err(FileProblem::Malformed(cause));
        }
        if self.byte_order == ByteOrder::Big && size > 1 {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        let values =
            if self.dtype == T::DTYPE { T::all_from_little_endian(bytes) } else { self.convert(&bytes)? };
        ArrayD::from_shape_vec(self.shape.clone().set_f(self.column_major), values)
            .and_then(ArrayD::into_dimensionality)
            .map(row_major)
            .map_err(|_| self.impossible_shape())
    }

    fn convert<T: Element>(&self, bytes: &[u8]) -> Result<Vec<T>, FileProblem> {
        let mut values = Vec::with_capacity(bytes.len() / self.dtype.size());
        for (index, value) in bytes.chunks_exact(self.dtype.size()).enumerate() {
            let number = self.dtype.number(value);
            values.push(T::from_number(number).ok_or_else(|| {
                FileProblem::Contents(format!(
                    "element {index} is {number}, which {} cannot hold",
                    type_name::<T>()
                ))
            })?);
        }
        Ok(values)
    }

    fn check_rank<D: Dimension>(&self) -> Result<(), FileProblem> {
        match D::NDIM {
            Some(rank) if rank != self.shape.len() => Err(FileProblem::Contents(format!(
                "expected an array of rank {rank}, but found the shape {:?}",
                self.shape
            ))),
            _ => Ok(()),
        }
    }

    fn byte_len(&self) -> Result<usize, FileProblem> {
        let bytes = self.shape.iter().try_fold(self.dtype.size(), |bytes, &len| bytes.checked_mul(len));
        bytes.ok_or_else(|| self.impossible_shape())
    }

    fn impossible_shape(&self) -> FileProblem {
        FileProblem::Malformed(format!(
            "its header promises the shape {:?}, which is impossibly large",
            self.shape
        ))
    }
}
