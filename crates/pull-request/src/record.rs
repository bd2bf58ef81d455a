//! Whether a bundle can be relied on as a pull request's, and what its PR record then says.

use std::collections::BTreeSet;

use conduct_record_model::json::Value;
use conduct_record_model::{Commit, Digest, PrCost, Shaped, StatementType};
use conduct_render::verdict;
use conduct_verifier::{Limits, Report, Verified, VerifiedStatement};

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
pub(crate) struct PrRecord<'r> {
    verified: Verified<'r>,
    statement: VerifiedStatement<'r>,
    pub(crate) head: &'r str,
}

impl<'r> PrRecord<'r> {
    /// The last PR record of the bundle, none of which a closed key may have signed.
    pub(crate) fn of(report: &'r Report<'_>) -> Result<Self, Flaw> {
        Self::unless_closed(report, |kid| report.keys().is_closed(kid))
    }

    /// As [`Self::of`], for a time when other keys were closed.
    pub(crate) fn unless_closed(
        report: &'r Report<'_>,
        is_closed: impl Fn(&str) -> bool,
    ) -> Result<Self, Flaw> {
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
        let mut signers = verified.statements().map(VerifiedStatement::signing_key_id);
        match signers.find(|kid| is_closed(kid)) {
            Some(kid) => Err(Flaw::ClosedKey(kid.to_owned())),
            None => Ok(Self {
                verified,
                statement,
                head,
            }),
        }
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

    pub(crate) fn member<T: Shaped>(self, name: &str) -> Option<T> {
        T::decode(self.statement.json().get(name)?).ok()
    }

    pub(crate) fn cost(self) -> Option<PrCost> {
        self.member("cost")
    }

    /// The conduct records that it names, each once.
    pub(crate) fn conversations(self) -> impl Iterator<Item = VerifiedStatement<'r>> {
        let mut seen = BTreeSet::new();
        let digests = self.statement.conduct_digests();
        let digests = digests.filter(move |digest| seen.insert(*digest));
        digests.filter_map(move |digest| self.verified.get(digest))
    }
}
