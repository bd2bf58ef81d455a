//! Where in a repository a log's paths are.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use conduct_git::Repository;

use crate::links;

/// A file, by its worktree and its name in git.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Located {
    pub worktree: PathBuf,
    pub name: String,
}

pub(super) struct Places {
    worktrees: Vec<PathBuf>,
    /// Each folder with its links resolved, and how many of its last parts no longer exist.
    folders: RefCell<HashMap<PathBuf, (PathBuf, usize)>>,
}

impl Places {
    pub(super) fn of(repository: &Repository) -> Self {
        Self {
            worktrees: repository.worktree_folders(),
            folders: RefCell::default(),
        }
    }

    pub(super) fn is_worktree(&self, folder: &Path) -> bool {
        self.worktrees.iter().any(|it| it == folder)
    }

    /// Where a file is, if that is in a worktree.
    pub(super) fn locate(&self, file: &Path) -> Option<Located> {
        let (folder, _) = self.resolve(file.parent()?);
        within(self.worktree_of(&folder)?, &folder.join(file.file_name()?))
    }

    /// As [`Self::locate`], for a name that `is_known`. The file may also be in a worktree that was
    /// removed or moved: then its top is one of the folders that no longer exist.
    pub(super) fn locate_among(
        &self,
        file: &Path,
        is_known: impl Fn(&str) -> bool,
    ) -> Option<Located> {
        let (folder, missing) = self.resolve(file.parent()?);
        let gone: Vec<_> = folder.ancestors().take(missing).collect();
        let file = folder.join(file.file_name()?);
        let tops = self
            .worktree_of(&folder)
            .into_iter()
            .chain(gone.into_iter().rev());
        let mut found = tops.filter_map(|top| within(top, &file));
        found.find(|it| is_known(&it.name))
    }

    /// Whether git, run in `folder`, works on `worktree`, or else on any of this repository's. There
    /// is no answer for a folder that is gone.
    pub(super) fn is_in(&self, folder: &Path, worktree: Option<&Path>) -> Option<bool> {
        let (folder, missing) = self.resolve(folder);
        let found = self.worktree_of(&folder);
        let fits = found.is_some() && (worktree.is_none() || worktree == found);
        (fits || missing == 0).then_some(fits)
    }

    /// Whether `folder` is in no worktree, and has one somewhere under it.
    pub(super) fn is_above(&self, folder: &Path) -> bool {
        let (folder, _) = self.resolve(folder);
        let mut worktrees = self.worktrees.iter();
        self.worktree_of(&folder).is_none() && worktrees.any(|it| it.starts_with(&folder))
    }

    /// One worktree may be inside another.
    fn worktree_of(&self, folder: &Path) -> Option<&Path> {
        let around = self.worktrees.iter().filter(|it| folder.starts_with(it));
        around.map(PathBuf::as_path).max()
    }

    fn resolve(&self, folder: &Path) -> (PathBuf, usize) {
        if let Some(known) = self.folders.borrow().get(folder) {
            return known.clone();
        }
        let found = links::resolve(folder);
        self.folders
            .borrow_mut()
            .insert(folder.into(), found.clone());
        found
    }
}

fn within(top: &Path, file: &Path) -> Option<Located> {
    let parts = file.strip_prefix(top).ok()?.iter();
    let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
    Some(Located {
        worktree: top.into(),
        name: parts.join("/"),
    })
}
