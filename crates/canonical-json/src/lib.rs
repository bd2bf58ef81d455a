#![doc = include_str!("../README.md")]

mod document;
mod error;
mod number;
mod order;
mod parse;
mod scan;
mod serialize;
mod string;
mod tape;
mod view;
mod write;

pub use document::{Document, MAX_BYTES, MAX_DEPTH};
pub use error::{Error, ErrorKind, Position, SerializeError};
pub use serialize::to_string;
pub use view::{Array, Object, Value, ValueId};

/// The canonical form of JSON text. Numbers are rounded to doubles, as the RFC says.
pub fn canonicalize(text: &str) -> Result<String, Error> {
    let document = Document::parse(text)?;
    let mut canonical = String::with_capacity(text.len());
    document.root().write_canonical(&mut canonical);
    Ok(canonical)
}

/// Bytes as text, or the place where they stop being UTF-8.
pub fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|bad| Error::new(ErrorKind::NotUtf8, bytes, bad.valid_up_to()))
}
