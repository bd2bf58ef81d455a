//! A lineage's citations and acts in the order stored, for a build or for its pages.

use conduct_events::CheckpointId;
use conduct_record_model::{ActTuple, Citation, Digest};
use conduct_signer::{Lists, Pages};
use rusqlite::{Connection, OptionalExtension, Row};

use super::Ledger;
use super::columns::{Columns, damaged};
use crate::Error;

/// The last row of each list that has been taken.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub checkpoint: i64,
    pub act: i64,
}

enum Item {
    Citation(Citation),
    Act(ActTuple),
}

impl Ledger {
    /// The digests of the kept builds that start with these hex digits, in either case.
    pub fn digests_starting_with(&self, hex: &str) -> Result<Vec<Digest>, Error> {
        let select = "SELECT digest FROM builds WHERE instr(hex(digest), upper(?)) = 1";
        let mut select = self.connection.prepare(select)?;
        let digests = select.query_map([hex], |row| row.get(0).map(Digest::from_bytes))?;
        Ok(digests.collect::<Result<_, _>>()?)
    }

    /// Hands `write` each page of the lists behind a v2 build, as JSON of at most `max_bytes`.
    ///
    /// The last page comes only once the lists are known to be the record's.
    pub fn list_pages<E: From<Error>>(
        &self,
        build: &Digest,
        max_bytes: usize,
        mut write: impl FnMut(String) -> Result<(), E>,
    ) -> Result<(), E> {
        let select = "SELECT lineage, statement FROM builds WHERE digest = ?";
        let read = |row: &Row<'_>| Ok((row.get(0)?, row.statement(1)?));
        let found = self
            .connection
            .query_row(select, [build.as_bytes()], read)
            .optional();
        let (lineage, record) = found
            .map_err(Error::from)?
            .ok_or(Error::NoSuchBuild(*build))?;

        let mut pages = Pages::new(&record, max_bytes).map_err(Error::from)?;
        each_item(&self.connection, lineage, Position::default(), |item| {
            let full = match item {
                Item::Citation(citation) => pages.push_citation(citation),
                Item::Act(act) => pages.push_act(act),
            };
            full.map_or(Ok(()), &mut write)
        })?;
        write(pages.finish().map_err(Error::from)?)
    }
}

/// Adds what the lineage has after `from`, and tells where that ends.
pub fn extend(
    connection: &Connection,
    lineage: i64,
    from: Position,
    lists: &mut Lists,
) -> Result<Position, Error> {
    each_item(connection, lineage, from, |item| {
        match item {
            Item::Citation(citation) => lists.push_citation(citation),
            Item::Act(act) => lists.push_act(act),
        }
        Ok(())
    })
}

fn each_item<E: From<Error>>(
    connection: &Connection,
    lineage: i64,
    from: Position,
    mut take: impl FnMut(Item) -> Result<(), E>,
) -> Result<Position, E> {
    let mut walk =
        |select, after, read: fn(&Row<'_>) -> rusqlite::Result<Item>| -> Result<i64, E> {
            let mut select = connection.prepare_cached(select).map_err(Error::from)?;
            let rows = select.query_map([lineage, after], |row| Ok((row.get(0)?, read(row)?)));
            let mut last = after;
            for row in rows.map_err(Error::from)? {
                let item;
                (last, item) = row.map_err(Error::from)?;
                take(item)?;
            }
            Ok(last)
        };
    let citations = "SELECT seq, id, card_hash, commitment, commitment_signature, commitment_key_id
                     FROM checkpoints WHERE lineage = ? AND seq > ? ORDER BY seq";
    let acts = "SELECT seq, decision_ref, mode, verdict, tool_name, tool_withheld
                FROM acts WHERE lineage = ? AND seq > ? ORDER BY seq";
    Ok(Position {
        checkpoint: walk(citations, from.checkpoint, citation)?,
        act: walk(acts, from.act, act)?,
    })
}

fn citation(row: &Row<'_>) -> rusqlite::Result<Item> {
    let id = CheckpointId::from_bytes(row.get(1)?).to_string();
    Ok(Item::Citation(Citation {
        checkpoint_id: id.parse().map_err(|error| damaged(1, error))?,
        card_hash: row.digest(2)?,
        combined_commitment: row.optional(3)?,
        commitment_signature: row.optional(4)?,
        commitment_key_id: row.optional(5)?,
    }))
}

fn act(row: &Row<'_>) -> rusqlite::Result<Item> {
    Ok(Item::Act(ActTuple {
        decision_ref: Digest::from_bytes(row.get(1)?),
        mode: row.parsed(2)?,
        verdict: row.parsed(3)?,
        tool_name: row.optional(4)?,
        tool_withheld: row.get(5)?,
        decision_id: None,
    }))
}
