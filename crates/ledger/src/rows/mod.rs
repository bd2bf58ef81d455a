//! The stored rows as types, and a set of them that remembers what was changed.

pub mod build;
pub mod call;
mod columns;
pub mod conversation;
pub mod evidence;
pub mod note;
pub mod substrate;
mod tracked;

pub use columns::{Uuid, short_hash, to_json};
use conduct_record_model::Id;
use foldhash::HashMap;
pub use tracked::{Change, Tracked};

use self::call::CallRow;
use self::conversation::ConversationRow;
use self::evidence::EvidenceRow;
use self::note::{NoteId, NoteRow};
use self::substrate::Substrates;

/// The rows that one piece of work touches. The rules change these, and know of no others.
#[derive(Debug, Default)]
pub struct Rows {
    pub next_number: i64,
    pub conversations: Tracked<i64, ConversationRow>,
    pub keys: HashMap<Id, i64>,
    pub calls: Tracked<i64, CallRow>,
    pub call_ids: Tracked<Uuid, i64>,
    /// Calls by their [`pairing`](call::Known::pairing). An entry may be out of date.
    pub pairings: HashMap<i64, Vec<i64>>,
    pub notes: Tracked<i64, NoteRow>,
    pub note_ids: HashMap<NoteId, i64>,
    pub evidence: Tracked<i64, EvidenceRow>,
    pub slots: HashMap<Uuid, i64>,
    pub substrates: Substrates,
    /// Conversations that have just joined another, and whose rows are still to move.
    pub joining: Vec<i64>,
}

impl Rows {
    pub fn number(&mut self) -> i64 {
        self.next_number += 1;
        self.next_number - 1
    }

    /// The conversation that this one is now part of.
    pub fn resolve(&self, mut number: i64) -> i64 {
        // Only damage makes a circle.
        for _ in 0..self.conversations.len() {
            match self.conversations.get(number).and_then(|it| it.joined) {
                Some(other) => number = other,
                None => break,
            }
        }
        number
    }

    /// Changes a conversation, if it is here.
    pub fn edit(&mut self, number: i64, change: impl FnOnce(&mut ConversationRow)) {
        self.conversations.get_mut(number).map(change);
    }

    /// Puts a call under `number`, in place of any that is there, and keeps totals and ids in step.
    pub fn put_call(&mut self, number: i64, call: CallRow) {
        self.uncount_call(number);
        self.edit(call.conversation, |it| it.add_call(&call));
        if let Some(known) = &call.known {
            for &(id, _) in &known.ids {
                if self.call_ids.get(id) != Some(&number) {
                    self.call_ids.put(id, number);
                }
            }
            if let Some(pairing) = known.pairing() {
                self.pairings.entry(pairing).or_default().push(number);
            }
        }
        self.calls.put(number, call);
    }

    /// Adds a call after all others.
    pub fn push_call(&mut self, call: CallRow) -> i64 {
        let number = self.number();
        self.put_call(number, call);
        number
    }

    /// Removes a call. Its ids lead nowhere until it is put back.
    pub fn remove_call(&mut self, number: i64) -> Option<CallRow> {
        self.uncount_call(number);
        self.calls.remove(number)
    }

    fn uncount_call(&mut self, number: i64) {
        if let Some(call) = self.calls.get(number)
            && let Some(conversation) = self.conversations.get_mut(call.conversation)
        {
            conversation.remove_call(call);
        }
    }

    pub fn put_note(&mut self, number: i64, note: NoteRow) {
        self.edit(note.conversation, |it| it.add_note(&note));
        self.note_ids.extend(note.id.map(|id| (id, number)));
        self.notes.put(number, note);
    }

    pub fn push_note(&mut self, note: NoteRow) -> i64 {
        let number = self.number();
        self.put_note(number, note);
        number
    }

    pub fn remove_note(&mut self, number: i64) -> Option<NoteRow> {
        let note = self.notes.remove(number)?;
        self.edit(note.conversation, |it| it.remove_note(&note));
        Some(note)
    }
}
