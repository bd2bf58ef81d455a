//! Storing events, in transactions short enough for other writers not to notice.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use conduct_events::{ConversationId, Event, EventId, EventKind};
use conduct_record_model::{Digest, Id};
use jiff::{SignedDuration, Timestamp};

use crate::applying::{Stored, apply, conflict};
use crate::bookmarks;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::rows::note::{Note, NoteId, NoteRow};
use crate::rules::reports::Reports;
use crate::rules::{self, Effect};
use crate::session::Session;
use crate::store::tables::NOTES;
use crate::store::{Access, Select};

/// A waiting writer gets its turn after this many events, which take some ten milliseconds.
pub const STEP: usize = 2048;

/// While nobody waits, steps share a transaction: a commit rewrites much of the index of ids.
const LONGEST_TRANSACTION: Duration = Duration::from_millis(250);

impl Ledger {
    /// Stores `events`. Once this returns, they survive the process being killed.
    ///
    /// If one conflicts with another, none is stored. Many are stored a part at a time, so after a
    /// kill or any other error, store them again.
    pub fn store<'e>(&mut self, events: impl IntoIterator<Item = &'e Event>) -> Result<Stored> {
        self.store_with_bookmarks(events, &[])
    }

    /// [`store`](Self::store), and with the last of the events, how far their sources were read.
    /// A source is a hash, such as that of a log's path; its bookmark holds no content.
    pub fn store_with_bookmarks<'e>(
        &mut self,
        events: impl IntoIterator<Item = &'e Event>,
        bookmarks: &[(Digest, Vec<u8>)],
    ) -> Result<Stored> {
        let events = Vec::from_iter(events);
        if events.len() > STEP {
            self.read(|session| refuse_conflicts(session, notes_to_compare(&events)))?;
        }
        let (mut stored, mut rest) = (Stored::default(), &events[..]);
        let mut is_done = events.is_empty() && bookmarks.is_empty();
        while !is_done {
            let more;
            (more, rest) = self.write(Access::Write, |session| {
                let (start, mut more, mut rest) = (Instant::now(), Stored::default(), rest);
                loop {
                    let step;
                    (step, rest) = rest.split_at(rest.len().min(STEP));
                    more.add(apply(
                        session,
                        &Reports::of(step, session.me, &self.prices),
                    )?);
                    if rest.is_empty() {
                        break bookmarks::set(session, bookmarks).map(|()| (more, rest));
                    } else if start.elapsed() > LONGEST_TRANSACTION || session.store.is_awaited() {
                        break Ok((more, rest));
                    }
                }
            })?;
            stored.add(more);
            is_done = rest.is_empty();
        }
        if events.len() > STEP {
            // A later step may have joined a conversation that an earlier one named.
            stored = stored.without_repeats();
            stored.lineages = self
                .resolve(&stored.lineages)?
                .into_iter()
                .flatten()
                .collect();
            let held: HashSet<_> = stored.lineages.iter().collect();
            stored.new_lineages.retain(|key| held.contains(key));
        }
        Ok(stored.without_repeats())
    }

    /// What this client last stored for each source.
    pub fn bookmarks(&self, sources: &[Digest]) -> Result<Vec<Option<Vec<u8>>>> {
        self.read(|session| bookmarks::get(session, sources))
    }

    /// Seals a conversation's goal with a contract's hash. It follows every seal so far, whatever
    /// the clock says.
    pub fn seal(
        &mut self,
        conversation: &ConversationId,
        contract: Digest,
        now: Timestamp,
    ) -> Result<Stored> {
        self.write(Access::Write, |session| {
            let number = session.find_held(&mut session.rows(), &conversation.lineage_key())?;
            let notes = session.all(
                &Select::from(&NOTES).by("conversation", number),
                NoteRow::read,
            )?;
            let seals = notes
                .iter()
                .filter(|it| matches!(it.1.note, Note::GoalSeal(_)));
            let after =
                |at: Timestamp| at.checked_add(SignedDuration::from_micros(1)).unwrap_or(at);
            let at = seals.map(|it| after(it.1.at)).fold(now, Timestamp::max);
            let seal = Event {
                conversation: conversation.clone(),
                id: EventId::within(conversation, &format!("seal {at} {contract}")),
                at,
                kind: EventKind::GoalSeal(contract),
            };
            apply(session, &Reports::of(&[&seal], session.me, &self.prices))
        })
    }
}

/// A note with its id, its time and its conversation's key.
type ReportedNote = (NoteId, Timestamp, Note, Id);

fn notes_to_compare(events: &[&Event]) -> Vec<ReportedNote> {
    // The other kinds say nothing that could differ.
    let has_value = |it: &Note| !matches!(it, Note::PersonMessage | Note::Compaction);
    let reported = |event: &&Event| {
        let note = Note::of(&event.kind).filter(has_value)?;
        Some((
            note.id(event.id.to_bytes()),
            event.at,
            note,
            event.conversation.lineage_key(),
        ))
    };
    events.iter().filter_map(reported).collect()
}

/// Finds what would stop a later step, before the first is stored.
pub fn refuse_conflicts(session: &mut Session<'_>, notes: Vec<ReportedNote>) -> Result<()> {
    let mut rows = session.rows();
    session.load_notes(
        &mut rows,
        &Select::from(&NOTES).by("id", notes.iter().map(|it| it.0)),
    )?;
    rows.next_number = i64::MIN;
    for (id, at, note, lineage) in notes {
        if rules::add_note(&mut rows, 0, id, at, &note) == Effect::Conflict {
            return Err(conflict(&note, lineage, at));
        }
    }
    Ok(())
}
