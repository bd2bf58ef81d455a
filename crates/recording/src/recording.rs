//! One run: logs and events in, and into the ledger.

use std::collections::{HashMap, HashSet};
use std::fmt;

use conduct_agent_log::{Totals, Work};
use conduct_events::{ConversationId, Event, EventKind};
use conduct_git::Repository;
use conduct_ledger::{Ledger, WantedEvidence};
use conduct_record_model::{Digest, Id};
use conduct_substrate::LockfileHash;
use jiff::Timestamp;

use crate::checkouts::{NamedLockfile, Observer, Occasion, Visit};
use crate::error::Error;
use crate::log::Log;
use crate::logs::Logs;
use crate::pipeline::{self, ReadLog};
use crate::recorded::{Recorded, Unreadable};
use crate::visits::Visits;
use crate::{bookmark, commits, remainder};

/// Fewer events than this are not worth a transaction while more are being read.
const EVENTS_TO_A_STORE: usize = 4096;

/// What the user says that calls ran on.
#[derive(Clone, Debug)]
pub enum LockfileClaim {
    /// This file, where and since when it is known to have held.
    File(NamedLockfile),
    /// A lockfile with this hash, for every call.
    Hash(LockfileHash),
}

/// What one run is to store. Start from [`Recording::of`].
#[non_exhaustive]
pub struct Recording<'a> {
    /// The logs to read.
    pub logs: Logs,
    /// Events that were reported besides.
    pub events: Vec<Event>,
    /// The repository that the user is in.
    pub repository: Option<&'a Repository>,
    /// Commits of that repository to examine, whatever its reflogs say of them.
    pub commits: &'a [conduct_git::Commit],
    /// Why it runs. Only a hook has a reason of its own.
    pub occasion: Occasion,
    /// Where a hook's conversation is now, whether or not its log has anything new.
    pub visit: Option<(ConversationId, Visit)>,
    /// The one conversation to seal, mark and sign. The others in the input are only stored.
    pub chosen: Option<ConversationId>,
    /// The hash of the contract that seals the goal.
    pub contract: Option<Digest>,
    /// What the calls ran on.
    pub lockfiles: Vec<LockfileClaim>,
    /// Told how many bytes of logs were just read, and of how many in all.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl fmt::Debug for Recording<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Recording").finish_non_exhaustive()
    }
}

/// What the logs held besides their events. It is used once all of those are stored.
#[derive(Default)]
struct Remains {
    work: Vec<Work>,
    totals: Vec<Totals>,
    /// The time of each conversation's first call that was just read.
    first_calls: HashMap<ConversationId, Timestamp>,
    /// The keys of the conversations that the ledger lacked.
    new_lineages: HashSet<Id>,
    visits: Visits,
    bookmarks: bookmark::Entries,
    /// Every conversation of the input, read now or before, in order.
    conversations: Vec<ConversationId>,
}

