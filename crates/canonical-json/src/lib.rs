#![doc = include_str!("../README.md")]

mod document;
mod encoding;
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

use std::io;

use serde_core::Serialize;

pub use document::{Document, MAX_BYTES, MAX_DEPTH, canonicalize};
pub use encoding::{decode, decode_owned, utf8};
pub use error::{Error, ErrorKind, Position, SerializeError};
pub use serialize::to_string;
pub use view::{Array, Object, Value, ValueId};

/// The bytes of [`to_string`].
pub fn to_vec<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, SerializeError> {
    to_string(value).map(String::into_bytes)
}

/// Writes the bytes of [`to_string`]. A value that has no canonical form writes nothing, and gives
/// an error of the kind [`io::ErrorKind::InvalidData`] that holds a [`SerializeError`].
pub fn to_writer<T: Serialize + ?Sized>(mut writer: impl io::Write, value: &T) -> io::Result<()> {
    let invalid = |error| io::Error::new(io::ErrorKind::InvalidData, error);
    writer.write_all(&to_vec(value).map_err(invalid)?)
}
