//! Verifying each merged bundle, and keeping the few facts that a report needs.

use std::collections::HashMap;
use std::sync::mpsc;
use std::thread;

use conduct_git::Repository;
use conduct_record_model::json::Value;
use conduct_record_model::{Count, KeySet, LineageCost, Shaped};
use conduct_verifier::{Conversation, Verifier};
use rayon::prelude::*;

use crate::committed::{key_set, keys_at, max_bytes};
use crate::merged::{Merged, MergedBundle};
use crate::record::PrRecord;
use crate::{Bundle, Flaw, HistoryError, KEY_SET_PATH};

/// How many bundles may wait in memory for a thread.
const WAITING: usize = 32;

/// What one verified bundle says.
#[derive(Debug)]
pub(super) struct Facts {
    pub(super) signer: Key,
    /// Each id, and whether it is bound.
    pub(super) commits: Vec<(String, bool)>,
    /// How many commits there are and how many are bound, in a record too old to list them.
    pub(super) unlisted: (u64, u64),
    pub(super) conversations: Vec<Told>,
}

#[derive(Debug)]
pub(super) struct Key {
    pub(super) id: String,
    pub(super) name: Option<String>,
}

/// A conversation as one bundle tells it.
#[derive(Debug)]
pub(super) struct Told {
    pub(super) lineage: String,
    /// The id of its first call, unless the record is a summary.
    pub(super) first_call: Option<String>,
    pub(super) signer: Key,
    pub(super) whole: Spent,
    pub(super) calls_without_cost: u64,
    pub(super) refusals: u64,
    /// The pull request's part of it, unless the PR record is too old to say.
    pub(super) share: Option<LineageCost>,
}

/// Priced calls, and what they cost.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spent {
    pub(super) calls: u64,
    pub(super) mmu: u64,
}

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

/// The facts of each bundle, in order.
pub(super) fn all(
    repository: &Repository,
    merged: &Merged,
) -> Result<Vec<Result<Facts, Rejection>>, HistoryError> {
    let Some(keys) = keys_at(repository, &merged.tip)? else {
        let (cause, message) = ("no_key_set", format!("the branch has no {KEY_SET_PATH}"));
        let rejection = Rejection { cause, message };
        return Ok(merged
            .bundles
            .iter()
            .map(|_| Err(rejection.clone()))
            .collect());
    };
    let closings = closings(repository, merged, &keys)?;
    let verifier = Verifier::new(&keys);
    let read = |bundle: &MergedBundle, file: Option<Vec<u8>>| {
        if file.is_none() {
            // This tells a file that is too large from one that was never fetched.
            Bundle::at(repository, &merged.line[bundle.position], &bundle.path).map_err(
                |error| {
                    let (cause, message) = ("bundle_not_fetched", error.to_string());
                    Rejection { cause, message }
                },
            )?;
        }
        let was_closed = |kid: &str| closings.get(kid).is_some_and(|&at| at < bundle.position);
        let bundle = Bundle::committed(&bundle.path, file);
        let report = bundle.verify(&verifier)?;
        Ok(Facts::of(
            PrRecord::unless_closed(&report, was_closed)?,
            &keys,
        ))
    };

    let blobs: Vec<_> = merged.bundles.iter().map(|it| it.blob.clone()).collect();
    let (sender, files) = mpsc::sync_channel(WAITING);
    let (mut facts, mut fetched) = (Vec::new(), Ok(()));
    thread::scope(|scope| {
        scope.spawn(|| {
            let send = move |place, file| drop(sender.send((place, file)));
            fetched = repository.read_blobs(&blobs, max_bytes(), send);
        });
        let files = files.into_iter().par_bridge();
        facts = (files.map(|(place, file)| (place, read(&merged.bundles[place], file)))).collect();
    });
    fetched?;
    facts.sort_by_key(|(place, _)| *place);
    Ok(facts.into_iter().map(|(_, facts)| facts).collect())
}

/// For each closed key, the place in the branch's line since which it has been closed.
///
/// The order of merges is the one clock that a key's holder cannot set.
fn closings<'k>(
    repository: &Repository,
    merged: &Merged,
    keys: &'k KeySet,
) -> Result<HashMap<&'k str, usize>, conduct_git::Error> {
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

impl Key {
    fn new(id: &str, keys: &KeySet) -> Self {
        Self {
            id: id.to_owned(),
            name: keys.name(id).map(String::from),
        }
    }
}

impl Facts {
    fn of(record: PrRecord<'_>, keys: &KeySet) -> Self {
        let shares = record.cost().map(|cost| {
            let shares = cost.lineages.into_iter();
            let shares = shares.map(|share| (share.lineage_key.to_string(), share));
            shares.collect::<HashMap<_, _>>()
        });
        let mut shares = shares.unwrap_or_default();
        let conversations = record.conversations().into_iter().map(|conversation| {
            let share = conversation
                .lineage_key()
                .and_then(|key| shares.remove(key));
            Told::of(conversation, share, keys)
        });
        let count = |name| {
            let count = record.json().get("commits").and_then(|it| it.get(name));
            count
                .and_then(|it| Count::decode(it).ok())
                .map_or(0, Count::get)
        };
        Self {
            signer: Key::new(record.signer(), keys),
            commits: (record.commits().map(|it| (it.sha.to_string(), it.bound))).collect(),
            unlisted: (count("total"), count("bound").min(count("total"))),
            conversations: conversations.collect(),
        }
    }
}

impl Told {
    fn of(conversation: Conversation<'_>, share: Option<LineageCost>, keys: &KeySet) -> Self {
        let build = conversation.build();
        let calls = build.json().get("checkpoints").and_then(Value::as_array);
        let first_call = calls.and_then(|mut it| it.next()?.get("checkpoint_id")?.as_str());
        let whole = conversation.cost().map(|cost| Spent {
            calls: cost.row_count.get(),
            mmu: cost.model_cost_mmu.get(),
        });
        let whole = whole.unwrap_or_default();
        let lineage = conversation.lineage_key();
        let refusals = conversation.stopped().into_iter().flatten();
        Self {
            lineage: lineage.map_or_else(|| build.digest().to_string(), String::from),
            first_call: first_call.map(String::from),
            signer: Key::new(build.signing_key_id(), keys),
            calls_without_cost: (conversation.calls().unwrap_or(0)).saturating_sub(whole.calls),
            whole,
            refusals: refusals.map(|tool| tool.count).sum(),
            share,
        }
    }
}
