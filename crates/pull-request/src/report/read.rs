//! Verifying each bundle that was merged into a branch.

use std::collections::HashMap;
use std::{panic, thread};

use conduct_git::{Error, ObjectId, Repository};
use conduct_record_model::KeySet;
use conduct_verifier::Verifier;
use rayon::prelude::*;

use super::facts::BundleFacts;
use crate::committed::{key_set, keys_at, max_bytes};
use crate::merged::{MergedBranch, MergedBundle, find_branch};
use crate::record::VerifiedPr;
use crate::{BundleFile, Flaw, HistoryError, KEY_SET_PATH, RECORDS_DIR, is_bundle_path};

/// Fewer bundles than this are not worth a git process of their own.
const SMALLEST_BATCH: usize = 64;

/// Why a bundle is left out.
#[derive(Clone, Debug)]
pub(super) struct Rejection {
    /// Its name in JSON.
    pub(super) cause: &'static str,
    pub(super) message: String,
}

impl From<Flaw> for Rejection {
    fn from(flaw: Flaw) -> Self {
        Self {
            cause: flaw.cause(),
            message: flaw.to_string(),
        }
    }
}

/// The branch, and the facts of each of its bundles.
pub(super) fn all(
    repository: &Repository,
    branch: Option<&str>,
) -> Result<(MergedBranch, Vec<Result<BundleFacts, Rejection>>), HistoryError> {
    let (branch, tip) = find_branch(repository, branch)?;
    let Some(keys) = keys_at(repository, &tip)? else {
        let merged = MergedBranch::read_up_to(repository, branch, tip)?;
        let (cause, message) = ("no_key_set", format!("the branch has no {KEY_SET_PATH}"));
        let rejections = vec![Err(Rejection { cause, message }); merged.bundles.len()];
        return Ok((merged, rejections));
    };

    // The tip has nearly all of them, so those need not wait for the walk through history.
    let (merged, verified) = thread::scope(|scope| {
        let walk = scope.spawn(|| MergedBranch::read_up_to(repository, branch, tip.clone()));
        let verified = repository
            .files_under(&tip, &[RECORDS_DIR])
            .and_then(|files| {
                let bundles = files.into_iter().filter(|(path, _)| is_bundle_path(path));
                verify(repository, &keys, bundles.map(|(_, blob)| blob))
            });
        (
            walk.join().unwrap_or_else(|it| panic::resume_unwind(it)),
            verified,
        )
    });
    let (merged, mut verified) = (merged?, verified?);
    let blobs = merged.bundles.iter().map(|bundle| bundle.blob.clone());
    let deleted = verify(
        repository,
        &keys,
        blobs.filter(|it| !verified.contains_key(it)),
    )?;
    verified.extend(deleted);

    let closings = closings(repository, &merged, &keys)?;
    let judge = |bundle: &MergedBundle| {
        let facts = match &verified[&bundle.blob] {
            Err(Flaw::TooLarge) => return Err(why_unread(repository, &merged, bundle)),
            facts => facts.clone()?,
        };
        let was_closed = |kid: &&String| {
            closings
                .get(kid.as_str())
                .is_some_and(|&at| at < bundle.position)
        };
        match facts.closed_keys.iter().find(was_closed) {
            Some(kid) => Err(Flaw::ClosedKey(kid.clone()).into()),
            None => Ok(facts),
        }
    };
    let facts = merged.bundles.iter().map(judge).collect();
    Ok((merged, facts))
}

/// Unpacking takes as long as verifying, so each thread has a git of its own.
fn verify(
    repository: &Repository,
    keys: &KeySet,
    blobs: impl Iterator<Item = ObjectId>,
) -> Result<HashMap<ObjectId, Result<BundleFacts, Flaw>>, Error> {
    let (blobs, verifier) = (blobs.collect::<Vec<_>>(), Verifier::new(keys));
    let size = blobs.len().div_ceil(rayon::current_num_threads());
    let batches = blobs.par_chunks(size.max(SMALLEST_BATCH)).map(|blobs| {
        let mut batch = Vec::with_capacity(blobs.len());
        repository.read_blobs(blobs, max_bytes(), |place, file| {
            let bundle = BundleFile::committed("", file);
            let report = bundle.verify(&verifier);
            let facts =
                report.and_then(|it| Ok(BundleFacts::of(VerifiedPr::whoever_signed(&it)?, keys)));
            batch.push((blobs[place].clone(), facts));
        })?;
        Ok(batch)
    });
    let batches: Vec<_> = batches.collect::<Result<_, Error>>()?;
    Ok(batches.into_iter().flatten().collect())
}

/// Git leaves a file unread that is too large, and one that was never fetched.
fn why_unread(repository: &Repository, merged: &MergedBranch, bundle: &MergedBundle) -> Rejection {
    match BundleFile::at(repository, &merged.line[bundle.position], &bundle.path) {
        Ok(_) => Flaw::TooLarge.into(),
        Err(error) => Rejection {
            cause: "bundle_not_fetched",
            message: error.to_string(),
        },
    }
}

/// For each closed key, the place in the branch's line since which it has been closed.
///
/// The order of merges is the one clock that a key's holder cannot set.
fn closings<'k>(
    repository: &Repository,
    merged: &MergedBranch,
    keys: &'k KeySet,
) -> Result<HashMap<&'k str, usize>, Error> {
    let closed = keys.iter().map(|(kid, _)| kid);
    let closed: Vec<_> = closed.filter(|kid| keys.is_closed(kid)).collect();
    let mut closings = HashMap::new();
    if closed.is_empty() {
        return Ok(closings);
    }
    let files = repository.file_at_each(&merged.line, KEY_SET_PATH)?;
    let files = files.into_iter().enumerate();
    let mut versions: Vec<_> = files.filter_map(|(at, file)| Some((at, file?))).collect();
    versions.dedup_by(|later, earlier| later.1 == earlier.1);
    let (places, blobs): (Vec<_>, Vec<_>) = versions.into_iter().unzip();
    repository.read_blobs(&blobs, max_bytes(), |index, file| {
        // A version that cannot be read let no pull request pass, and changes nothing.
        let Some(then) = file.and_then(|file| key_set(file).ok()) else {
            return;
        };
        for &kid in &closed {
            if then.is_closed(kid) {
                closings.entry(kid).or_insert(places[index]);
            } else {
                closings.remove(kid);
            }
        }
    })?;
    Ok(closings)
}
