//! How much of which repositories one run looks at.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use conduct_agent_log::{Work, WorkKind};
use conduct_events::Event;
use conduct_git::{Commit, ObjectId, Reflog, Repository};
use conduct_ledger::Ledger;
use conduct_record_model::{Digest, Id};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use jiff::Timestamp;

use super::examine::{Examination, Examined};
use super::makers::GitCommand;
use super::places::Places;
use super::traces;
use crate::bookmark;
use crate::error::Error;

/// How long before a commit its edits are looked for in the logs, in seconds. Older ones have traces.
const EDITS_WAIT: i64 = 30 * 24 * 60 * 60;
/// How many reflog entries show that nothing has happened, and how many a hook reads.
const ENTRIES_TO_COMPARE: usize = 32;
const ENTRIES_FOR_A_HOOK: usize = 256;

/// Reads again all the work in this repository's logs that have changed since a time.
pub type Earlier<'a> = &'a dyn Fn(Timestamp) -> Vec<Work>;

/// What to find evidence in.
pub struct Gathering<'a> {
    /// The repository that the user is in.
    pub repository: Option<&'a Repository>,
    /// The work that the logs have gained. It may have been done in other repositories too.
    pub new: &'a [Work],
    /// For commits that were made after their logs were read. A hook has no time for it.
    pub earlier: Option<Earlier<'a>>,
    /// What tells the logs that `earlier` reads from another choice of logs.
    pub scope: Digest,
    /// Commits of that repository to examine whatever its reflogs say.
    pub commits: &'a [Commit],
}

/// What to store.
#[derive(Debug, Default)]
pub struct Gathered {
    /// The evidence.
    pub events: Vec<Event>,
    /// How far the reflogs were examined.
    pub bookmark: Option<(Digest, Vec<u8>)>,
    /// Those of the given commits whose diffs need something that the clone lacks.
    pub unreadable: Vec<ObjectId>,
    /// How many commits the new work says that it made, and no repository has.
    pub unconfirmed: usize,
    /// The id of each commit that was examined.
    examined: BTreeSet<String>,
}

/// The time of the newest reflog entry, and a digest of the last few.
type ReflogPosition = (i64, Digest);

impl fmt::Debug for Gathering<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Gathering").finish_non_exhaustive()
    }
}

impl Gathering<'_> {
    /// Finds the evidence that the ledger lacks.
    pub fn run(&self, ledger: &Ledger) -> Result<Gathered, Error> {
        let mut gathered = Gathered::default();
        let mut seen = HashSet::new();
        let new = in_order(self.new);
        if let Some(repository) = self.repository {
            gathered = match self.earlier {
                Some(earlier) => self.in_full(repository, &new, earlier, ledger)?,
                None => of_new_work(repository, &new, false, ledger)?,
            };
            seen.extend(repository.worktree_folders());
        }
        for (top, work) in by_worktree(self.new) {
            // A folder that git will not open shows nothing.
            if !seen.contains(&top)
                && let Ok(repository) = Repository::discover(&top)
            {
                match of_new_work(&repository, &in_order(work), self.earlier.is_some(), ledger) {
                    Err(Error::Git(_)) => {}
                    other => {
                        let other = other?;
                        gathered.events.extend(other.events);
                        gathered.examined.extend(other.examined);
                    }
                }
            }
        }
        let commands = new.into_iter().filter_map(GitCommand::of);
        let named = commands
            .filter(GitCommand::runs_git)
            .flat_map(|it| it.ids());
        let is_confirmed = |id: &String| {
            let mut from_it = gathered.examined.range::<String, _>(id..);
            from_it.next().is_some_and(|it| it.starts_with(id))
        };
        gathered.unconfirmed = named.filter(|id| !is_confirmed(id)).count();
        Ok(gathered)
    }

    fn in_full(
        &self,
        repository: &Repository,
        new: &[&Work],
        earlier: Earlier,
        ledger: &Ledger,
    ) -> Result<Gathered, Error> {
        let source = Digest::of(format!(
            "reflogs of {} for {}",
            repository.identity(),
            self.scope
        ));
        let stored = ledger.bookmarks(&[source])?.pop().flatten();
        let stored = bookmark::parse::<ReflogPosition>(stored.as_deref());
        let now = position(&repository.reflogs(Some(ENTRIES_TO_COMPARE))?);
        let first_new = new.first().map(|work| work.started.as_second());
        let places = Places::of(repository);
        let is_all_later = first_new.is_none_or(|first| first > now.0) && !may_commit(new);
        if self.commits.is_empty() && stored == Some(now) && is_all_later {
            return Ok(with_traces(
                repository,
                &places,
                new,
                new,
                Examined::default(),
            ));
        }

        let authored = self.commits.iter().map(|commit| commit.authored_at);
        let examined_until = stored.map_or(0, |(time, _)| time);
        let since = authored.chain(first_new).fold(examined_until, i64::min) - EDITS_WAIT;
        let earlier = earlier(Timestamp::from_second(since).unwrap_or_default());
        let work = in_order(earlier.iter().chain(new.iter().copied()));
        let first_work = work.first().map(|work| work.started.as_second());
        let since = first_work.map_or(since, |first| first.min(since));

        let reflogs = repository.reflogs(None)?;
        let mut commits = self.commits.to_vec();
        // Edits may have gone into commits that the reflogs have lost.
        let oldest = reflogs
            .iter()
            .filter_map(|it| Some(it.entries.first()?.at))
            .min();
        if let Some(first) = first_work.filter(|&first| oldest.is_none_or(|it| it >= first)) {
            let lost = repository.commits_since(first)?.into_iter();
            commits.splice(
                ..0,
                lost.filter(|it| oldest.is_none_or(|at| it.committed_at <= at)),
            );
        }
        let examination = Examination {
            repository,
            places: &places,
            reflogs: &reflogs,
            work: &work,
            since,
            commits,
        };
        let examined = examination.run(ledger)?;
        let asked = self.commits.iter().filter(|commit| !commit.is_merge());
        let unreadable = asked.filter(|commit| !examined.backings.contains_key(&commit.id));
        Ok(Gathered {
            bookmark: Some((source, bookmark::to_bytes(&now))),
            unreadable: unreadable.map(|commit| commit.id.clone()).collect(),
            ..with_traces(repository, &places, new, &work, examined)
        })
    }
}

