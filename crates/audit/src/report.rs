//! What an audit found. It serializes as `conduct audit --json` prints it.

use std::fmt;
use std::sync::Arc;

use conduct_record_model::Digest;
use conduct_substrate::Fingerprint;
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::Hit;
use crate::tally::Row;

/// The result of an audit.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The worst status of anything in it.
    pub status: Status,
    /// How many checkpoints are in each group.
    pub summary: Summary,
    /// How many checkpoints the selection left out.
    pub not_selected: u64,
    /// The worst first, then the oldest.
    pub substrates: Vec<Finding>,
    /// Work that is known to exist and could not be looked at. All of it is unknown.
    pub gaps: Vec<Gap>,
    /// What may explain a missing lockfile or an empty answer.
    #[serde(skip)]
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(crate) rows: Vec<Row>,
    #[serde(skip)]
    pub(crate) conversations: Vec<Arc<Conversation>>,
}

/// The three groups, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It ran on something that was asked about.
    Affected,
    /// It may have.
    Unknown,
    /// Its lockfile was found and read, and neither that nor its SDK matches.
    NoMatch,
}

impl Status {
    /// Its name in JSON and CSV.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Affected => "affected",
            Self::Unknown => "unknown",
            Self::NoMatch => "no_match",
        }
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Counts of checkpoints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// See [`Status::Affected`].
    pub affected: u64,
    /// See [`Status::NoMatch`].
    pub no_match: u64,
    /// See [`Status::Unknown`].
    pub unknown: u64,
}

/// The checkpoints that ran on one substrate.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// Their group.
    pub status: Status,
    /// The substrate.
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    /// What its SDK matches.
    pub sdk_matches: Vec<Hit>,
    /// What its lockfile matches.
    pub lockfile_matches: Arc<[Hit]>,
    /// Why it is unknown or, if it is affected, what else could not be told.
    pub causes: Vec<Cause>,
    /// Where its lockfile is, if that was found.
    pub lockfile: Option<Arc<[Place]>>,
    /// The time of the first checkpoint.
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
    /// How many of its checkpoints ran on the substrate.
    pub checkpoints: u64,
}

/// A conversation and what came of it. A list is `None` when it is unknown, and never empty.
#[derive(Debug, Default, Serialize)]
pub struct Conversation {
    /// Its name in records. An exported checkpoint that no bundle cites has none.
    pub lineage_key: Option<String>,
    /// Its name in an export, when it has no lineage key.
    pub session_id: Option<String>,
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

/// A pull request, known by its bundle.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct PullRequest {
    /// The repository's folder, when several were searched.
    pub repository: Option<Arc<str>>,
    /// From the bundle's file name.
    pub number: Option<u64>,
    /// The bundle's path.
    pub bundle: String,
}

impl fmt::Display for PullRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.repository.as_deref(), self.number) {
            (dir, Some(number)) => write!(f, "{}#{number}", dir.unwrap_or_default()),
            (Some(dir), None) => write!(f, "{dir}:{}", self.bundle),
            (None, None) => f.write_str(&self.bundle),
        }
    }
}

/// Where a file is.
#[derive(Clone, Debug, Serialize)]
pub struct Place {
    /// The repository's folder, when several were searched.
    pub repository: Option<Arc<str>>,
    /// Its path there.
    pub path: String,
    /// The oldest commit that has it, or `None` for a file on disk.
    pub commit: Option<String>,
    /// That commit's time.
    pub committed_at: Option<Moment>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.repository
            .iter()
            .try_for_each(|dir| write!(f, "{dir}: "))?;
        match self.commit.as_ref().zip(self.committed_at) {
            Some((commit, time)) => write!(f, "{} in commit {commit:.12}, {time:#}", self.path),
            None => write!(f, "{} on disk", self.path),
        }
    }
}

/// Checkpoints that neither the ledger nor an export holds.
#[derive(Debug, Serialize)]
pub struct Gap {
    /// How we know of them.
    #[serde(flatten)]
    pub cause: Cause,
    /// How many there are, at least.
    pub checkpoints: u64,
    /// Theirs, if it is known.
    pub conversation: Option<Arc<Conversation>>,
    /// The ids of those that a bundle lists.
    #[serde(skip)]
    pub(crate) ids: Vec<String>,
}

/// Why something is unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cause {
    /// For programs.
    pub cause: Code,
    /// For people. It can quote outside text.
    pub message: Arc<str>,
}

/// The kinds of [`Cause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// No lockfile hash was recorded.
    NoLockfileHash,
    /// No file has the recorded hash.
    LockfileNotFound,
    /// The lockfile cannot be read, or not all of it.
    LockfileUnreadable,
    /// The lockfile is of none of the ecosystems asked about.
    OtherEcosystem,
    /// The lockfile or SDK names the package without an exact version.
    InexactVersion,
    /// An advisory names the package without versions that can be ordered.
    InexactAdvisory,
    /// An SDK was asked about, and none was recorded.
    NoSdk,
    /// A bundle cites checkpoints that are not here.
    NotInLedger,
    /// A bundle cannot be read, or lacks a record that it names.
    BundleUnreadable,
    /// An export counts more checkpoints than it holds.
    NotExported,
}

impl Code {
    pub(crate) fn because(self, message: impl Into<Arc<str>>) -> Cause {
        Cause {
            cause: self,
            message: message.into(),
        }
    }
}

/// A time in Unix milliseconds. It prints as RFC 3339, and with `{:#}` only to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub i64);

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Timestamp::from_millisecond(self.0) {
            Ok(time) if f.alternate() => write!(f, "{time:.0}"),
            Ok(time) => write!(f, "{time:.3}"),
            Err(_) => f.write_str("unknown"),
        }
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
