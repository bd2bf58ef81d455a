//! Every call with what it ran on, for audits.

use conduct_events::CheckpointId;
use conduct_record_model::{Digest, Id};
use conduct_substrate::{Fingerprint, Model};
use jiff::Timestamp;

use super::all_substrates;
use crate::error::{Error, Result};
use crate::ledger::{Ledger, Snapshot};
use crate::rows::call;
use crate::rows::conversation::ConversationRow;
use crate::store::Select;
use crate::store::tables::{CALLS, CONVERSATIONS};

/// The ledger at one moment, whatever is recorded meanwhile. While it lives, the ledger's other
/// answers are of that moment too.
#[derive(Debug)]
pub struct Inventory<'a> {
    /// The fingerprints. One may be here more than once, and some may have no call.
    pub substrates: Vec<Fingerprint>,
    /// Beside each of those, the model that answered, if that was another one.
    pub served_by: Vec<Option<Model>>,
    /// The conversations.
    pub lineages: Vec<InventoryLineage>,
    substrate_ids: Vec<i64>,
    lineage_numbers: Vec<i64>,
    ledger: &'a Ledger,
    _snapshot: Snapshot<'a>,
}

/// One conversation of an [`Inventory`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InventoryLineage {
    /// Its key.
    pub key: Id,
    /// The other keys that records may have for it.
    pub other_keys: Vec<Id>,
    /// The digest of its newest build.
    pub head: Option<Digest>,
    /// Whose it is, unless the ledger has only ever had one user.
    pub owner: Option<String>,
}

/// One call of an [`Inventory`].
#[derive(Clone, Copy, Debug)]
pub struct InventoryEntry<'a> {
    /// The id that records cite.
    pub id: CheckpointId,
    /// When the call was made.
    pub at: Timestamp,
    /// A position in [`Inventory::substrates`].
    pub substrate: usize,
    /// The same for each report that gave it another SDK or lockfile hash.
    pub also: &'a [usize],
    /// A position in [`Inventory::lineages`].
    pub lineage: usize,
}

impl Ledger {
    /// Takes stock.
    pub fn inventory(&self) -> Result<Inventory<'_>> {
        let snapshot = self.snapshot()?;
        let substrates = self.read(all_substrates)?;
        let (lineage_numbers, lineages) = self.read(|session| {
            let all = session.all(
                &Select::from(&CONVERSATIONS).order("number"),
                ConversationRow::read,
            )?;
            let keys_of = |number: &i64| {
                let position = all.binary_search_by_key(number, |it| it.0).ok()?;
                let it = &all[position].1;
                Some(it.signed_as.iter().chain([&it.key]).cloned())
            };
            let lineage = |it: &ConversationRow| InventoryLineage {
                key: it.key.clone(),
                other_keys: it
                    .second_names
                    .iter()
                    .filter_map(keys_of)
                    .flatten()
                    .chain(it.signed_as.clone())
                    .collect(),
                head: it.head.as_ref().map(|head| head.digest),
                owner: it.whose.shown(session.me),
            };
            let held = all.iter().filter(|it| it.1.is_held());
            Ok(held.map(|(number, it)| (*number, lineage(it))).unzip())
        })?;
        let parts = substrates
            .into_iter()
            .map(|(id, it)| (id, it.fingerprint, it.served_by));
        let (substrate_ids, substrates, served_by) = parts.collect();
        Ok(Inventory {
            substrates,
            served_by,
            lineages,
            substrate_ids,
            lineage_numbers,
            ledger: self,
            _snapshot: snapshot,
        })
    }
}

impl Inventory<'_> {
    /// Calls `each` with every call.
    pub fn scan(&self, mut each: impl FnMut(InventoryEntry<'_>)) -> Result<()> {
        let select = Select::from(&CALLS).columns("substrate, ids, at, conversation, more");
        let position = |ids: &[i64], id| {
            let found = ids.binary_search(&id);
            found.map_err(|_| Error::damaged("a call refers to a missing row"))
        };
        self.ledger.read(|session| {
            session.each(&select, |row| {
                let Some(substrate) = row.int_or_null(0)? else {
                    return Ok(());
                };
                let also = call::also(row, 4)?.into_iter();
                let also: Result<Vec<_>> =
                    also.map(|id| position(&self.substrate_ids, id)).collect();
                each(InventoryEntry {
                    id: CheckpointId::from_bytes(call::cited_id(row.bytes(1)?)?),
                    at: row.time(2)?,
                    substrate: position(&self.substrate_ids, substrate)?,
                    also: &also?,
                    lineage: position(&self.lineage_numbers, row.int(3)?)?,
                });
                Ok(())
            })
        })
    }
}
