//! Deleting a conversation, and letting it back in.

use std::slice;

use conduct_record_model::Id;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::rows::Rows;
use crate::rows::call::{FORGOTTEN, Role};
use crate::rows::conversation::{ConversationRow, Whose};
use crate::session::Session;
use crate::store::tables::{BUILDS, STATE};
use crate::store::{Access, Select};

/// A point in one ledger's history. Unlike a time, it is the same for every client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LedgerMoment(i64);

/// Whether a conversation was forgotten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Forgetting {
    /// Whether its events are being left out.
    pub is_in_force: bool,
    /// When it was last let back in. Whatever was read of it before then must be read again.
    pub undone: Option<LedgerMoment>,
}

impl Ledger {
    /// Deletes a conversation with its events and builds, and tells whether the ledger held it. Only
    /// its key and the gateway's ids for its calls stay, so that its events are not stored again.
    pub fn forget(&mut self, lineage: &Id, now: Timestamp) -> Result<bool> {
        self.write(Access::Durable, |session| {
            let Some((number, mut rows)) = find(session, lineage, ConversationRow::has_anything)?
            else {
                return Ok(false);
            };
            let (mut all, mut forgotten_at) = (vec![number], now.as_microsecond());
            if let Some(it) = rows.conversations.get(number) {
                all.extend(&it.second_names);
                // This clock may be behind those that dated its events.
                forgotten_at = forgotten_at.max(it.totals.span.unwrap_or_default().1);
            }
            session.load_numbers(&mut rows, all.iter().copied())?;
            session.load_whole(&mut rows, &all)?;
            remove_events(&mut rows);
            let nobody = Whose {
                owner: None,
                ..Whose::mine(session.me)
            };
            for &number in &all {
                rows.edit(number, |it| {
                    *it = ConversationRow {
                        joined: it.joined,
                        second_names: std::mem::take(&mut it.second_names),
                        forgotten_at: Some(forgotten_at).filter(|_| it.joined.is_none()),
                        // A build that is being drafted must not be kept.
                        departures: it.departures + 1,
                        ..ConversationRow::new(it.key.clone(), it.key.to_string(), nobody.clone())
                    };
                });
            }
            session.delete(&BUILDS, "conversation", all)?;
            session.save(&mut rows).map(|()| true)
        })
    }

    /// Lets a forgotten conversation be stored again, and tells whether it was one.
    pub fn unforget(&mut self, lineage: &Id) -> Result<bool> {
        let forgotten =
            |session: &mut Session<'_>| find(session, lineage, |it| it.forgotten_at.is_some());
        if self.read(forgotten)?.is_none() {
            return Ok(false);
        }
        self.write(Access::Durable, |session| {
            if let Some((number, mut rows)) = forgotten(session)? {
                rows.number();
                let now = rows.next_number;
                rows.edit(number, |it| {
                    (it.forgotten_at, it.restored) = (None, Some(now));
                });
                session.save(&mut rows)?;
            }
            Ok(true)
        })
    }

    /// The present moment. Any later [`unforget`](Self::unforget) has a greater one.
    pub fn moment(&self) -> Result<LedgerMoment> {
        let select = Select::from(&STATE).columns("next_number");
        let found = self
            .read(|session| session.all(&select, |row| row.int(0)))?
            .pop();
        found.map(LedgerMoment).ok_or(Error::NotALedger)
    }

    /// Whether each of these conversations was forgotten.
    pub fn forgettings(&self, lineages: &[Id]) -> Result<Vec<Forgetting>> {
        self.read(|session| {
            let mut rows = session.rows();
            let numbers = session.find(&mut rows, lineages)?.into_iter();
            let forgetting = |number: Option<i64>| {
                let it = rows.conversations.get(number?)?;
                Some(Forgetting {
                    is_in_force: it.forgotten_at.is_some() && !it.is_held(),
                    undone: it.restored.map(LedgerMoment),
                })
            };
            Ok(numbers
                .map(|it| forgetting(it).unwrap_or_default())
                .collect())
        })
    }
}

/// The conversation with this key, if it passes, and the rows that it is among.
fn find(
    session: &mut Session<'_>,
    lineage: &Id,
    passes: impl Fn(&ConversationRow) -> bool,
) -> Result<Option<(i64, Rows)>> {
    let mut rows = session.rows();
    let found = session
        .find(&mut rows, slice::from_ref(lineage))?
        .pop()
        .flatten();
    let found = found.filter(|&it| rows.conversations.get(it).is_some_and(&passes));
    Ok(found.map(|number| (number, rows)))
}

fn remove_events(rows: &mut Rows) {
    rows.call_ids.remove_all();
    let calls = rows.calls.iter().filter_map(|it| it.1.known.as_ref());
    for id in calls.filter_map(|it| it.id(Role::Checkpoint)) {
        rows.call_ids.put(id, FORGOTTEN);
    }
    rows.calls.remove_all();
    rows.notes.remove_all();
    rows.evidence.remove_all();
}
