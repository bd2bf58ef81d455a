//! Finding every version of a project's lockfiles and bundles.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use conduct_git::{ObjectId, Repository};
use walkdir::WalkDir;

use crate::Error;
use crate::lockfile::Format;
use crate::report::{Moment, Place};

const RECORDS: &str = ".mnemom/records";
/// Folders that hold other people's files by the thousand.
const NOT_SEARCHED: [&str; 4] = [".git", ".venv", "node_modules", "target"];

/// A place to look for lockfiles and bundles.
#[derive(Debug)]
pub struct Project {
    pub(crate) dir: PathBuf,
    pub(crate) repository: Option<Repository>,
}

impl Project {
    /// The repository that `dir` is in: its whole history and its working tree.
    pub fn repository(dir: &Path) -> Result<Self, conduct_git::Error> {
        let repository = Some(Repository::discover(dir)?);
        let dir = dir.into();
        Ok(Self { dir, repository })
    }

    /// A folder outside git: the lockfiles directly in it, and its `.mnemom/records`.
    pub fn folder(dir: &Path) -> Self {
        Self {
            dir: dir.into(),
            repository: None,
        }
    }
}

/// One version of a file, and the places that have it.
pub(crate) struct Version<'a> {
    pub(crate) places: Vec<Place>,
    pub(crate) source: Source<'a>,
}

pub(crate) enum Source<'a> {
    Blob(&'a Repository, ObjectId),
    Disk(PathBuf),
    /// A file that the user named, and so must be readable.
    Named(&'a Path),
}

/// What some projects hold. In each, history comes oldest first, then the working tree.
#[derive(Default)]
pub(crate) struct Files<'a> {
    pub(crate) lockfiles: Vec<Version<'a>>,
    pub(crate) bundles: Vec<Version<'a>>,
}

impl<'a> Files<'a> {
    /// The files of `projects`, then the `named` lockfiles.
    pub(crate) fn find(projects: &'a [Project], named: &'a [PathBuf]) -> Result<Self, Error> {
        let mut files = Self::default();
        for Project { dir, repository } in projects {
            let name = (projects.len() > 1).then(|| Arc::from(dir.to_string_lossy()));
            let name = name.as_ref();
            if let Some(repository) = repository {
                files.add_history(repository, name)?;
                if let Some(root) = repository.work_tree() {
                    files.add_tree(root, name, WalkDir::new(root));
                }
            } else {
                files.add_tree(dir, name, WalkDir::new(dir).max_depth(1));
                files.add_tree(dir, name, WalkDir::new(dir.join(RECORDS)));
            }
        }
        files.lockfiles.extend(named.iter().map(|path| Version {
            places: vec![on_disk(None, path)],
            source: Source::Named(path),
        }));
        Ok(files)
    }

    fn add_history(
        &mut self,
        repository: &'a Repository,
        name: Option<&Arc<str>>,
    ) -> Result<(), Error> {
        let wanted = |path: &str| is_bundle(path.as_ref()) || Format::of(path.as_ref()).is_some();
        let mut positions = HashMap::new();
        for file in repository.file_versions(wanted)? {
            let path = Path::new(&file.path);
            let key = (file.blob.clone(), Format::of(path));
            let Some(list) = self.list_for(path) else {
                continue;
            };
            let position = *positions.entry(key).or_insert_with(|| {
                let source = Source::Blob(repository, file.blob);
                let places = Vec::new();
                list.push(Version { places, source });
                list.len() - 1
            });
            list[position].places.push(Place {
                repository: name.cloned(),
                path: file.path,
                commit: Some(file.commit.to_string()),
                committed_at: Some(Moment(file.committed_at.saturating_mul(1000))),
            });
        }
        Ok(())
    }

    /// Ignored files count: many projects keep their lockfile out of git.
    fn add_tree(&mut self, root: &Path, name: Option<&Arc<str>>, walk: WalkDir) {
        let entries = walk.sort_by_file_name().into_iter().filter_entry(|entry| {
            entry.depth() == 0 || !NOT_SEARCHED.iter().any(|dir| entry.file_name() == *dir)
        });
        // What cannot be listed stays not found, which is reported.
        for entry in entries.flatten() {
            if let Ok(path) = entry.path().strip_prefix(root)
                && let Some(list) = self.list_for(path)
                && entry.path().is_file()
            {
                list.push(Version {
                    places: vec![on_disk(name.cloned(), path)],
                    source: Source::Disk(entry.into_path()),
                });
            }
        }
    }

    fn list_for(&mut self, path: &Path) -> Option<&mut Vec<Version<'a>>> {
        match Format::of(path) {
            Some(_) => Some(&mut self.lockfiles),
            None => is_bundle(path).then_some(&mut self.bundles),
        }
    }
}

fn is_bundle(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "json")
        && path.parent().is_some_and(|dir| dir.ends_with(RECORDS))
}

fn on_disk(repository: Option<Arc<str>>, path: &Path) -> Place {
    Place {
        repository,
        path: path.to_string_lossy().into_owned(),
        commit: None,
        committed_at: None,
    }
}
