//! Where each worktree's `HEAD` and each branch have been.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::commits::FORMAT;
use crate::{Commit, Error, ObjectId, Repository};

/// The moves of one worktree's `HEAD`, or of one branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reflog {
    /// The worktree's top folder. None for a branch.
    pub worktree: Option<PathBuf>,
    /// Oldest first.
    pub entries: Vec<ReflogEntry>,
}

/// One move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReflogEntry {
    /// When, in Unix seconds.
    pub at: i64,
    /// The address of whoever ran git.
    pub email: String,
    /// What git says that it did, such as `commit (amend)` or `rebase (pick)`.
    pub action: String,
    /// Where to.
    pub commit: Commit,
}

impl Repository {
    /// Every worktree's reflog and then every branch's, cut to the newest `limit` entries in all.
    pub fn reflogs(&self, limit: Option<usize>) -> Result<Vec<Reflog>, Error> {
        let git = self.git("log").args([
            "--walk-reflogs",
            "--date=unix",
            "--no-show-signature",
            "--encoding=UTF-8",
            &format!("--format=%x00%gD%n%ge%n%gs%n{FORMAT}"),
            // What is left of `--all` is each worktree's HEAD.
            "--exclude=refs/*",
            "--all",
            "--branches",
        ]);
        let limit = limit.map(|limit| format!("--max-count={limit}"));
        let listed = git.args(limit).args(["--"]).text()?;

        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for entry in listed.rsplit('\0').filter(|entry| !entry.is_empty()) {
            let (name, entry) = parse(entry).ok_or(Error::Unexpected { command: "log" })?;
            by_name.entry(name).or_default().push(entry);
        }
        let reflogs = by_name.into_iter().map(|(name, entries)| Reflog {
            worktree: self.worktree_of(name),
            entries,
        });
        let mut reflogs: Vec<_> = reflogs.collect();
        reflogs.sort_by_key(|reflog| reflog.worktree.is_none());
        Ok(reflogs)
    }

    /// The top folder of each worktree, as the git folder has it. No process is started.
    pub fn worktree_folders(&self) -> Vec<PathBuf> {
        let linked = fs::read_dir(self.common_dir.join("worktrees"));
        let linked = linked.into_iter().flatten().flatten();
        let linked = linked.filter_map(|entry| linked_worktree(&entry.path()));
        let own = self.work_tree().map(Path::to_owned);
        let mut folders: Vec<_> = linked.chain(self.main_worktree()).chain(own).collect();
        folders.sort();
        folders.dedup();
        folders
    }

    /// When an object was written, to better than the second that a reflog has. Packing loses that.
    pub fn written_at(&self, id: &ObjectId) -> Option<SystemTime> {
        let (folder, name) = id.as_str().split_at(2);
        let file = self.common_dir.join("objects").join(folder).join(name);
        file.metadata().ok()?.modified().ok()
    }

    fn worktree_of(&self, reflog: &str) -> Option<PathBuf> {
        match reflog {
            "HEAD" => self.work_tree().map(Path::to_owned),
            "main-worktree/HEAD" => self.main_worktree(),
            _ => {
                let is_linked = |name: &&str| name.starts_with("worktrees/");
                let folder = reflog.strip_suffix("/HEAD").filter(is_linked)?;
                linked_worktree(&self.common_dir.join(folder))
            }
        }
    }

    fn main_worktree(&self) -> Option<PathBuf> {
        let is_usual = self.common_dir.ends_with(".git");
        self.common_dir
            .parent()
            .filter(|_| is_usual)?
            .canonicalize()
            .ok()
    }
}

/// `gitdir` holds the path of the worktree's `.git` file, which may be relative.
fn linked_worktree(folder: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(folder.join("gitdir")).ok()?;
    let top = folder
        .join(link.trim_end_matches('\n'))
        .parent()?
        .to_owned();
    Some(top.canonicalize().unwrap_or(top))
}

fn parse(entry: &str) -> Option<(&str, ReflogEntry)> {
    let mut fields = entry.splitn(4, '\n');
    let (name, at) = fields.next()?.strip_suffix('}')?.rsplit_once("@{")?;
    let entry = ReflogEntry {
        at: at.parse().ok()?,
        email: fields.next()?.to_owned(),
        action: fields.next()?.split(": ").next()?.to_owned(),
        commit: Commit::parse(fields.next()?)?,
    };
    Some((name, entry))
}
