//! Building a PR record.

use std::collections::{BTreeMap, BTreeSet};

use conduct_record_model::{Commit, Id, PrCost, PrRecord};

use crate::prepare::{canonical, parse};
use crate::{Prepared, Preparer, SignError, Signed};

/// Why a PR record was not built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PrRecordError {
    /// There is no commit to be the head.
    #[error("a PR record needs a commit")]
    NoCommits,
    /// There is no conduct record to name.
    #[error("a PR record needs a conduct record")]
    NoRecords,
    /// The statement at this index is of another type.
    #[error("statement {0} is not a conduct record")]
    NotAConductRecord(usize),
    /// Neither their chain nor their times tell which of two builds is the newer.
    #[error("two builds of one conversation have the same time, and neither follows the other")]
    NoNewestBuild,
    /// The cost has a share of a conversation that is not among the records.
    #[error("`cost.lineages[{0}]` is of a conversation that the PR record does not name")]
    UnnamedLineage(usize),
    /// The finished statement was refused.
    #[error(transparent)]
    Sign(#[from] SignError),
}

impl Preparer {
    /// Builds the record of a pull request whose head is the last of `commits`.
    ///
    /// It names each conversation's newest build among `records`, in whatever order they come, and
    /// takes its time from the newest of those, so equal inputs give equal bytes.
    pub fn pr_record<'a>(
        &self,
        records: impl IntoIterator<Item = &'a Signed>,
        commits: Vec<Commit>,
        cost: Option<PrCost>,
    ) -> Result<Prepared, PrRecordError> {
        let mut builds: Vec<Vec<&Signed>> = Vec::new();
        let mut places: BTreeMap<&Id, usize> = BTreeMap::new();
        for (index, record) in records.into_iter().enumerate() {
            let lineage = record.header.lineage_key.as_ref();
            let lineage = lineage.ok_or(PrRecordError::NotAConductRecord(index))?;
            let place = *places.entry(lineage).or_insert(builds.len());
            match builds.get_mut(place) {
                Some(others) => others.push(record),
                None => builds.push(vec![record]),
            }
        }
        let named: Option<Vec<_>> = builds.into_iter().map(newest).collect();
        let named = named.ok_or(PrRecordError::NoNewestBuild)?;
        let mut shares = cost.iter().flat_map(|cost| &cost.lineages);
        if let Some(index) = shares.position(|share| !places.contains_key(&share.lineage_key)) {
            return Err(PrRecordError::UnnamedLineage(index));
        }

        let latest = named.iter().map(|record| record.built_at()).max();
        let built_at = latest.ok_or(PrRecordError::NoRecords)?;
        let record = PrRecord {
            head_sha: commits.last().ok_or(PrRecordError::NoCommits)?.sha.clone(),
            built_at: built_at.clone(),
            issued_at: built_at.clone(),
            commits,
            conduct_digests: named.iter().map(|record| *record.digest()).collect(),
            cost,
            prev_digest: (),
            previous_digest: (),
            signing_key_id: self.key_id().clone(),
            alg: None,
            signature: None,
        };
        Ok(self.check(&parse(&canonical(&record)?)?)?)
    }
}

/// The end of the chain. Where builds are missing there are several ends, and their times decide.
fn newest(mut builds: Vec<&Signed>) -> Option<&Signed> {
    let followed = builds
        .iter()
        .filter_map(|build| build.header.previous_digest);
    let followed: BTreeSet<_> = followed.collect();
    builds.retain(|build| !followed.contains(build.digest()));
    let latest = *builds.iter().max_by_key(|build| build.built_at())?;
    let is_rival = |build: &&Signed| {
        build.built_at() == latest.built_at() && build.digest() != latest.digest()
    };
    (!builds.iter().any(is_rival)).then_some(latest)
}
