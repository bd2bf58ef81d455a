//! Check runs and the comment, through GitHub's REST API.

mod client;
mod comment;
mod error;
mod post;
mod pulls;
mod workflow;

pub use client::Client;
pub use error::Error;
pub(crate) use post::MAX_SUMMARY_BYTES;
pub use post::{Forbidden, Post};
pub use pulls::{Branch, MergeGroup, Pull};
pub use workflow::{ACTION_PLACEHOLDER, WORKFLOW, WORKFLOW_PATH};
