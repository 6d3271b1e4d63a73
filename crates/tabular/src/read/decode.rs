//! From a file's bytes to UTF-8, which the parser then validates.

use std::io::{Chain, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::Problem;

/// The bytes that the encoding is guessed from.
const SAMPLE: usize = 1 << 20;
const SAVE_AS_CSV: &str = "save the table as CSV";
const UNPACK: &str = "unpack it first; only gzip is read as it is";

/// Files that get mistaken for CSV: how they start, what they are, and what to do.
const OTHER_KINDS: &[(&[u8], &str, &str)] = &[
    (
        b"PK\x03\x04",
        "a spreadsheet workbook or a zip archive",
        "save the sheet as CSV, or unpack the archive",
    ),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook", SAVE_AS_CSV),
    (b"PAR1\x15", "a Parquet file", SAVE_AS_CSV),
    (b"SQLite format 3\0", "an SQLite database", SAVE_AS_CSV),
    (b"%PDF-", "a PDF document", SAVE_AS_CSV),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"\xfd7zXZ", "compressed with xz", UNPACK),
    (b"BZh9", "compressed with bzip2", UNPACK),
    (b"gradflow\x01", "a gradflow model", "give a CSV file in its place"),
    (b"<!DOCTYPE", "a web page", "download the raw file"),
    (b"<html", "a web page", "download the raw file"),
    (b"<?xml", "XML", SAVE_AS_CSV),
    (b"{\"", "JSON", SAVE_AS_CSV),
    (b"{\n", "JSON", SAVE_AS_CSV),
    (b"[{", "JSON", SAVE_AS_CSV),
    (b"[\n", "JSON", SAVE_AS_CSV),
];

pub(super) fn text<'a>(
    source: impl Read + 'a,
    stated: Option<&'static Encoding>,
) -> Result<impl Read + 'a, Problem> {
    let source = read_ahead(source, 2)?;
    let bytes: Box<dyn Read> = match start(&source) {
        b"\x1f\x8b" => Box::new(MultiGzDecoder::new(source)),
        _ => Box::new(source),
    };
    let bytes = read_ahead(bytes, SAMPLE)?;
    let sample = start(&bytes);
    let has = |mark: &[u8]| {
        sample.trim_ascii_start().get(..mark.len()).is_some_and(|it| it.eq_ignore_ascii_case(mark))
    };
    if let Some(&(_, kind, remedy)) = OTHER_KINDS.iter().find(|(mark, ..)| has(mark)) {
        return Err(Problem::NotText { kind, remedy });
    }
    let encoding = Encoding::for_bom(sample).map(|(it, _)| it).or(stated).unwrap_or_else(|| guess(sample));
    // UTF-8 passes through, so that a bad byte is an error and not a replacement character.
    let foreign = Some(encoding).filter(|&it| it != UTF_8);
    Ok(DecodeReaderBytesBuilder::new().encoding(foreign).utf8_passthru(true).strip_bom(true).build(bytes))
}

fn guess(sample: &[u8]) -> &'static Encoding {
    // The detector is slow from the first byte that is not ASCII.
    let telling = sample.len().min(Encoding::ascii_valid_up_to(sample) + 32 * 1024);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample[..telling], telling == sample.len() && telling < SAMPLE);
    // A Western domain settles close calls for Windows-1252.
    detector.guess(Some(b"fr"), Utf8Detection::Allow)
}

/// A source whose [`start`] can be looked at before it is read.
type ReadAhead<R> = Chain<Cursor<Vec<u8>>, R>;

fn read_ahead<R: Read>(mut source: R, count: usize) -> Result<ReadAhead<R>, Problem> {
    let mut start = Vec::with_capacity(count);
    source.by_ref().take(count as u64).read_to_end(&mut start).map_err(Problem::Read)?;
    Ok(Cursor::new(start).chain(source))
}

fn start<R>(source: &ReadAhead<R>) -> &[u8] {
    source.get_ref().0.get_ref()
}
