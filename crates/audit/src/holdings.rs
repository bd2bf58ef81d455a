//! The lockfiles that commits have.

use std::collections::{BTreeSet, HashMap, HashSet};

use conduct_events::checkout::{Ecosystem, LockfileFormat};

use crate::history::{CommitRef, HeldFiles, History, HistoryStep};
use crate::resolve::Lockfiles;

/// Of one commit's lockfiles that match, and of those in doubt. One settles its group.
const MAX_LISTED: usize = 16;

/// What matters of one commit's lockfiles.
pub(crate) struct Holdings {
    pub(crate) matching: Vec<HeldFiles>,
    pub(crate) doubtful: Vec<HeldFiles>,
    /// How many it has of each ecosystem.
    pub(crate) counts: [usize; Ecosystem::ALL.len()],
}

/// The versions that any of the `commits` has.
pub(crate) fn versions(histories: &[History], commits: &HashSet<CommitRef>) -> HashSet<usize> {
    let mut versions = HashSet::new();
    for (history, it) in histories.iter().enumerate() {
        let mut unmarked = BTreeSet::new();
        it.walk(|step| match step {
            HistoryStep::Gain(held) => drop(unmarked.insert(held)),
            HistoryStep::Lose(held) => drop(unmarked.remove(&held)),
            HistoryStep::Reach(position) if commits.contains(&CommitRef { history, position }) => {
                versions.extend(std::mem::take(&mut unmarked).into_iter().map(|(_, it)| it));
            }
            HistoryStep::Reach(_) => {}
        });
    }
    versions
}

/// Those of each of the `commits`, whose [`versions`] have been read.
pub(crate) fn of(
    histories: &[History],
    commits: &HashSet<CommitRef>,
    lockfiles: &Lockfiles,
) -> HashMap<CommitRef, Holdings> {
    let mut all = HashMap::new();
    for (history, it) in histories.iter().enumerate() {
        let (mut matching, mut doubtful) = (BTreeSet::new(), BTreeSet::new());
        let mut counts = [0; Ecosystem::ALL.len()];
        let ecosystem = |(path, _): &HeldFiles| {
            LockfileFormat::of((**path).as_ref()).map(LockfileFormat::ecosystem)
        };
        it.walk(|step| match step {
            HistoryStep::Gain(held) => {
                ecosystem(&held).inspect(|&it| counts[it as usize] += 1);
                let reading = lockfiles.by_version.get(&held.1).map(|read| &read.reading);
                if reading.is_some_and(|it| !it.doubts.is_empty()) {
                    doubtful.insert(held.clone());
                }
                if reading.is_some_and(|it| !it.matches.is_empty()) {
                    matching.insert(held);
                }
            }
            HistoryStep::Lose(held) => {
                ecosystem(&held).inspect(|&it| counts[it as usize] -= 1);
                matching.remove(&held);
                doubtful.remove(&held);
            }
            HistoryStep::Reach(position) if commits.contains(&CommitRef { history, position }) => {
                let first =
                    |set: &BTreeSet<HeldFiles>| set.iter().take(MAX_LISTED).cloned().collect();
                let holdings = Holdings {
                    matching: first(&matching),
                    doubtful: first(&doubtful),
                    counts,
                };
                all.insert(CommitRef { history, position }, holdings);
            }
            HistoryStep::Reach(_) => {}
        });
    }
    all
}
