use std::collections::BTreeSet;

use conduct_git::ObjectId;
use conduct_record_model::{Id, ShapeError};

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

/// Why no bundle was attached.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AttachError {
    /// The head has no work that the base lacks.
    #[error(
        "the pull request has no commits; check out its branch, \
         and give --base the branch that it goes into"
    )]
    NoCommits,
    /// No commit came from a recorded conversation.
    #[error(
        "no commit is bound to a recorded conversation; \
         run `conduct record` in this repository, then attach again"
    )]
    NothingBinds,
    /// The check would fail.
    #[error(
        "the bundle would not verify under {KEY_SET_PATH} on the base branch ({verdict}); \
         publish your keys there with `conduct key jwks --merge {KEY_SET_PATH}`, \
         merge that, fetch, and attach again"
    )]
    Untrusted {
        /// The verifier's last line.
        verdict: String,
    },
    /// The bundle does not verify even under its signer's own keys.
    #[error("the bundle would not verify under your own keys ({verdict}); see `conduct key list`")]
    Unverifiable {
        /// The verifier's last line.
        verdict: String,
    },
    /// The bundle is past a verifier's limits.
    #[error("the bundle could not be checked; split the pull request")]
    PastLimits(#[source] conduct_verifier::Error),
    /// The committed bundle holds conversations that this ledger did not build.
    #[error(
        "attaching would drop what someone else attached: {}; \
         pass --replace to drop it, or put your commits in a pull request of their own",
        lineages.iter().map(Id::as_str).collect::<Vec<_>>().join(", ")
    )]
    WouldDrop {
        /// Their lineage keys.
        lineages: BTreeSet<Id>,
    },
    /// A conversation has no signed build.
    #[error(transparent)]
    Build(#[from] conduct_ledger::BuildError),
    /// The ledger failed.
    #[error(transparent)]
    Ledger(#[from] conduct_ledger::Error),
    /// A figure or a time does not fit a record.
    #[error("cannot state the pull request's cost")]
    Cost(#[from] ShapeError),
    /// The signer refused the PR record.
    #[error(transparent)]
    Sign(#[from] conduct_signer::PrRecordError),
    /// The signer refused the bundle.
    #[error(transparent)]
    Bundle(#[from] conduct_signer::BundleError),
    /// The repository could not be read.
    #[error(transparent)]
    History(#[from] HistoryError),
    /// Git failed.
    #[error(transparent)]
    Git(#[from] conduct_git::Error),
}
