//! Why an audit has no answer.

use std::io;
use std::path::PathBuf;

/// Why an audit has no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no call in the ledger, an export or a log, and no bundle.
    #[error("the ledger is empty and no bundle was found, so there is nothing to audit")]
    NoCalls,
    /// The selection leaves out every call.
    #[error(
        "none of the {calls} calls is selected, so there is nothing to audit{}",
        hints.iter().flat_map(|hint| ["; ", hint.as_str()]).collect::<String>()
    )]
    NothingSelected {
        /// How many there are.
        calls: u64,
        /// The selection's values that no call has.
        hints: Vec<String>,
    },
    /// No call has a value of the selection, and some have one that is nearly the same.
    #[error("{hint}; did you mean {near}?")]
    NearMiss {
        /// The value, and those that were recorded.
        hint: String,
        /// The nearest of those.
        near: String,
    },
    /// A lockfile that was named cannot be opened.
    #[error("cannot read {}", .0.display())]
    Lockfile(PathBuf, #[source] io::Error),
    /// The ledger cannot be read.
    #[error(transparent)]
    Ledger(#[from] conduct_ledger::Error),
    /// A repository cannot be read.
    #[error(transparent)]
    Git(#[from] conduct_git::Error),
}
