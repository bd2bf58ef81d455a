//! The conversations behind a commit, from the evidence that is stored.

use std::collections::HashMap;

use conduct_events::{Behind, CommitRole, ReportedCommit};
use conduct_record_model::{CommitId, Digest, Id};
use jiff::Timestamp;

use crate::{Error, Ledger, WantedEvidence};

/// That a conversation is behind a commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    /// The commit that the work was done for: this one, or one that it was rewritten from.
    pub origin: CommitId,
    /// The conversation.
    pub lineage: Id,
    /// What it did.
    pub role: CommitRole,
    /// The end of that work.
    pub at: Timestamp,
    /// Whether conversations account for all of the commit.
    pub is_whole: bool,
}

/// The claims to one commit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backing {
    claims: Vec<Claim>,
    contested: Vec<Claim>,
    is_only_reported: bool,
}

impl Backing {
    /// Those that stand, each once.
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// Those, and the ones that cancel each other.
    pub fn all_claims(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().chain(&self.contested)
    }

    /// Whether conversations account for all of the commit.
    pub fn is_whole(&self) -> bool {
        self.claims.iter().any(|claim| claim.is_whole)
    }

    /// Whether all that is stored of the commit is what `commit` events said.
    pub fn is_only_reported(&self) -> bool {
        self.is_only_reported
    }
}

/// Two conversations may each have been running a command that fits a commit, and have been recorded
/// apart. Then neither is taken for its maker.
impl FromIterator<Claim> for Backing {
    fn from_iter<I: IntoIterator<Item = Claim>>(claims: I) -> Self {
        let mut all: Vec<_> = claims.into_iter().collect();
        all.sort();
        all.dedup_by(|later, first| {
            // A claim that nothing can contest makes the conversation's weaker ones needless.
            let is_same = (&later.origin, &later.lineage) == (&first.origin, &first.lineage)
                && (later.role == first.role || first.role <= CommitRole::Named);
            first.is_whole |= is_same && later.is_whole;
            is_same
        });
        let mut backing = Self::default();
        for of_one_commit in all.chunk_by(|a, b| a.origin == b.origin) {
            // One command under two names has one time.
            let is_rival = |claim: &Claim, other: &Claim| {
                other.role != CommitRole::Wrote
                    && other.lineage != claim.lineage
                    && other.at != claim.at
            };
            for claim in of_one_commit {
                if claim.role == CommitRole::Ran
                    && of_one_commit.iter().any(|it| is_rival(claim, it))
                {
                    backing.contested.push(claim.clone());
                } else {
                    backing.claims.push(claim.clone());
                }
            }
        }
        backing
    }
}

impl Ledger {
    /// The backing of each of these commits that has any, by its full id.
    pub fn backings<'a>(
        &self,
        commits: impl IntoIterator<Item = &'a str>,
    ) -> Result<HashMap<CommitId, Backing>, Error> {
        let ids: Vec<_> = commits.into_iter().map(Digest::of).collect();
        let mut by_commit = HashMap::<_, (Vec<_>, bool)>::new();
        for (sha, claim, is_reported) in self.find_claims(WantedEvidence::Matching(&ids))? {
            let (claims, is_examined) = by_commit.entry(sha).or_default();
            claims.push(claim);
            *is_examined |= !is_reported;
        }
        let backings = by_commit.into_iter().map(|(sha, (claims, is_examined))| {
            let mut backing = Backing::from_iter(claims);
            backing.is_only_reported = !is_examined;
            (sha, backing)
        });
        Ok(backings.collect())
    }

    /// Every claim that these conversations have, to a commit of any repository.
    pub fn claims_of(&self, lineages: &[Id]) -> Result<Vec<Claim>, Error> {
        let found = self.find_claims(WantedEvidence::Of(lineages))?;
        Ok(found.map(|(_, claim, _)| claim).collect())
    }

    /// Each with its commit, and whether a `commit` event made it.
    fn find_claims(
        &self,
        wanted: WantedEvidence,
    ) -> Result<impl Iterator<Item = (CommitId, Claim, bool)>, Error> {
        let reported = self.evidence::<ReportedCommit>(wanted)?.into_iter();
        let reported = reported.map(|found| {
            let claim = Claim {
                origin: found.evidence.sha.clone(),
                lineage: found.lineage,
                role: CommitRole::Reported,
                at: found.at,
                is_whole: true,
            };
            (found.evidence.sha, claim, true)
        });
        let examined = self.evidence::<Behind>(wanted)?.into_iter();
        let examined = examined.map(|found| {
            let claim = Claim {
                origin: found.evidence.origin,
                lineage: found.lineage,
                role: found.evidence.role,
                at: found.at,
                is_whole: found.evidence.is_whole,
            };
            (found.evidence.sha, claim, false)
        });
        Ok(reported.chain(examined))
    }
}
