//! The format's types, through the crate's public interface.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod allowlist;
mod keys;
mod scalars;
mod typed;

use conduct_record_model::json::Document;
use conduct_record_model::{ShapeError, Shaped};

fn decode<T: Shaped>(text: &str) -> Result<T, ShapeError> {
    T::decode(Document::parse(text).unwrap().root())
}
