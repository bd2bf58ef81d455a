#![doc = include_str!("../README.md")]

mod advisory;
mod audit;
mod bundle;
mod contents;
mod csv;
mod ecosystem;
mod export;
mod files;
mod judge;
mod link;
pub mod lockfile;
mod published;
mod query;
pub mod report;
mod resolve;
mod selection;
mod table;
mod tally;
mod watchlist;

pub use advisory::{Advisory, AdvisoryError};
pub use audit::{Audit, Error};
pub use ecosystem::Ecosystem;
pub use export::{ExportError, Exports};
pub use files::Project;
pub use query::{PackageQuery, QueryError};
pub use selection::Selection;
pub use watchlist::{Certainty, Hit, Watchlist};
