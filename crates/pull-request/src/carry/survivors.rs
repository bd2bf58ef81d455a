//! Which of the commits that an earlier PR record lists are still in the pull request.

use std::collections::{HashMap, HashSet, VecDeque};

use conduct_git::{Error, ObjectId};
use conduct_record_model::Commit;

use crate::PullRequest;

/// Each of the `listed` commits that is still there, by its id then, with its id now.
///
/// One that was rebased or reworded is found by its patch, if this clone still has the commits up to
/// the record's `head`. It stands for one commit, however often its patch is applied.
pub(super) fn find(
    pull_request: &PullRequest<'_>,
    head: &str,
    listed: &[Commit],
) -> Result<HashMap<String, ObjectId>, Error> {
    let repository = pull_request.repository;
    let mut missing: HashSet<_> = listed.iter().map(|commit| commit.sha.as_str()).collect();
    let work = pull_request.work.iter().map(|commit| commit.id.clone());
    let (same, unlisted): (Vec<_>, Vec<_>) = work.partition(|id| missing.remove(id.as_str()));
    let mut survivors: HashMap<_, _> = same.into_iter().map(|id| (id.to_string(), id)).collect();
    if missing.is_empty() || unlisted.is_empty() {
        return Ok(survivors);
    }
    let Some(head) = repository.expand_ids(&[head])?.pop().flatten() else {
        return Ok(survivors);
    };

    // What the base has now is another pull request's work, even if its patch is applied again.
    let old = repository.range(&pull_request.range.base, &head)?;
    let old = old.into_iter().map(|commit| commit.id);
    let old: Vec<_> = old.filter(|id| missing.contains(id.as_str())).collect();
    let mut by_patch = HashMap::<_, VecDeque<_>>::new();
    for (id, patch) in old.iter().zip(repository.patches(&old)?) {
        if let Some(patch) = patch.id() {
            by_patch.entry(patch.clone()).or_default().push_back(id);
        }
    }
    for (id, patch) in unlisted.iter().zip(repository.patches(&unlisted)?) {
        let original = patch.id().and_then(|it| by_patch.get_mut(it)?.pop_front());
        survivors.extend(original.map(|original| (original.to_string(), id.clone())));
    }
    Ok(survivors)
}
