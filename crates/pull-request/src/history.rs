//! A pull request's commits, from local git.

use std::collections::HashMap;
use std::iter;

use conduct_git::{Commit, ObjectId, Repository};

use crate::location::bundle_number;
use crate::{HistoryError, bundle_path};

/// A pull request, with its work told apart from the commits that only carry its bundle.
#[derive(Debug)]
pub struct PullRequest<'a> {
    pub(crate) repository: &'a Repository,
    pub(crate) number: u64,
    pub(crate) base: ObjectId,
    pub(crate) head: ObjectId,
    /// The head, then the parent of each bundle commit on top. All hold the same work.
    pub(crate) tips: Vec<ObjectId>,
    /// Every commit but the bundle commits, parents first.
    pub(crate) work: Vec<Commit>,
    /// Those of them that change the bundle along with something else.
    pub(crate) mixed: Vec<ObjectId>,
    /// Those that change only another pull request's bundle, and its number.
    pub(crate) other_bundles: HashMap<ObjectId, u64>,
}

impl<'a> PullRequest<'a> {
    /// Pull request `number`, made of the commits that `head` has and `base` lacks.
    pub fn load(
        repository: &'a Repository,
        number: u64,
        base: &str,
        head: &str,
    ) -> Result<Self, HistoryError> {
        require_whole_history(repository)?;
        let base = resolve(repository, "base", base)?;
        let head = resolve(repository, "head", head)?;
        let commits = repository.range(&base, &head)?;
        let changes = repository.changed_paths(&ids(&commits))?;

        let path = bundle_path(number);
        let (mut work, mut mixed) = (Vec::new(), Vec::new());
        let (mut bundle_commit_parents, mut other_bundles) = (HashMap::new(), HashMap::new());
        for (commit, paths) in commits.into_iter().zip(changes) {
            let paths = paths.unwrap_or_default();
            match (paths.contains(&path), paths.len(), &commit.parents[..]) {
                (true, 1, [parent]) => {
                    bundle_commit_parents.insert(commit.id.clone(), parent.clone());
                    continue;
                }
                (true, 2.., _) | (true, _, [_, _, ..]) => mixed.push(commit.id.clone()),
                (false, 1, _) => {
                    let other = paths.first().and_then(|path| bundle_number(path));
                    other_bundles.extend(other.map(|other| (commit.id.clone(), other)));
                }
                _ => {}
            }
            work.push(commit);
        }
        let tips = iter::successors(Some(&head), |tip| bundle_commit_parents.get(*tip));
        Ok(Self {
            repository,
            number,
            base,
            tips: tips.cloned().collect(),
            head,
            work,
            mixed,
            other_bundles,
        })
    }
}

/// How a commit of work counts in a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Bound,
    Unbound,
    Merge,
}

impl Standing {
    pub(crate) fn of(commit: &Commit, is_bound: bool) -> Self {
        match (is_bound, commit.is_merge()) {
            (true, _) => Self::Bound,
            (false, false) => Self::Unbound,
            (false, true) => Self::Merge,
        }
    }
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
