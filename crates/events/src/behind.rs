//! The evidence that a conversation is behind a commit, or will be.
//!
//! It holds commit ids and digests. It has no path, command or line, and each digest covers a whole
//! diff, a whole file or several lines.

use conduct_record_model::{CommitId, Digest};
use serde::{Deserialize, Serialize};

use crate::Evidence;

/// A conversation's part in one commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Behind {
    /// The commit.
    pub sha: CommitId,
    /// The commit that the work was done for: `sha`, or one that it was rewritten from.
    pub origin: CommitId,
    /// What the conversation did for `origin`.
    pub role: CommitRole,
    /// Whether conversations account for all of `sha`.
    pub is_whole: bool,
    /// How to know `sha` again after a rewrite.
    pub marks: CommitMarks,
}

/// What a conversation did for a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommitRole {
    /// It made the commit, as a `commit` event says.
    Reported,
    /// It made the commit, and its log gives the id.
    Named,
    /// It was running a command that fits the commit, when the commit was made.
    Ran,
    /// It wrote lines that the commit changes.
    Wrote,
}

/// The digests by which a rewritten commit is matched to its source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommitMarks {
    /// Its first parent.
    pub parent: Option<CommitId>,
    /// Its patch id, unless its diff is empty.
    pub patch: Option<Digest>,
    /// Of its diff, without context unless that is one line.
    pub change: Digest,
    /// Of its author and the time that it was first written.
    pub author: Digest,
    /// Of those two and its subject.
    pub title: Digest,
}

impl Evidence for Behind {
    const KIND: &'static str = "behind";

    fn key(&self) -> Digest {
        Digest::of(format!("{} {} {}", self.sha, self.origin, self.role as u8))
    }

    /// As for a reported commit, the first is the hash of the commit's id.
    fn lookups(&self) -> Vec<Digest> {
        let sha = Digest::of(self.sha.as_str());
        vec![sha, self.marks.change, self.marks.title]
    }

    /// A report is counted by itself, and a rewrite is no new commit.
    fn is_commit(&self) -> bool {
        self.sha == self.origin && self.role != CommitRole::Reported
    }

    /// Once a commit is accounted for, the loss of a log does not undo that.
    fn merge(self, other: Self) -> Self {
        self.max(other)
    }
}

/// What an edit did to a file, for when its log is gone by the time of the commit.
///
/// Its digests of names and lines are keyed with something that only the clone has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EditTrace {
    /// Of the id of the tool call.
    pub call: Digest,
    /// Of the file's name.
    pub file: Digest,
    /// The file before and after, if it was seen while it held the edit.
    pub transition: Option<Transition>,
    /// Each is of the file's name and a run of lines that the edit added.
    pub passages: Vec<Digest>,
    /// Whether it changed more than blank lines and braces.
    pub is_substantial: bool,
}

/// A file's name and lines, as digests that do not depend on the order of the lines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transition {
    /// None if the edit left nothing of what was there.
    pub before: Option<Digest>,
    /// None if it left the file empty or deleted it.
    pub after: Option<Digest>,
    /// Of the name and the lines in their order, if nothing had changed them since.
    pub in_order: Option<Digest>,
}

impl Evidence for EditTrace {
    const KIND: &'static str = "edit";

    /// A file that is seen again may have changed, and each sighting may be the one that fits.
    fn key(&self) -> Digest {
        let seen = self.transition.iter();
        let seen = seen.flat_map(|it| [it.before, it.after, it.in_order]);
        let parts = [self.call, self.file].into_iter();
        let parts: Vec<_> = parts
            .chain(seen.flatten())
            .map(|it| *it.as_bytes())
            .collect();
        Digest::of(parts.concat())
    }

    fn lookups(&self) -> Vec<Digest> {
        vec![self.file]
    }

    fn merge(self, other: Self) -> Self {
        self.max(other)
    }
}
