//! Finding evidence of one kind.

use conduct_events::Evidence;
use conduct_record_model::{Digest, Id};
use jiff::Timestamp;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::rows::evidence::lookup;
use crate::store::Select;
use crate::store::tables::{EVIDENCE, LOOKUPS};

/// Which evidence to find.
#[derive(Clone, Copy, Debug)]
pub enum WantedEvidence<'a> {
    /// All of its kind.
    All,
    /// That of the conversations with these keys.
    Of(&'a [Id]),
    /// Whatever has one of these among its [`lookups`](Evidence::lookups).
    Matching(&'a [Digest]),
}

/// Evidence, with the conversation that it is of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found<T> {
    /// The conversation's key.
    pub lineage: Id,
    /// The earliest time that it was reported with.
    pub at: Timestamp,
    /// What all its reports came to.
    pub evidence: T,
}

impl Ledger {
    /// Evidence of one kind, in the order stored.
    pub fn evidence<T: Evidence>(&self, wanted: WantedEvidence<'_>) -> Result<Vec<Found<T>>> {
        self.read(|session| {
            let mut rows = session.rows();
            let select = Select::from(&EVIDENCE).columns("number, conversation, at, body");
            let select = match wanted {
                WantedEvidence::All => select,
                WantedEvidence::Of(keys) => select.by(
                    "conversation",
                    session.find(&mut rows, keys)?.into_iter().flatten(),
                ),
                WantedEvidence::Matching(digests) => {
                    let lookups =
                        Select::from(&LOOKUPS).by("lookup", digests.iter().map(lookup::<T>));
                    select.by("number", session.all(&lookups, |row| row.int(1))?)
                }
            };
            let mut found = session.all(&select.when("kind = ?", [T::KIND.into()]), |row| {
                Ok((row.int(0)?, row.int(1)?, row.time(2)?, row.json(3)?))
            })?;
            found.sort_by_key(|it| it.0);
            session.load_numbers(&mut rows, found.iter().map(|it| it.1))?;
            let with_key = |(_, conversation, at, evidence)| {
                Some(Found {
                    lineage: rows.conversations.get(conversation)?.key.clone(),
                    at,
                    evidence,
                })
            };
            Ok(found.into_iter().filter_map(with_key).collect())
        })
    }
}
