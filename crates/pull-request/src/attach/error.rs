use std::collections::BTreeSet;

use conduct_record_model::{Id, ShapeError};

use crate::{HistoryError, KEY_SET_PATH};

/// Why no bundle was attached.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AttachError {
    /// The head has no work that the base lacks.
    #[error("the pull request has no commits")]
    NoCommits,
    /// No commit came from a recorded conversation.
    #[error("no recorded conversation is behind any of these commits")]
    NobodyBehind,
    /// A conversation that was asked for is not in the ledger.
    #[error("the ledger has no conversation {0}")]
    UnknownConversation(Id),
    /// The check would fail.
    #[error("the bundle would not verify under {KEY_SET_PATH} on the base branch ({verdict})")]
    Untrusted {
        /// The verifier's last line.
        verdict: String,
    },
    /// No open pull request passes on the signer's key.
    #[error("your key {0} is closed in {KEY_SET_PATH} on the base branch")]
    ClosedKey(Id),
    /// The bundle does not verify even under its signer's own keys.
    #[error("the bundle would not verify under your own keys ({verdict})")]
    Unverifiable {
        /// The verifier's last line.
        verdict: String,
    },
    /// The bundle is past a verifier's limits.
    #[error("the bundle could not be checked; split the pull request")]
    PastLimits(#[source] conduct_verifier::Error),
    /// The committed bundle holds conversations that can be neither carried forward nor built again.
    #[error(
        "attaching would drop {}: the attached record does not verify under the base branch's keys, \
         or another conversation has its name",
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
