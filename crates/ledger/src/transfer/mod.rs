//! Moving conversations between ledgers, as JSON Lines that hold no content.

mod adopting;
pub mod export;
pub mod import;
mod lines;
mod section;
