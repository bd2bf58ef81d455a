//! Which conversations go into a pull request's bundle, and which of its commits are bound.

use std::collections::BTreeSet;

use conduct_events::CommitRole;
use conduct_git::{Commit, ObjectId};
use conduct_ledger::{Backing, Claim, Ledger, LineageFilter};
use conduct_record_model::Id;
use conduct_signer::Signer;

use super::AttachError;
use crate::PullRequest;
use crate::carry::Carried;

/// What goes into a bundle besides what the ledger shows.
#[derive(Clone, Copy, Debug)]
pub struct BindOptions<'a> {
    /// The user's signer, if there is one. What any of its keys signed is the user's own.
    pub signer: Option<&'a Signer>,
    /// Conversations to add, by their lineage keys. They bind no commit.
    pub conversations: &'a [Id],
    /// Whether to keep nothing of what was attached before.
    pub replace: bool,
    /// The commits whose diffs cannot be read.
    pub unreadable: &'a [ObjectId],
}

/// A pull request's commits, each with the conversations behind it. It displays as a list of them.
#[derive(Debug)]
pub struct Bindings<'a> {
    pub(super) pull_request: &'a PullRequest<'a>,
    /// One for each commit of work.
    pub(super) ties: Vec<Tie>,
    /// The ledger's conversations that are behind no commit: asked for now, or attached before.
    pub(super) added: BTreeSet<Id>,
    pub(super) kept: BTreeSet<Id>,
    /// Those that were attached before and that this ledger cannot build.
    pub(super) carried: Vec<Carried>,
    /// Other people's, whose commits are all gone.
    pub(super) departed: BTreeSet<Id>,
    /// Those that can be neither built nor carried.
    pub(super) lost: BTreeSet<Id>,
}

#[derive(Debug)]
pub(super) struct Tie {
    pub backing: Backing,
    /// Why it cannot be bound, whoever is behind it.
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    Merge,
    Empty,
    Unreadable,
}

impl Tie {
    pub(super) fn is_bound(&self) -> bool {
        self.obstacle.is_none() && self.backing.is_whole()
    }

    pub(super) fn has(&self, lineage: &Id) -> bool {
        self.backing
            .claims()
            .iter()
            .any(|it| it.lineage == *lineage)
    }
}

impl PullRequest<'_> {
    /// Every commit but those that only hold its bundle, parents first.
    pub fn work(&self) -> &[Commit] {
        &self.work
    }

    /// Looks each commit up in a ledger, which must have recorded them.
    pub fn bind(&self, ledger: &Ledger, options: BindOptions) -> Result<Bindings<'_>, AttachError> {
        let mut backings = ledger.backings(self.work.iter().map(|it| it.id.as_str()))?;
        let claims = backings.values().flat_map(Backing::claims);
        let named: BTreeSet<_> = claims.map(|claim| claim.lineage.clone()).collect();
        let named = Vec::from_iter(named);
        let held: BTreeSet<_> = ledger.resolve(&named)?.into_iter().flatten().collect();
        let tie = |commit: &Commit| {
            let backing = commit
                .id
                .as_str()
                .parse()
                .ok()
                .and_then(|id| backings.remove(&id));
            let obstacle = match self.changes(&commit.id) {
                _ if commit.is_merge() => Some(Obstacle::Merge),
                _ if options.unreadable.contains(&commit.id) => Some(Obstacle::Unreadable),
                Some(paths) => paths.is_empty().then_some(Obstacle::Empty),
                None => Some(Obstacle::Unreadable),
            };
            let backing = with_records(&backing.unwrap_or_default(), &held);
            Tie { backing, obstacle }
        };
        let mut bindings = Bindings {
            pull_request: self,
            ties: self.work.iter().map(tie).collect(),
            added: BTreeSet::new(),
            kept: BTreeSet::new(),
            carried: Vec::new(),
            departed: BTreeSet::new(),
            lost: BTreeSet::new(),
        };
        let behind = bindings.own_conversations();
        for (asked, held) in options
            .conversations
            .iter()
            .zip(ledger.resolve(options.conversations)?)
        {
            let held = held.ok_or_else(|| AttachError::UnknownConversation(asked.clone()))?;
            bindings
                .added
                .extend(Some(held).filter(|it| !behind.contains(it)));
        }
        if !options.replace {
            bindings.keep_earlier(ledger, options.signer)?;
        }
        Ok(bindings)
    }
}

