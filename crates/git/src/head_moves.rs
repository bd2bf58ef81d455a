//! Where one worktree's `HEAD` has been.

use crate::{Error, ObjectId, Repository};

/// An entry of `HEAD`'s reflog that changed its commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeadMove {
    /// The commit before, unless there was none.
    pub old: Option<ObjectId>,
    /// The commit after.
    pub new: ObjectId,
    /// When, in Unix seconds.
    pub at: i64,
    /// It is larger for each later entry.
    pub offset: u64,
    /// Whether it was a commit, which leaves the files as they are.
    pub is_commit: bool,
}

impl HeadMove {
    /// An entry is `<old> <new> <name> <<address>> <time> <zone>`, a tab and a message.
    pub(crate) fn parse(line: &str, offset: u64) -> Option<Self> {
        let (facts, message) = line.split_once('\t').unwrap_or((line, ""));
        let mut words = facts.split_whitespace();
        let id = |word: &str| ObjectId::parse(word).filter(|_| word.bytes().any(|b| b != b'0'));
        let (old, new) = (id(words.next()?), id(words.next()?)?);
        let at = words.nth_back(1)?.parse().ok()?;
        (old.as_ref() != Some(&new)).then(|| Self {
            old,
            new,
            at,
            offset,
            is_commit: message.starts_with("commit"),
        })
    }
}

impl Repository {
    /// All of this worktree's, oldest first.
    pub(crate) fn head_moves(&self) -> Result<Vec<HeadMove>, Error> {
        let git = self
            .git("log")
            .args(["--walk-reflogs", "--date=unix", "--no-show-signature"]);
        let listed = git.args(["--format=%H %gD %gs", "HEAD", "--"]).text()?;
        let mut moves = Vec::<HeadMove>::new();
        for (offset, line) in (1..).zip(listed.lines().rev()) {
            let old = moves.last().map(|it| it.new.clone());
            let entry = || {
                let (id, rest) = line.split_once(" HEAD@{")?;
                let (at, message) = rest.split_once("} ")?;
                Some(HeadMove {
                    old,
                    new: ObjectId::parse(id)?,
                    at: at.parse().ok()?,
                    offset,
                    is_commit: message.starts_with("commit"),
                })
            };
            let entry = entry().ok_or(Error::Unexpected { command: "log" })?;
            moves.extend(Some(entry).filter(|it| it.old.as_ref() != Some(&it.new)));
        }
        Ok(moves)
    }
}
