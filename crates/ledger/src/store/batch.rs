//! Storing events, all of them or none.

use std::sync::mpsc;
use std::thread;

use conduct_events::{Call, Commit, Conversation, Event, EventId, EventKind, Prices};
use conduct_record_model::{ActTuple, Digest, Id, ToolName};
use conduct_substrate::LockfileHash;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, Transaction};

use super::calls::{self, Calls, Place};
use super::facts::Note;
use super::named::NamedLineages;
use super::{Ledger, begin};
use crate::Error;

/// Fewer events than this are priced sooner than a thread starts.
const WORTH_A_THREAD: usize = 64;

/// Events on their way into the ledger. It holds the write lock, and stores nothing unless it is
/// committed. After an error, drop it.
#[derive(Debug)]
pub struct Batch<'a> {
    transaction: Transaction<'a>,
    calls: Calls<'a>,
    prices: &'a Prices,
    named: NamedLineages,
    stored: Stored,
}

/// What a batch came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stored {
    /// The keys of the lineages that its events name and the ledger holds, in order of mention.
    pub lineages: Vec<Id>,
    /// Events that were new.
    pub added: usize,
    /// Events that added to what was known of a call or a commit.
    pub updated: usize,
    /// Events that changed nothing.
    pub repeated: usize,
    /// Of the calls that were not new, those that count in another conversation.
    pub calls_elsewhere: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Added,
    Updated,
    Repeated,
}

impl Effect {
    fn added_if(rows: usize) -> Self {
        if rows > 0 {
            Self::Added
        } else {
            Self::Repeated
        }
    }
}

impl Ledger {
    /// Stores all of `events` or none. Once this returns, they survive the process being killed.
    pub fn store<'e>(
        &mut self,
        events: impl IntoIterator<Item = &'e Event>,
    ) -> Result<Stored, Error> {
        let mut batch = self.batch()?;
        batch.add_all(events)?;
        batch.commit()
    }

    /// Stores events and, with them, how far their sources have been read.
    pub fn store_with_bookmarks<'e>(
        &mut self,
        events: impl IntoIterator<Item = &'e Event>,
        bookmarks: &[(Digest, Vec<u8>)],
    ) -> Result<Stored, Error> {
        let mut batch = self.batch()?;
        batch.add_all(events)?;
        for (source, position) in bookmarks {
            batch.set_read_position(source, position)?;
        }
        batch.commit()
    }

    /// What was last stored for each source.
    pub fn bookmarks(&self, sources: &[Digest]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        sources.iter().map(|it| self.read_position(it)).collect()
    }

    /// Starts a batch, for events that come bit by bit. It waits for any other writer.
    pub fn batch(&mut self) -> Result<Batch<'_>, Error> {
        Ok(Batch {
            transaction: begin(&mut self.connection)?,
            calls: Calls::new(&self.prices),
            prices: &self.prices,
            named: NamedLineages::default(),
            stored: Stored::default(),
        })
    }

    /// What [`Batch::set_read_position`] last stored for `source`.
    pub fn read_position(&self, source: &Digest) -> Result<Option<Vec<u8>>, Error> {
        let select = "SELECT position FROM read_positions WHERE source = ?";
        let mut select = self.connection.prepare_cached(select)?;
        Ok(select
            .query_one([source.as_bytes()], |row| row.get(0))
            .optional()?)
    }
}

