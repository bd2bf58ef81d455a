//! What can go wrong with the store, and with one lineage's build.

use std::io;
use std::path::PathBuf;

use conduct_record_model::{Digest, Id};

/// Why the ledger could not be opened, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Its folder or file could not be made.
    #[error("cannot make {}", path.display())]
    Create {
        /// The folder or file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The file is some other program's.
    #[error("the file is not a conduct ledger")]
    NotALedger,
    /// A later release has written it. Nothing in it was changed.
    #[error(
        "the ledger is from a newer release (schema {found}, and this one reads up to {known}); upgrade conduct"
    )]
    Newer {
        /// The file's schema version.
        found: usize,
        /// The newest that this release knows.
        known: usize,
    },
    /// Another process kept its write lock for longer than any ordinary work takes.
    #[error("the ledger is locked by another process")]
    Busy,
    /// An event has the id of another that says something else. Nothing of its batch is stored.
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
    /// SQLite failed, or the file is damaged.
    #[error("{0}")]
    Database(Box<dyn std::error::Error + Send + Sync>),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DatabaseBusy) => Self::Busy,
            Some(rusqlite::ErrorCode::NotADatabase) => Self::NotALedger,
            _ => Self::Database(error.into()),
        }
    }
}

/// Why one lineage was not signed. Its events are kept, and other lineages are not affected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// No event of this lineage is stored.
    #[error("the ledger holds no conversation {0}")]
    NotRecorded(Id),
    /// Some of its calls have no price, and are not to be counted as free.
    #[error("{lineage} is not signed: no price is known for {}; supply one with --prices", models.join(", "))]
    Unpriced {
        /// The lineage's key.
        lineage: Id,
        /// Each model without a price, as `<provider>:<model>`.
        models: Vec<String>,
    },
    /// The signer refused.
    #[error("{lineage} is not signed: {cause}")]
    Refused {
        /// The lineage's key.
        lineage: Id,
        /// Why.
        cause: conduct_signer::BuildError,
    },
}
