//! Storing events, in transactions short enough for other writers not to notice.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use conduct_events::{ConversationId, Event, EventId, EventKind};
use conduct_record_model::{Digest, Id};
use jiff::{SignedDuration, Timestamp};

use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::rows::conversation::ConversationRow;
use crate::rows::note::{Note, NoteRow};
use crate::rows::{Rows, short_hash};
use crate::rules::reports::{Name, Report, Reports, What};
use crate::rules::{self, Effect, joining};
use crate::session::Session;
use crate::store::tables::{BOOKMARKS, CALL_IDS, CALLS, EVIDENCE, NOTES};
use crate::store::{Access, Select, Taken, Value};

/// A waiting writer gets its turn after this many events, which take some ten milliseconds.
pub const STEP: usize = 2048;

/// While nobody waits, steps share a transaction: a commit rewrites much of the index of ids.
const LONGEST_TRANSACTION: Duration = Duration::from_millis(250);

/// What storing came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stored {
    /// The keys of the conversations that the events name and the ledger holds, in order of mention.
    /// One that has joined another has that one's key.
    pub lineages: Vec<Id>,
    /// Those of them that the ledger did not hold before.
    pub new_lineages: Vec<Id>,
    /// The keys of forgotten conversations whose events were left out.
    pub forgotten: Vec<Id>,
    /// Events that were new.
    pub added: usize,
    /// Events that added to what was known.
    pub updated: usize,
    /// Events that changed nothing.
    pub repeated: usize,
    /// Of the calls that were not new, those that count in another conversation.
    pub calls_elsewhere: usize,
}

impl Stored {
    pub(crate) fn add(&mut self, more: Self) {
        self.lineages.extend(more.lineages);
        self.new_lineages.extend(more.new_lineages);
        self.forgotten.extend(more.forgotten);
        self.added += more.added;
        self.updated += more.updated;
        self.repeated += more.repeated;
        self.calls_elsewhere += more.calls_elsewhere;
    }

    fn count(&mut self, effect: Effect) {
        self.added += usize::from(effect == Effect::Added);
        self.updated += usize::from(effect == Effect::Updated);
        self.repeated += usize::from(effect == Effect::Repeated);
    }

    pub(crate) fn without_repeats(mut self) -> Self {
        for keys in [
            &mut self.lineages,
            &mut self.new_lineages,
            &mut self.forgotten,
        ] {
            let mut seen = HashSet::new();
            keys.retain(|key| seen.insert(key.clone()));
        }
        self
    }
}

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
            self.read(|session| refuse_conflicts(session, &events))?;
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
                        break set_bookmarks(session, bookmarks).map(|()| (more, rest));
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
        self.read(|session| {
            let keys: Vec<_> = sources.iter().map(|it| bookmark_key(session, it)).collect();
            let select = Select::from(&BOOKMARKS).by("source", keys.iter().copied());
            let found = session.all(&select, |row| Ok((row.array(0)?, row.bytes(1)?.to_vec())))?;
            let found: HashMap<[u8; 16], _> = found.into_iter().collect();
            Ok(keys.iter().map(|key| found.get(key).cloned()).collect())
        })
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

/// Two machines may have a log at the same path.
fn bookmark_key(session: &Session<'_>, source: &Digest) -> [u8; 16] {
    short_hash([source.as_bytes(), session.me.home.as_bytes()].concat())
}

pub fn set_bookmarks(session: &mut Session<'_>, bookmarks: &[(Digest, Vec<u8>)]) -> Result<()> {
    let keyed = bookmarks
        .iter()
        .map(|(source, it)| (bookmark_key(session, source), it));
    let last_of_each: HashMap<_, _> = keyed.collect();
    let rows = last_of_each
        .into_iter()
        .map(|(key, it)| [key.into(), it.clone().into()]);
    let values: Vec<Value> = rows.flatten().collect();
    session.insert(&BOOKMARKS, Taken::Replace, &values)
}

fn conflict(note: &Note, lineage: Id, at: Timestamp) -> Error {
    let kind = note.kind().0;
    Error::Conflict { kind, lineage, at }
}

