//! Commits.

use conduct_record_model::{CommitId, Digest};
use serde::{Deserialize, Serialize};

use crate::Evidence;

/// A commit that a conversation made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReportedCommit {
    /// What identifies its repository. Without that, it is known by its id alone, in any repository.
    pub repository: Option<Digest>,
    /// Its full id.
    pub sha: CommitId,
    /// The id of its diff, by which it is known again after a rebase.
    pub patch_id: Option<Digest>,
}

impl Evidence for ReportedCommit {
    const KIND: &'static str = "commit";

    fn key(&self) -> Digest {
        let repository = self.repository.map(|it| it.to_string());
        Digest::of(format!("{} {}", self.sha, repository.unwrap_or_default()))
    }

    fn lookups(&self) -> Vec<Digest> {
        let sha = Digest::of(self.sha.as_str());
        [sha].into_iter().chain(self.patch_id).collect()
    }

    fn is_commit(&self) -> bool {
        true
    }

    fn merge(self, other: Self) -> Self {
        let patch_id = self.patch_id.max(other.patch_id);
        Self { patch_id, ..self }
    }
}
