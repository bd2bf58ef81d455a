#![doc = include_str!("../README.md")]

#[cfg(feature = "attach")]
mod attach;
mod branch;
#[cfg(feature = "attach")]
pub mod carry;
mod check;
mod committed;
mod error;
pub mod github;
pub mod gitlab;
mod history;
mod location;
pub mod merged;
pub mod outcome;
mod range;
mod record;
pub mod report;
mod summary;

#[cfg(feature = "attach")]
pub use attach::{AttachError, Attachment, BindOptions, Bindings};
pub use branch::default_branch;
pub use check::{Check, Conclusion};
pub use committed::BundleFile;
pub use error::HistoryError;
pub use history::PullRequest;
pub use location::{KEY_SET_PATH, RECORDS_DIR, bundle_number, bundle_path, is_bundle_path};
pub use record::Flaw;
