//! Giving stored calls a lockfile's hash.

use std::ops::RangeInclusive;

use conduct_record_model::Id;
use conduct_substrate::LockfileHash;
use jiff::Timestamp;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::rows::Rows;
use crate::store::tables::CALLS;
use crate::store::{Access, Select};

impl Ledger {
    /// Gives `hash` to each call of a conversation that was made `during` these times and has none,
    /// and tells how many that was. A call that has another keeps both.
    pub fn mark_lockfile(
        &mut self,
        lineage: &Id,
        hash: LockfileHash,
        during: &[RangeInclusive<Timestamp>],
    ) -> Result<usize> {
        self.write(Access::Write, |session| {
            let mut rows = session.rows();
            let number = session.find_held(&mut rows, lineage)?;
            session.load_calls(&mut rows, &Select::from(&CALLS).by("conversation", number))?;
            let marked = mark(&mut rows, hash, during)?;
            session.save(&mut rows).map(|()| marked)
        })
    }
}

fn mark(
    rows: &mut Rows,
    hash: LockfileHash,
    during: &[RangeInclusive<Timestamp>],
) -> Result<usize> {
    let mut marked = 0;
    for number in rows.calls.keys_where(|_| true) {
        let Some(mut call) = rows.calls.get(number).cloned() else {
            continue;
        };
        let is_during = |at| during.iter().any(|times| times.contains(&at));
        let Some(known) = call.known.as_mut().filter(|it| is_during(it.at)) else {
            continue;
        };
        let mut ran_on = rows.substrates.get(known.substrate)?.clone();
        let before = ran_on.fingerprint.lockfile_hash.replace(hash);
        let id = rows.substrates.id(ran_on);
        if before.is_none() {
            known.substrate = id;
            marked += 1;
        } else if id == known.substrate || known.also.contains(&id) {
            continue;
        } else {
            known.also.push(id);
        }
        // No record has a fingerprint.
        let revision = rows
            .conversations
            .get(call.conversation)
            .map(|it| it.revision);
        let conversation = call.conversation;
        rows.put_call(number, call);
        rows.edit(conversation, |it| {
            it.revision = revision.unwrap_or(it.revision);
        });
    }
    Ok(marked)
}
