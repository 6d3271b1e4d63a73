//! Text in which every line ends in `\n`, the only end that the parser counts.

use std::io::{self, Cursor, Read};

use crate::limits::MAX_ROW_BYTES;

/// The head has at least this many bytes and line ends, if the file does.
const HEAD: (usize, usize) = (32 * 1024, 64);

pub(super) struct Lines<'a> {
    text: Box<dyn Read + 'a>,
    last: u8,
    /// Whether a read has met the end.
    pub(super) is_exhausted: bool,
}

impl<'a> Lines<'a> {
    /// Also gives the first whole lines, which are still to be read, unless the very first is too long.
    pub(super) fn new(text: impl Read + 'a) -> io::Result<(Self, Option<String>)> {
        let (mut text, mut start) = (text.chain(&b"\n"[..]), Vec::new());
        let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        while start.len() < MAX_ROW_BYTES && start.iter().copied().filter(is_end).count() < HEAD.1 {
            let more = start.len().max(HEAD.0) as u64;
            if text.by_ref().take(more).read_to_end(&mut start)? == 0 {
                break;
            }
        }
        let head = start.iter().rposition(is_end).map(|end| String::from_utf8_lossy(&start[..end]).into());
        Ok((Self { text: Box::new(Cursor::new(start).chain(text)), last: 0, is_exhausted: false }, head))
    }
}

impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        self.is_exhausted = count == 0;
        if count == 0 || (self.last != b'\r' && !buffer[..count].contains(&b'\r')) {
            return Ok(count);
        }
        let mut kept = 0;
        for at in 0..count {
            let byte = buffer[at];
            buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from([self.last, byte] != *b"\r\n");
            self.last = byte;
        }
        if kept == 0 { self.read(buffer) } else { Ok(kept) }
    }
}
