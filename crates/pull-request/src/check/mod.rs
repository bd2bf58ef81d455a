//! Whether a pull request's head is the one that a trusted key signed for.

mod agents;
mod cautions;

use std::collections::HashMap;
use std::slice;

use conduct_git::{Commit, ObjectId};
use conduct_record_model::KeySet;
use conduct_verifier::{Report, Verifier};

pub(crate) use self::cautions::Caution;
use crate::history::Standing;
use crate::record::VerifiedPr;
use crate::{BundleFile, Flaw, HistoryError, PullRequest};

/// A check's conclusion, in GitHub's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// The record holds for this head.
    Success,
    /// There is no record to go by.
    Neutral,
    /// The record cannot be trusted, or one that is required is missing.
    Failure,
}

impl Conclusion {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Neutral => "neutral",
            Self::Failure => "failure",
        }
    }
}

/// What decided the conclusion.
#[derive(Debug)]
pub(crate) enum Finding {
    Verified,
    /// Every bundle of a merge queue's group verifies.
    Queued,
    NoCommits,
    NoBundle,
    NoKeySet,
    OtherHead,
    Flawed(Flaw),
    MixedCommit(ObjectId),
    /// These commits name a coding agent, and are not bound.
    AgentCommits(Vec<ObjectId>),
}

/// A checked pull request. It displays as text for a terminal.
#[derive(Debug)]
pub struct Check<'a> {
    pub(crate) pull_request: &'a PullRequest<'a>,
    pub(crate) bundle: Option<&'a BundleFile>,
    pub(crate) keys: Option<&'a KeySet>,
    pub(crate) report: Option<Report<'a>>,
    pub(crate) finding: Finding,
    /// What the PR record says, unless there is a flaw to hold against it.
    pub(crate) signed: Option<Attested>,
    pub(crate) cautions: Vec<Caution>,
    /// Whether this is a merge queue's group, and not one pull request.
    pub(crate) is_queued: bool,
    fails_closed: bool,
}

/// What a verified PR record says.
#[derive(Debug)]
pub(crate) struct Attested {
    pub(crate) head: String,
    /// The id of the key that signed it.
    pub(crate) signer: String,
    /// The lineage key of each conversation that it names, and the id of the key that signed that.
    pub(crate) conversations: Vec<(String, String)>,
    /// Whether each commit that it lists is bound.
    commits: HashMap<String, bool>,
}

impl PullRequest<'_> {
    /// Checks `bundle` against this pull request, trusting `keys` alone.
    pub fn check<'a>(
        &'a self,
        bundle: Option<&'a BundleFile>,
        keys: Option<&'a KeySet>,
    ) -> Check<'a> {
        let mut check = self.verify(bundle.map_or(&[], slice::from_ref), keys);
        // Before the head, so that a later push cannot turn a failure into a neutral.
        if let Some(commit) = check.mixed_commit() {
            (check.finding, check.signed) = (Finding::MixedCommit(commit), None);
        }
        if let Some(signed) = &check.signed
            && !self.tips().any(|tip| tip.as_str() == signed.head)
        {
            check.finding = Finding::OtherHead;
        }
        // A head that is signed for is then on the base branch, and its record an earlier PR's.
        if self.work.is_empty() && check.conclusion() != Conclusion::Failure {
            check.finding = Finding::NoCommits;
        }
        check
    }

    /// Checks these commits as a merge queue's group, which adds `bundles`.
    ///
    /// Each pull request was held to its head before it joined the queue, which may have rewritten
    /// its commits since. What can have changed is the keys.
    pub fn check_queued<'a>(
        &'a self,
        bundles: &'a [BundleFile],
        keys: Option<&'a KeySet>,
    ) -> Check<'a> {
        let mut check = self.verify(bundles, keys);
        check.is_queued = true;
        if check.signed.is_some() {
            check.finding = Finding::Queued;
        }
        check
    }

    /// Stops at the first bundle that has a flaw.
    fn verify<'a>(&'a self, bundles: &'a [BundleFile], keys: Option<&'a KeySet>) -> Check<'a> {
        let mut check = Check {
            pull_request: self,
            bundle: None,
            keys,
            report: None,
            finding: Finding::NoBundle,
            signed: None,
            cautions: Vec::new(),
            is_queued: false,
            fails_closed: false,
        };
        for bundle in bundles {
            (check.bundle, check.report) = (Some(bundle), None);
            let others = check.signed.take();
            let Some(keys) = keys else {
                check.finding = Finding::NoKeySet;
                break;
            };
            let report = bundle.verify(&Verifier::new(keys));
            match report.and_then(|report| VerifiedPr::of(check.report.insert(report))) {
                Ok(record) => check.signed = Some(Attested::read(record, others)),
                Err(flaw) => {
                    check.finding = Finding::Flawed(flaw);
                    break;
                }
            }
            check.finding = Finding::Verified;
        }
        check
    }
}

