//! A pull request, from local git: which bundle is its own, and which commits are its work.

use std::collections::{BTreeSet, HashMap};
use std::iter;

use conduct_git::{Commit, ObjectId, Repository};

use crate::location::{bundle_number, bundle_path, is_named_after, unnumbered_path};
use crate::range::CommitRange;
use crate::{HistoryError, branch};

/// A pull request, with its work told apart from the commits that only carry its bundle.
#[derive(Debug)]
pub struct PullRequest<'a> {
    pub(crate) repository: &'a Repository,
    pub(crate) range: CommitRange,
    number: Option<u64>,
    path: String,
    /// Every commit but the bundle commits, parents first.
    pub(crate) work: Vec<Commit>,
}

impl<'a> PullRequest<'a> {
    /// The pull request made of the commits that `head` has and `base` lacks.
    ///
    /// Its bundle is the last that it adds, other than one under another pull request's number.
    pub fn load(
        repository: &'a Repository,
        number: impl Into<Option<u64>>,
        base: &str,
        head: &str,
    ) -> Result<Self, HistoryError> {
        let (range, number) = (CommitRange::load(repository, base, head)?, number.into());
        let is_own = |path: &&String| {
            let named = bundle_number(path);
            named.is_none() || number.is_none() || named == number
        };
        let added = range.added_bundles.iter().find(is_own).cloned();
        let path = added.or(number.map(bundle_path));
        let path = path.unwrap_or_else(|| unnumbered_path("", &range.head));
        Ok(Self::with_path(repository, range, number, path))
    }

    /// The pull request whose head is checked out, with the place where its bundle is to go.
    ///
    /// Without a number, that is the bundle which it already adds, or else a new one.
    pub fn for_attaching(
        repository: &'a Repository,
        number: Option<u64>,
        base: &str,
    ) -> Result<Self, HistoryError> {
        let range = CommitRange::load(repository, base, "HEAD")?;
        let path = match number {
            Some(number) => bundle_path(number),
            None => path_of_branch(repository, &range)?,
        };
        Ok(Self::with_path(repository, range, number, path))
    }

    fn with_path(
        repository: &'a Repository,
        range: CommitRange,
        number: Option<u64>,
        path: String,
    ) -> Self {
        let mut this = Self {
            repository,
            range,
            number,
            path,
            work: Vec::new(),
        };
        let commits = this.range.commits.iter();
        let work = commits.filter(|commit| !this.is_bundle_commit(commit));
        this.work = work.cloned().collect();
        this
    }

    /// Its number, if that was given or its bundle is named by one.
    pub fn number(&self) -> Option<u64> {
        self.number.or_else(|| bundle_number(&self.path))
    }

    /// Where its bundle is, or is to go.
    pub fn bundle_path(&self) -> &str {
        &self.path
    }

    /// The files that one of its commits changes, if that can be told. A merge changes those in
    /// which it differs from a clean merge of its parents.
    pub(crate) fn changes(&self, commit: &ObjectId) -> Option<&BTreeSet<String>> {
        self.range.changes.get(commit)?.as_ref()
    }

    pub(crate) fn changes_bundle(&self, commit: &ObjectId) -> bool {
        let paths = self.changes(commit);
        paths.is_some_and(|paths| paths.contains(&self.path))
    }

    /// Whether a commit is known to change nothing, or nothing but the bundle.
    fn adds_no_work(&self, commit: &ObjectId) -> bool {
        let paths = self.changes(commit);
        paths.is_some_and(|paths| paths.iter().all(|path| *path == self.path))
    }

    fn is_bundle_commit(&self, commit: &Commit) -> bool {
        commit.parents.len() == 1
            && self.changes_bundle(&commit.id)
            && self.adds_no_work(&commit.id)
    }

    /// The head, then each commit below it that holds the same work. In between are only bundle
    /// commits and clean merges of the base.
    pub(crate) fn tips(&self) -> impl Iterator<Item = &ObjectId> {
        let commits = self.range.commits.iter();
        let commits: HashMap<_, _> = commits.map(|commit| (&commit.id, commit)).collect();
        iter::successors(Some(&self.range.head), move |tip| {
            let commit = *commits.get(tip)?;
            let is_own = |parent| commits.contains_key(parent);
            match &commit.parents[..] {
                [parent] if self.is_bundle_commit(commit) => Some(parent),
                [a, b] if is_own(a) != is_own(b) && self.changes(tip)?.is_empty() => {
                    Some(if is_own(a) { a } else { b })
                }
                _ => None,
            }
        })
    }

    /// How one of its commits counts.
    pub(crate) fn standing(&self, commit: &Commit, is_bound: bool) -> Standing {
        if is_bound {
            Standing::Bound
        } else if commit.is_merge() && self.adds_no_work(&commit.id) {
            Standing::Merge
        } else {
            Standing::Unbound
        }
    }
}

/// In a stack, the commits of the branch below are here too, and its bundle is not this one's.
fn path_of_branch(
    repository: &Repository,
    range: &CommitRange,
) -> Result<String, conduct_git::Error> {
    let own = repository.branch_names()?;
    if let Some(path) = range.added_bundles.first() {
        let is_among = |names: &[String]| names.iter().any(|name| is_named_after(path, name));
        if own.is_empty() || is_among(&own) || !is_among(&branch::all_names(repository)?) {
            return Ok(path.clone());
        }
    }
    let branch = own.first().map_or("", String::as_str);
    Ok(unnumbered_path(branch, &range.head))
}

/// How a commit of work counts in a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Bound,
    Unbound,
    /// A merge with no changes of its own.
    Merge,
}
