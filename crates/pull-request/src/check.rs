//! Whether a pull request's head is the one that a trusted key signed for.

use std::collections::HashMap;

use conduct_git::{Commit, ObjectId};
use conduct_record_model::json::Value;
use conduct_record_model::{Digest, KeySet, Shaped, StatementType};
use conduct_verifier::{Report, Verified, VerifiedStatement, Verifier};

use crate::history::Standing;
use crate::{Bundle, PullRequest};

/// A check's conclusion, in GitHub's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// The record holds for this head.
    Success,
    /// There is no record to go by.
    Neutral,
    /// The record cannot be trusted.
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
    NoCommits,
    NoBundle,
    NoKeySet,
    OtherHead,
    Unreadable(conduct_verifier::Error),
    TooLarge,
    Invalid,
    NoPrRecord,
    MissingRecord(Digest),
    MixedCommit(ObjectId),
}

/// A checked pull request. It displays as text for a terminal.
#[derive(Debug)]
pub struct Check<'a> {
    pub(crate) pull_request: &'a PullRequest<'a>,
    pub(crate) bundle: Option<&'a Bundle>,
    pub(crate) report: Option<Report<'a>>,
    pub(crate) finding: Finding,
    /// What the PR record says, unless there is a failure to hold against it.
    pub(crate) signed: Option<Signed>,
    fails_closed: bool,
}

/// What a verified PR record says.
#[derive(Debug)]
pub(crate) struct Signed {
    pub(crate) head: String,
    /// Whether each commit that it lists is bound.
    commits: HashMap<String, bool>,
}

impl PullRequest<'_> {
    /// Checks `bundle` against this pull request, trusting `keys` alone.
    pub fn check<'a>(&'a self, bundle: Option<&'a Bundle>, keys: Option<&KeySet>) -> Check<'a> {
        let mut check = Check {
            pull_request: self,
            bundle,
            report: None,
            finding: Finding::NoBundle,
            signed: None,
            fails_closed: false,
        };
        let judged = bundle.ok_or(Finding::NoBundle).and_then(|bundle| {
            let keys = keys.ok_or(Finding::NoKeySet)?;
            if bundle.is_too_large {
                return Err(Finding::TooLarge);
            }
            let report = Verifier::new(keys).verify(&bundle.bytes);
            let report = check.report.insert(report.map_err(Finding::Unreadable)?);
            self.judge(bundle, report.verified().ok_or(Finding::Invalid)?)
        });
        (check.finding, check.signed) = match judged {
            Ok(signed) if self.is_signed_head(&signed.head) => (Finding::Verified, Some(signed)),
            Ok(signed) => (Finding::OtherHead, Some(signed)),
            Err(finding) => (finding, None),
        };
        // A head that is signed for is then on the base branch, and its record an earlier PR's.
        if self.work.is_empty() && check.conclusion() != Conclusion::Failure {
            check.finding = Finding::NoCommits;
        }
        check
    }

    /// Everything but the head, so that a later push cannot turn a failure into a neutral.
    fn judge(&self, bundle: &Bundle, verified: Verified<'_>) -> Result<Signed, Finding> {
        let is_pr_record = |it: &VerifiedStatement<'_>| it.typ() == StatementType::PrRecord;
        let record = verified.statements().rfind(is_pr_record);
        let record = record.ok_or(Finding::NoPrRecord)?;
        let signed = Signed::read(record).ok_or(Finding::NoPrRecord)?;
        let is_missing = |digest: &Digest| verified.get(*digest).is_none();
        if let Some(digest) = record.conduct_digests().find(is_missing) {
            return Err(Finding::MissingRecord(digest));
        }
        // One that the record lists is earlier work, and did not add this bundle.
        let is_unlisted = |commit: &&ObjectId| !signed.commits.contains_key(commit.as_str());
        match self.mixed.iter().rfind(is_unlisted) {
            Some(commit) if bundle.is_committed => Err(Finding::MixedCommit(commit.clone())),
            _ => Ok(signed),
        }
    }

    fn is_signed_head(&self, signed: &str) -> bool {
        self.tips.iter().any(|tip| tip.as_str() == signed)
    }
}

impl Signed {
    /// A valid record need not have every member, or have them in today's form.
    fn read(record: VerifiedStatement<'_>) -> Option<Self> {
        let record = record.json();
        let commits = record.get("commits").and_then(Value::as_array);
        let commits = commits.into_iter().flatten().filter_map(|commit| {
            let commit = conduct_record_model::Commit::decode(commit).ok()?;
            Some((commit.sha.to_string(), commit.bound))
        });
        Some(Self {
            head: record.get_str("head_sha")?.to_owned(),
            commits: commits.collect(),
        })
    }
}

impl Check<'_> {
    /// Makes what would be neutral a failure, if `yes`.
    #[must_use]
    pub fn failing_closed(mut self, yes: bool) -> Self {
        self.fails_closed = yes;
        self
    }

    /// The conclusion.
    pub fn conclusion(&self) -> Conclusion {
        match self.finding {
            Finding::Verified => Conclusion::Success,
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
            let is_bound = listed.and_then(|listed| listed.get(commit.id.as_str()));
            (commit, Standing::of(commit, is_bound == Some(&true)))
        })
    }
}
