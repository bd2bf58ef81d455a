//! Asking repositories about commits.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use conduct_events::{Commit, Conversation, Event, EventId, EventKind};
use conduct_git::{Error, ObjectId, Repository};
use conduct_record_model::Digest;
use jiff::Timestamp;

use super::CommitClaim;

/// For each claim, an event for each repository that confirms it: those in which its script may
/// have run, and the current one.
pub(crate) fn confirm(
    claims: &[&CommitClaim],
    current: Option<&Repository>,
) -> Result<Vec<Vec<Event>>, Error> {
    let mut repositories = Repositories::default();
    if let Some(current) = current {
        let all = (current.clone(), (0..claims.len()).collect());
        repositories.asked.insert(current.identity().into(), all);
    }
    for (place, claim) in claims.iter().enumerate() {
        for dir in claim.dirs.iter().filter(|dir| dir.is_absolute()) {
            if let Some(places) = repositories.claims_for(dir)
                && places.last() < Some(&place)
            {
                places.push(place);
            }
        }
    }

    let mut events = vec![Vec::new(); claims.len()];
    for (repository, places) in repositories.asked.values() {
        let asked: Vec<_> = places.iter().map(|&place| claims[place]).collect();
        let is_here = |dir: &PathBuf| {
            let identity = repositories.by_dir.get(dir).and_then(Option::as_deref);
            identity == Some(repository.identity())
        };
        for (&place, event) in places.iter().zip(confirm_in(repository, &asked, is_here)?) {
            events[place].extend(event);
        }
    }
    Ok(events)
}

/// The repositories that claims point to, by identity, and the claims to put to each.
#[derive(Default)]
struct Repositories {
    by_dir: HashMap<PathBuf, Option<String>>,
    asked: BTreeMap<String, (Repository, Vec<usize>)>,
}

impl Repositories {
    /// A folder that is gone, or that git will not open, confirms nothing.
    fn claims_for(&mut self, dir: &Path) -> Option<&mut Vec<usize>> {
        let identity = self.by_dir.entry(dir.into()).or_insert_with(|| {
            let repository = dir.is_dir().then(|| Repository::discover(dir).ok())??;
            let identity = repository.identity().to_owned();
            self.asked
                .entry(identity.clone())
                .or_insert((repository, Vec::new()));
            Some(identity)
        });
        Some(&mut self.asked.get_mut(identity.as_ref()?)?.1)
    }
}

fn confirm_in(
    repository: &Repository,
    claims: &[&CommitClaim],
    is_here: impl Fn(&PathBuf) -> bool,
) -> Result<Vec<Option<Event>>, Error> {
    let ids: Vec<_> = claims.iter().map(|claim| claim.id()).collect();
    let found = look_up(repository, &ids)?;
    let events = claims.iter().zip(found).map(|(claim, found)| {
        let Found {
            mut commit,
            committed_at,
            subject,
        } = found?;
        let is_the_one_printed = claim.dirs.iter().any(&is_here) || claim.subject == Some(subject);
        if !((claim.proven && is_the_one_printed) || claim.ran_in(committed_at)) {
            return None;
        }
        // By its patch id, a copy would bind the original too.
        commit.patch_id = commit.patch_id.filter(|_| !claim.copied);
        Some(Event {
            conversation: Conversation::new(&claim.conversation),
            id: EventId::global(commit.sha.as_str()),
            at: Timestamp::from_millisecond(claim.ran.1).ok()?,
            kind: EventKind::Commit(commit),
        })
    });
    Ok(events.collect())
}

/// Gives each reported commit that names no repository this one's identity and its patch id.
/// Those that `repository` lacks are dropped, and counted.
pub fn complete_commits(
    events: &mut Vec<Event>,
    repository: Option<&Repository>,
) -> Result<usize, Error> {
    fn incomplete(event: &mut Event) -> Option<&mut Commit> {
        match &mut event.kind {
            EventKind::Commit(commit) if commit.repository.is_none() => Some(commit),
            _ => None,
        }
    }

    if let Some(repository) = repository {
        let commits: Vec<_> = events.iter_mut().filter_map(incomplete).collect();
        let ids: Vec<_> = commits.iter().map(|commit| commit.sha.as_str()).collect();
        let found = look_up(repository, &ids)?;
        for (commit, found) in commits.into_iter().zip(found) {
            if let Some(found) = found {
                *commit = found.commit;
            }
        }
    }
    let reported = events.len();
    events.retain_mut(|event| incomplete(event).is_none());
    Ok(reported - events.len())
}

#[derive(Clone)]
struct Found {
    commit: Commit,
    /// In Unix seconds.
    committed_at: i64,
    subject: Digest,
}

/// For each id, the commit that starts with it.
fn look_up(repository: &Repository, ids: &[&str]) -> Result<Vec<Option<Found>>, Error> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let full = repository.expand_ids(ids)?;
    let distinct: HashSet<&ObjectId> = full.iter().flatten().collect();
    if distinct.is_empty() {
        return Ok(vec![None; ids.len()]);
    }
    let distinct: Vec<_> = distinct.into_iter().cloned().collect();
    let details = repository.commits(&distinct)?;
    let details: HashMap<_, _> = details.iter().map(|commit| (&commit.id, commit)).collect();
    let patches: HashMap<_, _> = distinct
        .iter()
        .zip(repository.patches(&distinct)?)
        .collect();

    let identity: Option<Digest> = repository.identity().parse().ok();
    let describe = |id: &ObjectId| {
        let commit = Commit {
            repository: identity,
            sha: id.as_str().parse().ok()?,
            patch_id: patches
                .get(id)?
                .id()
                .and_then(|id| id.as_str().parse().ok()),
        };
        let details = details.get(id)?;
        Some(Found {
            commit,
            committed_at: details.committed_at,
            subject: Digest::of(details.subject().trim()),
        })
    };
    Ok(full.iter().map(|id| describe(id.as_ref()?)).collect())
}
