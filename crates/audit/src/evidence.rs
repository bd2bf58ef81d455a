//! Adding up what lockfiles and commits say of some work.

use std::collections::{BTreeSet, HashMap};

use conduct_events::checkout::{Ecosystem, SeenLockfile};
use conduct_substrate::LockfileHash;
use jiff::Timestamp;

use crate::history::{self, CommitRef, History};
use crate::holdings::Holdings;
use crate::report::{Basis, Cause, Code, Sighting};
use crate::resolve::{Lockfiles, Resolved};

/// Of sightings, and of causes. One settles the group, and the rest would swell the report.
const MAX_LISTED: usize = 16;

/// What some lockfiles say.
#[derive(Clone, Default)]
pub(crate) struct WeighedEvidence {
    /// One for each lockfile that matches.
    pub(crate) sightings: Vec<Sighting>,
    pub(crate) causes: BTreeSet<Cause>,
    /// Whether there was a commit with a lockfile of an ecosystem that was asked about.
    pub(crate) has_history: bool,
}

impl WeighedEvidence {
    pub(crate) fn doubt(&mut self, cause: Cause) {
        if self.causes.len() < MAX_LISTED {
            self.causes.insert(cause);
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        other.sightings.iter().for_each(|it| self.sight(it.clone()));
        other.causes.iter().for_each(|it| self.doubt(it.clone()));
        self.has_history |= other.has_history;
    }

    fn sight(&mut self, sighting: Sighting) {
        let mut earlier = self.sightings.iter();
        if earlier.len() < MAX_LISTED
            && earlier.all(|it| it.lockfile_hash != sighting.lockfile_hash)
        {
            self.sightings.push(sighting);
        }
    }
}

/// Everything that was read.
pub(crate) struct EvidenceSources<'a> {
    pub(crate) ecosystems: &'a BTreeSet<Ecosystem>,
    pub(crate) histories: &'a [History],
    pub(crate) holdings: HashMap<CommitRef, Holdings>,
    pub(crate) lockfiles: &'a Lockfiles,
}

impl EvidenceSources<'_> {
    pub(crate) fn find(&self, id: &str) -> Option<CommitRef> {
        history::find(self.histories, id)
    }

    /// Adds the lockfiles of a commit.
    pub(crate) fn weigh_commit(
        &self,
        commit: CommitRef,
        basis: fn(String) -> Basis,
        to: &mut WeighedEvidence,
    ) {
        let Some(holdings) = self.holdings.get(&commit) else {
            return;
        };
        let history = &self.histories[commit.history];
        for (path, version) in &holdings.matching {
            let read = &self.lockfiles.by_version[version];
            to.sight(Sighting {
                repository: history.repository.clone(),
                path: path.clone(),
                lockfile_hash: read.hash,
                basis: basis(history.commits[commit.position].id.to_string()),
                matches: read.reading.matches.clone(),
            });
        }
        for (_, version) in &holdings.doubtful {
            let doubts = &self.lockfiles.by_version[version].reading.doubts;
            for cause in doubts {
                to.doubt(cause.clone());
            }
        }
        to.has_history |= (self.ecosystems.iter()).any(|&it| holdings.counts[it as usize] > 0);
    }

    /// Whether [`Self::weigh_seen`] would add nothing.
    pub(crate) fn is_clean(&self, seen: &SeenLockfile) -> bool {
        !self.ecosystems.contains(&seen.format.ecosystem())
            || (self.resolve(seen))
                .is_some_and(|it| it.reading.matches.is_empty() && it.reading.doubts.is_empty())
    }

    fn resolve(&self, seen: &SeenLockfile) -> Option<&Resolved> {
        let resolved = self.lockfiles.by_hash.get(&hash_of(seen));
        resolved.filter(|it| it.reading.ecosystem == Some(seen.format.ecosystem()))
    }

    /// Adds a lockfile that was in a checkout at the time `at`.
    pub(crate) fn weigh_seen(&self, seen: &SeenLockfile, at: Timestamp, to: &mut WeighedEvidence) {
        if !self.ecosystems.contains(&seen.format.ecosystem()) {
            return;
        }
        let (hash, resolved) = (hash_of(seen), self.resolve(seen));
        let Some((resolved, place)) = resolved.and_then(|it| Some((it, it.places.first()?))) else {
            let (name, hash) = (seen.format.usual_name(), hash.to_string());
            return to.doubt(Code::LockfileNotFound.because(format!(
                "its checkout had a {name} with the hash {hash:.12}, which was not found"
            )));
        };
        let reading = &resolved.reading;
        reading
            .doubts
            .iter()
            .for_each(|cause| to.doubt(cause.clone()));
        if !reading.matches.is_empty() {
            to.sight(Sighting {
                repository: place.repository.clone(),
                path: place.path.as_str().into(),
                lockfile_hash: hash,
                basis: Basis::Observed {
                    from: seen.since.into(),
                    until: at.into(),
                },
                matches: reading.matches.clone(),
            });
        }
    }
}

pub(crate) fn hash_of(seen: &SeenLockfile) -> LockfileHash {
    LockfileHash::from(*seen.hash.as_bytes())
}
