//! Decompressing a response as it goes by.

use std::io::{self, Write};
use std::mem;

use flate2::write::{DeflateDecoder, GzDecoder, ZlibDecoder};

/// This much is inflated at a time, which comes to a megabyte at most.
const STEP_BYTES: usize = 1 << 10;

/// The encodings that can be followed in little memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Deflate,
}

/// A response cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its gzip or deflate data is damaged")]
pub struct Damaged;

#[derive(Debug)]
pub enum Inflater {
    Gzip {
        member: GzDecoder<Vec<u8>>,
        is_first: bool,
    },
    /// Its first byte has yet to say which of the next two it is.
    Deflate,
    Zlib(ZlibDecoder<Vec<u8>>),
    Bare(DeflateDecoder<Vec<u8>>),
    /// Clients ignore what follows the compressed data.
    Padding,
}

/// HTTP's `deflate` should have zlib's header, and often has not.
pub fn has_zlib_header(data: &[u8]) -> bool {
    data.first().is_some_and(|byte| byte & 0x0f == 8)
}

impl Inflater {
    pub fn new(compression: Compression) -> Self {
        match compression {
            Compression::Gzip => Self::Gzip {
                member: GzDecoder::new(Vec::new()),
                is_first: true,
            },
            Compression::Deflate => Self::Deflate,
        }
    }

    /// Takes the next bytes, and hands over the plain ones.
    pub fn push(&mut self, mut chunk: &[u8], mut take: impl FnMut(&[u8])) -> Result<(), Damaged> {
        while !chunk.is_empty() {
            let step = &chunk[..chunk.len().min(STEP_BYTES)];
            let (used, plain) = self.inflate(step).map_err(|_| Damaged)?;
            take(&plain);
            chunk = &chunk[used..];
        }
        Ok(())
    }

    /// Gives how much of `step` it used, and what that came to. A decoder at its end uses none.
    fn inflate(&mut self, step: &[u8]) -> io::Result<(usize, Vec<u8>)> {
        let write = |decoder: &mut dyn Write| {
            let used = decoder.write(step)?;
            decoder.flush().map(|()| used)
        };
        let (used, plain) = match self {
            Self::Gzip { member, is_first } => match write(member) {
                Err(_) if !*is_first && member.header().is_none() => (0, Vec::new()),
                Ok(0) => {
                    *is_first = false;
                    let ended = mem::replace(member, GzDecoder::new(Vec::new()));
                    return Ok((0, ended.finish()?));
                }
                used => (used?, mem::take(member.get_mut())),
            },
            Self::Deflate => {
                *self = if has_zlib_header(step) {
                    Self::Zlib(ZlibDecoder::new(Vec::new()))
                } else {
                    Self::Bare(DeflateDecoder::new(Vec::new()))
                };
                return self.inflate(step);
            }
            Self::Zlib(decoder) => (write(decoder)?, mem::take(decoder.get_mut())),
            Self::Bare(decoder) => (write(decoder)?, mem::take(decoder.get_mut())),
            Self::Padding => (step.len(), Vec::new()),
        };
        if used == 0 {
            *self = Self::Padding;
        }
        Ok((used, plain))
    }
}
