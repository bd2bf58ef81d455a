//! From one repository's history and some work to the backing of each commit.

use std::collections::{HashMap, HashSet};

use conduct_agent_log::Work;
use conduct_events::{Behind, ConversationId, Event, EventId, EventKind};
use conduct_git::{Commit, ObjectId, Reflog, Repository};
use conduct_ledger::{Backing, Ledger};

use super::changes::Changes;
use super::history::{History, Reset, StepKind};
use super::judge::Judge;
use super::known::Known;
use super::makers::{self, GitCommand};
use super::places::Places;
use super::sources::{Copied, Sources};
use super::traces::Traces;
use super::writers::{self, Action, Turn};
use crate::error::Error;

/// Of a reset that undoes more commits than this, the older ones are not followed.
const MOST_UNDONE: usize = 250;

/// What to examine.
pub(super) struct Examination<'a> {
    pub repository: &'a Repository,
    pub places: &'a Places,
    pub reflogs: &'a [Reflog],
    /// Oldest first.
    pub work: &'a [&'a Work],
    /// What the reflogs have from this Unix time on, and these commits whatever the reflogs have.
    pub since: i64,
    pub commits: Vec<Commit>,
}

#[derive(Default)]
pub(super) struct Examined {
    pub backings: HashMap<ObjectId, Backing>,
    /// What the ledger lacks of those.
    pub events: Vec<Event>,
    /// The places in the work of the edits that no longer wait for a commit.
    pub settled: HashSet<usize>,
}

type Undone = Vec<(Reset, Vec<ObjectId>)>;

impl Examination<'_> {
    pub(super) fn run(mut self, ledger: &Ledger) -> Result<Examined, Error> {
        let (repository, places, work) = (self.repository, self.places, self.work);
        let commands: Vec<_> = work.iter().filter_map(|it| GitCommand::of(it)).collect();
        let (history, undone) = self.history(&commands)?;
        let steps = &history.steps[..];
        let changes = Changes::of_each(repository, steps)?;
        let known = Known::load(ledger, repository, steps, &changes)?;
        let sources = Sources::new(steps, &changes, &known);

        let is_work = |place: usize| {
            changes[place]
                .as_ref()
                .is_some_and(|it| !it.is_only_a_bundle())
        };
        let makers = makers::find(steps, is_work, &commands, repository, places);
        let copies = (0..steps.len()).filter(|place| match steps[*place].kind {
            StepKind::Pick | StepKind::Resolved | StepKind::Foreign => true,
            StepKind::Unlogged => !makers.contains_key(place),
            StepKind::Fresh
            | StepKind::Revert
            | StepKind::Amend(_)
            | StepKind::Fold(_)
            | StepKind::Merge => false,
        });
        let copies = copies.filter_map(|place| Some((place, sources.copied(place)?)));
        let copies: HashMap<_, _> = copies.collect();

        let files = changes
            .iter()
            .flatten()
            .flat_map(|it| it.own.iter().chain(it.brought()));
        let names: HashSet<_> = files.map(|file| file.path.as_str()).collect();
        let edits = writers::edits(work, places, &names);
        let mut traces = Traces::load(ledger, repository, &names, work, history.since)?;
        let turns = turns(&history, &changes, &undone, &copies, &sources);
        let accounts = writers::find(repository, places, &turns, &edits, &mut traces)?;

        let judge = Judge {
            repository,
            steps,
            changes: &changes,
            known: &known,
            sources: &sources,
            work,
            edits: &edits,
            traces: &traces,
            copies,
            makers,
            accounts: accounts.of_step,
        };
        let backings = judge.backings()?;
        let events = steps.iter().zip(&changes).flat_map(|(step, own)| {
            let id = &step.commit.id;
            let found = backings.get(id).zip(own.as_ref());
            found
                .map(|(backing, own)| news(id, own, backing, &known))
                .unwrap_or_default()
        });
        Ok(Examined {
            events: events.collect(),
            backings,
            settled: accounts.settled,
        })
    }

    /// The history, with every commit that the log names or that one of its steps starts from.
    fn history(&mut self, commands: &[GitCommand]) -> Result<(History, Undone), Error> {
        let (repository, mut commits) = (self.repository, std::mem::take(&mut self.commits));
        let first = History::read(self.reflogs, self.since, commits.clone());
        let has: HashSet<_> = first.steps.iter().map(|it| &it.commit.id).collect();
        let mut sorted: Vec<_> = has.iter().map(|it| it.as_str()).collect();
        sorted.sort_unstable();
        let is_there = |id: &str| {
            let next = sorted.get(sorted.partition_point(|it| *it < id));
            next.is_some_and(|it| it.starts_with(id))
        };
        let named = commands.iter().flat_map(GitCommand::ids);
        let named: Vec<_> = named.filter(|id| !is_there(id)).collect();
        let mut wanted = match named[..] {
            [] => Vec::new(),
            _ => repository
                .expand_ids(&named)?
                .into_iter()
                .flatten()
                .collect(),
        };
        let replaced = first.steps.iter().filter_map(|step| step.replaced());
        wanted.extend(replaced.filter(|it| !has.contains(it)).cloned());
        commits.extend(repository.commits(&wanted)?);

        let mut undone = HashMap::new();
        for reset in &first.resets {
            if !commands.iter().any(|it| it.discards_at(reset.second)) {
                // The old commits may have been pruned.
                let mut range = repository.range(&reset.to, &reset.from).unwrap_or_default();
                range.drain(..range.len().saturating_sub(MOST_UNDONE));
                let ids: Vec<_> = range.iter().map(|it| it.id.clone()).collect();
                undone.insert((&reset.from, &reset.to, reset.second), ids);
                commits.extend(range);
            }
        }
        let history = History::read(self.reflogs, self.since, commits);
        let undone = history.resets.iter().filter_map(|reset| {
            let ids = undone.get(&(&reset.from, &reset.to, reset.second))?;
            Some((reset.clone(), ids.clone()))
        });
        let undone = undone.collect();
        Ok((history, undone))
    }
}

