//! Each distinct fingerprint is stored once.

use std::collections::HashMap;

use conduct_substrate::{Fingerprint, LockfileHash, Sdk};
use rusqlite::{Connection, OptionalExtension, Result};

use super::columns::Columns;

/// The rows that one transaction has looked up or made.
#[derive(Debug, Default)]
pub struct Substrates {
    ids: HashMap<Fingerprint, i64>,
    fingerprints: HashMap<i64, Fingerprint>,
}

impl Substrates {
    /// The row of `fingerprint`, made if need be.
    pub fn id(&mut self, connection: &Connection, fingerprint: &Fingerprint) -> Result<i64> {
        if let Some(&id) = self.ids.get(fingerprint) {
            return Ok(id);
        }
        let parts = (
            fingerprint.provider.as_str(),
            fingerprint.model.as_str(),
            fingerprint.sdk.as_ref().map(Sdk::as_str),
            fingerprint
                .lockfile_hash
                .as_ref()
                .map(LockfileHash::as_bytes),
        );
        let mut select = connection.prepare_cached(
            "SELECT id FROM substrates
             WHERE provider = ? AND model = ? AND sdk IS ? AND lockfile_hash IS ?",
        )?;
        let id = match select.query_row(parts, |row| row.get(0)).optional()? {
            Some(id) => id,
            None => connection
                .prepare_cached("INSERT INTO substrates VALUES (NULL, ?, ?, ?, ?)")?
                .insert(parts)?,
        };
        self.ids.insert(fingerprint.clone(), id);
        Ok(id)
    }

    /// The fingerprint in row `id`.
    pub fn get(&mut self, connection: &Connection, id: i64) -> Result<Fingerprint> {
        if let Some(fingerprint) = self.fingerprints.get(&id) {
            return Ok(fingerprint.clone());
        }
        let fingerprint = connection
            .prepare_cached(
                "SELECT provider, model, sdk, lockfile_hash FROM substrates WHERE id = ?",
            )?
            .query_one([id], |row| row.fingerprint(0))?;
        self.fingerprints.insert(id, fingerprint.clone());
        Ok(fingerprint)
    }
}
