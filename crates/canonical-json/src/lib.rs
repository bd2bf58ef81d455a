//! [RFC 8785] canonical JSON, from JSON text or from any [`Serialize`](serde::Serialize) value.
//!
//! ```
//! use conduct_canonical_json::canonicalize;
//!
//! let text = r#"{ "b": 1.50, "a": "\u00e9" }"#;
//! assert_eq!(canonicalize(text)?, r#"{"a":"é","b":1.5}"#);
//! # Ok::<(), conduct_canonical_json::Error>(())
//! ```
//!
//! Rust values give the same bytes:
//!
//! ```
//! #[derive(serde::Serialize)]
//! struct Point {
//!     y: f64,
//!     x: u64,
//! }
//!
//! let point = Point { y: 1e21, x: 3 };
//! assert_eq!(conduct_canonical_json::to_string(&point)?, r#"{"x":3,"y":1e+21}"#);
//! # Ok::<(), conduct_canonical_json::SerializeError>(())
//! ```
//!
//! Text that two readers could read differently is refused, with its place:
//!
//! ```
//! let error = conduct_canonical_json::canonicalize(r#"{"a":1,"\u0061":2}"#).unwrap_err();
//! assert_eq!(error.to_string(), "a member name is repeated at line 1, column 8");
//! ```
//!
//! A [`Document`] is parsed once, then read and canonicalized in parts without building a tree:
//!
//! ```
//! use conduct_canonical_json::{Document, Value};
//!
//! let document = Document::parse(r#"{"signature":"…","n":3.0}"#)?;
//! let object = document.root().as_object().unwrap();
//! assert_eq!(object.get("n").and_then(Value::as_f64), Some(3.0));
//!
//! let mut signed = String::new();
//! object.write_canonical_without("signature", &mut signed);
//! assert_eq!(signed, r#"{"n":3}"#);
//! # Ok::<(), conduct_canonical_json::Error>(())
//! ```
//!
//! [RFC 8785]: https://www.rfc-editor.org/rfc/rfc8785

mod document;
mod error;
mod number;
mod order;
mod parse;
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
