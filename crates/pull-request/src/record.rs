//! Whether a bundle can be relied on as a pull request's, and what its PR record then says.

use std::collections::BTreeSet;

use conduct_record_model::json::{Object, Value};
use conduct_record_model::{Commit, Digest, PrCost, Shaped, StatementType};
use conduct_render::verdict;
use conduct_verifier::{Limits, Report, Verified, VerifiedConversation, VerifiedStatement};

/// Why a bundle cannot be relied on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// It is no JSON, or is past a verifier's limits.
    #[error("it is no bundle: {0}")]
    Unreadable(conduct_verifier::Error),
    /// It was left unread for its size.
    #[error("it is over the limit of {} bytes", Limits::default().max_bytes)]
    TooLarge,
    /// It does not verify. This is the verifier's last line.
    #[error("it is {0}")]
    Invalid(String),
    /// Nothing in it is signed for a head.
    #[error("it has no PR record")]
    NoPrRecord,
    /// Its PR record names this conduct record, which it lacks.
    #[error("it lacks the record {0}, which its PR record names")]
    MissingRecord(Digest),
    /// This key signed some of it, and its owner has left.
    #[error("the key {0} signed it, and was closed before it was merged")]
    ClosedKey(String),
}

/// The PR record of a bundle that verifies and has every record that it names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VerifiedPr<'r> {
    verified: Verified<'r>,
    statement: VerifiedStatement<'r>,
    pub(crate) head: &'r str,
}

impl<'r> VerifiedPr<'r> {
    /// The last PR record of the bundle, none of which a closed key may have signed.
    pub(crate) fn of(report: &'r Report<'_>) -> Result<Self, Flaw> {
        let record = Self::whoever_signed(report)?;
        let closed = record.closed_keys().next();
        closed.map_or(Ok(record), |kid| Err(Flaw::ClosedKey(kid.to_owned())))
    }

    /// As [`Self::of`], for a bundle that may have been merged before a key was closed.
    pub(crate) fn whoever_signed(report: &'r Report<'_>) -> Result<Self, Flaw> {
        let verified = report.verified();
        let verified = verified.ok_or_else(|| Flaw::Invalid(verdict(report).to_string()))?;
        let is_pr_record = |it: &VerifiedStatement<'_>| it.typ() == StatementType::PrRecord;
        let statement = verified.statements().rfind(is_pr_record);
        let statement = statement.ok_or(Flaw::NoPrRecord)?;
        let head = statement.json().get_str("head_sha");
        let head = head.ok_or(Flaw::NoPrRecord)?;

        let is_missing = |digest: &Digest| verified.get(*digest).is_none();
        if let Some(digest) = statement.conduct_digests().find(is_missing) {
            return Err(Flaw::MissingRecord(digest));
        }
        Ok(Self {
            verified,
            statement,
            head,
        })
    }

    /// The closed keys that signed any statement of the bundle.
    pub(crate) fn closed_keys(self) -> impl Iterator<Item = &'r str> {
        let keys = self.verified.report().keys();
        let signers = self
            .verified
            .statements()
            .map(VerifiedStatement::signing_key_id);
        signers.filter(|kid| keys.is_closed(kid))
    }

    pub(crate) fn signer(self) -> &'r str {
        self.statement.signing_key_id()
    }

    /// The commits that it lists. A valid record need not list them, or not in today's form.
    pub(crate) fn commits(self) -> impl Iterator<Item = Commit> {
        let commits = self.statement.json().get("commits");
        let commits = commits.and_then(Value::as_array).into_iter().flatten();
        commits.filter_map(|commit| Commit::decode(commit).ok())
    }

    pub(crate) fn json(self) -> Object<'r> {
        self.statement.json()
    }

    pub(crate) fn cost(self) -> Option<PrCost> {
        PrCost::decode(self.json().get("cost")?).ok()
    }

    /// The conversations that it names, each as the last build of it that it names.
    pub(crate) fn conversations(self) -> Vec<VerifiedConversation<'r>> {
        let named: BTreeSet<_> = self.statement.conduct_digests().collect();
        let mut builds = self.verified.builds();
        let mut seen = BTreeSet::new();
        builds.reverse();
        builds.retain(|it| {
            named.contains(&it.build().digest())
                && it.lineage_key().is_none_or(|key| seen.insert(key))
        });
        builds.reverse();
        builds
    }
}
