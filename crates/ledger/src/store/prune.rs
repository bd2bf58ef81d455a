//! Removing old builds.

use jiff::Timestamp;

use super::Ledger;
use crate::Error;

/// What pruning came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pruned {
    /// Builds that were removed.
    pub removed: usize,
    /// Builds that are left.
    pub kept: usize,
}

impl Ledger {
    /// Removes the builds made before `cutoff`, except each lineage's newest. Events stay.
    ///
    /// A chain's times never go back, so what is left of it has no gap.
    pub fn prune(&mut self, cutoff: Timestamp) -> Result<Pruned, Error> {
        self.write_durably(|transaction, _| {
            let removed = transaction.execute(
                "DELETE FROM builds WHERE built_at < ?
                     AND seq NOT IN (SELECT max(seq) FROM builds GROUP BY lineage)",
                [cutoff.as_microsecond()],
            )?;
            let kept =
                transaction.query_one("SELECT count(*) FROM builds", [], |row| row.get(0))?;
            Ok(Pruned { removed, kept })
        })
    }
}
