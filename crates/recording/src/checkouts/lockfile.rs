//! Which calls a lockfile that the user names can speak for.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::ops::RangeInclusive;
use std::path::Path;

use conduct_events::checkout::Observation;
use conduct_git::WorkTree;
use conduct_record_model::Digest;
use conduct_substrate::LockfileHash;
use jiff::{SignedDuration, Timestamp};

use super::changed::unchanged_since;
use super::observer::identify;

/// The ledger's unit of time.
const INSTANT: SignedDuration = SignedDuration::from_micros(1);

/// A lockfile whose hash is to be given to calls.
#[derive(Clone, Debug)]
pub struct NamedLockfile {
    /// The hash of its bytes.
    pub hash: LockfileHash,
    /// No call before this can have run on it.
    pub changed: Timestamp,
    /// Its worktree or, outside git, each folder that holds it.
    homes: Vec<Digest>,
    is_in_git: bool,
}

impl NamedLockfile {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        if !fs::metadata(&path)?.is_file() {
            return Err(io::Error::other("it is not a file on disk"));
        }
        let hash = LockfileHash::of(fs::read(&path)?);
        // Asked after the reading, so that a change meanwhile marks fewer calls rather than more.
        let changed = match unchanged_since(&path)? {
            Some(changed) => changed,
            None => (fs::metadata(&path)?.modified()?.try_into()).map_err(io::Error::other)?,
        };
        let tree = WorkTree::containing(path.parent().unwrap_or(&path))?;
        let homes = tree.top().ancestors().map(identify);
        let is_in_git = tree.is_in_git();
        Ok(Self {
            hash,
            changed,
            homes: homes.take(if is_in_git { 1 } else { usize::MAX }).collect(),
            is_in_git,
        })
    }

    /// When a conversation with these observations can only have run on this file: since it last
    /// changed, in its checkout, while no side agent was in another.
    pub fn held_for(&self, observations: &[Observation]) -> Vec<RangeInclusive<Timestamp>> {
        let seen = observations.iter();
        let seen = seen.filter_map(|it| Some((it.folder, it.checkout.as_ref()?.id)));
        let checkouts: HashMap<_, _> = seen.collect();
        let checkout = |it: &Observation| *checkouts.get(&it.folder).unwrap_or(&it.folder);
        let distinct: HashSet<_> = observations.iter().map(checkout).collect();
        // With nothing to tell calls apart by, the user's word goes for all of them.
        if distinct.is_empty() || (distinct.len() == 1 && !self.is_in_git) {
            return vec![self.changed..=Timestamp::MAX];
        }
        let (here, mut elsewhere): (Vec<_>, Vec<_>) =
            (observations.iter()).partition(|it| self.homes.contains(&checkout(it)));
        elsewhere.sort_by_key(|it| it.first);
        let mut ranges = Vec::new();
        for visit in here {
            let mut start = visit.first.max(self.changed);
            for other in elsewhere.iter().take_while(|it| it.first <= visit.last) {
                ranges.extend(other.first.checked_sub(INSTANT).map(|end| start..=end));
                start = start.max(other.last.checked_add(INSTANT).unwrap_or(Timestamp::MAX));
            }
            ranges.push(start..=visit.last);
            ranges.retain(|range| !range.is_empty());
        }
        ranges
    }
}
