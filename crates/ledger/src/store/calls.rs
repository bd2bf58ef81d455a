//! Storing a call as a checkpoint, once however many reporters saw it.

use conduct_events::{Agent, Call, CheckpointId, EventId, Prices, Tokens};
use conduct_record_model::{Digest, Id};
use conduct_substrate::{Fingerprint, LockfileHash, Model};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Result, params};

use super::columns::Columns;
use super::substrates::Substrates;

type Uuid = [u8; 16];

/// Writes checkpoints within one transaction.
#[derive(Debug)]
pub struct Calls<'a> {
    prices: &'a Prices,
    substrates: Substrates,
}

/// A stored checkpoint, as far as a second report can change it.
pub struct Existing {
    seq: i64,
    id: Uuid,
    alias: Option<Uuid>,
    pub lineage: i64,
    substrate: i64,
    at: Timestamp,
    has_agent: bool,
    tokens: Tokens,
    cost: Option<u64>,
}

/// Where a reported call belongs.
pub enum Place {
    /// It is stored already. If its reporter's checkpoint id is news, that is the alias to add.
    Taken(Existing, Option<Uuid>),
    Free(Ids),
}

/// The ids to store a new checkpoint under.
#[derive(Clone, Copy)]
pub struct Ids {
    cited: Uuid,
    alias: Option<Uuid>,
}

pub fn place(connection: &Connection, event: EventId, own: Option<CheckpointId>) -> Result<Place> {
    let cited = own.unwrap_or(event.into()).to_bytes();
    let free = |alias| Place::Free(Ids { cited, alias });
    if let Some(stored) = find(connection, cited)? {
        return Ok(Place::Taken(stored, None));
    }
    if cited == event.to_bytes() {
        return Ok(free(None));
    }
    Ok(match find(connection, event.to_bytes())? {
        None => free(Some(event.to_bytes())),
        Some(stored) if stored.id == event.to_bytes() && stored.alias.is_none() => {
            Place::Taken(stored, Some(cited))
        }
        // That call has another checkpoint id, so the provider has repeated a response id.
        Some(_) => free(None),
    })
}

fn find(connection: &Connection, id: Uuid) -> Result<Option<Existing>> {
    let mut select = connection.prepare_cached(
        "SELECT seq FROM checkpoints WHERE id = ?1
         UNION ALL SELECT seq FROM checkpoints WHERE alias = ?1",
    )?;
    let Some(seq) = select.query_row([id], |row| row.get(0)).optional()? else {
        return Ok(None);
    };
    existing(connection, seq).map(Some)
}

/// The stored call that a report without a response id is taken for. None is taken twice.
pub fn twin(
    connection: &Connection,
    event: EventId,
    lineage: Option<i64>,
    tokens: &Tokens,
) -> Result<Option<Existing>> {
    let [input, read, short, long, output] = counts(tokens);
    let mut select = connection.prepare_cached(
        "SELECT seq FROM checkpoints WHERE twin = ?
         UNION ALL SELECT seq FROM checkpoints INDEXED BY checkpoints_without_twin
         WHERE agent IS NOT NULL AND twin IS NULL AND lineage = ? AND input = ? AND cache_read = ?
             AND cache_write_5m = ? AND cache_write_1h = ? AND output = ?",
    )?;
    let key = (event.to_bytes(), lineage, input, read, short, long, output);
    let Some(seq) = select.query_row(key, |row| row.get(0)).optional()? else {
        return Ok(None);
    };
    let claim = "UPDATE checkpoints SET twin = ? WHERE seq = ? AND twin IS NULL";
    connection
        .prepare_cached(claim)?
        .execute((event.to_bytes(), seq))?;
    existing(connection, seq).map(Some)
}

fn existing(connection: &Connection, seq: i64) -> Result<Existing> {
    let mut select = connection.prepare_cached(
        "SELECT id, alias, lineage, substrate, at, agent IS NOT NULL, cost,
                refused, input, cache_read, cache_write_5m, cache_write_1h, output
         FROM checkpoints WHERE seq = ?",
    )?;
    select.query_row([seq], |row| {
        Ok(Existing {
            seq,
            id: row.get(0)?,
            alias: row.get(1)?,
            lineage: row.get(2)?,
            substrate: row.get(3)?,
            at: row.time(4)?,
            has_agent: row.get(5)?,
            cost: row.get(6)?,
            tokens: row.tokens(7)?,
        })
    })
}

impl<'a> Calls<'a> {
    pub fn new(prices: &'a Prices) -> Self {
        let substrates = Substrates::default();
        Self { prices, substrates }
    }

    pub fn insert(
        &mut self,
        connection: &Connection,
        ids: Ids,
        lineage: i64,
        at: Timestamp,
        call: &Call,
        cost: Option<u64>,
    ) -> Result<()> {
        let substrate = self.substrates.id(connection, &call.substrate)?;
        let [input, read, short, long, output] = counts(&call.tokens);
        let binding = call.binding.as_deref();
        // `OR FAIL` spares the journal that undoing one statement would need; any failure undoes
        // the whole transaction.
        let mut insert = connection.prepare_cached(
            "INSERT OR FAIL INTO checkpoints VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,NULL)",
        )?;
        insert.execute(params![
            ids.cited,
            ids.alias,
            lineage,
            substrate,
            at.as_microsecond(),
            call.agent.as_ref().map(Agent::as_str),
            call.tokens == Tokens::Refused,
            input,
            read,
            short,
            long,
            output,
            cost,
            call.card_hash.as_ref().map(Digest::as_bytes),
            binding.map(|binding| binding.commitment.as_str()),
            binding.map(|binding| binding.signature.as_str()),
            binding.and_then(|binding| binding.key_id.as_ref().map(Id::as_str)),
        ])?;
        Ok(())
    }

