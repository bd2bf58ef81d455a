//! From recorded hashes to the lockfiles that have them.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use conduct_substrate::LockfileHash;

use crate::contents;
use crate::files::Version;
use crate::judge::Reading;
use crate::lockfile::{self, Format, Lockfile};
use crate::report::Place;
use crate::{Error, Watchlist};

/// A lockfile that has a recorded hash.
pub(crate) struct Resolved {
    pub(crate) places: Arc<[Place]>,
    pub(crate) reading: Reading,
}

/// Finds the `wanted` hashes among `versions`, calling `tick` after each version.
///
/// Only files that have one of the hashes are parsed, each once whatever its line endings, and
/// only what the watchlist says of them is kept. Without a watchlist, none is parsed.
pub(crate) fn resolve(
    versions: &[Version],
    wanted: &HashSet<LockfileHash>,
    watchlist: Option<&Watchlist>,
    tick: impl Fn() + Sync,
) -> Result<HashMap<LockfileHash, Resolved>, Error> {
    let readings = Mutex::new(HashMap::<_, Arc<OnceLock<Reading>>>::new());
    let found = contents::map(versions, |version, bytes| {
        tick();
        let bytes = bytes?;
        let mut hashes = checkout_hashes(bytes);
        let format = Format::of(Path::new(&version.places.first()?.path));
        let contents = (hashes[0], format);
        hashes.retain(|hash| wanted.contains(hash));
        if hashes.is_empty() {
            return None;
        }
        let Some(watchlist) = watchlist else {
            return Some((hashes, Reading::default()));
        };
        let mut readings = readings.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = readings.entry(contents).or_default().clone();
        drop(readings);
        let reading = cell.get_or_init(|| Reading::new(parse(format, bytes), watchlist));
        Some((hashes, reading.clone()))
    })?;

    let mut by_hash = HashMap::<_, (Vec<Place>, Reading)>::new();
    for (version, found) in versions.iter().zip(found) {
        let Some((hashes, reading)) = found else {
            continue;
        };
        for hash in hashes {
            let first = || (Vec::new(), reading.clone());
            let (places, best) = by_hash.entry(hash).or_insert_with(first);
            places.extend_from_slice(&version.places);
            // The same bytes may also lie under the name of another format.
            if reading.is_read && (!best.is_read || best.matches.len() < reading.matches.len()) {
                *best = reading.clone();
            }
        }
    }
    let resolved = by_hash.into_iter().map(|(hash, (places, reading))| {
        let places = places.into();
        (hash, Resolved { places, reading })
    });
    Ok(resolved.collect())
}

/// The hashes of a file with LF line endings, with CRLF, and as it is if it mixes them.
fn checkout_hashes(bytes: &[u8]) -> Vec<LockfileHash> {
    let Ok(text) = str::from_utf8(bytes) else {
        return vec![LockfileHash::of(bytes)];
    };
    let converted = text.contains('\r').then(|| text.replace("\r\n", "\n"));
    let lf = converted.as_deref().unwrap_or(text);
    let crlf = lf.replace('\n', "\r\n");
    let mut hashes = vec![LockfileHash::of(lf), LockfileHash::of(&crlf)];
    if text != lf && text != crlf {
        hashes.push(LockfileHash::of(text));
    }
    hashes.dedup();
    hashes
}

fn parse(format: Option<Format>, bytes: &[u8]) -> Result<Lockfile, lockfile::Error> {
    let text = contents::decode(bytes).ok_or(lockfile::Error::NotText)?;
    match format {
        Some(format) => format.parse(&text),
        None => Lockfile::parse_any(&text),
    }
}
