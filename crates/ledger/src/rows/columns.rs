//! How values are written into a row's columns.

use conduct_record_model::Digest;
use serde::Serialize;

pub type Uuid = [u8; 16];

/// The JSON of one of our own types, none of which can fail to have one.
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The start of a SHA-256.
pub fn short_hash<const N: usize>(bytes: impl AsRef<[u8]>) -> [u8; N] {
    let digest = Digest::of(bytes);
    std::array::from_fn(|index| digest.as_bytes()[index])
}
