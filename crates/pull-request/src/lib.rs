#![doc = include_str!("../README.md")]

mod attach;
mod binding;
mod check;
mod committed;
mod error;
pub mod github;
mod history;
mod location;
pub mod outcome;
mod share;
mod summary;

pub use attach::{Attachment, CommitOptions};
pub use binding::Bindings;
pub use check::{Check, Conclusion};
pub use committed::Bundle;
pub use error::{AttachError, HistoryError};
pub use history::PullRequest;
use location::KEY_SET_PATH;
pub use location::bundle_path;