impl Recording<'_> {
    /// A recording of these logs and nothing else.
    pub fn of(logs: Logs) -> Self {
        Self {
            logs,
            events: Vec::new(),
            repository: None,
            commits: &[],
            occasion: Occasion::Other,
            visit: None,
            chosen: None,
            contract: None,
            lockfiles: Vec::new(),
            progress: &|_, _| {},
        }
    }

    /// The conversation with this id or lineage key. A recorded one's key may lack its `cid:`.
    pub fn conversation(name: &str, ledger: &Ledger) -> Result<ConversationId, Error> {
        let (typed, key) = (
            ConversationId::new(name),
            ConversationId::new(&format!("cid:{name}")),
        );
        let is_key = !ledger.holds(&typed.lineage_key())? && ledger.holds(&key.lineage_key())?;
        Ok(if is_key { key } else { typed })
    }

    /// Stores it. If a named log or an event is bad, nothing is stored. Bookmarks are stored last,
    /// so the next run completes one that was killed.
    pub fn store(mut self, ledger: &mut Ledger) -> Result<Recorded, Error> {
        let mut recorded = Recorded {
            unreadable: std::mem::take(&mut self.logs.unreadable),
            unnamed_side_logs: std::mem::take(&mut self.logs.left_out),
            unconfirmed_commits: commits::complete_commits(&mut self.events, self.repository)?,
            ..Recorded::default()
        };
        self.logs.sort();
        let now = ledger.moment()?;
        // The chosen conversation may be one that was forgotten after its log was read.
        if self.chosen.is_none() {
            recorded.forgotten = self.logs.recall(ledger)?;
        }
        for log in &mut self.logs.each {
            log.bookmark.read_at = now;
        }
        let mut remains = self.store_events(ledger, &mut recorded)?;
        let conversations = self.chosen_of(&remains.conversations, &mut recorded);
        self.store_evidence(&mut remains, ledger, &mut recorded)?;

        if let Some(contract) = self.contract {
            for conversation in &conversations {
                ledger.seal(conversation, contract, Timestamp::now())?;
            }
        }
        // A log may do nothing but repeat another conversation, and two names may have become one.
        let keys: Vec<_> = conversations
            .iter()
            .map(ConversationId::lineage_key)
            .collect();
        let mut seen = HashSet::new();
        for lineage in ledger.resolve(&keys)?.into_iter().flatten() {
            if seen.insert(lineage.clone()) {
                recorded.new_conversations += usize::from(remains.new_lineages.contains(&lineage));
                recorded.marked += self.mark(&lineage, ledger)?;
                recorded.lineages.push(lineage);
            }
        }
        Ok(recorded)
    }

    fn store_events(
        &mut self,
        ledger: &mut Ledger,
        recorded: &mut Recorded,
    ) -> Result<Remains, Error> {
        let logs = &mut self.logs.each;
        let size = |log: &Log| {
            if log.has_changed() {
                log.stamp.length
            } else {
                0
            }
        };
        let total = logs.iter().map(size).sum();
        let read = |log: &mut Log| {
            (self.progress)(size(log), total);
            log.read_news(true)
        };
        // What can be refused is all read before any of it is stored.
        let can_refuse =
            !self.events.is_empty() || self.chosen.is_some() || logs.iter().any(|it| it.is_named);
        let least = if can_refuse {
            usize::MAX
        } else {
            EVENTS_TO_A_STORE
        };

        let mut remains = Remains::default();
        pipeline::run(logs, least, read, |logs| {
            let mut events = Vec::new();
            for log in logs {
                events.push(remains.take(log, recorded)?);
            }
            let reported = self
                .events
                .chunk_by(|a, b| a.conversation == b.conversation);
            remains
                .conversations
                .extend(reported.map(|run| run[0].conversation.clone()));
            if let Some(chosen) = &self.chosen {
                let key = chosen.lineage_key();
                if remains
                    .conversations
                    .iter()
                    .any(|it| it.lineage_key() == key)
                {
                    ledger.unforget(&key)?;
                } else if !ledger.holds(&key)? {
                    return Err(Error::UnknownConversation(chosen.as_str().into()));
                }
            }
            if events.iter().any(|it| !it.is_empty()) || !self.events.is_empty() {
                let stored = ledger.store(events.iter().flatten().chain(&self.events))?;
                recorded.calls_elsewhere += stored.calls_elsewhere;
                recorded.forgotten.extend(stored.forgotten);
                remains.new_lineages.extend(stored.new_lineages);
            }
            Ok(())
        })?;
        recorded.forgotten.sort();
        recorded.forgotten.dedup();
        Ok(remains)
    }

    /// Stores what git and the working folders show of the logs' work, and the bookmarks.
    fn store_evidence(
        &mut self,
        remains: &mut Remains,
        ledger: &mut Ledger,
        recorded: &mut Recorded,
    ) -> Result<(), Error> {
        let totals = std::mem::take(&mut remains.totals);
        let (mut events, kept) = remainder::settle(totals, &remains.first_calls, ledger)?;
        remains.bookmarks.extend(kept);

        let earlier = |time| self.logs.work_since(time);
        let has_any = !self.logs.is_empty() || !self.commits.is_empty();
        // Only a hook has a visit.
        let looks_back = has_any && self.visit.is_none();
        let gathering = commits::Gathering {
            repository: self.repository,
            new: &remains.work,
            earlier: looks_back.then_some(&earlier),
            scope: self.logs.scope(),
            commits: self.commits,
        };
        let gathered = gathering.run(ledger)?;
        // Storing can use its memory.
        remains.work = Vec::new();
        events.extend(gathered.events);
        remains.bookmarks.extend(gathered.bookmark);
        recorded.unreadable_commits = gathered.unreadable;
        recorded.unconfirmed_commits += gathered.unconfirmed;

        if let Some((conversation, visit)) = self.visit.take() {
            remains.visits.add(&conversation, visit);
        }
        let mut observer = Observer::new(self.occasion);
        for (conversation, visits) in &remains.visits.all {
            events.extend(observer.events(conversation, visits));
        }
        remains.bookmarks.append(&mut self.logs.verdicts);
        if !events.is_empty() || !remains.bookmarks.is_empty() {
            ledger.store_with_bookmarks(&events, &remains.bookmarks)?;
        }
        Ok(())
    }

    /// The conversations to seal, mark and sign, each once.
    fn chosen_of(&self, all: &[ConversationId], recorded: &mut Recorded) -> Vec<ConversationId> {
        let mut seen = HashSet::new();
        let all = all.iter().filter(|it| seen.insert(it.lineage_key()));
        let Some(chosen) = &self.chosen else {
            return all.cloned().collect();
        };
        let key = chosen.lineage_key();
        recorded.not_chosen = all.filter(|it| it.lineage_key() != key).count();
        vec![chosen.clone()]
    }

    fn mark(&self, lineage: &Id, ledger: &mut Ledger) -> Result<u64, Error> {
        let mut marked = 0;
        for claim in &self.lockfiles {
            let (hash, during) = match claim {
                LockfileClaim::File(file) => {
                    let found =
                        ledger.evidence(WantedEvidence::Of(std::slice::from_ref(lineage)))?;
                    let observations: Vec<_> = found.into_iter().map(|it| it.evidence).collect();
                    (file.hash, file.held_for(&observations))
                }
                LockfileClaim::Hash(hash) => (*hash, vec![Timestamp::MIN..=Timestamp::MAX]),
            };
            marked += ledger.mark_lockfile(lineage, hash, &during)? as u64;
        }
        Ok(marked)
    }
}

