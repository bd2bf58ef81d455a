//! How some files changed over the whole history, in one pass.

use std::collections::HashMap;
use std::io::BufRead;

use rayon::prelude::*;

use crate::{Error, ObjectId, Repository};

const UNEXPECTED: Error = Error::Unexpected {
    command: "diff-tree",
};
/// Fewer commits are not worth another process.
const SMALLEST_SHARE: usize = 500;

/// Where a walk of the history starts.
#[derive(Clone, Copy, Debug)]
pub enum Tips<'a> {
    /// At every ref and reflog entry, which takes in stashes and what was amended or rebased away,
    /// and at those of these commits that the clone has.
    All(&'a [ObjectId]),
    /// At these commits.
    Only(&'a [ObjectId]),
}

/// A commit, and how it differs from its first parent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    /// Its id.
    pub id: ObjectId,
    /// Their positions in the history. None for a root, or where a shallow clone ends.
    pub parents: Vec<usize>,
    /// When it was committed, in Unix seconds.
    pub committed_at: i64,
    /// The changes to the files that were asked for.
    pub changes: Vec<FileVersion>,
    /// Whether it changes any other file.
    pub changes_others: bool,
}

/// A file that was added, changed or removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileVersion {
    /// From the top of the repository.
    pub path: String,
    /// Its new contents, or `None` if it is no longer a regular file.
    pub blob: Option<ObjectId>,
}

impl Repository {
    /// The commits that `tips` reach, parents first and otherwise oldest first, each with its
    /// changes to the files whose path is `wanted`.
    pub fn file_history(
        &self,
        tips: Tips,
        wanted: impl Fn(&str) -> bool + Sync,
    ) -> Result<Vec<Revision>, Error> {
        let (starts, ids): (&[&str], _) = match tips {
            Tips::All(ids) => (&["--ignore-missing", "--all", "--reflog"], ids),
            Tips::Only([]) => return Ok(Vec::new()),
            Tips::Only(ids) => (&[], ids),
        };
        let order = ["--date-order", "--reverse", "--timestamp", "--parents"];
        let list = self.git("rev-list").args(starts).args(order);
        let list = list.args(["--stdin"]).input_lines(ids).text()?;

        let (mut history, mut positions, mut requests) = (Vec::new(), HashMap::new(), Vec::new());
        for line in list.lines() {
            let mut words = line.split(' ');
            let (time, id) = words.next().zip(words.next()).ok_or(UNEXPECTED)?;
            requests.push(match words.clone().next() {
                Some(parent) => format!("{id} {parent}"),
                None => id.to_owned(),
            });
            positions.insert(id, history.len());
            history.push(Revision {
                id: ObjectId::parse(id).ok_or(UNEXPECTED)?,
                parents: words.filter_map(|id| positions.get(id).copied()).collect(),
                committed_at: time.parse().unwrap_or_default(),
                changes: Vec::new(),
                changes_others: false,
            });
        }
        let share = history.len().div_ceil(rayon::current_num_threads());
        let share = share.max(SMALLEST_SHARE);
        let shares = history
            .par_chunks_mut(share)
            .zip(requests.par_chunks(share));
        shares.try_for_each(|(revisions, requests)| self.diff(revisions, requests, &wanted))?;
        Ok(history)
    }

    fn diff(
        &self,
        revisions: &mut [Revision],
        requests: &[String],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let git = self
            .git("diff-tree")
            .args(["--stdin", "--always", "--root"]);
        let git = git.args(["-r", "--raw", "--no-abbrev", "--no-renames", "-z"]);
        git.input_lines(requests).stream(|stdout| {
            let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
            let mut fields = stdout.split(0).map(|field| field.map(text));
            let (mut revisions, mut current) = (revisions.iter_mut(), None);
            while let Some(field) = fields.next().transpose()? {
                if !field.starts_with(':') {
                    current = revisions.next().filter(|next| next.id.as_str() == field);
                    continue;
                }
                let revision = current.as_deref_mut().ok_or(UNEXPECTED)?;
                let path = fields.next().ok_or(UNEXPECTED)??;
                if wanted(&path) {
                    let blob = new_regular_file(&field);
                    revision.changes.push(FileVersion { path, blob });
                } else {
                    revision.changes_others = true;
                }
            }
            Ok(())
        })
    }
}

/// A change is the old mode and the new one, the old id and the new one, and a status.
fn new_regular_file(change: &str) -> Option<ObjectId> {
    let mut words = change.split(' ');
    let (mode, id) = (words.nth(1)?, words.nth(1)?);
    ObjectId::parse(id).filter(|_| mode.starts_with("100"))
}
