use std::io;
use std::path::PathBuf;

use conduct_events::EventError;

/// Why nothing, or not everything, was recorded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file that was named is not there.
    #[error("cannot read {}", path.display())]
    Missing {
        /// The file.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
    /// A file that was named is no log.
    #[error("cannot record {}", path.display())]
    Log {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: conduct_agent_log::Error,
    },
    /// A folder that was named has no log under it.
    #[error("{} holds no .jsonl file or other log", .0.display())]
    EmptyFolder(PathBuf),
    /// A line of an event file is no event.
    #[error("line {line}")]
    Event {
        /// Its number.
        line: u64,
        /// What is wrong with it.
        source: EventError,
    },
    /// An event file is an agent's log.
    #[error("it is an agent log")]
    LogAsEvents,
    /// The one conversation to record is nowhere.
    #[error("no conversation in the input or the ledger has the id or lineage key {0}")]
    UnknownConversation(String),
    /// The repository could not be read.
    #[error(transparent)]
    Git(#[from] conduct_git::Error),
    /// The ledger could not be read or written.
    #[error(transparent)]
    Ledger(#[from] conduct_ledger::Error),
}
