use std::io;

/// The longest line that is read. Lines that hold images or documents reach tens of megabytes.
pub(crate) const MAX_LINE_BYTES: usize = 256 << 20;

/// Why a log could not be read. No message repeats any of the log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file holds nothing but white space.
    #[error("the file is empty")]
    Empty,
    /// No line is an agent's, and the first is not even JSON.
    #[error("line {line} is not a JSON object; an agent log has one on each line")]
    NotJsonLines {
        /// The first line that is not blank.
        line: u64,
    },
    /// No line is an agent's.
    #[error("line {line} is not from a log of Claude Code, Codex or Gemini CLI")]
    NotALog {
        /// The first line that is not blank.
        line: u64,
    },
    /// It is an agent's log, but in a form that would make the conversation seem free.
    #[error("no call's tokens can be read: {0}")]
    NoUsage(Damage),
    /// The same, where no line is damaged.
    #[error("no call's tokens can be read: the log has them in an unknown form, or not at all")]
    UnknownUsage,
    /// A line is longer than any that an agent writes.
    #[error("line {line} is longer than the limit of {MAX_LINE_BYTES} bytes")]
    LineTooLong {
        /// The line.
        line: u64,
    },
    /// A database came through a pipe.
    #[error("a database can be read only from a file")]
    NeedsFile,
    /// A database lacks opencode's tables, or is damaged.
    #[error("it cannot be read as opencode's database: {0}")]
    Database(Box<str>),
    /// The file could not be opened or read.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What is wrong with a part of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// This line was torn, or something else wrote it.
    #[error("line {0} is not a JSON object")]
    NotJson(u64),
    /// This line is JSON of another shape, so the agent's format may have changed.
    #[error(
        "line {0} lacks a member or has one of another type, such as a count that is no integer"
    )]
    Misshapen(u64),
    /// The same, for a row of a database.
    #[error("a row lacks a member or has one of another type")]
    MisshapenRow,
}

/// A line of a type that is read, which cannot be.
#[derive(Debug)]
pub(crate) struct Damaged;
