//! Where and when things were found.

use std::fmt;
use std::sync::Arc;

use conduct_substrate::LockfileHash;
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::watchlist::Hit;

/// A lockfile that matches, and how we know that some work had it.
#[derive(Clone, Debug, Serialize)]
pub struct Sighting {
    /// The repository's folder, when several were searched.
    pub repository: Option<Arc<str>>,
    /// Its path there.
    pub path: Arc<str>,
    /// The hash of its bytes.
    pub lockfile_hash: LockfileHash,
    /// How we know.
    #[serde(flatten)]
    pub basis: Basis,
    #[serde(skip)]
    pub(crate) matches: Arc<[Hit]>,
}

/// How we know that some work had a lockfile.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "basis", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// It was seen in the conversation's checkout.
    Observed {
        /// When it last changed.
        from: Moment,
        /// When it was seen.
        until: Moment,
    },
    /// The checkout was on a commit that has it.
    CheckedOut {
        /// That commit.
        commit: String,
    },
    /// A commit of the conversation has it.
    Commit {
        /// That commit.
        commit: String,
    },
    /// A commit of the pull request has it, as it was made or as it was merged.
    PullRequest {
        /// That commit.
        commit: String,
    },
}

impl fmt::Display for Sighting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.repository
            .iter()
            .try_for_each(|dir| write!(f, "{dir}: "))?;
        write!(f, "{} ", self.path)?;
        match &self.basis {
            Basis::Observed { from, until } => {
                write!(f, "was in its checkout from {from:#} to {until:#}")
            }
            Basis::CheckedOut { commit } => {
                write!(f, "in commit {commit:.12}, which its checkout was on")
            }
            Basis::Commit { commit } => write!(f, "in its commit {commit:.12}"),
            Basis::PullRequest { commit } => {
                write!(f, "in commit {commit:.12} of its pull request")
            }
        }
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

/// A time in Unix milliseconds. It prints as RFC 3339, and with `{:#}` only to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub i64);

impl From<Timestamp> for Moment {
    fn from(time: Timestamp) -> Self {
        Self(time.as_millisecond())
    }
}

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
