//! The commits that a head has and a base lacks, and the files that they change.

use std::collections::{BTreeSet, HashMap};

use conduct_git::{Commit, ObjectId, Repository};

use crate::location::{RECORDS_DIR, is_bundle_path};
use crate::{HistoryError, branch};

#[derive(Debug)]
pub(crate) struct CommitRange {
    pub(crate) base: ObjectId,
    pub(crate) head: ObjectId,
    /// Parents first.
    pub(crate) commits: Vec<Commit>,
    pub(crate) changes: PathsByCommit,
    /// The bundles that the commits add and the head still has, the last one changed first.
    pub(crate) added_bundles: Vec<String>,
}

/// The files that each commit changes; for a merge, those that it changes by itself. `None` where
/// that cannot be told.
pub(crate) type PathsByCommit = HashMap<ObjectId, Option<BTreeSet<String>>>;

impl CommitRange {
    pub(crate) fn load(
        repository: &Repository,
        base: &str,
        head: &str,
    ) -> Result<Self, HistoryError> {
        require_whole_history(repository)?;
        let base = branch::base(repository, base)?;
        let head = resolve(repository, "head", head)?;
        let commits = repository.range(&base, &head)?;

        let (merges, plain): (Vec<_>, Vec<_>) = commits.iter().partition(|it| it.is_merge());
        let plain = ids(plain);
        let paths = repository.changed_paths(&plain)?;
        let mut changes: PathsByCommit = plain.into_iter().zip(paths).collect();
        let mut own = repository.own_changes(&merges)?;
        changes.extend(merges.iter().map(|it| (it.id.clone(), own.remove(&it.id))));

        let paths = commits.iter().rev().map(|commit| &changes[&commit.id]);
        let mut seen = BTreeSet::new();
        let bundles = paths.flatten().flatten().map(String::as_str);
        let bundles = bundles.filter(|path| is_bundle_path(path) && seen.insert(*path));
        let added_bundles = added(repository, &base, &head, bundles.collect())?;
        Ok(Self {
            base,
            head,
            commits,
            changes,
            added_bundles,
        })
    }
}

/// Those of `bundles` that the head has and the base lacks.
fn added(
    repository: &Repository,
    base: &ObjectId,
    head: &ObjectId,
    mut bundles: Vec<&str>,
) -> Result<Vec<String>, conduct_git::Error> {
    if !bundles.is_empty() {
        let at_base = repository.files_under(base, &[RECORDS_DIR])?;
        let at_head = repository.files_under(head, &[RECORDS_DIR])?;
        bundles.retain(|path| at_head.contains_key(*path) && !at_base.contains_key(*path));
    }
    Ok(bundles.into_iter().map(String::from).collect())
}

pub(crate) fn ids<'a>(commits: impl IntoIterator<Item = &'a Commit>) -> Vec<ObjectId> {
    commits
        .into_iter()
        .map(|commit| commit.id.clone())
        .collect()
}

/// In a shallow clone, git cannot tell which commits one branch has and another lacks.
pub(crate) fn require_whole_history(repository: &Repository) -> Result<(), HistoryError> {
    if repository.is_shallow() {
        return Err(HistoryError::Shallow);
    }
    Ok(())
}

pub(crate) fn resolve(
    repository: &Repository,
    role: &'static str,
    revision: &str,
) -> Result<ObjectId, HistoryError> {
    repository
        .resolve(revision)?
        .ok_or_else(|| HistoryError::Missing {
            role,
            revision: revision.to_owned(),
        })
}