/// A conversation with no call of its own has no record, so it accounts for nothing in a bundle.
fn with_records(backing: &Backing, held: &BTreeSet<Id>) -> Backing {
    let claims = backing.claims().iter();
    let are_all_held = claims.clone().all(|claim| held.contains(&claim.lineage));
    let kept = claims
        .filter(|claim| held.contains(&claim.lineage))
        .map(|claim| Claim {
            is_whole: claim.is_whole && (are_all_held || claim.role != CommitRole::Wrote),
            ..claim.clone()
        });
    kept.collect()
}

impl Bindings<'_> {
    /// The conversations that the ledger is to build.
    pub(super) fn own_conversations(&self) -> BTreeSet<Id> {
        let claims = self.ties.iter().flat_map(|tie| tie.backing.claims());
        let behind = claims.map(|claim| &claim.lineage);
        let all: BTreeSet<_> = behind.chain(&self.added).chain(&self.kept).collect();
        all.into_iter().cloned().collect()
    }

    /// The carried conversations that bind a commit.
    pub(super) fn carrying(&self, commit: &ObjectId) -> impl Iterator<Item = &Carried> {
        self.carried.iter().filter(|it| it.bound.contains(commit))
    }

    pub(super) fn is_bound(&self, commit: &Commit, tie: &Tie) -> bool {
        tie.is_bound() || self.carrying(&commit.id).next().is_some()
    }

    /// Fails unless there is something to attach.
    pub fn require_some(&self) -> Result<(), AttachError> {
        if self.ties.is_empty() {
            return Err(AttachError::NoCommits);
        }
        let is_any = !self.own_conversations().is_empty() || !self.carried.is_empty();
        is_any.then_some(()).ok_or(AttachError::NobodyBehind)
    }

    /// Finds a place for each conversation of the bundle that the branch has.
    fn keep_earlier(
        &mut self,
        ledger: &Ledger,
        signer: Option<&Signer>,
    ) -> Result<(), AttachError> {
        let earlier = self.pull_request.earlier_work()?;
        let own = self.own_conversations();
        let commits = self.pull_request.work.iter().zip(&self.ties);
        let unclaimed = commits.filter(|(_, tie)| tie.backing.claims().is_empty());
        let unclaimed: BTreeSet<_> = unclaimed.map(|(commit, _)| commit.id.clone()).collect();
        let verified = earlier.conversations.into_iter();
        let verified =
            verified.map(|it| (it.lineage.clone(), it.record.key_id().clone(), Some(it)));
        let unverified = earlier
            .unverified
            .into_iter()
            .map(|(lineage, key)| (lineage, key, None));
        let own_keys: Vec<_> = own.iter().cloned().collect();
        let listed = ledger.lineages_among(&own_keys, &LineageFilter::default())?;
        for (lineage, key, carried) in verified.chain(unverified) {
            // A day has one key in its owner's ledger and another in a shared one.
            let same_day = listed.iter().find(|it| {
                it.exported_key.as_ref() == Some(&lineage)
                    || (it.former_key.as_ref() == Some(&lineage) && it.signing_keys.contains(&key))
            });
            let lineage = same_day.map_or(lineage, |it| it.key.clone());
            let held = ledger
                .resolve(std::slice::from_ref(&lineage))?
                .pop()
                .flatten();
            // Its name alone does not show whose it is: two people can give theirs one name.
            let has_key = |it: &Signer| {
                it.is_revoked(&key) || it.published().iter().any(|it| *it.id() == key)
            };
            let is_own = signer.is_some_and(has_key)
                || (held.is_some()
                    && ledger
                        .lineage(&lineage)?
                        .is_some_and(|it| it.signing_keys.contains(&key)));
            match (held.filter(|_| is_own), carried) {
                (Some(held), _) if own.contains(&held) => {}
                // The ledger has its calls, and its commits were recorded in another.
                (Some(_), Some(carried)) if !carried.bound.is_disjoint(&unclaimed) => {
                    self.carried.push(carried);
                }
                (Some(held), _) => drop(self.kept.insert(held)),
                (None, Some(carried)) if !carried.is_present && !is_own => {
                    self.departed.insert(lineage);
                }
                (None, Some(carried)) if !own.contains(&lineage) => self.carried.push(carried),
                (None, _) => drop(self.lost.insert(lineage)),
            }
        }
        Ok(())
    }
}