/// Each time that files were committed or a commit was undone, in order.
fn turns<'a>(
    history: &'a History,
    changes: &'a [Option<Changes>],
    undone: &'a Undone,
    copies: &HashMap<usize, Copied>,
    sources: &Sources<'a>,
) -> Vec<Turn<'a>> {
    let (mut turns, mut undone) = (Vec::new(), undone.iter().peekable());
    for (place, (step, own)) in history.steps.iter().zip(changes).enumerate() {
        while let Some((reset, commits)) = undone.next_if(|it| it.0.before_step <= place) {
            turns.extend(commits.iter().filter_map(|commit| {
                Some(Turn {
                    action: Action::Undo(commit),
                    files: &sources.changes_of(commit)?.own,
                    second: reset.second,
                    worktree: reset.worktree.as_deref(),
                })
            }));
        }
        let action = match (&step.kind, copies.get(&place)) {
            // Whatever a conflict's edits left waiting is used up too.
            (StepKind::Resolved, _)
            | (
                StepKind::Fresh | StepKind::Revert | StepKind::Amend(_) | StepKind::Unlogged,
                None,
            ) => Action::Commit(place),
            (StepKind::Pick, None) => Action::Import(place),
            _ => continue,
        };
        turns.extend(own.as_ref().map(|own| Turn {
            action,
            files: own.brought(),
            second: step.second,
            worktree: step.worktree.as_deref(),
        }));
    }
    turns
}

/// An event for each claim to a commit that the ledger does not have with the commit's marks.
fn news(commit: &ObjectId, own: &Changes, backing: &Backing, known: &Known) -> Vec<Event> {
    let stored = known.backing(commit).filter(|it| !it.is_only_reported());
    let stored: Vec<_> = stored.into_iter().flat_map(Backing::all_claims).collect();
    let new = backing.all_claims().filter(|claim| !stored.contains(claim));
    let events = new.filter_map(|claim| {
        let behind = Behind {
            sha: commit.as_str().parse().ok()?,
            origin: claim.origin.clone(),
            role: claim.role,
            is_whole: claim.is_whole,
            marks: own.marks.clone(),
        };
        Some(Event {
            conversation: ConversationId::new(claim.lineage.as_str()),
            id: EventId::global(commit.as_str()),
            at: claim.at,
            kind: EventKind::Behind(Box::new(behind)),
        })
    });
    events.collect()
}
