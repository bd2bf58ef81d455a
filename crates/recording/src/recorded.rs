//! What a recording came to.

use std::path::PathBuf;

use conduct_agent_log::Skipped;
use conduct_git::ObjectId;
use conduct_record_model::Id;

/// What was stored, and what could not be.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Recorded {
    /// The conversations that there is something to sign of, by their keys, oldest log first.
    pub lineages: Vec<Id>,
    /// How many of those the ledger lacked.
    pub new_conversations: usize,
    /// How many logs they came from.
    pub logs: usize,
    /// What the new parts of the logs held that gave no event.
    pub skipped: Skipped,
    /// The log that has the first damaged line.
    pub first_damaged: Option<PathBuf>,
    /// The first log with tool calls or usage in an unknown form.
    pub first_drifted: Option<PathBuf>,
    /// Files and folders that were found rather than named, and gave nothing.
    pub unreadable: Vec<Unreadable>,
    /// Folders of side agents' logs that were left out, because they and their log were renamed.
    pub unnamed_side_logs: Vec<PathBuf>,
    /// Conversations that were left out, because the ledger was told to forget them.
    pub forgotten: Vec<Id>,
    /// Calls that count in another conversation.
    pub calls_elsewhere: usize,
    /// Commits in the events or the logs that no repository here has.
    pub unconfirmed_commits: usize,
    /// Those of the commits to examine whose diffs need something that the clone lacks.
    pub unreadable_commits: Vec<ObjectId>,
    /// Conversations that were stored, besides the chosen one.
    pub not_chosen: usize,
    /// The calls that were given a lockfile's hash.
    pub marked: u64,
}

/// A file or folder that was skipped.
#[derive(Debug)]
pub struct Unreadable {
    /// Where it is.
    pub path: PathBuf,
    /// Why.
    pub cause: conduct_agent_log::Error,
}
