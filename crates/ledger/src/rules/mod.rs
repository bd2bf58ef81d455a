//! Which events count once, and where. These functions change [`Rows`], and touch no database.

mod calls;
pub mod joining;
mod merging;
pub mod reports;

use jiff::Timestamp;

use self::reports::{Day, EventReport, Name, What};
use crate::error::Result;
use crate::rows::Rows;
use crate::rows::call::{FORGOTTEN, Role};
use crate::rows::conversation::ConversationRow;
use crate::rows::evidence::{EvidenceRow, Piece};
use crate::rows::note::{Note, NoteId, NoteRow};

/// What a report did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Added,
    Updated,
    Repeated,
    /// It has the id of an event that says something else.
    Conflict,
}

/// The conversation with this name, before any join. It is made if need be.
pub fn conversation(rows: &mut Rows, name: &Name) -> i64 {
    let own_day = name.own_key.as_ref().filter(|_| name.day == Day::Likely);
    let find = |key| {
        let number = *rows.keys.get(key)?;
        let is_anothers =
            own_day.is_some_and(|own| own != key) && rows.conversations.get(number)?.is_day;
        (!is_anothers).then_some(number)
    };
    let Some(number) = name.keys().find_map(find) else {
        let (number, key) = (rows.number(), own_day.unwrap_or(&name.key));
        let mut new = ConversationRow::new(key.clone(), name.shown.clone(), name.whose.clone());
        new.is_day = name.day != Day::No;
        rows.conversations.put(number, new);
        rows.keys.insert(key.clone(), number);
        return number;
    };
    let is_day = name.day == Day::Certain;
    let learns = |it: &ConversationRow| {
        let has_no_name = it.name == it.key.as_str() && it.forgotten_at.is_none();
        (has_no_name && it.name != name.shown) || (is_day && !it.is_day)
    };
    if rows.conversations.get(number).is_some_and(learns) {
        rows.edit(number, |it| {
            it.name.clone_from(&name.shown);
            it.is_day |= is_day;
        });
    }
    number
}

/// Whether a report may be stored. After a conversation is forgotten, only a new call at the
/// gateway starts it again, since nothing else would keep that call.
pub fn admits(rows: &Rows, conversation: i64, report: &EventReport, is_imported: bool) -> bool {
    let conversation = rows.conversations.get(rows.resolve(conversation));
    let Some((conversation, forgotten_at)) =
        conversation.and_then(|it| Some((it, it.forgotten_at?)))
    else {
        return true;
    };
    let is_later = report.at.as_microsecond() > forgotten_at;
    match &report.what {
        // Its id tells that it is new, whatever the two machines' clocks say.
        What::Call(call) if call.known.gateway.is_some() => {
            let id = call.known.id(Role::Checkpoint);
            id.and_then(|id| rows.call_ids.get(id)) != Some(&FORGOTTEN)
                && (is_later || !is_imported)
        }
        _ => is_later && conversation.is_held(),
    }
}

pub use calls::add_call;

pub fn add_note(
    rows: &mut Rows,
    conversation: i64,
    id: NoteId,
    at: Timestamp,
    note: &Note,
) -> Effect {
    let stored = rows.note_ids.get(&id).and_then(|&it| rows.notes.get(it));
    match stored {
        Some(stored) if stored.note.agrees_with(note) => Effect::Repeated,
        Some(_) => Effect::Conflict,
        None => {
            rows.push_note(NoteRow {
                conversation: rows.resolve(conversation),
                id: Some(id),
                at,
                note: note.clone(),
            });
            Effect::Added
        }
    }
}

/// Evidence is in no record, so it calls for no new build.
pub fn add_evidence(
    rows: &mut Rows,
    conversation: i64,
    at: Timestamp,
    piece: &Piece,
) -> Result<Effect> {
    let slot = piece.slot(conversation);
    if let Some(&number) = rows.slots.get(&slot)
        && let Some(stored) = rows.evidence.get(number)
    {
        let merged = EvidenceRow {
            conversation,
            at: stored.at.min(at),
            piece: stored.piece.merge(piece)?,
        };
        if merged == *stored {
            return Ok(Effect::Repeated);
        }
        rows.evidence.put(number, merged);
        return Ok(Effect::Updated);
    }
    rows.edit(conversation, |it| {
        it.totals.evidence += 1;
        it.totals.commits += u64::from(piece.is_commit());
        if piece.is_reported() {
            it.totals.rows += 1;
            it.totals.extend_to(at);
        }
    });
    let (number, piece) = (rows.number(), piece.clone());
    rows.slots.insert(slot, number);
    let added = EvidenceRow {
        conversation,
        at,
        piece,
    };
    rows.evidence.put(number, added);
    Ok(Effect::Added)
}
