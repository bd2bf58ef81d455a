//! Commits that an event file names by their ids alone.

use conduct_events::{Event, EventKind, ReportedCommit};
use conduct_git::{Error, Repository};

/// Gives each commit that has no repository this one's identity, and its patch id. Those that
/// `repository` lacks are dropped, and counted.
pub fn complete_commits(
    events: &mut Vec<Event>,
    repository: Option<&Repository>,
) -> Result<usize, Error> {
    let commits: Vec<_> = events.iter_mut().filter_map(incomplete).collect();
    if let Some(repository) = repository.filter(|_| !commits.is_empty()) {
        let ids: Vec<_> = commits.iter().map(|commit| commit.sha.as_str()).collect();
        let ids = repository.expand_ids(&ids)?;
        let found = commits
            .into_iter()
            .zip(ids)
            .filter_map(|(commit, id)| Some((commit, id?)));
        let (commits, ids): (Vec<_>, Vec<_>) = found.unzip();
        for (commit, patch) in commits.into_iter().zip(repository.patches(&ids)?) {
            commit.repository = repository.identity().parse().ok();
            commit.patch_id = patch.id().and_then(|id| id.as_str().parse().ok());
        }
    }
    let reported = events.len();
    events.retain_mut(|event| incomplete(event).is_none());
    Ok(reported - events.len())
}

fn incomplete(event: &mut Event) -> Option<&mut ReportedCommit> {
    match &mut event.kind {
        EventKind::Commit(commit) if commit.repository.is_none() => Some(commit),
        _ => None,
    }
}
