//! Building a PR record.

use std::collections::BTreeMap;

use conduct_record_model::{Commit, Id, PrCost, PrRecord};

use crate::signer::{canonical, parse};
use crate::{SignError, Signed, Signer};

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
    /// The cost has a share of a conversation that is not among the records.
    #[error("`cost.lineages[{0}]` is of a conversation that the PR record does not name")]
    UnnamedLineage(usize),
    /// The finished statement was refused.
    #[error(transparent)]
    Sign(#[from] SignError),
}

impl Signer {
    /// Builds and signs the record of a pull request whose head is the last of `commits`.
    ///
    /// It names the last of `records` in each lineage, and takes its time from the newest of those,
    /// so equal inputs give equal bytes.
    pub fn pr_record<'a>(
        &self,
        records: impl IntoIterator<Item = &'a Signed>,
        commits: Vec<Commit>,
        cost: Option<PrCost>,
    ) -> Result<Signed, PrRecordError> {
        let mut named = Vec::new();
        let mut places: BTreeMap<&Id, usize> = BTreeMap::new();
        for (index, record) in records.into_iter().enumerate() {
            let lineage = record.header.lineage_key.as_ref();
            let lineage = lineage.ok_or(PrRecordError::NotAConductRecord(index))?;
            let place = *places.entry(lineage).or_insert(named.len());
            match named.get_mut(place) {
                Some(earlier_build) => *earlier_build = record,
                None => named.push(record),
            }
        }
        let mut shares = cost.iter().flat_map(|cost| &cost.lineages);
        if let Some(index) = shares.position(|share| !places.contains_key(&share.lineage_key)) {
            return Err(PrRecordError::UnnamedLineage(index));
        }

        let newest = named.iter().map(|record| record.built_at()).max();
        let built_at = newest.ok_or(PrRecordError::NoRecords)?;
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
        Ok(self.seal(&parse(&canonical(&record)?)?)?)
    }
}
