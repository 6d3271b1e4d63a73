//! The model file: a header, the body and a checksum, as `docs/formats.md` describes them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use gradflow_graph::wire::{Reader, Wire, put_blob};
use gradflow_graph::{Expr, TensorType};

use super::builder::Builder;
use super::{FormatError, Model};

const MAGIC: &[u8] = b"gradflow";
/// The format that is written, and the newest that is read.
pub(super) const FORMAT: u32 = 1;
const LENGTH_AT: usize = MAGIC.len() + size_of::<u32>();
const HEADER_BYTES: usize = LENGTH_AT + size_of::<u64>();
const CHECKSUM_BYTES: usize = size_of::<u32>();

type Parsed<T> = Result<T, FormatError>;

fn malformed(cause: impl Into<String>) -> FormatError {
    FormatError::Malformed(cause.into())
}

pub(super) fn encode(model: &Model) -> Vec<u8> {
    let mut out = MAGIC.to_vec();
    FORMAT.put(&mut out);
    out.resize(HEADER_BYTES, 0);
    put_body(model, &mut out);
    let length = (out.len() + CHECKSUM_BYTES) as u64;
    out[LENGTH_AT..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
    crc32fast::hash(&out).put(&mut out);
    out
}

/// As much of the file as `decode` needs to judge it, so that a huge file of another kind is not read.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
    if let Ok(length) = stated_length(&bytes) {
        file.take(length).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub(super) fn decode(bytes: &[u8]) -> Parsed<Model> {
    let expected = stated_length(bytes)?;
    if bytes.len() as u64 > expected {
        return Err(FormatError::TooLong { expected });
    }
    if (bytes.len() as u64) < expected || bytes.len() < HEADER_BYTES + CHECKSUM_BYTES {
        return Err(FormatError::CutShort { found: bytes.len() });
    }
    let (covered, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if checksum != crc32fast::hash(covered).to_le_bytes() {
        return Err(FormatError::Checksum);
    }
    let mut body = Reader(&covered[HEADER_BYTES..]);
    let model = take_body(&mut body)?;
    if body.0.is_empty() { Ok(model) } else { Err(malformed("bytes are left over after the attachments")) }
}

/// Checks the header, and gives the length that it states for the whole file.
fn stated_length(bytes: &[u8]) -> Parsed<u64> {
    if bytes.iter().zip(MAGIC).any(|(byte, magic)| byte != magic) {
        return Err(FormatError::NotAModel);
    }
    let header = bytes.get(MAGIC.len()..HEADER_BYTES);
    let mut header = Reader(header.ok_or(FormatError::CutShort { found: bytes.len() })?);
    match header.take()? {
        0 => Err(FormatError::NotAModel),
        found if found > FORMAT => Err(FormatError::Newer { found }),
        _ => Ok(header.take()?),
    }
}

fn put_body(model: &Model, out: &mut Vec<u8>) {
    model.inputs().len().put(out);
    for input in model.inputs() {
        input.name.put(out);
        input.dtype.put(out);
        input.shape.put(out);
    }
    model.nodes.len().put(out);
    for node in &model.nodes {
        node.op.put(out);
        node.inputs.iter().map(|input| input.index()).collect::<Vec<_>>().put(out);
        node.given_name().map(String::from).put(out);
    }
    model.outputs().len().put(out);
    for output in model.outputs() {
        output.name.put(out);
        output.id.index().put(out);
    }
    model.attachments.len().put(out);
    for (name, bytes) in &model.attachments {
        name.put(out);
        put_blob(bytes, out);
    }
}

fn take_body(body: &mut Reader<'_>) -> Parsed<Model> {
    let (mut builder, mut values) = (Builder::default(), Vec::new());
    for _ in 0..body.take::<usize>()? {
        let (name, dtype, shape) = (body.text()?, body.take()?, body.take()?);
        values.push(builder.input(name, TensorType { dtype, shape }).map_err(malformed)?);
    }
    for _ in 0..body.take::<usize>()? {
        let (op, numbers, name): (_, Vec<usize>, Option<String>) = (body.take()?, body.take()?, body.take()?);
        let inputs =
            numbers.into_iter().map(|number| earlier(&values, number)).collect::<Parsed<Vec<_>>>()?;
        let node = builder.node(op, &inputs, name.as_deref());
        values.push(node.map_err(|cause| malformed(format!("value {}: {cause}", values.len())))?);
    }
    for _ in 0..body.take::<usize>()? {
        builder.output(body.text()?, earlier(&values, body.take()?)?).map_err(malformed)?;
    }
    let mut model = builder.finish().map_err(malformed)?;
    for _ in 0..body.take::<usize>()? {
        if model.attachments.insert(body.take()?, body.blob()?.into()).is_some() {
            return Err(malformed("two attachments have the same name"));
        }
    }
    Ok(model)
}

fn earlier(values: &[Expr], number: usize) -> Parsed<Expr> {
    values
        .get(number)
        .copied()
        .ok_or_else(|| malformed(format!("value {number} is used before it is defined")))
}
