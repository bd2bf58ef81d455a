//! What differs from one agent to the next.

use std::ffi::OsString;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use conduct_events::ConversationId;

use crate::error::Error;
use crate::lines::Lines;
use crate::reading::{LogPosition, Reading};

/// Looks up an environment variable that is set and not empty.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// One agent's logs: where they are, and what they say happened.
pub trait Format: Debug + Sync {
    /// The agent's name, such as `claude-code`.
    fn agent(&self) -> &'static str;

    /// Where it keeps the logs of a user with this home folder.
    fn homes(&self, user_home: &Path, variables: Variables<'_>) -> Vec<Home>;

    /// Whether a file in one of its homes is named as its logs are.
    fn names_a_log(&self, file: &Path) -> bool;

    /// Whether only this agent writes this line, from the start of a file.
    fn recognizes(&self, line: &str) -> bool;

    /// The conversations in a file, from as little of it as will tell.
    fn origins(&self, log: Log<'_>) -> Result<Vec<LogOrigin>, Error>;

    /// Files, and folders of files, that may be the logs of these conversations' side agents. Their
    /// [`origins`](Self::origins) tell.
    fn side_logs(&self, _logs: &[(&Path, &ConversationId)]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The folder of a log's side agents, where someone has renamed both and so chooses what goes
    /// together.
    fn renamed_side_logs(&self, _log: &Path, _conversation: &ConversationId) -> Option<PathBuf> {
        None
    }

    /// What happened.
    fn read(&self, log: Log<'_>, wanted: Wanted<'_>) -> Result<Reading, Error>;
}

/// A folder in which an agent keeps logs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    /// It need not exist.
    pub folder: PathBuf,
    /// How many levels down a log can be.
    pub depth: usize,
}

/// An open log, at the first line that its format recognizes.
#[derive(Debug)]
pub struct Log<'a> {
    /// A pipe has none.
    pub(crate) path: Option<&'a Path>,
    pub(crate) lines: Lines<'a>,
}

/// Which of a log to read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted<'a> {
    /// Of a file that holds many conversations, this one. By default, all.
    pub conversation: Option<&'a ConversationId>,
    /// What follows an earlier [`Reading::position`]. If the log no longer has that, all of it.
    pub after: Option<&'a LogPosition>,
    /// Whether to give [`Reading::work`], which takes time and memory.
    pub work: bool,
}

/// How a conversation began, as far as its log tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogOrigin {
    /// For a side agent's log, the conversation that it is part of.
    pub conversation: ConversationId,
    /// The working folder.
    pub folder: Option<PathBuf>,
    /// The git branch there.
    pub branch: Option<String>,
    /// The commit that was checked out.
    pub commit: Option<String>,
    /// Whether the file holds other conversations too.
    pub shares_file: bool,
}

impl LogOrigin {
    pub(crate) fn new(conversation: ConversationId, folder: Option<PathBuf>) -> Self {
        Self {
            conversation,
            folder,
            branch: None,
            commit: None,
            shares_file: false,
        }
    }
}

/// Whether a file's name ends like this, in either case.
pub(crate) fn ends_with(file: &Path, ending: &str) -> bool {
    let name = file.as_os_str().as_encoded_bytes();
    name[name.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
}
