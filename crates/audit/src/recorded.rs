//! What the ledger knows of each conversation, besides its calls.

use std::collections::HashMap;

use conduct_events::checkout::Observation;
use conduct_events::{Behind, ReportedCommit};
use conduct_ledger::{Inventory, Ledger, WantedEvidence};
use conduct_record_model::{CommitId, Digest};

use crate::error::Error;

pub(crate) struct LedgerFacts {
    pub(crate) key: String,
    /// What else records may call it.
    pub(crate) other_keys: Vec<String>,
    /// The digest of its newest build.
    pub(crate) head: Option<Digest>,
    pub(crate) owner: Option<String>,
    /// Those that it made or wrote for.
    pub(crate) commits: Vec<CommitId>,
    /// What amends, rebases and squashes made of those.
    pub(crate) copies: Vec<CommitId>,
    /// Oldest first.
    pub(crate) observations: Vec<Observation>,
}

impl LedgerFacts {
    /// Those of the conversations of `inventory`, in its order.
    pub(crate) fn all(ledger: &Ledger, inventory: &Inventory) -> Result<Vec<Self>, Error> {
        let all = inventory.lineages.iter().map(|lineage| Self {
            key: lineage.key.to_string(),
            other_keys: lineage.other_keys.iter().map(ToString::to_string).collect(),
            head: lineage.head,
            owner: lineage.owner.clone(),
            commits: Vec::new(),
            copies: Vec::new(),
            observations: Vec::new(),
        });
        let mut all: Vec<_> = all.collect();
        let positions: HashMap<_, usize> = inventory
            .lineages
            .iter()
            .map(|it| &it.key)
            .zip(0..)
            .collect();
        for found in ledger.evidence::<ReportedCommit>(WantedEvidence::All)? {
            if let Some(&position) = positions.get(&found.lineage) {
                all[position].commits.push(found.evidence.sha);
            }
        }
        for found in ledger.evidence::<Behind>(WantedEvidence::All)? {
            if let Some(&position) = positions.get(&found.lineage) {
                let Behind { sha, origin, .. } = found.evidence;
                all[position].copies.extend((sha != origin).then_some(sha));
                all[position].commits.push(origin);
            }
        }
        for found in ledger.evidence::<Observation>(WantedEvidence::All)? {
            if let Some(&position) = positions.get(&found.lineage) {
                all[position].observations.push(found.evidence);
            }
        }
        for recorded in &mut all {
            recorded.observations.sort_by_key(|it| it.at);
        }
        Ok(all)
    }

    pub(crate) fn own_commits(&self) -> impl Iterator<Item = &str> {
        self.commits
            .iter()
            .chain(&self.copies)
            .map(CommitId::as_str)
    }

    /// Its own commits, and those that its checkouts were on.
    pub(crate) fn commit_ids(&self) -> impl Iterator<Item = &str> {
        let checkouts = self.observations.iter().flat_map(|it| &it.checkout);
        let heads = checkouts
            .flat_map(|checkout| &checkout.heads)
            .map(|head| &head.commit);
        self.own_commits().chain(heads.map(CommitId::as_str))
    }
}