    /// Adds what a second report knows better, and tells whether there was anything.
    ///
    /// What a record cites stays as it is, or its next build would not extend the one before.
    pub fn merge(
        &mut self,
        connection: &Connection,
        stored: &Existing,
        alias: Option<Uuid>,
        call: &Call,
    ) -> Result<bool> {
        let before = self.substrates.get(connection, stored.substrate)?;
        let ran_on = Fingerprint {
            sdk: before.sdk.clone().or_else(|| call.substrate.sdk.clone()),
            lockfile_hash: before.lockfile_hash.or(call.substrate.lockfile_hash),
            ..before.clone()
        };
        let knows_more = call.tokens.supersedes(&stored.tokens);
        // The reporter that gave out the checkpoint's id will look for it under its own agent.
        let agent = call
            .agent
            .as_ref()
            .filter(|_| alias.is_some() || !stored.has_agent);
        if ran_on == before && !knows_more && agent.is_none() && alias.is_none() {
            return Ok(false);
        }

        let (tokens, cost) = if knows_more {
            let served_by = call.served_by.as_ref().or(Some(&call.substrate.model));
            (
                call.tokens.clone(),
                self.price(&ran_on, served_by, stored.at, &call.tokens),
            )
        } else {
            (stored.tokens.clone(), stored.cost)
        };
        let [input, read, short, long, output] = counts(&tokens);
        let mut update = connection.prepare_cached(
            "UPDATE OR FAIL checkpoints SET alias = ?, agent = ifnull(?, agent), substrate = ?,
                 refused = ?, input = ?, cache_read = ?, cache_write_5m = ?, cache_write_1h = ?,
                 output = ?, cost = ?
             WHERE seq = ?",
        )?;
        update.execute(params![
            stored.alias.or(alias),
            agent.map(Agent::as_str),
            self.substrates.id(connection, &ran_on)?,
            tokens == Tokens::Refused,
            input,
            read,
            short,
            long,
            output,
            cost,
            stored.seq,
        ])?;
        Ok(true)
    }

    /// Gives `hash` to the lineage's calls after `since` that have none, and counts them.
    pub fn mark_lockfile(
        &mut self,
        connection: &Connection,
        lineage: &Id,
        hash: LockfileHash,
        since: Timestamp,
    ) -> Result<usize> {
        let mut select = connection.prepare_cached(
            "SELECT seq, substrate FROM checkpoints JOIN substrates ON substrates.id = substrate
             WHERE lineage = (SELECT id FROM lineages WHERE key = ?) AND at > ?
                 AND lockfile_hash IS NULL",
        )?;
        let unmarked = select.query_map((lineage.as_str(), since.as_microsecond()), |row| {
            row.try_into()
        })?;
        let unmarked: Vec<(i64, i64)> = unmarked.collect::<Result<_>>()?;

        let mut update =
            connection.prepare_cached("UPDATE checkpoints SET substrate = ? WHERE seq = ?")?;
        for &(seq, substrate) in &unmarked {
            let mut ran_on = self.substrates.get(connection, substrate)?;
            ran_on.lockfile_hash = Some(hash);
            update.execute([self.substrates.id(connection, &ran_on)?, seq])?;
        }
        Ok(unmarked.len())
    }

    /// Prices the lineage's calls that had no price, and names the models that still have none.
    pub fn price_the_rest(&mut self, connection: &Connection, lineage: i64) -> Result<Vec<String>> {
        let mut select = connection.prepare_cached(
            "SELECT seq, substrate, at,
                    refused, input, cache_read, cache_write_5m, cache_write_1h, output
             FROM checkpoints WHERE lineage = ? AND input IS NOT NULL AND cost IS NULL",
        )?;
        let calls = select.query_map([lineage], |row| {
            Ok((row.get(0)?, row.get(1)?, row.time(2)?, row.tokens(3)?))
        })?;
        let calls: Vec<(i64, i64, _, _)> = calls.collect::<Result<_>>()?;

        let mut update =
            connection.prepare_cached("UPDATE checkpoints SET cost = ? WHERE seq = ?")?;
        let mut unpriced = std::collections::BTreeSet::new();
        for (seq, substrate, at, tokens) in calls {
            let ran_on = self.substrates.get(connection, substrate)?;
            let model = format!("{}:{}", ran_on.provider, ran_on.model);
            if unpriced.contains(&model) {
                continue;
            }
            if let Some(cost) = self.price(&ran_on, None, at, &tokens) {
                update.execute((cost, seq))?;
            } else {
                unpriced.insert(model);
            }
        }
        Ok(Vec::from_iter(unpriced))
    }

    fn price(
        &self,
        ran_on: &Fingerprint,
        served_by: Option<&Model>,
        at: Timestamp,
        tokens: &Tokens,
    ) -> Option<u64> {
        self.prices.of(ran_on, served_by, at, tokens.usage()?).ok()
    }
}

fn counts(tokens: &Tokens) -> [Option<u32>; 5] {
    tokens
        .usage()
        .map_or([None; 5], |usage| usage.counts().map(Some))
}
