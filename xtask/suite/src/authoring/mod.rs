//! The vocabulary in which cases are written.
#![allow(
    clippy::expect_used,
    clippy::panic,
    reason = "a mistake in a case should stop the generator"
)]

mod draft;
mod edit;
mod records;
mod shapes;
mod signing;
mod summaries;
mod sweep;
mod whole;

pub use draft::{Area, Draft, json_file};
pub use edit::{Edit, changed, respelled};
pub use records::*;
pub use serde_json::{Value, json};
pub use shapes::*;
pub use signing::*;
pub use summaries::*;
pub use sweep::*;
pub use whole::warning::*;
