//! Finding every version of a project's lockfiles and bundles.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use conduct_events::checkout::LockfileFormat;
use conduct_git::{ObjectId, Repository, Revision, Tips, WorkTree};
use conduct_pull_request::RECORDS_DIR;

use crate::error::Error;
use crate::history::{History, WalkedCommit};
use crate::report::{Moment, Place};

/// A folder outside git may be a whole home.
const MAX_ENTRIES_OUTSIDE_GIT: usize = 20_000;
/// A commit that writes more bundles than a stack of pull requests has only moved them.
const MAX_BUNDLES_IN_A_COMMIT: usize = 8;

/// A place to look for lockfiles and bundles.
#[derive(Debug)]
pub struct Project {
    pub(crate) dir: PathBuf,
    pub(crate) repository: Option<Repository>,
}

impl Project {
    /// The repository that `dir` is in: its whole history and each of its worktrees.
    pub fn repository(dir: &Path) -> Result<Self, conduct_git::Error> {
        let repository = Some(Repository::discover(dir)?);
        let dir = dir.into();
        Ok(Self { dir, repository })
    }

    /// A folder outside git.
    pub fn folder(dir: &Path) -> Self {
        Self {
            dir: dir.into(),
            repository: None,
        }
    }

    /// Its repository, unless it is outside git.
    pub fn git(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }
}

/// One version of a file, and the places that have it.
pub(crate) struct StoredVersion<'a> {
    pub(crate) places: Vec<Place>,
    pub(crate) source: VersionSource<'a>,
}

pub(crate) enum VersionSource<'a> {
    Blob(&'a Repository, ObjectId),
    Disk(PathBuf),
    /// A file that the user named, and so must be readable.
    Named(&'a Path),
}

/// What some projects hold. In each, history comes oldest first, then the working trees.
#[derive(Default)]
pub(crate) struct Files<'a> {
    pub(crate) lockfiles: Vec<StoredVersion<'a>>,
    pub(crate) bundles: Vec<StoredVersion<'a>>,
    pub(crate) histories: Vec<History>,
}

impl<'a> Files<'a> {
    /// The files of `projects`, then the `named` lockfiles. The `commits` are searched even if no
    /// ref reaches them.
    pub(crate) fn find(
        projects: &'a [Project],
        named: &'a [PathBuf],
        commits: &[ObjectId],
    ) -> Result<Self, Error> {
        let mut files = Self::default();
        for Project { dir, repository } in projects {
            let name = (projects.len() > 1).then(|| Arc::from(dir.to_string_lossy()));
            let name = name.as_ref();
            let Some(repository) = repository else {
                files.add_tree(dir, name, MAX_ENTRIES_OUTSIDE_GIT, true);
                continue;
            };
            files.add_history(repository, name, commits)?;
            let own = repository.work_tree();
            own.inspect(|top| files.add_tree(top, name, usize::MAX, true));
            // The others' bundles are in history, or not yet attached.
            let others = repository.worktree_folders().into_iter();
            for top in others.filter(|top| Some(&**top) != own && top.join(".git").exists()) {
                files.add_tree(&top, name, usize::MAX, false);
            }
        }
        files
            .lockfiles
            .extend(named.iter().map(|path| StoredVersion {
                places: vec![on_disk(None, path)],
                source: VersionSource::Named(path),
            }));
        Ok(files)
    }

    fn add_history(
        &mut self,
        repository: &'a Repository,
        name: Option<&Arc<str>>,
        commits: &[ObjectId],
    ) -> Result<(), Error> {
        let wanted =
            |path: &str| is_bundle(path.as_ref()) || LockfileFormat::of(path.as_ref()).is_some();
        let (mut versions, mut listed) = (HashMap::new(), HashSet::new());
        let mut history = History {
            repository: name.cloned(),
            commits: Vec::new(),
            positions: HashMap::new(),
        };
        for revision in repository.file_history(Tips::All(commits), wanted)? {
            let mut commit = without_changes(&revision);
            for change in revision.changes {
                let format = LockfileFormat::of(change.path.as_ref());
                let list = self.list_for(format);
                let version = change.blob.map(|blob| {
                    *versions.entry((blob.clone(), format)).or_insert_with(|| {
                        let (places, source) = (Vec::new(), VersionSource::Blob(repository, blob));
                        list.push(StoredVersion { places, source });
                        list.len() - 1
                    })
                });
                let new = version.filter(|&version| listed.insert((change.path.clone(), version)));
                if let Some(version) = new {
                    list[version].places.push(Place {
                        repository: name.cloned(),
                        path: change.path.clone(),
                        commit: Some(commit.id.to_string()),
                        committed_at: Some(Moment(revision.committed_at.saturating_mul(1000))),
                    });
                }
                if format.is_some() {
                    commit.has_work = true;
                    if !change.path.split('/').any(|name| name == "node_modules") {
                        commit.lockfiles.push((change.path.into(), version));
                    }
                } else if commit.parents.len() < 2 || new.is_some() {
                    commit.bundles.extend(version.map(|it| (change.path, it)));
                }
            }
            let ends_clone = commit.parents.is_empty() && repository.is_shallow();
            if ends_clone || commit.bundles.len() > MAX_BUNDLES_IN_A_COMMIT {
                commit.bundles.clear();
            }
            history.positions.insert(revision.id, history.commits.len());
            history.commits.push(commit);
        }
        self.histories.push(history);
        Ok(())
    }

    /// Ignored files count: many projects keep their lockfile out of git. What cannot be listed
    /// stays not found, which is reported.
    fn add_tree(&mut self, dir: &Path, name: Option<&Arc<str>>, limit: usize, with_bundles: bool) {
        let Ok(tree) = WorkTree::containing(dir) else {
            return;
        };
        let mut found = Vec::new();
        // In a submodule, that is the worktree of the repository above.
        let top = dir.canonicalize().unwrap_or_else(|_| tree.top().into());
        let folders = tree.list(limit).folders;
        for folder in folders.iter().filter(|it| it.path.starts_with(&top)) {
            let paths = folder
                .entries
                .iter()
                .map(|(name, _)| folder.path.join(name));
            found.extend(paths.filter(|path| {
                (LockfileFormat::of(path).is_some() || (with_bundles && is_bundle(path)))
                    && fs::metadata(path).is_ok_and(|it| it.is_file())
            }));
        }
        found.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        for path in found {
            let place = on_disk(name.cloned(), path.strip_prefix(&top).unwrap_or(&path));
            self.list_for(LockfileFormat::of(&path))
                .push(StoredVersion {
                    places: vec![place],
                    source: VersionSource::Disk(path),
                });
        }
    }

    fn list_for(&mut self, format: Option<LockfileFormat>) -> &mut Vec<StoredVersion<'a>> {
        match format {
            Some(_) => &mut self.lockfiles,
            None => &mut self.bundles,
        }
    }
}

fn without_changes(revision: &Revision) -> WalkedCommit {
    WalkedCommit {
        id: revision.id.clone(),
        parents: revision.parents.clone(),
        lockfiles: Vec::new(),
        bundles: Vec::new(),
        has_work: revision.changes_others,
    }
}

/// Also below the top, as in a repository that was merged into a larger one.
fn is_bundle(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "json")
        && path.parent().is_some_and(|dir| dir.ends_with(RECORDS_DIR))
}

fn on_disk(repository: Option<Arc<str>>, path: &Path) -> Place {
    let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
    Place {
        repository,
        // As git spells it.
        path: if path.is_absolute() {
            path.to_string_lossy().into()
        } else {
            names.join("/")
        },
        commit: None,
        committed_at: None,
    }
}
