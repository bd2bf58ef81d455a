//! Commits.

use conduct_record_model::{CommitId, Digest};

/// A commit that a conversation made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    /// What identifies its repository. Without that, it is known by its id alone, in any repository.
    pub repository: Option<Digest>,
    /// Its full id.
    pub sha: CommitId,
    /// The id of its diff, by which it is known again after a rebase.
    pub patch_id: Option<Digest>,
}
