//! The report and its parts.

use std::sync::Arc;

use conduct_record_model::Digest;
use conduct_substrate::{Fingerprint, LockfileHash};
use serde::Serialize;

use super::cause::{Cause, Status};
use super::note::Note;
use super::place::{Moment, Place, PullRequest, Sighting};
use crate::watchlist::Hit;

/// The result of an audit.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The worst status of anything in it.
    pub status: Status,
    /// How many calls are in each group.
    pub summary: Summary,
    /// How many calls the selection left out.
    pub not_selected: u64,
    /// The worst first.
    pub pull_requests: Vec<Review>,
    /// The worst first, then the oldest.
    pub substrates: Vec<Finding>,
    /// Work that is known to exist, and whose calls are not here. None of it is cleared.
    pub gaps: Vec<Gap>,
    /// What may explain a missing lockfile or an empty answer.
    #[serde(skip)]
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub(crate) rows: Vec<Row>,
    #[serde(skip)]
    pub(crate) conversations: Vec<Arc<Conversation>>,
}

/// One selected call.
#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) id: Box<str>,
    pub(crate) time: Moment,
    /// A position in [`Report::substrates`].
    pub(crate) substrate: usize,
    pub(crate) conversation: usize,
}

/// Counts of calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// See [`Status::Affected`].
    pub affected: u64,
    /// See [`Status::NoMatch`].
    pub no_match: u64,
    /// See [`Status::Unknown`].
    pub unknown: u64,
}

impl Summary {
    pub(crate) fn add(&mut self, status: Status, calls: u64) {
        let count = match status {
            Status::Affected => &mut self.affected,
            Status::Unknown => &mut self.unknown,
            Status::NoMatch => &mut self.no_match,
        };
        *count = count.saturating_add(calls);
    }
}

/// The calls that ran on one substrate, and are in one group for the same reasons.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// Their group.
    pub status: Status,
    /// The substrate.
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    /// The further hashes that were reported for these calls.
    pub other_lockfile_hashes: Vec<LockfileHash>,
    /// What its SDK matches.
    pub sdk_matches: Vec<Hit>,
    /// What the lockfiles of these calls, their checkouts and their commits match.
    pub lockfile_matches: Arc<[Hit]>,
    /// Why it is unknown or, if it is affected, what else could not be told.
    pub causes: Vec<Cause>,
    /// Where the lockfiles with the calls' own hashes are, if any was found.
    pub lockfile: Option<Vec<Place>>,
    /// The time of the first call.
    pub first_seen: Moment,
    /// The time of the last.
    pub last_seen: Moment,
    /// How many there are.
    pub checkpoints: u64,
    /// What to review. `None` for [`Status::NoMatch`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversations: Option<Vec<Share>>,
}

/// A conversation's part in a [`Finding`].
#[derive(Debug, Serialize)]
pub struct Share {
    /// The conversation.
    #[serde(flatten)]
    pub conversation: Arc<Conversation>,
    /// How many of its calls are in the finding.
    pub checkpoints: u64,
}

/// A conversation and what came of it. A list is `None` when it is unknown, and never empty.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Conversation {
    /// Its name in records. An exported call that no bundle cites has none.
    pub lineage_key: Option<String>,
    /// Its name in an export, when it has no lineage key.
    pub session_id: Option<String>,
    /// Whose it is, if the ledger has more than one user's.
    pub owner: Option<String>,
    /// The lockfiles of its checkouts and commits that match.
    pub evidence: Vec<Sighting>,
    /// Its newest record in the ledger, and those in bundles.
    pub record_digests: Option<Vec<Digest>>,
    /// Those that the ledger ties to it, and those of its pull requests that may be its own.
    pub commits: Option<Vec<String>>,
    /// Those whose bundle holds a record of it.
    pub pull_requests: Option<Vec<Arc<PullRequest>>>,
}

impl Conversation {
    pub(crate) fn name(&self) -> Option<&str> {
        self.lineage_key.as_deref().or(self.session_id.as_deref())
    }
}

/// A pull request, and the worst that is known of its commits and conversations.
#[derive(Debug, Serialize)]
pub struct Review {
    /// Its group.
    pub status: Status,
    /// The pull request.
    #[serde(flatten)]
    pub pull_request: Arc<PullRequest>,
    /// If it is unknown, the first reason.
    pub causes: Vec<Cause>,
    /// If it is affected, the lockfiles of its commits that match.
    pub evidence: Vec<Sighting>,
    /// The lineage keys in its bundle.
    pub conversations: Vec<String>,
    /// The commits that its bundle lists.
    pub commits: Vec<String>,
}

/// Calls that neither the ledger nor an export holds.
#[derive(Debug, Serialize)]
pub struct Gap {
    /// Affected or unknown.
    pub status: Status,
    /// Why no more can be said of them.
    #[serde(flatten)]
    pub cause: Cause,
    /// What the lockfiles of their conversation's commits match.
    pub lockfile_matches: Arc<[Hit]>,
    /// How many there are, at least.
    pub checkpoints: u64,
    /// Theirs, if it is known.
    pub conversation: Option<Arc<Conversation>>,
    /// The ids of those that a bundle lists.
    #[serde(skip)]
    pub(crate) ids: Vec<String>,
}

impl Gap {
    pub(crate) fn unknown(cause: Cause, checkpoints: u64) -> Self {
        Self {
            status: Status::Unknown,
            cause,
            lockfile_matches: Arc::default(),
            checkpoints,
            conversation: None,
            ids: Vec::new(),
        }
    }
}