/// What some work shows by itself. Unless it `has_time`, git's history is read only if it committed.
fn of_new_work(
    repository: &Repository,
    work: &[&Work],
    has_time: bool,
    ledger: &Ledger,
) -> Result<Gathered, Error> {
    let places = Places::of(repository);
    let examined = match work.first() {
        Some(first) if has_time || may_commit(work) => Examination {
            repository,
            places: &places,
            reflogs: &repository.reflogs((!has_time).then_some(ENTRIES_FOR_A_HOOK))?,
            work,
            since: first.started.as_second(),
            commits: Vec::new(),
        }
        .run(ledger)?,
        _ => Examined::default(),
    };
    Ok(with_traces(repository, &places, work, work, examined))
}

/// What was examined, and a trace of each new edit that still waits for a commit.
fn with_traces(
    repository: &Repository,
    places: &Places,
    new: &[&Work],
    examined_work: &[&Work],
    mut examined: Examined,
) -> Gathered {
    let settled = examined
        .settled
        .iter()
        .map(|&place| identity(examined_work[place]));
    let settled: HashSet<_> = settled.collect();
    let waiting = new.iter().filter(|work| !settled.contains(&identity(work)));
    let waiting: Vec<_> = waiting.copied().collect();
    let mut traces = traces::leave(repository, places, &waiting);
    // Each step of storing loads and saves the conversations that it touches.
    traces.sort_by(|a, b| a.conversation.as_str().cmp(b.conversation.as_str()));
    examined.events.extend(traces);
    Gathered {
        events: examined.events,
        examined: examined.backings.keys().map(ToString::to_string).collect(),
        ..Gathered::default()
    }
}

/// The conversations that the ledger shows to be behind a commit, or behind what it was rewritten from.
pub fn behind(
    repository: &Repository,
    ledger: &Ledger,
    commit: &ObjectId,
) -> Result<BTreeSet<Id>, Error> {
    let commits = repository.commits(std::slice::from_ref(commit))?;
    let examination = Examination {
        repository,
        places: &Places::of(repository),
        reflogs: &repository.reflogs(None)?,
        work: &[],
        since: commits.first().map_or(0, |it| it.authored_at),
        commits,
    };
    let examined = examination.run(ledger)?.backings.remove(commit);
    let stored = ledger.backings([commit.as_str()])?.into_values();
    let backings: Vec<_> = stored.chain(examined).collect();
    let claims = backings.iter().flat_map(conduct_ledger::Backing::claims);
    Ok(claims.map(|claim| claim.lineage.clone()).collect())
}

fn position(reflogs: &[Reflog]) -> ReflogPosition {
    let entries = reflogs.iter().flat_map(|reflog| &reflog.entries);
    let lines = entries
        .clone()
        .map(|it| format!("{} {}", it.at, it.commit.id));
    // Each worktree lists the reflogs in an order of its own.
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    let newest = entries.map(|entry| entry.at).max();
    (newest.unwrap_or_default(), Digest::of(lines.concat()))
}

fn may_commit(work: &[&Work]) -> bool {
    let mut commands = work.iter().filter_map(|work| GitCommand::of(work));
    commands.any(|command| command.may_commit())
}

/// One tool call may edit several files.
fn identity(work: &Work) -> ([u8; 16], Option<&OsStr>) {
    match &work.kind {
        WorkKind::Edit { path, .. } => (work.id.to_bytes(), Some(path.as_os_str())),
        WorkKind::Command { .. } => (work.id.to_bytes(), None),
    }
}

/// Oldest first, and each once: as last reported, in the conversation that had it first.
fn in_order<'a>(work: impl IntoIterator<Item = &'a Work>) -> Vec<&'a Work> {
    let (mut ordered, mut places) = (Vec::<&Work>::new(), HashMap::new());
    for work in work {
        let place = *places.entry(identity(work)).or_insert(ordered.len());
        match ordered.get_mut(place) {
            Some(first) if first.conversation == work.conversation => *first = work,
            Some(_) => {}
            None => ordered.push(work),
        }
    }
    ordered.sort_by_key(|work| work.started);
    ordered
}

/// The edits and the commands that have to do with commits, by the top of each worktree they were in.
fn by_worktree(work: &[Work]) -> BTreeMap<PathBuf, Vec<&Work>> {
    let (mut found, mut tops) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    for work in work {
        let folders: Vec<_> = match &work.kind {
            WorkKind::Edit { path, .. } => path.parent().map(Path::to_owned).into_iter().collect(),
            WorkKind::Command { .. } => GitCommand::of(work)
                .iter()
                .flat_map(GitCommand::folders)
                .collect(),
        };
        for folder in folders.into_iter().filter(|it| it.is_absolute()) {
            let top = tops.entry(folder.into_os_string());
            let top = top.or_insert_with_key(|folder| {
                let real = std::fs::canonicalize(folder).ok()?;
                real.ancestors()
                    .find(|it| it.join(".git").exists())
                    .map(Path::to_owned)
            });
            if let Some(top) = top {
                found.entry(top.clone()).or_default().push(work);
            }
        }
    }
    found
}
