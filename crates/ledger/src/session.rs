//! One transaction: loading rows from a store, and saving what was changed.

use conduct_record_model::Id;

use crate::error::Result;
use crate::location::Identity;
use crate::names;
use crate::rows::call::CallRow;
use crate::rows::conversation::ConversationRow;
use crate::rows::evidence::EvidenceRow;
use crate::rows::note::NoteRow;
use crate::rows::substrate::{Substrate, Substrates};
use crate::rows::{Change, Rows, Tracked};
use crate::store::tables::{
    CALL_IDS, CALLS, CONVERSATIONS, EVIDENCE, LOOKUPS, NOTES, SUBSTRATES, Table,
};
use crate::store::{Row, Select, Store, Taken, Value};

pub struct Session<'a> {
    pub store: &'a mut dyn Store,
    pub me: &'a Identity,
    pub next_number: i64,
}

impl Session<'_> {
    /// An empty set of rows. Save it before making another.
    pub fn rows(&self) -> Rows {
        Rows {
            next_number: self.next_number,
            ..Rows::default()
        }
    }

    pub fn each(
        &mut self,
        select: &Select,
        mut each: impl FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        if select.keys.as_ref().is_some_and(|it| it.1.is_empty()) {
            return Ok(());
        }
        self.store.select(select, &mut each)
    }

    pub fn all<T>(
        &mut self,
        select: &Select,
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(select, |row| read(row).map(|it| all.push(it)))?;
        Ok(all)
    }

    pub fn insert(&mut self, table: &'static Table, taken: Taken, values: &[Value]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        self.store.insert(table, taken, values)
    }

    pub fn delete(
        &mut self,
        table: &'static Table,
        column: &str,
        keys: impl IntoIterator<Item: Into<Value>>,
    ) -> Result<()> {
        let keys: Vec<Value> = keys.into_iter().map(Into::into).collect();
        if keys.is_empty() {
            return Ok(());
        }
        self.store.delete(table, column, &keys)
    }

    /// The conversation that each key stands for, after joins, if its row is there. The client's own
    /// of a name comes before anyone else's.
    pub fn find(&mut self, rows: &mut Rows, keys: &[Id]) -> Result<Vec<Option<i64>>> {
        let own = keys.iter().map(|key| names::scoped(key, &self.me.person));
        let own: Vec<_> = own.collect();
        let is_scoped = self.me.person != self.me.ledger;
        self.load_keys(rows, keys.iter().chain(own.iter().filter(|_| is_scoped)))?;
        let find = |(key, own)| {
            let number = rows.keys.get(own).filter(|_| is_scoped);
            Some(rows.resolve(*number.or(rows.keys.get(key))?))
        };
        Ok(keys.iter().zip(&own).map(find).collect())
    }

    /// The same for one key, if that is a conversation to list and to sign.
    pub fn find_held(&mut self, rows: &mut Rows, key: &Id) -> Result<Option<i64>> {
        let found = self.find(rows, std::slice::from_ref(key))?.pop().flatten();
        Ok(found.filter(|&it| {
            rows.conversations
                .get(it)
                .is_some_and(ConversationRow::is_held)
        }))
    }

    pub fn load_keys<'k>(
        &mut self,
        rows: &mut Rows,
        keys: impl Iterator<Item = &'k Id>,
    ) -> Result<()> {
        let select = Select::from(&CONVERSATIONS).by("key", keys.map(Id::as_str));
        self.load_conversations(rows, &select)
    }

    pub fn load_numbers(
        &mut self,
        rows: &mut Rows,
        numbers: impl IntoIterator<Item = i64>,
    ) -> Result<()> {
        let missing = numbers
            .into_iter()
            .filter(|&it| !rows.conversations.knows(it));
        let select = Select::from(&CONVERSATIONS).by("number", missing);
        self.load_conversations(rows, &select)
    }

    /// Loads conversations, and those that they have joined.
    pub fn load_conversations(&mut self, rows: &mut Rows, select: &Select) -> Result<()> {
        let mut joined = Vec::new();
        self.each(select, |row| {
            let (number, conversation) = ConversationRow::read(row)?;
            joined.extend(conversation.joined);
            rows.keys.insert(conversation.key.clone(), number);
            rows.conversations.load(number, conversation);
            Ok(())
        })?;
        if joined.is_empty() {
            return Ok(());
        }
        self.load_numbers(rows, joined)
    }

    /// Loads calls, with their ids, conversations and substrates.
    pub fn load_calls(&mut self, rows: &mut Rows, select: &Select) -> Result<()> {
        let (mut conversations, mut substrates) = (Vec::new(), Vec::new());
        self.each(select, |row| {
            let (number, call) = CallRow::read(row)?;
            conversations.push(call.conversation);
            if let Some(known) = call.known.as_ref().filter(|_| !rows.calls.knows(number)) {
                substrates.extend([known.substrate].iter().chain(&known.also));
                for &(id, _) in &known.ids {
                    rows.call_ids.load(id, number);
                }
                if let Some(pairing) = known.pairing() {
                    rows.pairings.entry(pairing).or_default().push(number);
                }
            }
            rows.calls.load(number, call);
            Ok(())
        })?;
        conversations.dedup();
        substrates.dedup();
        self.load_numbers(rows, conversations)?;
        self.load_substrates(&mut rows.substrates, substrates)
    }

    pub fn load_substrates(
        &mut self,
        substrates: &mut Substrates,
        ids: impl IntoIterator<Item = i64>,
    ) -> Result<()> {
        let missing = ids.into_iter().filter(|&id| !substrates.by_id.knows(id));
        self.each(&Select::from(&SUBSTRATES).by("id", missing), |row| {
            let (id, substrate) = Substrate::read(row)?;
            substrates.by_id.load(id, substrate);
            Ok(())
        })
    }

    pub fn load_notes(&mut self, rows: &mut Rows, select: &Select) -> Result<()> {
        self.each(select, |row| {
            let (number, note) = NoteRow::read(row)?;
            if let Some(id) = note.id {
                rows.note_ids.entry(id).or_insert(number);
            }
            rows.notes.load(number, note);
            Ok(())
        })
    }

    pub fn load_evidence(&mut self, rows: &mut Rows, select: &Select) -> Result<()> {
        self.each(select, |row| {
            let (number, evidence) = EvidenceRow::read(row)?;
            rows.slots.insert(row.array(2)?, number);
            rows.evidence.load(number, evidence);
            Ok(())
        })
    }

    /// Loads every call, note and piece of evidence of these conversations.
    pub fn load_whole(&mut self, rows: &mut Rows, conversations: &[i64]) -> Result<()> {
        let of = |table| Select::from(table).by("conversation", conversations.iter().copied());
        self.load_calls(rows, &of(&CALLS))?;
        self.load_notes(rows, &of(&NOTES))?;
        self.load_evidence(rows, &of(&EVIDENCE))
    }

    pub fn save(&mut self, rows: &mut Rows) -> Result<()> {
        for number in rows.conversations.keys_where(|it| !it.is_worth_keeping()) {
            rows.conversations.remove(number);
        }
        let mut substrates = Vec::new();
        for (id, change) in rows.substrates.by_id.changes() {
            if let Change::Added(substrate) = change {
                substrate.write(id, &mut substrates);
            }
        }
        self.insert(&SUBSTRATES, Taken::Keep, &substrates)?;
        self.save_table(&CONVERSATIONS, &rows.conversations, ConversationRow::write)?;
        self.save_table(&CALLS, &rows.calls, CallRow::write)?;
        self.save_table(&CALL_IDS, &rows.call_ids, |&call, id, values| {
            values.extend([id.into(), call.into()]);
        })?;
        self.save_table(&NOTES, &rows.notes, NoteRow::write)?;
        self.save_table(&EVIDENCE, &rows.evidence, EvidenceRow::write)?;
        self.save_lookups(&rows.evidence)?;
        self.next_number = rows.next_number;
        Ok(())
    }

    /// What is removed or replaced goes first, to free any id that an added row has.
    fn save_table<K: Ord + Copy + Into<Value>, V>(
        &mut self,
        table: &'static Table,
        rows: &Tracked<K, V>,
        write: impl Fn(&V, K, &mut Vec<Value>),
    ) -> Result<()> {
        let (mut removed, mut replaced, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for (key, change) in rows.changes() {
            match change {
                Change::Removed => removed.push(key),
                Change::Replaced(row) => write(row, key, &mut replaced),
                Change::Added(row) => write(row, key, &mut added),
            }
        }
        self.delete(table, table.columns[0].0, removed)?;
        self.insert(table, Taken::Replace, &replaced)?;
        self.insert(table, Taken::Fail, &added)
    }

    fn save_lookups(&mut self, evidence: &Tracked<i64, EvidenceRow>) -> Result<()> {
        let (mut outdated, mut lookups) = (Vec::new(), Vec::new());
        for (number, change) in evidence.changes() {
            if !matches!(change, Change::Added(_)) {
                outdated.push(number);
            }
            if let Change::Added(row) | Change::Replaced(row) = change {
                let pairs = row
                    .piece
                    .lookups
                    .iter()
                    .map(|&it| [it.into(), number.into()]);
                lookups.extend(pairs.flatten());
            }
        }
        self.delete(&LOOKUPS, "evidence", outdated)?;
        self.insert(&LOOKUPS, Taken::Fail, &lookups)
    }
}
