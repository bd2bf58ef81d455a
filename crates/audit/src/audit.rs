//! The audit from end to end.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use conduct_git::{ObjectId, Repository};
use conduct_ledger::Ledger;
use conduct_render::counted;
use conduct_substrate::LockfileHash;

use crate::error::Error;
use crate::evidence::{EvidenceSources, hash_of};
use crate::export::Exports;
use crate::files::{Files, Project};
use crate::history::{self, CommitRef, History};
use crate::judge::Judge;
use crate::published::{Published, PublishedPull};
use crate::reading::Screening;
use crate::recorded::LedgerFacts;
use crate::report::{Code, Conversation, Gap, Moment, Note, Report};
use crate::resolve::Lockfiles;
use crate::selection::Selection;
use crate::tally::{Scope, Tally};
use crate::verdicts::Verdicts;
use crate::watchlist::Watchlist;
use crate::{assemble, holdings};

/// What to look for, and where.
#[derive(Debug, Default)]
pub struct Audit {
    /// The packages. Without any, the calls that are affected are those that are selected.
    pub watchlist: Option<Watchlist>,
    /// Which calls to look at.
    pub selection: Selection,
    /// Where lockfiles and bundles are.
    pub projects: Vec<Project>,
    /// More lockfiles, under any name.
    pub lockfiles: Vec<PathBuf>,
    /// Calls besides those of the ledger.
    pub exports: Exports,
    /// What the agents' logs hold beyond the ledger.
    pub unrecorded: Vec<UnrecordedCalls>,
    /// How many logs could not be read to tell that.
    pub unreadable_logs: u64,
    /// Whether the report keeps each call, for [`Report::write_csv`].
    pub keep_checkpoints: bool,
}

/// The calls of a conversation that are in a log and not in the ledger.
#[derive(Clone, Debug)]
pub struct UnrecordedCalls {
    /// The conversation.
    pub lineage_key: String,
    /// How many there are.
    pub calls: u64,
    /// The time of the last.
    pub last: Moment,
}

