//! From a file's bytes to its text.
//!
//! An encoding library would add its tables for dozens of other encodings to every verifier, and
//! swell the one that runs in a browser.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind};

const MARK: char = '\u{feff}';

/// Bytes as text, or the place where they stop being UTF-8. A byte order mark stays in the text.
pub fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|bad| Error::new(ErrorKind::NotUtf8, bytes, bad.valid_up_to()))
}

/// The text of a file as people save it: UTF-8, or what a byte order mark says, without that mark.
///
/// ```
/// use conduct_canonical_json::decode;
///
/// assert_eq!(decode(b"\xef\xbb\xbf{}")?, "{}");
/// assert_eq!(decode(b"\xff\xfe{\0}\0")?, "{}");
/// # Ok::<(), conduct_canonical_json::Error>(())
/// ```
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes).map(Cow::Owned),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes).map(Cow::Owned),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => utf8(rest).map(Cow::Borrowed),
    }
}

/// As [`decode`], without a copy of bytes that are plain UTF-8.
pub fn decode_owned(bytes: Vec<u8>) -> Result<String, Error> {
    match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with(MARK) => Ok(text),
        Ok(marked) => decode(marked.as_bytes()).map(Cow::into_owned),
        Err(other) => decode(other.as_bytes()).map(Cow::into_owned),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Error> {
    let (units, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(units.len());
    let mut characters = char::decode_utf16(units.iter().copied().map(unit));
    let read = characters.try_for_each(|found| found.map(|character| text.push(character)));
    if read.is_err() || !odd_byte.is_empty() {
        return Err(Error::new(ErrorKind::NotUtf16, text.as_bytes(), text.len()));
    }
    Ok(text)
}
