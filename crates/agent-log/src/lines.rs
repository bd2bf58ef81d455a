//! The lines of a file, one at a time, without a copy of each.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use serde::{Deserialize, Serialize};

use crate::Error;

/// The longest line that is read. Lines that hold images or documents reach tens of megabytes.
pub(crate) const MAX_LINE_BYTES: usize = 256 << 20;

/// How much is read at once, at first and at most. Many logs are opened only for their first line.
const FIRST_READ: usize = 8 << 10;
const LARGEST_READ: usize = 128 << 10;

/// Where a line starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// The bytes of UTF-8 before it.
    pub offset: u64,
    /// The lines before it.
    pub lines: u64,
}

/// A line that is not blank.
#[derive(Debug)]
pub(crate) struct Line<'a> {
    /// Its bytes, without white space at either end.
    pub bytes: &'a [u8],
    pub place: Place,
    /// Whether a line feed ends it. If none does, the agent may still be writing it.
    pub ended: bool,
}

impl Line<'_> {
    pub fn number(&self) -> u64 {
        self.place.lines + 1
    }

    pub fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode_without_bom_handling(self.bytes).0
    }
}

pub(crate) struct Lines<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` has been read and not yet handed out.
    start: usize,
    end: usize,
    place: Place,
}

impl<R: Read> Lines<R> {
    /// The lines of a `source` that stands at `place`.
    pub fn new(source: R, place: Place) -> Self {
        let mut decoder = DecodeReaderBytesBuilder::new();
        Self {
            source: decoder.utf8_passthru(true).strip_bom(true).build(source),
            buffer: vec![0; FIRST_READ],
            start: 0,
            end: 0,
            place,
        }
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>, Error> {
        loop {
            let (length, ended) = self.measure_line()?;
            if length == 0 {
                return Ok(None);
            }
            let (line, place) = (self.start..self.start + length, self.place);
            self.start = line.end;
            self.place.offset += length as u64;
            self.place.lines += 1;
            if !self.buffer[line.clone()].trim_ascii().is_empty() {
                let bytes = self.buffer[line].trim_ascii();
                return Ok(Some(Line {
                    bytes,
                    place,
                    ended,
                }));
            }
        }
    }

    /// Reads until the buffer holds the next line. Gives its length, and whether it is ended.
    fn measure_line(&mut self) -> Result<(usize, bool), Error> {
        let mut searched = 0;
        loop {
            let unsearched = &self.buffer[self.start + searched..self.end];
            if let Some(at) = memchr::memchr(b'\n', unsearched) {
                return Ok((searched + at + 1, true));
            }
            searched += unsearched.len();
            if searched >= MAX_LINE_BYTES {
                return Err(Error::LineTooLong {
                    line: self.place.lines + 1,
                });
            }
            if self.start > 0 {
                self.buffer.copy_within(self.start..self.end, 0);
                (self.start, self.end) = (0, searched);
            }
            let room = (self.buffer.len() + FIRST_READ).min(LARGEST_READ);
            self.buffer
                .resize(self.buffer.len().max(self.end + room), 0);
            match self.source.read(&mut self.buffer[self.end..])? {
                0 => return Ok((searched, false)),
                read => self.end += read,
            }
        }
    }
}
