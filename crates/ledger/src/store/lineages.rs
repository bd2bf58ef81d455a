//! Which conversations the ledger holds.

use std::collections::{BTreeSet, HashMap};

use conduct_events::{Amount, Conversation, Tokens};
use conduct_record_model::{Digest, Id};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Result, Row};

use super::Ledger;
use super::columns::Columns;
use crate::Error;

/// One recorded conversation, in figures.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lineage {
    /// The key that its records have.
    pub key: Id,
    /// Its reporter's id for it.
    pub conversation: Conversation,
    /// The time of its earliest event.
    pub first_at: Timestamp,
    /// The time of its latest event.
    pub last_at: Timestamp,
    /// Its model calls.
    pub calls: u64,
    /// Those of them whose usage is unknown, and which are in no sum.
    pub unknown_usage: u64,
    /// Their tokens, in the order of [`Usage`](conduct_events::Usage)'s fields.
    pub tokens: [u64; 5],
    /// Their list price, unless one has none.
    pub cost: Option<Amount>,
    /// The `substrate_id`s that they ran on.
    pub substrates: BTreeSet<String>,
    /// Its guardrail acts.
    pub acts: u64,
    /// Its indexed commits.
    pub commits: u64,
    /// Its builds that are kept.
    pub builds: u64,
    /// The digest of its newest build.
    pub head: Option<Digest>,
    /// Whether nothing was stored since it was last built.
    pub is_current: bool,
}

impl Ledger {
    /// Whether any event of the lineage with this key is stored.
    pub fn holds(&self, lineage: &Id) -> Result<bool, Error> {
        Ok(find(&self.connection, lineage)?.is_some())
    }

    /// Every conversation, the one with the latest event first.
    pub fn lineages(&self) -> Result<Vec<Lineage>, Error> {
        let snapshot = self.connection.unchecked_transaction()?;
        let mut lineages = without_calls(&snapshot)?;
        add_calls(&snapshot, &mut lineages)?;
        let mut lineages: Vec<_> = lineages.into_values().collect();
        lineages.sort_by(|a, b| (b.last_at, &a.key).cmp(&(a.last_at, &b.key)));
        Ok(lineages)
    }
}

pub fn find(connection: &Connection, key: &Id) -> Result<Option<i64>> {
    let mut select = connection.prepare_cached("SELECT id FROM lineages WHERE key = ?")?;
    select
        .query_row([key.as_str()], |row| row.get(0))
        .optional()
}

fn without_calls(connection: &Connection) -> Result<HashMap<i64, Lineage>> {
    let mut select = connection.prepare(
        "SELECT id, key, conversation, NOT changed,
             (SELECT count(*) FROM acts WHERE lineage = lineages.id),
             (SELECT count(*) FROM commits WHERE lineage = lineages.id),
             (SELECT count(*) FROM builds WHERE lineage = lineages.id),
             (SELECT digest FROM builds WHERE lineage = lineages.id ORDER BY seq DESC LIMIT 1)
         FROM lineages",
    )?;
    let rows = select.query_map([], |row| Ok((row.get(0)?, Lineage::from_row(row)?)))?;
    let mut lineages: HashMap<i64, Lineage> = rows.collect::<Result<_>>()?;

    let mut select = connection.prepare(
        "SELECT lineage, at FROM acts UNION ALL SELECT lineage, at FROM commits
         UNION ALL SELECT lineage, at FROM events",
    )?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        if let Some(lineage) = lineages.get_mut(&row.get(0)?) {
            lineage.extend_to(row.time(1)?);
        }
    }
    Ok(lineages)
}

/// One pass in the order stored, which is far quicker than grouping by the index.
fn add_calls(connection: &Connection, lineages: &mut HashMap<i64, Lineage>) -> Result<()> {
    let mut select = connection.prepare(
        "SELECT lineage, substrate, at, cost,
                refused, input, cache_read, cache_write_5m, cache_write_1h, output
         FROM checkpoints",
    )?;
    let mut ran_on = BTreeSet::<(i64, i64)>::new();
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let id = row.get(0)?;
        let Some(lineage) = lineages.get_mut(&id) else {
            continue;
        };
        ran_on.insert((id, row.get(1)?));
        lineage.extend_to(row.time(2)?);
        lineage.calls += 1;
        let tokens = row.tokens(4)?;
        lineage.unknown_usage += u64::from(tokens == Tokens::Unknown);
        if let Some(usage) = tokens.usage() {
            let cost = row.get::<_, Option<u64>>(3)?.map(Amount::from_nanos);
            lineage.cost = lineage.cost.zip(cost).map(|(sum, cost)| sum + cost);
            for (sum, count) in lineage.tokens.iter_mut().zip(usage.counts()) {
                *sum += u64::from(count);
            }
        }
    }

    let mut substrates = super::substrates::Substrates::default();
    for (id, substrate) in ran_on {
        let substrate = substrates.get(connection, substrate)?.id();
        lineages.entry(id).and_modify(|lineage| {
            lineage.substrates.insert(substrate);
        });
    }
    Ok(())
}

impl Lineage {
    fn from_row(row: &Row<'_>) -> Result<Self> {
        Ok(Self {
            key: row.parsed(1)?,
            conversation: Conversation::new(row.get_ref(2)?.as_str()?),
            is_current: row.get(3)?,
            acts: row.get(4)?,
            commits: row.get(5)?,
            builds: row.get(6)?,
            head: row.digest(7)?,
            // A lineage has a row only once it has an event, which sets both.
            first_at: Timestamp::MAX,
            last_at: Timestamp::MIN,
            calls: 0,
            unknown_usage: 0,
            tokens: [0; 5],
            cost: Some(Amount::default()),
            substrates: BTreeSet::new(),
        })
    }

    fn extend_to(&mut self, at: Timestamp) {
        self.first_at = self.first_at.min(at);
        self.last_at = self.last_at.max(at);
    }
}
