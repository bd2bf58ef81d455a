//! Reading the bytes of many file versions, from git and from disk.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc;
use std::{panic, thread};

use rayon::prelude::*;

use crate::error::Error;
use crate::files::{StoredVersion, VersionSource};

/// Several times the lockfile of a very large monorepo, and the verifier's limit on a bundle.
const MAX_BYTES: u64 = 64 << 20;

/// `work` on the position and bytes of each `wanted` version, in parallel, holding only a few
/// files at a time. The results are in order.
///
/// The bytes are `None` for a file that is too large, unreadable or missing from the clone.
pub(crate) fn map<T: Send>(
    versions: &[StoredVersion],
    wanted: impl Fn(usize) -> bool + Send,
    work: impl Fn(usize, Option<&[u8]>) -> T + Sync,
) -> Result<Vec<(usize, T)>, Error> {
    let (sender, receiver) = mpsc::sync_channel(8);
    thread::scope(|scope| {
        // Sending fails only if a worker has panicked, which the scope then reports.
        let reader =
            scope.spawn(move || read(versions, wanted, |i, bytes| drop(sender.send((i, bytes)))));
        let contents = receiver.into_iter().par_bridge();
        let results = contents.map(|(i, bytes)| (i, work(i, bytes.as_deref())));
        let mut results: Vec<_> = results.collect();
        reader.join().unwrap_or_else(|p| panic::resume_unwind(p))?;
        results.sort_unstable_by_key(|(i, _)| *i);
        Ok(results)
    })
}

fn read(
    versions: &[StoredVersion],
    wanted: impl Fn(usize) -> bool,
    each: impl Fn(usize, Option<Vec<u8>>),
) -> Result<(), Error> {
    let mut blobs = HashMap::<_, (_, Vec<_>, Vec<_>)>::new();
    // Newest first, the order in which git stores deltas.
    for (i, version) in versions
        .iter()
        .enumerate()
        .rev()
        .filter(|(i, _)| wanted(*i))
    {
        match &version.source {
            VersionSource::Disk(path) => each(i, read_file(path).ok()),
            VersionSource::Named(path) => {
                let bytes = read_file(path).map_err(|e| Error::Lockfile(path.into(), e))?;
                each(i, Some(bytes));
            }
            VersionSource::Blob(repository, id) => {
                let empty = (*repository, Vec::new(), Vec::new());
                let (_, positions, ids) = blobs.entry(repository.identity()).or_insert(empty);
                positions.push(i);
                ids.push(id.clone());
            }
        }
    }
    for (repository, positions, ids) in blobs.into_values() {
        repository.read_blobs(&ids, MAX_BYTES, |i, bytes| each(positions[i], bytes))?;
    }
    Ok(())
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let expected = file.metadata()?.len().min(MAX_BYTES);
    let mut bytes = Vec::with_capacity(expected.try_into().unwrap_or_default());
    let size = file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if size as u64 > MAX_BYTES {
        let message = format!("it is larger than the limit of {MAX_BYTES} bytes");
        return Err(io::Error::other(message));
    }
    Ok(bytes)
}
