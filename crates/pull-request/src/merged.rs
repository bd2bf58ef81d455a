//! The bundles that were merged into a branch.

use std::collections::HashMap;

use conduct_git::{Commit, ObjectId, Repository};
use jiff::Timestamp;

use crate::location::{RECORDS_DIR, bundle_number, is_bundle_path};
use crate::range::{ids, require_whole_history};
use crate::{HistoryError, branch};

/// A branch, and every bundle that it has had.
#[derive(Clone, Debug)]
pub struct MergedBranch {
    /// The branch that was read.
    pub branch: String,
    /// Its last commit.
    pub tip: ObjectId,
    /// Oldest first. One that was deleted since, as by a revert, is still here.
    pub bundles: Vec<MergedBundle>,
    /// The commits that the branch has pointed to, oldest first.
    pub line: Vec<ObjectId>,
}

/// One pull request's bundle, not verified.
#[derive(Clone, Debug)]
pub struct MergedBundle {
    /// From the top of the repository.
    pub path: String,
    /// The pull request's number, if the path or the message of its merge gives it.
    pub number: Option<u64>,
    /// Its last contents.
    pub blob: ObjectId,
    /// The commit with which the branch gained it.
    pub merge: ObjectId,
    /// When that was committed.
    pub merged_at: Timestamp,
    /// The place in the branch's line of the commit that gave it those contents.
    pub position: usize,
}

impl MergedBranch {
    /// Reads `branch`, or else the default branch.
    pub fn read(repository: &Repository, branch: Option<&str>) -> Result<Self, HistoryError> {
        let (branch, tip) = find_branch(repository, branch)?;
        Ok(Self::read_up_to(repository, branch, tip)?)
    }

    pub(crate) fn read_up_to(
        repository: &Repository,
        branch: String,
        tip: ObjectId,
    ) -> Result<Self, conduct_git::Error> {
        let mut commits = repository.first_parents(&tip, i32::MAX as usize)?;
        commits.reverse();
        let line = ids(&commits);

        let mut bundles = Vec::<MergedBundle>::new();
        let mut places = HashMap::new();
        for file in repository.arrivals(&line, RECORDS_DIR)? {
            let path = format!("{RECORDS_DIR}/{}", file.name);
            if !is_bundle_path(&path) {
                continue;
            }
            let merge = &commits[file.position];
            let place = *places.entry(file.name).or_insert(bundles.len());
            match bundles.get_mut(place) {
                Some(bundle) if bundle.blob == file.blob => {}
                Some(bundle) => (bundle.blob, bundle.position) = (file.blob, file.position),
                None => bundles.push(MergedBundle {
                    number: bundle_number(&path).or_else(|| number_in(merge)),
                    path,
                    blob: file.blob,
                    merge: merge.id.clone(),
                    merged_at: Timestamp::from_second(merge.committed_at).unwrap_or_default(),
                    position: file.position,
                }),
            }
        }
        Ok(Self {
            branch,
            tip,
            bundles,
            line,
        })
    }
}

/// `branch` or else the default branch, and its last commit.
pub(crate) fn find_branch(
    repository: &Repository,
    branch: Option<&str>,
) -> Result<(String, ObjectId), HistoryError> {
    require_whole_history(repository)?;
    let branch = match branch {
        Some(branch) => branch.to_owned(),
        None => branch::furthest_default(repository)?,
    };
    let tip = branch::base(repository, &branch)?;
    Ok((branch, tip))
}

/// The number in the message that GitHub gives a merge or a squash, or GitLab a merge.
pub(crate) fn number_in(merge: &Commit) -> Option<u64> {
    let subject = merge.subject();
    let merged = || {
        subject
            .strip_prefix("Merge pull request #")?
            .split(' ')
            .next()
    };
    let squashed = || Some(subject.strip_suffix(')')?.rsplit_once("(#")?.1);
    let on_gitlab = || {
        let last = merge.message.lines().last()?;
        Some(last.strip_prefix("See merge request ")?.rsplit_once('!')?.1)
    };
    merged().or_else(squashed).or_else(on_gitlab)?.parse().ok()
}
