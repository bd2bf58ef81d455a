//! The lines of a file, one at a time, without a copy of each.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use serde::{Deserialize, Serialize};

use crate::error::{Error, MAX_LINE_BYTES};

/// A file in which this many lines say nothing of an agent is no log.
pub(crate) const MAX_OPENING_LINES: usize = 1000;

/// How much is read at once, at first and at most. Many logs are opened only for their first line.
const FIRST_READ: usize = 8 << 10;
const LARGEST_READ: usize = 128 << 10;

/// Where a line starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LineStart {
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
    pub place: LineStart,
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

pub(crate) struct Lines<'a> {
    source: DecodeReaderBytes<Box<dyn Read + 'a>, Vec<u8>>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` has been read and not yet handed out.
    start: usize,
    end: usize,
    place: LineStart,
    /// `start` and `place` before the latest line.
    before: (usize, LineStart),
}

impl fmt::Debug for Lines<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(formatter)
    }
}

impl<'a> Lines<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let source: Box<dyn Read + 'a> = Box::new(source);
        Self {
            source: decoder.utf8_passthru(true).strip_bom(true).build(source),
            buffer: vec![0; FIRST_READ],
            start: 0,
            end: 0,
            place: LineStart::default(),
            before: Default::default(),
        }
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(if is_compressed(path) {
            Self::new(Frames::new(file)?)
        } else {
            Self::new(file)
        })
    }

    /// The lines of a file from `place` on, if a place in it can be gone to.
    pub fn open_at(path: &Path, place: LineStart) -> io::Result<Option<Self>> {
        if is_compressed(path) {
            return Ok(None);
        }
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(place.offset))?;
        Ok(Some(Self {
            place,
            ..Self::new(file)
        }))
    }

    /// Makes the line that was just given the next one again.
    pub fn put_back(&mut self) {
        (self.start, self.place) = self.before;
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>, Error> {
        loop {
            let (length, ended) = self.measure_line()?;
            if length == 0 {
                return Ok(None);
            }
            let (line, place) = (self.start..self.start + length, self.place);
            self.before = (self.start, place);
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

fn is_compressed(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("zst"))
}

/// The content of a zstd file. The library's decoder stops at the end of a frame, and a log that
/// was added to has several.
struct Frames(Option<StreamingDecoder<BufReader<File>, FrameDecoder>>);

impl Frames {
    fn new(file: File) -> io::Result<Self> {
        Self::at(BufReader::new(file))
    }

    fn at(mut file: BufReader<File>) -> io::Result<Self> {
        let frame = (!file.fill_buf()?.is_empty()).then(|| StreamingDecoder::new(file));
        Ok(Self(frame.transpose().map_err(|_| not_zstd())?))
    }
}

impl Read for Frames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = &mut self.0 {
            match frame.read(buffer).map_err(|_| not_zstd())? {
                0 if !buffer.is_empty() => {
                    if let Some(ended) = self.0.take() {
                        *self = Self::at(ended.into_inner())?;
                    }
                }
                read => return Ok(read),
            }
        }
        Ok(0)
    }
}

fn not_zstd() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it is not whole zstd data")
}
