//! From a header and a run of bytes to an array: the part that all formats share.

use std::any::type_name;
use std::io::{BufRead, Read};

use ndarray::{Array, ArrayD, Dimension, ShapeBuilder};

use super::element::{Dtype, Element};
use super::input::expect_end;
use crate::FileProblem;
use crate::samples::row_major;

/// A multiple of every element's size that stays in cache while it is decoded.
const CHUNK_BYTES: usize = 1 << 17;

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

    /// Reads the data, which must be all that is left of `source`. The result is row-major, whatever the
    /// file's order.
    pub(crate) fn read<T: Element, D: Dimension>(
        &self,
        source: &mut dyn BufRead,
    ) -> Result<Array<T, D>, FileProblem> {
        self.check_rank::<D>()?;
        let (promised, size) = (self.byte_len()?, self.dtype.size());
        let (mut values, mut chunk) = (Vec::new(), Vec::with_capacity(CHUNK_BYTES.min(promised)));
        for start in (0..promised).step_by(CHUNK_BYTES) {
            let wanted = CHUNK_BYTES.min(promised - start);
            chunk.clear();
            if source.take(wanted as u64).read_to_end(&mut chunk)? < wanted {
                let found = (start + chunk.len()) as u64;
                return Err(FileProblem::MissingData { promised: promised as u64, found });
            }
            if self.byte_order == ByteOrder::Big && size > 1 {
                chunk.chunks_exact_mut(size).for_each(<[u8]>::reverse);
            }
            self.dtype.append(&chunk, &mut values).map_err(|(index, number)| {
                FileProblem::Contents(format!(
                    "element {index} is {number}, which {} cannot hold",
                    type_name::<T>()
                ))
            })?;
        }
        expect_end(source)?;
        values.shrink_to_fit();
        ArrayD::from_shape_vec(self.shape.clone().set_f(self.column_major), values)
            .and_then(ArrayD::into_dimensionality)
            .map(row_major)
            .map_err(|_| self.impossible_shape())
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
