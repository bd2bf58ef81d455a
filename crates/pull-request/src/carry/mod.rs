//! Carrying forward what was attached to a branch before, by anyone whom the base trusts.
//!
//! Whoever attaches signs for all of the new PR record. So nothing is taken from a bundle but what
//! a trusted key signed, and that only for commits that are still there.

mod attribution;
mod survivors;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use conduct_git::ObjectId;
use conduct_record_model::parts::LineageCost;
use conduct_record_model::{Count, Id};
use conduct_signer::Signed;
use conduct_verifier::Verifier;

use self::attribution::{Attributor, BundleVersion};
use crate::committed::max_bytes;
use crate::range::ids;
use crate::record::VerifiedPr;
use crate::{BundleFile, HistoryError, PullRequest};

/// What the branch's bundle holds.
#[derive(Debug, Default)]
pub struct EarlierWork {
    /// The conversations that a trusted PR record names.
    pub conversations: Vec<Carried>,
    /// The lineage key and key id of each that cannot be carried: its bundle does not verify or has
    /// a closed key, or a merge brought in another of the same name. These are unverified claims.
    pub unverified: Vec<(Id, Id)>,
}

/// A conversation that was attached before.
#[derive(Clone, Debug)]
pub struct Carried {
    /// Its lineage key.
    pub lineage: Id,
    /// Its record, as its own signer signed it.
    pub record: Signed,
    /// Its share of the cost. Only its signer can divide that, so it is carried whole.
    pub share: Option<LineageCost>,
    /// The commits of work that are bound on its account.
    pub bound: BTreeSet<ObjectId>,
    /// Whether any of the commits that it was attached for is still there.
    pub is_present: bool,
}

impl PullRequest<'_> {
    /// Reads what was attached before. A branch with no bundle of its own yet starts from the last
    /// one that it adds: that of the branch below in a stack, or its own under another name.
    pub fn earlier_work(&self) -> Result<EarlierWork, HistoryError> {
        let own = self.earlier_at(self.bundle_path())?;
        let mut commits = self.range.commits.iter();
        let was_attached = commits.any(|commit| self.changes_bundle(&commit.id));
        match self.range.added_bundles.first() {
            Some(other) if !was_attached => Ok(EarlierWork {
                conversations: self.earlier_at(other)?.conversations,
                ..own
            }),
            _ => Ok(own),
        }
    }

    fn earlier_at(&self, path: &str) -> Result<EarlierWork, HistoryError> {
        let (blobs, newest) = self.versions(path)?;
        if newest.is_empty() {
            return Ok(EarlierWork::default());
        }
        let keys = self.trusted_keys()?.unwrap_or_default();
        let verifier = Verifier::new(&keys);
        let (mut attributor, mut sources, mut unverified) = (Attributor::default(), vec![], vec![]);
        (self.repository).read_blobs(&blobs, max_bytes(), |index, file| {
            let bundle = BundleFile::committed(path, file);
            let report = bundle.verify(&verifier);
            let version = report.and_then(|it| Ok(attributor.read(VerifiedPr::of(&it)?)));
            match version {
                _ if !newest.contains(&index) => {}
                Ok(version) => sources.push(version),
                Err(_) => unverified.extend(bundle.claimed_lineages()),
            }
        })?;

        let mut conversations = BTreeMap::<(Id, Id), Carried>::new();
        for version in sources {
            for mut carried in self.carry(version)? {
                let name = (carried.lineage.clone(), carried.record.key_id().clone());
                if let Some(mut other) = conversations.remove(&name) {
                    if other.record.built_at() > carried.record.built_at() {
                        (carried, other) = (other, carried);
                    }
                    carried.bound.extend(other.bound);
                    carried.is_present |= other.is_present;
                }
                conversations.insert(name, carried);
            }
        }
        unverified.retain(|name| !conversations.contains_key(name));
        // A bundle has room for one conversation of each name.
        let mut conversations: Vec<_> = conversations.into_values().collect();
        conversations.dedup_by(|second, first| {
            let clashes = second.lineage == first.lineage;
            unverified
                .extend(clashes.then(|| (second.lineage.clone(), second.record.key_id().clone())));
            clashes
        });
        Ok(EarlierWork {
            conversations,
            unverified,
        })
    }

    /// Each version of the file at `path`, oldest first, and the places of those that stand at the
    /// head. Where two people attached at once and then merged, both of theirs stand.
    fn versions(&self, path: &str) -> Result<(Vec<ObjectId>, BTreeSet<usize>), conduct_git::Error> {
        let commits = &self.range.commits;
        let files = self.repository.file_at_each(&ids(commits), path)?;
        let mut blobs = Vec::new();
        let mut standing = HashMap::<&ObjectId, (&Option<ObjectId>, BTreeSet<usize>)>::new();
        for (commit, file) in commits.iter().zip(&files) {
            let mut parents = commit.parents.iter().filter_map(|id| standing.get(id));
            let changes = self.changes(&commit.id);
            let is_resolved = commit.is_merge() && changes.is_some_and(|it| it.contains(path));
            let places = if is_resolved {
                parents.flat_map(|(_, places)| places).copied().collect()
            } else if let Some((_, places)) = parents.find(|(before, _)| *before == file) {
                places.clone()
            } else {
                blobs.extend(file.clone());
                file.iter().map(|_| blobs.len() - 1).collect()
            };
            standing.insert(&commit.id, (file, places));
        }
        let newest = standing.remove(&self.range.head);
        Ok((blobs, newest.map(|(_, places)| places).unwrap_or_default()))
    }

    fn carry(&self, version: BundleVersion) -> Result<Vec<Carried>, conduct_git::Error> {
        let survivors = survivors::find(self, &version.head, &version.commits)?;
        let carried = version.conversations.into_iter().map(|conversation| {
            let commits = conversation.commits.iter();
            let left =
                commits.filter_map(|old| Some((old.bound, survivors.get(old.sha.as_str())?)));
            let bound = left.clone().filter(|it| it.0 && conversation.binds);
            let bound: BTreeSet<_> = bound.map(|(_, new)| new.clone()).collect();
            let most = Count::try_from(bound.len() as u64).unwrap_or_default();
            Carried {
                is_present: left.count() > 0,
                lineage: conversation.lineage,
                record: conversation.record,
                share: conversation.share.map(|share| LineageCost {
                    commits: share.commits.min(most),
                    ..share
                }),
                bound,
            }
        });
        Ok(carried.collect())
    }
}
