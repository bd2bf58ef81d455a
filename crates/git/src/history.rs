//! Every version that files have had.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;

use crate::{Error, ObjectId, Repository};

const UNEXPECTED: Error = Error::Unexpected {
    command: "diff-tree",
};

/// The contents that one path had at some time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileVersion {
    /// From the top of the repository.
    pub path: String,
    /// The contents.
    pub blob: ObjectId,
    /// The oldest commit that has them there.
    pub commit: ObjectId,
    /// When that was committed, in Unix seconds.
    pub committed_at: i64,
}

impl Repository {
    /// Each version of each regular file whose path is `wanted`, oldest first, in any commit that
    /// a ref or a reflog reaches. That takes in stashes and what was amended or rebased away.
    pub fn file_versions(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<FileVersion>, Error> {
        let order = ["--date-order", "--reverse", "--timestamp"];
        let list = self.git("rev-list").args(["--all", "--reflog"]).args(order);
        let list = list.text()?;
        let commits: Vec<_> = list.lines().filter_map(|l| l.split_once(' ')).collect();
        let times: HashMap<_, _> = commits.iter().map(|&(time, id)| (id, time)).collect();

        // With -c, a merge lists the files that differ from every parent: its own versions.
        let flags = [
            "--stdin",
            "-r",
            "-c",
            "--root",
            "--raw",
            "--no-renames",
            "-z",
        ];
        let git = self.git("diff-tree").args(flags);
        let git = git.input_lines(commits.iter().map(|(_, id)| id));
        git.stream(|stdout| {
            let mut fields = stdout
                .split(0)
                .map(|field| field.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
            let (mut versions, mut seen) = (Vec::new(), HashSet::new());
            let mut commit = String::new();
            while let Some(field) = fields.next().transpose()? {
                if !field.starts_with(':') {
                    commit = field;
                    continue;
                }
                let path = fields.next().ok_or(UNEXPECTED)??;
                if wanted(&path)
                    && let Some(blob) = new_regular_file(&field)
                    && seen.insert((path.clone(), blob.clone()))
                {
                    let time = times.get(commit.as_str()).ok_or(UNEXPECTED)?;
                    versions.push(FileVersion {
                        path,
                        blob,
                        commit: ObjectId::parse(&commit).ok_or(UNEXPECTED)?,
                        committed_at: time.parse().unwrap_or_default(),
                    });
                }
            }
            Ok(versions)
        })
    }
}

/// A change is a colon for each parent, each parent's mode and the new one, each parent's id and
/// the new one, and a status.
fn new_regular_file(change: &str) -> Option<ObjectId> {
    let words = change.trim_start_matches(':');
    let parents = change.len() - words.len();
    let mut words = words.split(' ');
    let (mode, id) = (words.nth(parents)?, words.nth(parents)?);
    ObjectId::parse(id).filter(|_| mode.starts_with("100"))
}
