//! What can go wrong with the ledger, and with one conversation's build.

use std::io;
use std::path::PathBuf;

use conduct_record_model::{Digest, Id};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the ledger could not be opened, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Its folder could not be made.
    #[error("cannot make {}", path.display())]
    Create {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// It is some other program's.
    #[error("the file is not a conduct ledger")]
    NotALedger,
    /// A later release has written it. Nothing in it was changed.
    #[error(
        "the ledger is from a newer release (schema {found}, and this one reads up to {known}); upgrade conduct"
    )]
    Newer {
        /// Its format.
        found: usize,
        /// The newest that this release knows.
        known: usize,
    },
    /// Another process kept the write lock for longer than this one was to wait.
    #[error("the ledger is locked by another process")]
    Busy,
    /// Its file or folder cannot be written.
    #[error("the ledger is read-only")]
    ReadOnly,
    /// Its file or write-ahead log is no longer the one that was opened. The next use opens it anew.
    #[error("the ledger's file was deleted or replaced while it was open")]
    Replaced,
    /// It was overwritten while it was open, and what is there now is not sound.
    #[error(
        "the ledger was overwritten while it was open, and is damaged; delete its -wal and -shm files, and put a backup in its place"
    )]
    Overwritten,
    /// Its server does not answer. The next use connects anew.
    #[error("the ledger's server cannot be reached: {0}")]
    Unreachable(String),
    /// A stored value is outside its shape.
    #[error("the ledger is damaged: {0}")]
    Damaged(String),
    /// A stored build of this conversation is not what was signed.
    #[error("a stored build of {0} is damaged")]
    DamagedBuild(Id),
    /// An event has the id of another that says something else. Nothing given with it is stored.
    #[error(
        "the {kind} at {at} in {lineage} has the `id` of a different {kind}; give each its own"
    )]
    Conflict {
        /// Its type.
        kind: &'static str,
        /// Its conversation's key.
        lineage: Id,
        /// Its time.
        at: jiff::Timestamp,
    },
    /// The time given for a build is not one that a record can state.
    #[error("the clock is outside the years 0 to 9999")]
    Clock,
    /// No build has this digest.
    #[error("the ledger holds no build with the digest {0}")]
    NoSuchBuild(Digest),
    /// The build's lists could not be given.
    #[error(transparent)]
    Lists(#[from] conduct_signer::PagesError),
    /// An export could not be read or written.
    #[error(transparent)]
    Io(io::Error),
    /// What is being imported is no export, or not the one that was written.
    #[error("line {line}: {problem}")]
    BadExport {
        /// The line, from 1.
        line: u64,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The database failed or refused.
    #[error("{0}")]
    Database(Box<dyn std::error::Error + Send + Sync>),
}

const NO_ANSWER: &str = "it does not answer";

impl Error {
    pub(crate) fn no_answer() -> Self {
        Self::Unreachable(NO_ANSWER.into())
    }

    /// Whether a new connection is worth trying at once. A silent server has used up the time.
    pub(crate) fn is_disconnection(&self) -> bool {
        matches!(self, Self::Unreachable(why) if why != NO_ANSWER)
    }

    #[allow(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// Why one conversation was not signed. Its events are kept, and others are not affected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// No event of this conversation is stored.
    #[error("the ledger holds no conversation {0}")]
    NotRecorded(Id),
    /// Some of its calls have no price, and are not to be counted as free.
    #[error("{lineage} is not signed: no price is known for {}", models.join(", "))]
    Unpriced {
        /// The conversation's key.
        lineage: Id,
        /// Each model without a price, as `<provider>:<model>`.
        models: Vec<String>,
    },
    /// Its newest build does not verify, so it is neither handed out nor extended.
    #[error("{lineage} is not signed: its newest build in the ledger is damaged")]
    Damaged {
        /// The conversation's key.
        lineage: Id,
    },
    /// The signer refused.
    #[error("{lineage} is not signed: {cause}")]
    Refused {
        /// The conversation's key.
        lineage: Id,
        /// Why.
        cause: conduct_signer::BuildError,
    },
}
