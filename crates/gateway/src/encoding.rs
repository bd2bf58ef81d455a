//! What a body's `Content-Encoding` says.

use http::header::{CONTENT_ENCODING, HeaderMap};

use crate::response::Compression;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Flate(Compression),
    Zstd,
    /// One that we have no decoder for, such as `br`, or one on top of another.
    Unknown,
}

impl Encoding {
    /// None for a plain body.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let name = headers.get(CONTENT_ENCODING)?.as_bytes();
        Some(match &*name.to_ascii_lowercase() {
            // Some clients name their character set here.
            b"" | b"identity" | b"utf-8" | b"utf8" => return None,
            b"gzip" | b"x-gzip" => Self::Flate(Compression::Gzip),
            b"deflate" => Self::Flate(Compression::Deflate),
            b"zstd" => Self::Zstd,
            _ => Self::Unknown,
        })
    }
}
