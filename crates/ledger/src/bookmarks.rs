//! How far each client has read each source of events.

use std::collections::HashMap;

use conduct_record_model::Digest;

use crate::error::Result;
use crate::rows::short_hash;
use crate::session::Session;
use crate::store::tables::BOOKMARKS;
use crate::store::{Select, Taken, Value};

/// Two machines may have a log at the same path.
fn key_of(session: &Session<'_>, source: &Digest) -> [u8; 16] {
    short_hash([source.as_bytes(), session.me.home.as_bytes()].concat())
}

pub fn set(session: &mut Session<'_>, bookmarks: &[(Digest, Vec<u8>)]) -> Result<()> {
    let keyed = bookmarks
        .iter()
        .map(|(source, it)| (key_of(session, source), it));
    let last_of_each: HashMap<_, _> = keyed.collect();
    let rows = last_of_each
        .into_iter()
        .map(|(key, it)| [key.into(), it.clone().into()]);
    let values: Vec<Value> = rows.flatten().collect();
    session.insert(&BOOKMARKS, Taken::Replace, &values)
}

pub fn get(session: &mut Session<'_>, sources: &[Digest]) -> Result<Vec<Option<Vec<u8>>>> {
    let keys: Vec<_> = sources.iter().map(|it| key_of(session, it)).collect();
    let select = Select::from(&BOOKMARKS).by("source", keys.iter().copied());
    let found = session.all(&select, |row| Ok((row.array(0)?, row.bytes(1)?.to_vec())))?;
    let found: HashMap<[u8; 16], _> = found.into_iter().collect();
    Ok(keys.iter().map(|key| found.get(key).cloned()).collect())
}