impl Remains {
    /// Keeps what is needed later of a log that has been read, and gives its new events.
    fn take(
        &mut self,
        (log, outcome): ReadLog<'_>,
        recorded: &mut Recorded,
    ) -> Result<Vec<Event>, Error> {
        let path = || log.path.clone();
        match outcome {
            Ok(()) => recorded.logs += 1,
            Err(source) if log.is_named => {
                return Err(Error::Log {
                    path: path(),
                    source,
                });
            }
            Err(cause) => {
                recorded.unreadable.push(Unreadable {
                    path: path(),
                    cause,
                });
                return Ok(Vec::new());
            }
        }
        self.conversations.extend(log.conversations());
        let Some(mut reading) = log.reading.take() else {
            return Ok(Vec::new());
        };
        let skipped = reading.skipped;
        if skipped.damaged_lines > 0 {
            recorded.first_damaged.get_or_insert_with(path);
        }
        if skipped.unread_tool_calls + skipped.unread_usage > 0 {
            recorded.first_drifted.get_or_insert_with(path);
        }
        recorded.skipped += skipped;
        for run in reading
            .events
            .chunk_by(|a, b| a.conversation == b.conversation)
        {
            let calls = run
                .iter()
                .filter(|it| matches!(it.kind, EventKind::Call(_)));
            if let Some(at) = calls.map(|it| it.at).min() {
                let first = self
                    .first_calls
                    .entry(run[0].conversation.clone())
                    .or_insert(at);
                *first = at.min(*first);
            }
        }
        self.visits.add_reading(&reading);
        self.work.append(&mut reading.work);
        self.totals.append(&mut reading.totals);
        self.bookmarks
            .extend(log.source.map(|it| (it, bookmark::to_bytes(&log.bookmark))));
        Ok(reading.events)
    }
}