/// Finds what would stop a later step, before the first is stored.
fn refuse_conflicts(session: &mut Session<'_>, events: &[&Event]) -> Result<()> {
    let note = |event: &Event| Note::of(&event.kind).map(|it| (it.id(event.id.to_bytes()), it));
    // Only these kinds say anything that could differ.
    let has_value = |it: &(_, Note)| !matches!(it.1, Note::PersonMessage | Note::Compaction);
    let notes = events
        .iter()
        .filter_map(|event| Some((event, note(event).filter(has_value)?)));
    let (notes, mut rows) = (notes.collect::<Vec<_>>(), session.rows());
    session.load_notes(
        &mut rows,
        &Select::from(&NOTES).by("id", notes.iter().map(|it| it.1.0)),
    )?;
    rows.next_number = i64::MIN;
    for (event, (id, note)) in notes {
        if rules::add_note(&mut rows, 0, id, event.at, &note) == Effect::Conflict {
            return Err(conflict(&note, event.conversation.lineage_key(), event.at));
        }
    }
    Ok(())
}

/// Loads the rows that `reports` touch, applies the rules, and saves the changes.
pub fn apply(session: &mut Session<'_>, reports: &Reports) -> Result<Stored> {
    let mut rows = load(session, reports)?;
    let held_before = rows.conversations.keys_where(ConversationRow::is_held);
    let named = reports
        .names
        .iter()
        .map(|name| rules::conversation(&mut rows, name));
    let named: Vec<_> = named.collect();

    let (mut stored, mut evidence) = (Stored::default(), Vec::new());
    for report @ Report { name, at, what } in &reports.list {
        let (conversation, name) = (named[*name], &reports.names[*name]);
        if !rules::admits(&rows, conversation, report) {
            if stored.forgotten.last() != Some(&name.key) {
                stored.forgotten.push(name.key.clone());
            }
            continue;
        }
        match what {
            What::Call(call) => {
                let (effect, is_elsewhere) =
                    rules::add_call(&mut rows, conversation, &name.whose, call)?;
                stored.count(effect);
                stored.calls_elsewhere += usize::from(is_elsewhere);
            }
            What::Note(id, note) => {
                match rules::add_note(&mut rows, conversation, *id, *at, note) {
                    Effect::Conflict => return Err(conflict(note, name.key.clone(), *at)),
                    effect => stored.count(effect),
                }
            }
            What::Evidence(piece) => evidence.push((conversation, *at, piece)),
        }
    }

    finish_joins(session, &mut rows)?;
    let slots = evidence.iter().map(|it| it.2.slot(rows.resolve(it.0)));
    let slots = Select::from(&EVIDENCE).by("slot", slots);
    session.load_evidence(&mut rows, &slots)?;
    for (conversation, at, piece) in evidence {
        let conversation = rows.resolve(conversation);
        stored.count(rules::add_evidence(&mut rows, conversation, at, piece)?);
    }
    session.save(&mut rows)?;

    for number in named.into_iter().map(|it| rows.resolve(it)) {
        if let Some(conversation) = rows.conversations.get(number).filter(|it| it.is_held()) {
            stored.lineages.push(conversation.key.clone());
            if held_before.binary_search(&number).is_err() {
                stored.new_lineages.push(conversation.key.clone());
            }
        }
    }
    Ok(stored)
}

fn load(session: &mut Session<'_>, reports: &Reports) -> Result<Rows> {
    let mut rows = session.rows();
    rows.substrates = reports.substrates.clone();
    session.load_keys(&mut rows, reports.names.iter().flat_map(Name::keys))?;

    let (mut ids, mut pairings, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for report in &reports.list {
        match &report.what {
            What::Call(call) => {
                ids.extend(call.known.ids.iter().map(|it| it.0).chain(call.former_id));
                pairings.extend(call.known.pairing().map(|it| it ^ 1));
            }
            What::Note(id, _) => notes.push(*id),
            What::Evidence(_) => {}
        }
    }
    let ids = Select::from(&CALL_IDS).columns("call").by("id", ids);
    let calls = session.all(&ids, |row| row.int(0))?;
    session.load_calls(&mut rows, &Select::from(&CALLS).by("number", calls))?;
    session.load_calls(&mut rows, &Select::from(&CALLS).by("pairing", pairings))?;
    session.load_notes(&mut rows, &Select::from(&NOTES).by("id", notes))?;
    Ok(rows)
}

/// Moves the rows of each conversation that has just joined another.
pub fn finish_joins(session: &mut Session<'_>, rows: &mut Rows) -> Result<()> {
    if rows.joining.is_empty() {
        return Ok(());
    }
    session.load_whole(rows, &rows.joining.clone())?;
    let evidence = joining::move_rows(rows);
    let slots = evidence
        .iter()
        .map(|it| it.piece.slot(rows.resolve(it.conversation)));
    let slots = Select::from(&EVIDENCE).by("slot", slots);
    session.load_evidence(rows, &slots)?;
    for it in evidence {
        rules::add_evidence(rows, rows.resolve(it.conversation), it.at, &it.piece)?;
    }
    Ok(())
}
