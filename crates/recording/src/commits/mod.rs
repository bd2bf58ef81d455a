//! Which conversations are behind which commits.

mod reported;

pub use reported::complete_commits;
