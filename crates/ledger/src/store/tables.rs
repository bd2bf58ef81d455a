//! The tables that every store has. Each store's `schema.sql` makes them.
//!
//! Times are microseconds since 1970. Conversations, calls, notes, evidence and builds take their
//! numbers from one counter, under the write lock, so a number is also the order of commits.

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Int,
    Bytes,
    Text,
}

use Type::{Bytes, Int, Text};

#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    /// The first is the key, in a table whose rows are ever replaced.
    pub columns: &'static [(&'static str, Type)],
}

impl Table {
    pub fn type_of(&self, column: &str) -> Type {
        let found = self.columns.iter().find(|(name, _)| *name == column);
        found.map_or(Int, |&(_, typ)| typ)
    }

    /// What follows an insert's values.
    pub fn on_conflict(&self, taken: super::Taken) -> String {
        let mut names = self.columns.iter().map(|(name, _)| name);
        match (taken, names.next()) {
            (super::Taken::Replace, Some(key)) => {
                let sets: Vec<_> = names.map(|it| format!("{it} = excluded.{it}")).collect();
                format!("ON CONFLICT ({key}) DO UPDATE SET {}", sets.join(", "))
            }
            (super::Taken::Keep, _) => "ON CONFLICT DO NOTHING".into(),
            _ => String::new(),
        }
    }
}

/// One row. Its `id` and `org_id` are random.
pub static STATE: Table = Table {
    name: "conduct_state",
    columns: &[
        ("id", Text),
        ("org_id", Text),
        ("version", Int),
        ("next_number", Int),
    ],
};

/// The `org_id` that each client has set.
pub static CLIENTS: Table = Table {
    name: "conduct_clients",
    columns: &[("id", Text), ("org_id", Text)],
};

/// `last_at` is null for one that is not listed: another's second name, or forgotten.
pub static CONVERSATIONS: Table = Table {
    name: "conduct_conversations",
    columns: &[
        ("number", Int),
        ("key", Text),
        ("last_at", Int),
        ("body", Text),
    ],
};

/// What calls ran on, and who made them. The id is a hash of the body.
pub static SUBSTRATES: Table = Table {
    name: "conduct_substrates",
    columns: &[("id", Int), ("body", Text)],
};

pub static CALLS: Table = Table {
    name: "conduct_calls",
    columns: &[
        ("number", Int),
        ("conversation", Int),
        ("ids", Bytes),
        ("more", Text),
        ("substrate", Int),
        ("at", Int),
        ("flags", Int),
        ("counts", Bytes),
        ("cost", Int),
        ("pairing", Int),
    ],
};

/// Every id that a call was reported under. Of a forgotten call, only the gateway's stays.
pub static CALL_IDS: Table = Table {
    name: "conduct_call_ids",
    columns: &[("id", Bytes), ("call", Int)],
};

/// Acts, seals, verdicts, billing states, messages and compactions.
pub static NOTES: Table = Table {
    name: "conduct_notes",
    columns: &[
        ("number", Int),
        ("conversation", Int),
        ("id", Bytes),
        ("at", Int),
        ("body", Text),
    ],
};

/// `slot` is a hash of the conversation, the kind and the evidence's key.
pub static EVIDENCE: Table = Table {
    name: "conduct_evidence",
    columns: &[
        ("number", Int),
        ("conversation", Int),
        ("slot", Bytes),
        ("kind", Text),
        ("at", Int),
        ("body", Text),
    ],
};

pub static LOOKUPS: Table = Table {
    name: "conduct_lookups",
    columns: &[("lookup", Bytes), ("evidence", Int)],
};

pub static BUILDS: Table = Table {
    name: "conduct_builds",
    columns: &[
        ("number", Int),
        ("conversation", Int),
        ("digest", Bytes),
        ("built_at", Int),
        ("checksum", Bytes),
        ("body", Bytes),
    ],
};

/// How far each client has read each source of events, in its reader's own terms.
pub static BOOKMARKS: Table = Table {
    name: "conduct_bookmarks",
    columns: &[("source", Bytes), ("position", Bytes)],
};
