//! The commit index, and what the work behind a commit cost.

use conduct_events::{Amount, Commit};
use conduct_record_model::Id;
use jiff::Timestamp;

use super::Ledger;
use super::columns::Columns;
use crate::Error;

/// A commit, with the conversation that made it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexedCommit {
    /// The conversation's lineage key.
    pub lineage: Id,
    /// When the conversation made it.
    pub at: Timestamp,
    /// The commit.
    pub commit: Commit,
}

/// A call that counts in a record's cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BilledCall {
    /// When it was made.
    pub at: Timestamp,
    /// Its list price.
    pub cost: Amount,
}

impl Ledger {
    /// Every indexed commit, of every repository, in the order stored.
    pub fn commits(&self) -> Result<Vec<IndexedCommit>, Error> {
        let mut select = self.connection.prepare_cached(
            "SELECT key, at, repository, sha, patch_id
             FROM commits JOIN lineages ON lineages.id = lineage ORDER BY seq",
        )?;
        let commits = select.query_map([], |row| {
            let commit = Commit {
                repository: row.digest(2)?,
                sha: row.parsed(3)?,
                patch_id: row.digest(4)?,
            };
            Ok(IndexedCommit {
                lineage: row.parsed(0)?,
                at: row.time(1)?,
                commit,
            })
        })?;
        Ok(commits.collect::<Result<_, _>>()?)
    }

    /// The billed calls that a lineage's newest build cites, earliest first.
    pub fn billed_calls(&self, lineage: &Id) -> Result<Vec<BilledCall>, Error> {
        let mut select = self.connection.prepare_cached(
            "SELECT at, cost FROM lineages JOIN checkpoints ON lineage = lineages.id
             WHERE key = ? AND cost IS NOT NULL AND seq <= (
                 SELECT last_checkpoint FROM builds WHERE lineage = lineages.id
                 ORDER BY seq DESC LIMIT 1)
             ORDER BY at",
        )?;
        let calls = select.query_map([lineage.as_str()], |row| {
            Ok(BilledCall {
                at: row.time(0)?,
                cost: Amount::from_nanos(row.get(1)?),
            })
        })?;
        Ok(calls.collect::<Result<_, _>>()?)
    }
}
