//! Which commits of the base branch a merge added.
//!
//! A merge commit says so itself, and a squash is one commit. Nothing in git marks where a rebase
//! begins, so that is taken from the bundle at its end, or from GitHub.

use std::collections::{BTreeSet, HashSet};

use conduct_git::{Commit, ObjectId, Repository};

use crate::location::{bundle_number, is_bundle_path};
use crate::merged::number_in;
use crate::range::ids;
use crate::{BundleFile, HistoryError};

/// The most commits that GitHub merges by rebase.
const LONGEST_REBASE: usize = 100;

/// A commit, by what a rebase leaves alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Authorship {
    authored_at: i64,
    message: String,
}

impl Authorship {
    pub(crate) fn new(authored_at: i64, message: &str) -> Self {
        let message = message.trim_end().to_owned();
        Self {
            authored_at,
            message,
        }
    }
}

/// A commit, and the files that it changes.
#[derive(Debug)]
pub(super) struct CommitPaths {
    pub(super) commit: Commit,
    pub(super) paths: BTreeSet<String>,
}

impl CommitPaths {
    pub(super) fn load(
        repository: &Repository,
        commits: Vec<Commit>,
    ) -> Result<Vec<Self>, conduct_git::Error> {
        let paths = repository.changed_paths(&ids(&commits))?;
        let change = |(commit, paths): (Commit, Option<_>)| Self {
            // A resolved conflict is no work that a revert could undo by itself.
            paths: paths.filter(|_| !commit.is_merge()).unwrap_or_default(),
            commit,
        };
        Ok(commits.into_iter().zip(paths).map(change).collect())
    }

    /// The bundle that this commit changes, alone or not.
    fn bundle(&self) -> Option<&str> {
        let mut paths = self.paths.iter().map(String::as_str);
        paths.find(|path| is_bundle_path(path))
    }

    pub(super) fn is_bundle_commit(&self) -> bool {
        self.paths.len() == 1 && self.bundle().is_some()
    }
}

#[derive(Debug)]
pub(super) struct Landing {
    /// The commit that the base branch moved to, then its first parents. Never empty.
    pub(super) line: Vec<CommitPaths>,
    /// How many of those are known to be the pull request's. At least one.
    pub(super) length: usize,
    /// What a merge commit brought in.
    pub(super) side: Vec<CommitPaths>,
}

impl Landing {
    pub(super) fn load(repository: &Repository, last: &ObjectId) -> Result<Self, HistoryError> {
        let mut line = repository.first_parents(last, LONGEST_REBASE)?;
        let mut side = Vec::new();
        if let Some([before, _, ..]) = line.first().map(|last| &last.parents[..]) {
            side = repository.range(before, last)?;
            side.pop();
        }
        // A rebase holds no merge commit.
        let linear = line.iter().take_while(|commit| !commit.is_merge()).count();
        line.truncate(linear.max(1));
        let mut landing = Self {
            line: CommitPaths::load(repository, line)?,
            length: 1,
            side: CommitPaths::load(repository, side)?,
        };
        if let Some(path) = landing.line[0].bundle()
            && landing.line[0].is_bundle_commit()
            && let Some(bundle) = BundleFile::at(repository, last, path)?
        {
            landing.extend_by_count(&bundle.name, bundle.claimed_commits().len());
        }
        Ok(landing)
    }

    pub(super) fn last(&self) -> &Commit {
        &self.line[0].commit
    }

    /// The path of the pull request's bundle. Later pushes and merges of the base may follow it.
    pub(super) fn bundle(&self) -> Option<&str> {
        let mut changes = self.side.iter().rev().chain(&self.line[..1]);
        changes.find_map(CommitPaths::bundle)
    }

    pub(super) fn number(&self) -> Option<u64> {
        let (in_message, in_path) = (
            number_in(self.last()),
            self.bundle().and_then(bundle_number),
        );
        // In a stack, the last bundle that a merge brings in may be that of the pull request below.
        if self.last().is_merge() {
            in_message.or(in_path)
        } else {
            in_path.or(in_message)
        }
    }

    /// Takes in `count` commits of work, with the bundle commits among them.
    fn extend_by_count(&mut self, path: &str, mut count: usize) {
        let is_own = |change: &&CommitPaths| {
            if count == 0 || change.bundle().is_some_and(|other| other != path) {
                return false;
            }
            count -= usize::from(!change.is_bundle_commit());
            true
        };
        self.length = self.line.iter().take_while(is_own).count().max(1);
    }

    /// Takes in the commits that are copies of the pull request's own.
    pub(super) fn extend_over(&mut self, originals: &HashSet<Authorship>) {
        let is_copy = |CommitPaths { commit, .. }: &&CommitPaths| {
            originals.contains(&Authorship::new(commit.authored_at, &commit.message))
        };
        if !originals.is_empty() {
            self.length = self.line.iter().take_while(is_copy).count().max(1);
        }
    }
}
