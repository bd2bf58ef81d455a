use std::io;

use crate::Damage;
use crate::lines::MAX_LINE_BYTES;

/// Why a log could not be read. No message repeats any of the log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file holds nothing but white space.
    #[error("the file is empty")]
    Empty,
    /// No line is Claude Code's or Codex's, and the first is not even JSON.
    #[error("line {line} is not a JSON object; an agent log has one on each line")]
    NotJsonLines {
        /// The first line that is not blank.
        line: u64,
    },
    /// No line is Claude Code's or Codex's.
    #[error("line {line} is not from a Claude Code or Codex log")]
    NotALog {
        /// The first line that is not blank.
        line: u64,
    },
    /// It is an agent's log, but in a form that would make the conversation seem free.
    #[error("no call's tokens can be read: {0}")]
    NoUsage(Damage),
    /// A line is longer than any that an agent writes.
    #[error("line {line} is longer than the limit of {MAX_LINE_BYTES} bytes")]
    LineTooLong {
        /// The line.
        line: u64,
    },
    /// The file could not be opened or read.
    #[error(transparent)]
    Io(#[from] io::Error),
}
