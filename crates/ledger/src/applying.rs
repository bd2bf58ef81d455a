//! One step of storing: loading what some reports touch, applying the rules, and saving.

use std::collections::HashSet;

use conduct_record_model::Id;
use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::rows::Rows;
use crate::rows::call::FORGOTTEN;
use crate::rows::conversation::ConversationRow;
use crate::rows::note::Note;
use crate::rules::reports::{EventReport, Name, Reports, What};
use crate::rules::{self, Effect, joining};
use crate::session::Session;
use crate::store::Select;
use crate::store::tables::{CALL_IDS, CALLS, EVIDENCE, NOTES};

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
    for report @ EventReport { name, at, what } in &reports.list {
        let (conversation, name) = (named[*name], &reports.names[*name]);
        if !rules::admits(&rows, conversation, report, reports.are_imported) {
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
    let mut calls = Vec::new();
    session.each(&Select::from(&CALL_IDS).by("id", ids), |row| {
        match row.int(1)? {
            FORGOTTEN => rows.call_ids.load(row.array(0)?, FORGOTTEN),
            call => calls.push(call),
        }
        Ok(())
    })?;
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

pub fn conflict(note: &Note, lineage: Id, at: Timestamp) -> Error {
    let kind = note.kind().0;
    Error::Conflict { kind, lineage, at }
}
