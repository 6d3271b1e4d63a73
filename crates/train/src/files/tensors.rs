//! Named tensors to and from safetensors files, with a checksum in those that gradflow writes.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use gradflow_graph::{DType, Tensor, TensorError, Values};
use gradflow_runtime::{FileError, write_atomically};
use gradflow_tensor::Primitive;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::{Result, TrainError};

/// Comes before the names of tensors that are not variables.
pub(super) const RESERVED: &str = "__gradflow__/";
pub(super) const CHECKSUM: &str = "gradflow_crc32";
const BLANK_CHECKSUM: &str = "00000000";

pub(super) type Metadata = HashMap<String, String>;

pub(super) fn write<'a>(
    path: &Path,
    tensors: impl IntoIterator<Item = (String, &'a Tensor)>,
    mut metadata: Metadata,
) -> Result<()> {
    let encode = |(name, tensor): (String, &'a Tensor)| Ok((name, tensor.dims(), encoded(tensor)?));
    let tensors = tensors.into_iter().map(encode).collect::<Result<Vec<_>>>()?;
    metadata.insert(CHECKSUM.into(), BLANK_CHECKSUM.into());
    let serialize = || {
        let mut views = Vec::new();
        for (name, dims, (dtype, bytes)) in &tensors {
            views.push((name, TensorView::new(*dtype, dims.to_vec(), bytes)?));
        }
        safetensors::serialize(views, Some(metadata))
    };
    let mut bytes = serialize().map_err(|cause: SafeTensorError| TrainError::bad_file(path, cause))?;
    let digits = checksum_digits(&bytes).expect("the header was just given a checksum");
    let checksum = checksum(&bytes, digits.clone());
    bytes[digits].copy_from_slice(checksum.as_bytes());
    Ok(write_atomically(path, &bytes)?)
}

fn encoded(tensor: &Tensor) -> Result<(Dtype, Vec<u8>), TensorError> {
    fn bytes<T: Copy, const SIZE: usize>(values: &[T], encode: impl Fn(T) -> [u8; SIZE]) -> Vec<u8> {
        values.iter().map(|&value| encode(value)).collect::<Vec<_>>().into_flattened()
    }
    Ok(match tensor.dtype() {
        DType::F32 => (Dtype::F32, bytes(tensor.as_slice()?, f32::to_le_bytes)),
        DType::F64 => (Dtype::F64, bytes(tensor.as_slice()?, f64::to_le_bytes)),
        DType::I32 => (Dtype::I32, bytes(tensor.as_slice()?, i32::to_le_bytes)),
        DType::I64 => (Dtype::I64, bytes(tensor.as_slice()?, i64::to_le_bytes)),
        DType::Bool => (Dtype::BOOL, bytes(tensor.as_slice()?, |bit: bool| [bit.into()])),
    })
}

/// Where the checksum's digits are. Quotes inside JSON strings are escaped, so no name can pose as the key.
fn checksum_digits(file: &[u8]) -> Option<Range<usize>> {
    let key = format!("\"{CHECKSUM}\":\"");
    let start = file.windows(key.len()).position(|window| window == key.as_bytes())? + key.len();
    Some(start..start + BLANK_CHECKSUM.len()).filter(|digits| digits.end <= file.len())
}

/// The CRC-32 of the whole file, with zeros in place of the digits.
fn checksum(file: &[u8], digits: Range<usize>) -> String {
    let mut crc = crc32fast::Hasher::new();
    for part in [&file[..digits.start], BLANK_CHECKSUM.as_bytes(), &file[digits.end..]] {
        crc.update(part);
    }
    format!("{:08x}", crc.finalize())
}

/// The contents of a safetensors file.
pub(super) struct Contents {
    /// Each tensor, or why it cannot be read: that matters only if it is used.
    pub(super) tensors: BTreeMap<String, Result<Tensor, String>>,
    pub(super) metadata: Metadata,
}

/// Reads a file, and verifies its checksum if it has one.
pub(super) fn read(path: &Path) -> Result<Contents> {
    let bytes = std::fs::read(path).map_err(|cause| FileError::Read { path: path.into(), cause })?;
    let unreadable = |cause| {
        TrainError::bad_file(path, format!("it is cut short, damaged or not a safetensors file ({cause})"))
    };
    let metadata = metadata_of(&bytes).map_err(unreadable)?;
    if let Some(stated) = metadata.get(CHECKSUM)
        && checksum_digits(&bytes).is_none_or(|digits| checksum(&bytes, digits) != *stated)
    {
        return Err(TrainError::bad_file(path, "it is damaged: its checksum does not match its contents"));
    }
    let file = SafeTensors::deserialize(&bytes).map_err(unreadable)?;
    let tensors = file.iter().map(|(name, view)| (name.to_owned(), decoded(&view))).collect();
    Ok(Contents { tensors, metadata })
}

/// In place of `SafeTensors::read_metadata`, whose check of the length overflows on a huge promise.
fn metadata_of(file: &[u8]) -> Result<Metadata, SafeTensorError> {
    let (length, rest) = file.split_first_chunk().ok_or(SafeTensorError::HeaderTooSmall)?;
    let parts = usize::try_from(u64::from_le_bytes(*length)).ok().and_then(|at| rest.split_at_checked(at));
    let (json, data) = parts.ok_or(SafeTensorError::InvalidHeaderLength)?;
    let header: safetensors::tensor::Metadata =
        serde_json::from_slice(json).map_err(SafeTensorError::InvalidHeaderDeserialization)?;
    if header.data_len() != data.len() {
        return Err(SafeTensorError::MetadataIncompleteBuffer);
    }
    Ok(header.metadata().clone().unwrap_or_default())
}

fn decoded(view: &TensorView<'_>) -> Result<Tensor, String> {
    fn tensor<T: Primitive, const SIZE: usize>(
        view: &TensorView<'_>,
        dtype: DType,
        decode: impl Fn([u8; SIZE]) -> T,
    ) -> Result<Tensor, String> {
        let values: Vec<T> = view.data().as_chunks().0.iter().map(|&bytes| decode(bytes)).collect();
        let tensor = Values::new(view.shape(), &values).and_then(|values| values.to_tensor(dtype));
        tensor.map_err(|cause| cause.to_string())
    }
    match view.dtype() {
        Dtype::F16 => tensor(view, DType::F32, |bytes| widen_half(u16::from_le_bytes(bytes))),
        Dtype::BF16 => tensor(view, DType::F32, |[low, high]| f32::from_le_bytes([0, 0, low, high])),
        Dtype::F32 => tensor(view, DType::F32, f32::from_le_bytes),
        Dtype::F64 => tensor(view, DType::F64, f64::from_le_bytes),
        Dtype::I8 => tensor(view, DType::I32, i8::from_le_bytes),
        Dtype::U8 => tensor(view, DType::I32, u8::from_le_bytes),
        Dtype::I16 => tensor(view, DType::I32, i16::from_le_bytes),
        Dtype::U16 => tensor(view, DType::I32, u16::from_le_bytes),
        Dtype::I32 => tensor(view, DType::I32, i32::from_le_bytes),
        Dtype::U32 => tensor(view, DType::I64, u32::from_le_bytes),
        Dtype::I64 => tensor(view, DType::I64, i64::from_le_bytes),
        Dtype::BOOL => tensor(view, DType::Bool, u8::from_le_bytes),
        other => Err(format!("the type {other} is not supported")),
    }
}

/// An IEEE half: a sign, five bits of exponent with a bias of 15, and ten of fraction.
fn widen_half(bits: u16) -> f32 {
    let (exponent, fraction) = (u32::from(bits >> 10 & 0x1f), u32::from(bits & 0x3ff));
    let magnitude = match exponent {
        0 => fraction as f32 / (1 << 24) as f32,
        0x1f => f32::from_bits(0xff << 23 | fraction << 13),
        _ => f32::from_bits((exponent + 127 - 15) << 23 | fraction << 13),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}
