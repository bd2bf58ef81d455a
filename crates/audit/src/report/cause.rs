//! The three groups, and why something is unknown.

use std::sync::Arc;

use serde::{Serialize, Serializer};

/// The three groups, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// It ran on something that was asked about.
    Affected,
    /// It may have.
    Unknown,
    /// The evidence covers it, every lockfile was read, and nothing matches.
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

/// Why something is unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Cause {
    /// For programs.
    pub cause: Code,
    /// For people. It can quote outside text.
    pub message: Arc<str>,
}

/// The kinds of [`Cause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// Nothing is known of its lockfiles: no hash, no checkout and no commit.
    NoLockfileHash,
    /// Only its commits are known, and nothing in them matches.
    HistoryOnly,
    /// Only its commits are known, and the one that they were built on matches.
    BaseMatches,
    /// Its checkout was not seen as it was during every call.
    NotCovered,
    /// A folder that it worked in was gone before it was seen.
    CheckoutGone,
    /// Its checkout declares dependencies, and has no lockfile for them that can be read.
    NoLockfile,
    /// Its checkout was on a commit that is in none of the repositories.
    CommitNotFound,
    /// No file has the recorded hash.
    LockfileNotFound,
    /// The lockfile cannot be read, or not all of it.
    LockfileUnreadable,
    /// All that was recorded is a lockfile of another ecosystem.
    OtherEcosystem,
    /// The lockfile or SDK names the package without an exact version.
    InexactVersion,
    /// An advisory names the package without versions that can be ordered.
    InexactAdvisory,
    /// An SDK was asked about, and none was recorded.
    NoSdk,
    /// A bundle cites calls that are not here.
    NotInLedger,
    /// An agent's log holds calls that the ledger does not, or cannot be read.
    NotRecorded,
    /// A bundle cannot be read, or lacks a record that it names.
    BundleUnreadable,
    /// An export counts more calls than it holds.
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
