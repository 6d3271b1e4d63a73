//! NumPy's `.npy` format.

use std::io::BufRead;
use std::path::Path;

use ndarray::{Array, Dimension};

use super::element::Element;
use super::input::{read_file, read_fixed, read_promised};
use super::raw::Header;
use crate::{FileProblem, Result};

const MAGIC: [u8; 6] = *b"\x93NUMPY";
/// The limit that `np.load` applies too.
const MAX_HEADER_BYTES: u32 = 10_000;

/// Reads a `.npy` file, plain or gzip, in either byte order and either memory order.
///
/// Ask for `ArrayD` if the rank is not known. Arrays of objects, strings or records are refused.
///
/// ```
/// use gradflow_datasets::ndarray::Array2;
///
/// let table: Array2<f32> = gradflow_datasets::read_npy("tests/fixtures/table.npy")?;
/// assert_eq!(table.dim(), (2, 3));
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
pub fn read_npy<T: Element, D: Dimension>(path: impl AsRef<Path>) -> Result<Array<T, D>> {
    read_file(path.as_ref(), read)
}

pub(crate) fn read<T: Element, D: Dimension>(source: &mut dyn BufRead) -> Result<Array<T, D>, FileProblem> {
    read_header(source)?.read(source)
}

fn read_header(source: &mut dyn BufRead) -> Result<Header, FileProblem> {
    let malformed = |cause| Err(FileProblem::Malformed(cause));
    let magic = read_fixed(source)?;
    if magic != MAGIC {
        return malformed(format!("it is not a .npy file: it starts with \"{}\"", magic.escape_ascii()));
    }
    let len = match read_fixed(source)? {
        [1, 0] => u16::from_le_bytes(read_fixed(source)?).into(),
        [2 | 3, 0] => u32::from_le_bytes(read_fixed(source)?),
        [major, minor] => return malformed(format!("version {major}.{minor} of .npy is not supported")),
    };
    if len > MAX_HEADER_BYTES {
        return malformed(format!("its header claims {len} bytes, past the limit of {MAX_HEADER_BYTES}"));
    }
    let bytes = read_promised(source, len.into())?;
    let text = String::from_utf8_lossy(&bytes);
    let compact: String = text.replace('"', "'").split_whitespace().collect();
    match parse_dictionary(&compact) {
        Some((descriptor, column_major, shape)) => Header::numpy(descriptor, column_major, shape),
        None => malformed(format!(
            "its header describes no plain array: {:.200}",
            text.trim().escape_debug().to_string()
        )),
    }
}

/// Takes apart `{'descr':'<f8','fortran_order':False,'shape':(2,3),}`, with the keys in any order.
fn parse_dictionary(text: &str) -> Option<(&str, bool, Vec<usize>)> {
    let after = |key| Some(text.split_once(key)?.1);
    let descriptor = after("'descr':'")?.split_once('\'')?.0;
    let column_major = match after("'fortran_order':")?.split_once([',', '}'])?.0 {
        "True" => true,
        "False" => false,
        _ => return None,
    };
    let lengths = after("'shape':(")?.split_once(')')?.0.split_terminator(',');
    // Python 2 wrote long integers as `3L`.
    let shape = lengths.map(|len| len.trim_end_matches('L').parse().ok()).collect::<Option<_>>()?;
    Some((descriptor, column_major, shape))
}

#[cfg(feature = "npz")]
pub(crate) fn write<T: Element, D: Dimension>(
    sink: &mut impl std::io::Write,
    array: &Array<T, D>,
) -> Result<(), FileProblem> {
    const ALIGNMENT: usize = 64;
    const CHUNK_BYTES: usize = 64 * 1024;
    let lengths: String = array.shape().iter().map(|len| format!("{len},")).collect();
    let mut header =
        format!("{{'descr': '<{}', 'fortran_order': False, 'shape': ({lengths})}}", T::DTYPE.code());
    let unpadded = MAGIC.len() + 4 + header.len() + 1;
    header.extend(std::iter::repeat_n(' ', unpadded.next_multiple_of(ALIGNMENT) - unpadded));
    header.push('\n');
    if header.len() > MAX_HEADER_BYTES as usize {
        return Err(FileProblem::Contents(format!("{} axes are too many to save", array.ndim())));
    }

    let mut bytes = [&MAGIC[..], &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat();
    for value in array {
        value.push_little_endian(&mut bytes);
        if bytes.len() >= CHUNK_BYTES {
            sink.write_all(&bytes)?;
            bytes.clear();
        }
    }
    Ok(sink.write_all(&bytes)?)
}
