//! IDX, the format of MNIST.

use std::io::BufRead;
use std::path::Path;

use ndarray::{Array, Dimension};

use super::element::{Dtype, Element};
use super::input::{read_file, read_fixed};
use super::raw::{ByteOrder, Header};
use crate::{FileProblem, Result};

/// Reads an IDX file, plain or gzip, of any element type. Ask for `ArrayD` if the rank is not known.
///
/// ```
/// use gradflow_datasets::ndarray::{Array1, array};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("labels-idx1-ubyte");
/// std::fs::write(&path, [0, 0, 8, 1, 0, 0, 0, 3, 5, 0, 4])?;
/// let labels: Array1<u8> = gradflow_datasets::read_idx(&path)?;
/// assert_eq!(labels, array![5, 0, 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_idx<T: Element, D: Dimension>(path: impl AsRef<Path>) -> Result<Array<T, D>> {
    read_file(path.as_ref(), |source| read_header(source)?.read(source))
}

fn read_header(source: &mut dyn BufRead) -> Result<Header, FileProblem> {
    let magic = read_fixed(source)?;
    let dtype = match magic {
        [0, 0, 0x08, _] => Dtype::U8,
        [0, 0, 0x09, _] => Dtype::I8,
        [0, 0, 0x0b, _] => Dtype::I16,
        [0, 0, 0x0c, _] => Dtype::I32,
        [0, 0, 0x0d, _] => Dtype::F32,
        [0, 0, 0x0e, _] => Dtype::F64,
        _ => {
            let cause = format!("it is not an IDX file: it starts with \"{}\"", magic.escape_ascii());
            return Err(FileProblem::Malformed(cause));
        }
    };
    let lengths = (0..magic[3]).map(|_| read_fixed(source).map(|bytes| u32::from_be_bytes(bytes) as usize));
    let shape = lengths.collect::<Result<_, _>>()?;
    Ok(Header { dtype, byte_order: ByteOrder::Big, column_major: false, shape })
}
