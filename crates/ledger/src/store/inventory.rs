//! Every checkpoint with what it ran on, for audits.

use conduct_events::CheckpointId;
use conduct_record_model::{Digest, Id};
use conduct_substrate::Fingerprint;
use jiff::Timestamp;
use rusqlite::{Connection, Result, Row, Transaction};

use super::Ledger;
use super::columns::{Columns, damaged};
use crate::Error;

/// The ledger at one moment, whatever is recorded meanwhile.
#[derive(Debug)]
pub struct Inventory<'a> {
    /// Each distinct fingerprint. Some may have no checkpoint.
    pub substrates: Vec<Fingerprint>,
    /// Each lineage's key, and the digest of its newest build.
    pub lineages: Vec<(Id, Option<Digest>)>,
    substrate_rows: Vec<i64>,
    lineage_rows: Vec<i64>,
    snapshot: Transaction<'a>,
}

/// One checkpoint of an [`Inventory`].
#[derive(Clone, Copy, Debug)]
pub struct InventoryEntry {
    /// The id that records cite.
    pub id: CheckpointId,
    /// When the call was made.
    pub at: Timestamp,
    /// A position in [`Inventory::substrates`].
    pub substrate: usize,
    /// A position in [`Inventory::lineages`].
    pub lineage: usize,
}

impl Ledger {
    /// Takes stock.
    pub fn inventory(&self) -> Result<Inventory<'_>, Error> {
        let snapshot = self.connection.unchecked_transaction()?;
        let (substrate_rows, substrates) = by_row(
            &snapshot,
            "SELECT id, provider, model, sdk, lockfile_hash FROM substrates ORDER BY id",
            |row| row.fingerprint(1),
        )?;
        let (lineage_rows, lineages) = by_row(
            &snapshot,
            "SELECT id, key,
                 (SELECT digest FROM builds WHERE lineage = lineages.id ORDER BY seq DESC LIMIT 1)
             FROM lineages ORDER BY id",
            |row| Ok((row.parsed(1)?, row.digest(2)?)),
        )?;
        Ok(Inventory {
            substrates,
            lineages,
            substrate_rows,
            lineage_rows,
            snapshot,
        })
    }
}

impl Inventory<'_> {
    /// Calls `each` with every checkpoint, in the order stored.
    pub fn scan(&self, mut each: impl FnMut(InventoryEntry)) -> Result<(), Error> {
        let select = "SELECT id, at, substrate, lineage FROM checkpoints ORDER BY seq";
        let mut select = self.snapshot.prepare(select)?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let position = |ids: &[i64], column| {
                let found = ids.binary_search(&row.get(column)?);
                found.map_err(|_| damaged(column, "a checkpoint refers to a missing row"))
            };
            each(InventoryEntry {
                id: CheckpointId::from_bytes(row.get(0)?),
                at: row.time(1)?,
                substrate: position(&self.substrate_rows, 2)?,
                lineage: position(&self.lineage_rows, 3)?,
            });
        }
        Ok(())
    }
}

/// The first column of each row, and what `read` makes of the row.
fn by_row<T>(
    connection: &Connection,
    select: &str,
    read: impl Fn(&Row) -> Result<T>,
) -> Result<(Vec<i64>, Vec<T>)> {
    let mut select = connection.prepare(select)?;
    let rows = select.query_map([], |row| Ok((row.get::<_, i64>(0)?, read(row)?)))?;
    rows.collect()
}