impl Batch<'_> {
    /// Adds one event.
    pub fn add(&mut self, event: &Event) -> Result<(), Error> {
        let prices = self.prices;
        self.add_priced(event, || prices.of_event(event))
    }

    /// Adds events in order. For many, this is faster: a second thread prices them meanwhile.
    pub fn add_all<'e>(
        &mut self,
        events: impl IntoIterator<Item = &'e Event>,
    ) -> Result<(), Error> {
        let (events, prices) = (&Vec::from_iter(events), self.prices);
        if events.len() < WORTH_A_THREAD {
            return events.iter().try_for_each(|event| self.add(event));
        }
        thread::scope(|scope| {
            let (send, costs) = mpsc::channel();
            scope.spawn(move || {
                events
                    .iter()
                    .try_for_each(|it| send.send(prices.of_event(it)))
            });
            let mut pairs = events.iter().zip(costs);
            pairs.try_for_each(|(event, cost)| self.add_priced(event, || cost))
        })
    }

    fn add_priced(
        &mut self,
        event: &Event,
        cost: impl FnOnce() -> Option<u64>,
    ) -> Result<(), Error> {
        let named = self.named.place(&self.transaction, &event.conversation)?;
        let effect = match &event.kind {
            EventKind::Call(call) => self.add_call(named, event, call, cost)?,
            EventKind::Act(act) => self.add_act(named, event, act)?,
            EventKind::Commit(commit) => self.add_commit(named, event, commit)?,
            &EventKind::GoalSeal(contract) => self.add_note(named, event, Note::Seal(contract))?,
            &EventKind::GoalVerdict { on_goal } => {
                self.add_note(named, event, Note::Verdict(on_goal))?
            }
            &EventKind::Billing(billing) => self.add_note(named, event, Note::Billing(billing))?,
            EventKind::Checkout(_) | EventKind::Behind(_) | EventKind::EditTrace(_) => {
                Effect::Repeated
            }
            EventKind::PersonMessage => self.add_note(named, event, Note::PersonMessage)?,
            EventKind::Compaction => self.add_note(named, event, Note::Compaction)?,
        };
        self.named[named].changed |= effect != Effect::Repeated;
        match effect {
            Effect::Added => self.stored.added += 1,
            Effect::Updated => self.stored.updated += 1,
            Effect::Repeated => self.stored.repeated += 1,
        }
        Ok(())
    }

    /// The conversation that a call counts in, if it is stored or in this batch.
    pub fn conversation_of(&self, call: EventId) -> Result<Option<Conversation>, Error> {
        let Place::Taken(stored, _) = calls::place(&self.transaction, call, None)? else {
            return Ok(None);
        };
        let select = "SELECT conversation FROM lineages WHERE id = ?";
        let read = |row: &Row<'_>| Ok(Conversation::new(row.get_ref(0)?.as_str()?));
        Ok(Some(
            self.transaction
                .prepare_cached(select)?
                .query_one([stored.lineage], read)?,
        ))
    }

    /// Gives `hash` to each call of a lineage that has none and, with `since`, was made after that
    /// time. It tells how many that was. A hash that is recorded already never changes.
    pub fn mark_lockfile(
        &mut self,
        lineage: &Id,
        hash: LockfileHash,
        since: Option<Timestamp>,
    ) -> Result<usize, Error> {
        let since = since.unwrap_or(Timestamp::MIN);
        Ok(self
            .calls
            .mark_lockfile(&self.transaction, lineage, hash, since)?)
    }

    /// Notes how far a source of events has been read, so that the note and the events are stored
    /// together. `source` is a hash, such as that of a log's path; `position` holds no content.
    pub fn set_read_position(&mut self, source: &Digest, position: &[u8]) -> Result<(), Error> {
        let set = "INSERT OR REPLACE INTO read_positions VALUES (?, ?)";
        self.transaction
            .prepare_cached(set)?
            .execute((source.as_bytes(), position))?;
        Ok(())
    }

    /// Stores it all. Once this returns, it survives the process being killed.
    pub fn commit(mut self) -> Result<Stored, Error> {
        self.stored.lineages = self.named.finish(&self.transaction)?;
        self.transaction.commit()?;
        Ok(self.stored)
    }

    fn add_call(
        &mut self,
        named: usize,
        event: &Event,
        call: &Call,
        cost: impl FnOnce() -> Option<u64>,
    ) -> Result<Effect, Error> {
        self.named[named].reports_messages |= call.reports_messages;
        let mut place = calls::place(&self.transaction, event.id, call.checkpoint_id)?;
        if call.lacks_response_id && matches!(place, Place::Free(_)) {
            let lineage = self.named[named].lineage;
            let twin = calls::twin(&self.transaction, event.id, lineage, &call.tokens)?;
            place = twin.map_or(place, |stored| Place::Taken(stored, None));
        }
        match place {
            Place::Free(ids) => {
                let lineage = self.named[named].row(&self.transaction)?;
                self.calls
                    .insert(&self.transaction, ids, lineage, event.at, call, cost())?;
                Ok(Effect::Added)
            }
            Place::Taken(stored, alias) => {
                let is_elsewhere = self.named[named].lineage != Some(stored.lineage);
                self.stored.calls_elsewhere += usize::from(is_elsewhere);
                if !self.calls.merge(&self.transaction, &stored, alias, call)? {
                    return Ok(Effect::Repeated);
                }
                let mark = "UPDATE lineages SET changed = 1 WHERE id = ? AND NOT changed";
                self.transaction
                    .prepare_cached(mark)?
                    .execute([stored.lineage])?;
                Ok(Effect::Updated)
            }
        }
    }

    fn add_act(&mut self, named: usize, event: &Event, act: &ActTuple) -> Result<Effect, Error> {
        // A log that was cut may lack the tool's name.
        let agrees = "SELECT mode = ? AND verdict = ? AND ifnull(tool_name = ?, TRUE)
                      FROM acts WHERE id = ?";
        let tool = act.tool_name.as_ref().map(ToolName::as_str);
        let key = (
            act.mode.as_str(),
            act.verdict.as_str(),
            tool,
            event.id.to_bytes(),
        );
        if self.repeats("act", event, agrees, key)? {
            return Ok(Effect::Repeated);
        }
        let row = (
            event.id.to_bytes(),
            self.named[named].row(&self.transaction)?,
            event.at.as_microsecond(),
            act.decision_ref.as_bytes(),
            act.mode.as_str(),
            act.verdict.as_str(),
            tool,
            act.tool_withheld && act.tool_name.is_none(),
        );
        self.insert(
            "INSERT OR FAIL INTO acts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            row,
        )
    }

    fn add_note(&mut self, named: usize, event: &Event, note: Note) -> Result<Effect, Error> {
        let (kind, value) = note.to_row();
        let agrees = "SELECT value IS ? FROM events WHERE id = ? AND kind = ?";
        if self.repeats(kind, event, agrees, (&value, event.id.to_bytes(), kind))? {
            return Ok(Effect::Repeated);
        }
        let row = (
            event.id.to_bytes(),
            kind,
            self.named[named].row(&self.transaction)?,
            event.at.as_microsecond(),
            value,
        );
        self.insert(
            "INSERT OR FAIL INTO events VALUES (NULL, ?, ?, ?, ?, ?)",
            row,
        )
    }

    fn add_commit(
        &mut self,
        named: usize,
        event: &Event,
        commit: &Commit,
    ) -> Result<Effect, Error> {
        let (lineage, sha) = (
            self.named[named].row(&self.transaction)?,
            commit.sha.as_str(),
        );
        let repository = commit.repository.as_ref().map(Digest::as_bytes);
        let patch_id = commit.patch_id.as_ref().map(Digest::as_bytes);
        let add_patch_id = "UPDATE commits SET patch_id = ?1
             WHERE lineage = ? AND sha = ? AND repository IS ? AND patch_id IS NULL AND ?1 NOT NULL";
        let row = (patch_id, lineage, sha, repository);
        if self
            .transaction
            .prepare_cached(add_patch_id)?
            .execute(row)?
            > 0
        {
            return Ok(Effect::Updated);
        }
        let row = (
            lineage,
            event.at.as_microsecond(),
            repository,
            sha,
            patch_id,
        );
        self.insert(
            "INSERT OR IGNORE INTO commits VALUES (NULL, ?, ?, ?, ?, ?)",
            row,
        )
    }

    /// Whether the event is stored already. `agrees` selects whether the one with its id says the
    /// same.
    fn repeats(
        &self,
        kind: &'static str,
        event: &Event,
        agrees: &str,
        key: impl rusqlite::Params,
    ) -> Result<bool, Error> {
        let mut select = self.transaction.prepare_cached(agrees)?;
        match select.query_row(key, |row| row.get(0)).optional()? {
            Some(false) => Err(Error::Conflict {
                kind,
                lineage: event.conversation.lineage_key(),
                at: event.at,
            }),
            found => Ok(found.is_some()),
        }
    }

    fn insert(&self, insert: &str, row: impl rusqlite::Params) -> Result<Effect, Error> {
        let rows = self.transaction.prepare_cached(insert)?.execute(row)?;
        Ok(Effect::added_if(rows))
    }
}
