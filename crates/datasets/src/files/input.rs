//! Reading bytes that may be compressed, short or not the promised format at all.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::error::in_file;
use crate::{FileProblem, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER_BYTES: usize = 64 * 1024;

/// Hands the contents of `path`, decompressed if need be, to `parse`, and names the file in any error.
pub(crate) fn read_file<T>(
    path: &Path,
    parse: impl FnOnce(&mut dyn BufRead) -> Result<T, FileProblem>,
) -> Result<T> {
    in_file(path, || parse(&mut contents(BufReader::with_capacity(BUFFER_BYTES, File::open(path)?))?))
}

/// Goes by the first bytes, not the name: browsers decompress downloads and keep the `.gz`.
pub(crate) fn contents<'a>(mut source: impl BufRead + 'a) -> Result<Box<dyn BufRead + 'a>, FileProblem> {
    let mut contents: Box<dyn BufRead> = if source.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Box::new(BufReader::new(Gunzip(MultiGzDecoder::new(source))))
    } else {
        Box::new(source)
    };
    refuse_empty_or_web_page(&mut contents)?;
    Ok(contents)
}

pub(crate) fn refuse_empty_or_web_page(source: &mut dyn BufRead) -> Result<(), FileProblem> {
    let start = source.fill_buf()?;
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    if start.is_empty() {
        Err(FileProblem::Malformed("it is empty".into()))
    } else if text.trim_ascii_start().starts_with(b"<") {
        Err(FileProblem::WebPage)
    } else {
        Ok(())
    }
}

pub(crate) fn read_fixed<const N: usize>(source: &mut dyn BufRead) -> Result<[u8; N], FileProblem> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Reads the number of bytes that a header promised, allocating only as they arrive.
pub(crate) fn read_promised(source: &mut dyn BufRead, promised: u64) -> Result<Vec<u8>, FileProblem> {
    let mut bytes = Vec::new();
    let found = source.take(promised).read_to_end(&mut bytes)? as u64;
    if found < promised {
        return Err(FileProblem::MissingData { promised, found });
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// Reading to the very end is also what makes gzip and zip compare their checksums.
pub(crate) fn expect_end(source: &mut dyn BufRead) -> Result<(), FileProblem> {
    if source.fill_buf()?.is_empty() {
        return Ok(());
    }
    Err(FileProblem::Malformed("it is damaged: more data follows than it declares".into()))
}

/// Says whose complaint an error is; the decoder's own words are as bare as "invalid distance code".
struct Gunzip<R>(MultiGzDecoder<R>);

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            kind @ (io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData) => {
                io::Error::new(kind, format!("its gzip stream is damaged ({error})"))
            }
            _ => error,
        })
    }
}