impl Audit {
    /// Runs it. `progress` is called after each lockfile version, with how many there are.
    pub fn run(
        &self,
        ledger: Option<&Ledger>,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Report, Error> {
        let (files, pulls, tally) = self.gather(ledger)?;
        let stacks: Vec<_> = tally.substrates.iter().map(|it| &it.stack).collect();
        let hints = self.selection.hints(&stacks)?;

        let watchlist = self.watchlist.as_ref();
        let histories = &files.histories[..];
        let commits = watchlist.map(|_| commits(&tally, &pulls, histories));
        let commits = commits.unwrap_or_default();
        let lockfiles = Lockfiles::read(
            &files.lockfiles,
            &holdings::versions(histories, &commits),
            &self.hashes(&tally),
            watchlist,
            || progress(files.lockfiles.len()),
        )?;
        let no_ecosystems = BTreeSet::new();
        let sources = EvidenceSources {
            ecosystems: watchlist.map_or(&no_ecosystems, Watchlist::ecosystems),
            histories,
            holdings: holdings::of(histories, &commits, &lockfiles),
            lockfiles: &lockfiles,
        };
        let verdicts = Verdicts::new(&tally.conversations, &pulls, &sources);
        let judge = Judge {
            watchlist,
            selection: &self.selection,
            lockfiles: &lockfiles,
        };
        let judged = judge.sort(&tally.substrates, &verdicts);
        let never_locked = self.never_locked(&lockfiles, &tally);
        let gaps = self.exports.gaps().chain(self.gaps_in_logs()).collect();
        let since = self.selection.since;
        let mut report = assemble::report(tally, judged, pulls, verdicts, gaps, since);

        if report.substrates.is_empty() && report.gaps.is_empty() {
            return Err(match report.not_selected {
                0 if report.conversations.is_empty() => Error::NoCalls,
                calls => Error::NothingSelected { calls, hints },
            });
        }
        let notes = hints.into_iter().map(Note::NotRecorded).chain(never_locked);
        let notes: Vec<_> = notes
            .chain(self.search_notes(&files, &lockfiles, &report))
            .collect();
        report.notes.extend(notes);
        Ok(report)
    }

    fn gather(
        &self,
        ledger: Option<&Ledger>,
    ) -> Result<(Files<'_>, Vec<PublishedPull>, Tally<'_>), Error> {
        let inventory = ledger.map(Ledger::inventory).transpose()?;
        let recorded = ledger.zip(inventory.as_ref());
        let recorded = recorded.map(|(ledger, inventory)| LedgerFacts::all(ledger, inventory));
        let recorded = recorded.transpose()?.unwrap_or_default();
        let commits: HashSet<_> = recorded.iter().flat_map(LedgerFacts::commit_ids).collect();
        let commits: Vec<_> = commits.into_iter().filter_map(ObjectId::parse).collect();
        let files = Files::find(&self.projects, &self.lockfiles, &commits)?;
        let Published { pulls, lineages } = Published::read(&files)?;
        let scope = Scope {
            selection: &self.selection,
            is_filter: self.watchlist.is_some(),
            keeps_rows: self.keep_checkpoints,
        };
        let tally = Tally::new(scope, inventory.as_ref(), recorded, &self.exports, lineages)?;
        Ok((files, pulls, tally))
    }

    /// Those of the selected calls, and of the lockfiles in checkouts, whichever conversation saw them.
    fn hashes(&self, tally: &Tally) -> HashSet<LockfileHash> {
        let in_use = tally.substrates.iter().filter(|it| !it.parts.is_empty());
        let observations = (tally.conversations.iter())
            .flat_map(|it| &it.recorded)
            .flat_map(|it| &it.observations);
        let seen = observations
            .flat_map(|it| &it.checkout)
            .flat_map(|it| &it.lockfiles);
        let asked = self.watchlist.as_ref().map(Watchlist::ecosystems);
        let seen =
            seen.filter(|it| asked.is_some_and(|asked| asked.contains(&it.format.ecosystem())));
        in_use
            .flat_map(|it| it.stack.hashes())
            .chain(seen.map(hash_of))
            .collect()
    }

    fn gaps_in_logs(&self) -> impl Iterator<Item = Gap> {
        let since = self.selection.since;
        let recent = self
            .unrecorded
            .iter()
            .filter(move |it| since.is_none_or(|since| since <= it.last));
        let gaps = recent.map(|unrecorded| {
            let cause =
                Code::NotRecorded.because("an agent's log holds calls that are not recorded yet");
            Gap {
                conversation: Some(Arc::new(Conversation {
                    lineage_key: Some(unrecorded.lineage_key.clone()),
                    ..Conversation::default()
                })),
                ..Gap::unknown(cause, unrecorded.calls)
            }
        });
        let unreadable = (self.unreadable_logs > 0).then(|| {
            let logs = counted(self.unreadable_logs, "log");
            Gap::unknown(
                Code::NotRecorded.because(format!("{logs} of agents cannot be read")),
                0,
            )
        });
        gaps.chain(unreadable)
    }

    /// A slip in a package's name would read as good news.
    fn never_locked(&self, lockfiles: &Lockfiles, tally: &Tally) -> Vec<Note> {
        let Some(watchlist) = &self.watchlist else {
            return Vec::new();
        };
        let read = lockfiles
            .by_version
            .values()
            .filter(|it| it.reading.is_read);
        let sdks: HashSet<_> = tally
            .substrates
            .iter()
            .flat_map(|it| it.stack.sdks())
            .collect();
        let as_sdks = Screening::of_sdks(sdks, watchlist).named;
        let locked = read.clone().flat_map(|it| it.reading.named.clone());
        let found: BTreeSet<_> = locked.chain(as_sdks).collect();
        let notes = watchlist
            .named()
            .difference(&found)
            .map(|(ecosystem, name)| {
                let own = read
                    .clone()
                    .filter(|it| it.reading.ecosystem == Some(*ecosystem));
                Note::NeverLocked {
                    ecosystem: *ecosystem,
                    name: name.clone(),
                    lockfiles: own.map(|it| it.hash).collect::<HashSet<_>>().len() as u64,
                }
            });
        notes.collect()
    }

    fn search_notes(&self, files: &Files, lockfiles: &Lockfiles, report: &Report) -> Vec<Note> {
        let first_named = files.lockfiles.len() - self.lockfiles.len();
        let is_used = |i| {
            lockfiles
                .by_version
                .get(&i)
                .is_some_and(|it| it.has_wanted_hash)
        };
        let unused = (first_named..)
            .zip(&self.lockfiles)
            .filter(|&(i, _)| !is_used(i));
        let mut notes: Vec<_> = unused
            .map(|(_, path)| Note::UnusedLockfile(path.clone()))
            .collect();
        let mut causes = report.substrates.iter().flat_map(|it| &it.causes);
        let lacks_some =
            causes.any(|it| matches!(it.cause, Code::LockfileNotFound | Code::CommitNotFound));
        if lacks_some || !report.gaps.is_empty() {
            let is_shallow =
                |it: &&Project| it.repository.as_ref().is_some_and(Repository::is_shallow);
            let shallow = self.projects.iter().filter(is_shallow);
            notes.extend(shallow.map(|project| Note::Shallow(project.dir.clone())));
        }
        notes.extend(lacks_some.then_some(Note::NotFound));
        notes
    }
}

/// The commits whose lockfiles can bear on the answer.
fn commits(tally: &Tally, pulls: &[PublishedPull], histories: &[History]) -> HashSet<CommitRef> {
    let recorded = tally.conversations.iter().filter(|it| it.matters());
    let ids = recorded
        .flat_map(|it| &it.recorded)
        .flat_map(LedgerFacts::commit_ids);
    let ids: HashSet<_> = ids.collect();
    let mut commits: HashSet<_> = ids
        .into_iter()
        .filter_map(|id| history::find(histories, id))
        .collect();
    for pull in pulls {
        commits.extend(pull.found(histories).map(|(_, commit)| commit));
        commits.extend(&pull.landed);
        commits.extend(pull.bases(histories));
    }
    commits
}