impl Attested {
    /// `others` are those of the same group of a merge queue.
    fn read(record: VerifiedPr<'_>, others: Option<Self>) -> Self {
        let mut commits = others.map(|others| others.commits).unwrap_or_default();
        for commit in record.commits() {
            *commits.entry(commit.sha.to_string()).or_default() |= commit.bound;
        }
        let conversations = record.conversations().into_iter().map(|it| {
            let lineage = it.lineage_key().unwrap_or_default();
            (lineage.to_owned(), it.build().signing_key_id().to_owned())
        });
        Self {
            head: record.head.to_owned(),
            signer: record.signer().to_owned(),
            conversations: conversations.collect(),
            commits,
        }
    }
}

impl Check<'_> {
    /// Makes what would be neutral a failure, if `yes`.
    #[must_use]
    pub fn failing_closed(mut self, yes: bool) -> Self {
        self.fails_closed = yes;
        self
    }

    /// Fails, if `yes`, when a commit that names a coding agent as an author is not bound.
    pub fn requiring_agent_commits(mut self, yes: bool) -> Result<Self, HistoryError> {
        let pull_request = self.pull_request;
        let is_bad = matches!(self.finding, Finding::Flawed(_) | Finding::MixedCommit(_));
        // A queue that squashes or rebases makes commits that no record can list.
        let is_rewritten = matches!(self.finding, Finding::Queued)
            && !pull_request.work.last().is_some_and(Commit::is_merge);
        if !yes || is_bad || is_rewritten {
            return Ok(self);
        }
        let unbound = self.standings().filter(|it| it.1 == Standing::Unbound);
        let unbound: Vec<_> = unbound.map(|(commit, _)| commit).collect();
        let by_agents = agents::commits_naming_one(pull_request, &unbound)?;
        if !by_agents.is_empty() {
            self.finding = Finding::AgentCommits(by_agents);
        }
        Ok(self)
    }

    /// Adds what a reviewer should look at, though it changes no conclusion.
    pub fn with_cautions(mut self) -> Result<Self, HistoryError> {
        if !self.is_queued {
            self.cautions = cautions::find(self.pull_request, self.covered_commits())?;
        }
        Ok(self)
    }

    /// The conclusion.
    pub fn conclusion(&self) -> Conclusion {
        match self.finding {
            Finding::Verified | Finding::Queued => Conclusion::Success,
            Finding::NoCommits | Finding::NoBundle | Finding::NoKeySet | Finding::OtherHead
                if !self.fails_closed =>
            {
                Conclusion::Neutral
            }
            _ => Conclusion::Failure,
        }
    }

    /// The commits that git has, not those that the record lists, so that none goes uncounted.
    pub(crate) fn standings(&self) -> impl Iterator<Item = (&Commit, Standing)> {
        let listed = self.signed.as_ref().map(|signed| &signed.commits);
        self.pull_request.work.iter().map(move |commit| {
            let is_bound = listed.and_then(|listed| listed.get(commit.id.as_str())) == Some(&true);
            (commit, self.pull_request.standing(commit, is_bound))
        })
    }

    /// The record, if it was signed for one of this pull request's commits.
    pub(crate) fn own_record(&self) -> Option<&Attested> {
        let signed = self.signed.as_ref()?;
        let commits = &self.pull_request.range.commits;
        let is_listed = |commit: &Commit| signed.commits.contains_key(commit.id.as_str());
        let is_own = |commit: &Commit| commit.id.as_str() == signed.head || is_listed(commit);
        commits.iter().any(is_own).then_some(signed)
    }

    /// The commits that the record's cost is for: the bound ones or, if none is, any of them.
    fn covered_commits(&self) -> Vec<&str> {
        let mut commits = self.pull_request.range.commits.iter();
        let signed = self.signed.as_ref();
        // Once the signed head is rewritten, its commits are gone, and not in the base.
        let signed = signed.filter(|signed| commits.any(|it| it.id.as_str() == signed.head));
        let listed = || signed.into_iter().flat_map(|signed| &signed.commits);
        let any_bound = listed().any(|(_, is_bound)| *is_bound);
        let covered = listed().filter(|(_, is_bound)| **is_bound == any_bound);
        covered.map(|(id, _)| id.as_str()).collect()
    }

    /// A commit that changes the bundle along with other work. One that the record lists is earlier
    /// work, and did not add this bundle.
    fn mixed_commit(&self) -> Option<ObjectId> {
        let signed = self.signed.as_ref()?;
        self.bundle.filter(|bundle| bundle.is_committed)?;
        let mut work = self.pull_request.work.iter().map(|commit| &commit.id);
        let is_mixed = |id: &&ObjectId| {
            self.pull_request.changes_bundle(id) && !signed.commits.contains_key(id.as_str())
        };
        work.rfind(is_mixed).cloned()
    }
}
