//! From a file's bytes to UTF-8 in which every line ends in `\n`.

use std::io::{self, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding};
use flate2::read::MultiGzDecoder;

use crate::limits::MAX_ROW_BYTES;
use crate::{Place, Problem, Result};

const BLOCK: usize = 32 * 1024;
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

pub(super) struct Text<'a> {
    source: Box<dyn Read + 'a>,
    place: Place,
    /// None while all is ASCII, which says nothing about the encoding.
    decoder: Option<Decoder>,
    ready: String,
    taken: usize,
    lines: u64,
    last: char,
    is_finished: bool,
    /// Whether a read has met the end.
    pub(super) is_exhausted: bool,
    /// The line on which the current row starts, and the bytes read since.
    pub(super) row: (u64, usize),
}

fn block(source: &mut impl Read, bytes: &mut Vec<u8>, place: &Place) -> Result<bool> {
    let count = source.take(BLOCK as u64).read_to_end(bytes);
    Ok(count.map_err(|cause| place.clone().error(Problem::Read(cause)))? < BLOCK)
}

impl<'a> Text<'a> {
    pub(super) fn new(
        mut source: impl Read + 'a,
        place: Place,
        encoding: Option<&'static Encoding>,
    ) -> Result<Self> {
        let mut start = Vec::new();
        block(&mut source, &mut start, &place)?;
        let has = |mark: &[u8]| {
            start.trim_ascii_start().get(..mark.len()).is_some_and(|it| it.eq_ignore_ascii_case(mark))
        };
        if let Some(&(_, kind, remedy)) = OTHER_KINDS.iter().find(|(mark, ..)| has(mark)) {
            return Err(place.error(Problem::NotText { kind, remedy }));
        }
        let is_gzip = start.starts_with(b"\x1f\x8b");
        let source = Cursor::new(start).chain(source);
        Ok(Self {
            source: if is_gzip { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) },
            place,
            decoder: encoding.map(Encoding::new_decoder),
            ready: String::new(),
            taken: 0,
            lines: 0,
            last: '\n',
            is_finished: false,
            is_exhausted: false,
            row: (1, 0),
        })
    }

    /// The first whole lines, which are still to be read.
    pub(super) fn head(&mut self) -> Result<&str> {
        while !self.is_finished && self.lines < 32 && self.ready.len() <= MAX_ROW_BYTES {
            self.decode_block()?;
        }
        match self.ready.rfind('\n') {
            None if !self.is_finished => Err(self.place.clone().line(1).error(Problem::RowTooLong)),
            end => Ok(&self.ready[..end.unwrap_or(0)]),
        }
    }

    fn decode_block(&mut self) -> Result<()> {
        let mut bytes = Vec::with_capacity(BLOCK);
        self.is_finished = block(&mut self.source, &mut bytes, &self.place)?;
        if self.decoder.is_none() && !bytes.is_ascii() {
            // The telling bytes may be the block's very last.
            self.is_finished = self.is_finished || block(&mut self.source, &mut bytes, &self.place)?;
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&bytes, self.is_finished);
            // A Western domain settles close calls for Windows-1252. A byte-order mark overrules the guess.
            self.decoder = Some(detector.guess(Some(b"fr"), Utf8Detection::Allow).new_decoder());
        }
        let mut ascii = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        let decoder = self.decoder.as_mut().unwrap_or(&mut ascii);
        let mut text = String::with_capacity(3 * bytes.len() + 16);
        let (outcome, _) = decoder.decode_to_string_without_replacement(&bytes, &mut text, self.is_finished);
        let encoding = decoder.encoding().name();
        self.append(&text);
        if outcome != DecoderResult::InputEmpty {
            return Err(self.place.clone().line(self.lines + 1).error(Problem::Encoding(encoding)));
        }
        if self.is_finished && !matches!(self.last, '\n' | '\r') {
            self.append("\n");
        }
        Ok(())
    }

    /// The parser counts only `\n` as a line, so all line ends become that.
    fn append(&mut self, text: &str) {
        let start = self.ready.len();
        let rest = text.strip_prefix('\n').filter(|_| self.last == '\r').unwrap_or(text);
        for (index, part) in rest.split('\r').enumerate() {
            if index > 0 && !part.starts_with('\n') {
                self.ready.push('\n');
            }
            self.ready.push_str(part);
        }
        self.last = text.chars().next_back().unwrap_or(self.last);
        self.lines += self.ready[start..].matches('\n').count() as u64;
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row.1 > MAX_ROW_BYTES {
            return Err(io::Error::other(self.place.clone().line(self.row.0).error(Problem::RowTooLong)));
        }
        while self.taken == self.ready.len() && !self.is_finished {
            self.ready.clear();
            self.taken = 0;
            self.decode_block().map_err(io::Error::other)?;
        }
        let count = (&self.ready.as_bytes()[self.taken..]).read(buffer)?;
        self.taken += count;
        self.row.1 += count;
        self.is_exhausted = count == 0;
        Ok(count)
    }
}
