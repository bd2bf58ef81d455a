use conduct_git::ObjectId;

use crate::KEY_SET_PATH;

/// Why a repository's history does not hold the answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HistoryError {
    /// Part of the history was left out of the clone.
    #[error(
        "this is a shallow clone, so commits are missing; run `git fetch --unshallow`, \
         or give actions/checkout `fetch-depth: 0`"
    )]
    Shallow,
    /// A revision names no commit.
    #[error(
        "the {role} {revision} is no commit in this clone; check its spelling, \
         and fetch it with `git fetch` or with `fetch-depth: 0` in actions/checkout"
    )]
    Missing {
        /// `base`, `head` or `merge`.
        role: &'static str,
        /// As it was given.
        revision: String,
    },
    /// The base branch is not in the clone, and another ref has its name.
    #[error(
        "the base {revision} is no branch in this clone, and {stand_in} is not taken for it; \
         fetch it with `git fetch` or with `fetch-depth: 0` in actions/checkout"
    )]
    StandIn {
        /// As it was given.
        revision: String,
        /// The full name of that ref.
        stand_in: String,
    },
    /// The merge is not on the branch that was to be searched.
    #[error("{branch} does not contain {merge}; name the branch that it went into with --base")]
    NotMerged {
        /// The merge.
        merge: ObjectId,
        /// The branch, as it was given.
        branch: String,
    },
    /// The base branch's key set is not one.
    #[error("cannot use {KEY_SET_PATH} on the base branch")]
    KeySet(#[source] conduct_verifier::Error),
    /// Git failed.
    #[error(transparent)]
    Git(#[from] conduct_git::Error),
}

impl HistoryError {
    /// Whether a commit is not where it was looked for, in a clone that is otherwise in order.
    pub fn is_absence(&self) -> bool {
        matches!(
            self,
            Self::Missing { .. } | Self::StandIn { .. } | Self::NotMerged { .. }
        )
    }
}
