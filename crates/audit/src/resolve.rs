//! Reading the lockfiles that some work had, and finding those that are known only by their hash.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use conduct_events::checkout::LockfileFormat;
use conduct_substrate::LockfileHash;

use crate::contents;
use crate::error::Error;
use crate::files::{StoredVersion, VersionSource};
use crate::reading::Screening;
use crate::report::Place;
use crate::watchlist::Watchlist;

/// A lockfile can be copied to any number of folders.
const MAX_PLACES: usize = 20;

/// The lockfiles that were read.
#[derive(Default)]
pub(crate) struct Lockfiles {
    /// By position in [`Files::lockfiles`](crate::files::Files).
    pub(crate) by_version: HashMap<usize, ReadVersion>,
    pub(crate) by_hash: HashMap<LockfileHash, Resolved>,
}

pub(crate) struct ReadVersion {
    /// That of nothing, if the file cannot be had.
    pub(crate) hash: LockfileHash,
    pub(crate) reading: Arc<Screening>,
    pub(crate) has_wanted_hash: bool,
}

/// A lockfile that has a recorded hash.
pub(crate) struct Resolved {
    pub(crate) places: Vec<Place>,
    pub(crate) reading: Arc<Screening>,
}

impl Lockfiles {
    /// Reads the `committed` versions and those that have one of the `hashes`, calling `tick` after
    /// each version.
    ///
    /// Each is parsed once whatever its line endings, and only what the watchlist says of it is
    /// kept. Without a watchlist, none is parsed.
    pub(crate) fn read(
        versions: &[StoredVersion],
        committed: &HashSet<usize>,
        hashes: &HashSet<LockfileHash>,
        watchlist: Option<&Watchlist>,
        tick: impl Fn() + Sync,
    ) -> Result<Self, Error> {
        let readings = Mutex::new(HashMap::<_, Arc<OnceLock<Arc<Screening>>>>::new());
        let is_wanted = |i: usize| {
            !hashes.is_empty()
                || committed.contains(&i)
                || matches!(versions[i].source, VersionSource::Named(_))
        };
        let found = contents::map(versions, is_wanted, |i, bytes| {
            tick();
            let path = versions[i].places.first()?.path.as_str();
            let mut own = match bytes {
                Some(bytes) if !hashes.is_empty() => checkout_hashes(bytes),
                _ => vec![LockfileHash::of(bytes.unwrap_or_default())],
            };
            let hash = own[0];
            own.retain(|hash| bytes.is_some() && hashes.contains(hash));
            if own.is_empty() && !committed.contains(&i) {
                return None;
            }
            let mut readings = readings.lock().unwrap_or_else(PoisonError::into_inner);
            let key = (bytes.map(|_| hash), LockfileFormat::of(Path::new(path)));
            let cell = readings.entry(key).or_default().clone();
            drop(readings);
            let read = || watchlist.map(|list| Screening::of_file(path, bytes, list));
            let reading = cell.get_or_init(|| read().unwrap_or_default().into());
            let paths = versions[i].places.iter().map(|it| it.path.as_str());
            Some((hash, reading.at(paths), own))
        })?;

        let mut lockfiles = Self::default();
        for (i, (hash, reading, own)) in found.into_iter().filter_map(|(i, it)| Some((i, it?))) {
            for &hash in &own {
                lockfiles.add_places(hash, &versions[i].places, &reading);
            }
            let has_wanted_hash = !own.is_empty();
            let read = ReadVersion {
                hash,
                reading,
                has_wanted_hash,
            };
            lockfiles.by_version.insert(i, read);
        }
        Ok(lockfiles)
    }

    fn add_places(&mut self, hash: LockfileHash, places: &[Place], reading: &Arc<Screening>) {
        let resolved = self.by_hash.entry(hash).or_insert_with(|| Resolved {
            places: Vec::new(),
            reading: reading.clone(),
        });
        let room = MAX_PLACES - resolved.places.len();
        resolved.places.extend(places.iter().take(room).cloned());
        // The same bytes may also lie under the name of another format, or include other files.
        let says = |it: &Screening| (it.is_read, it.matches.len(), it.doubts.len());
        if reading.is_read && says(&resolved.reading) < says(reading) {
            resolved.reading = reading.clone();
        }
    }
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
