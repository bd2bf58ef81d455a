//! A report as the format's JSON result. Lists are written as they are read, never collected.

use serde::{Serialize, Serializer};

use conduct_record_model::codes::Reason;
use conduct_record_model::{Digest, Time};

use crate::{Entry, Report};

/// What a verifier found. It is valid exactly when it has no reasons.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct VerificationResult<'r> {
    /// Whether the input is genuine and holds together.
    valid: bool,
    /// Why not. A statement's reasons have its index and a colon in front.
    #[serde(serialize_with = "reasons")]
    #[cfg_attr(feature = "schemars", schemars(schema_with = "reasons_schema"))]
    reasons: &'r Report<'r>,
    /// What is worth knowing, valid or not.
    #[serde(serialize_with = "flags")]
    #[cfg_attr(feature = "schemars", schemars(with = "Vec<crate::Flagged<'r>>"))]
    flags: &'r Report<'r>,
    /// One entry for each statement.
    #[serde(serialize_with = "statements")]
    #[cfg_attr(feature = "schemars", schemars(with = "Vec<StatementResult<'r>>"))]
    statements: &'r Report<'r>,
    /// How the lists were found, if any were given.
    #[serde(serialize_with = "lists", skip_serializing_if = "has_no_lists")]
    #[cfg_attr(feature = "schemars", schemars(with = "Vec<crate::ListChecked>"))]
    lists_checked: &'r Report<'r>,
    /// What could mislead a reader, valid or not.
    #[serde(serialize_with = "warnings")]
    #[cfg_attr(feature = "schemars", schemars(with = "Vec<crate::Warned<'r>>"))]
    warnings: &'r Report<'r>,
    /// When the check was made.
    verified_at: &'r Time,
}

/// What a verifier found of one statement.
#[derive(Serialize)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(deny_unknown_fields)
)]
struct StatementResult<'r> {
    /// Whether it has no reasons.
    valid: bool,
    /// Its `typ`, if that is a string.
    typ: Option<&'r str>,
    /// Its digest, if it is an object.
    digest: Option<Digest>,
    /// Its `signing_key_id`, if that is a string.
    signing_key_id: Option<&'r str>,
    /// Its own reasons, then those of its place in the bundle.
    reasons: &'r [Reason],
    /// Its own flags.
    #[serde(serialize_with = "own_flags")]
    #[cfg_attr(feature = "schemars", schemars(with = "Vec<crate::Flagged<'r>>"))]
    flags: Entry<'r>,
}

impl Report<'_> {
    /// The format's result, to be serialized. No verdict depends on the time.
    pub fn result<'r>(&'r self, verified_at: &'r Time) -> VerificationResult<'r> {
        VerificationResult {
            valid: self.is_valid(),
            reasons: self,
            flags: self,
            statements: self,
            lists_checked: self,
            warnings: self,
            verified_at,
        }
    }
}

fn reasons<S: Serializer>(report: &Report<'_>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(report.reasons())
}

fn flags<S: Serializer>(report: &Report<'_>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(report.flags())
}

fn own_flags<S: Serializer>(entry: &Entry<'_>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(entry.flags())
}

fn warnings<S: Serializer>(report: &Report<'_>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(report.warnings())
}

fn lists<S: Serializer>(report: &Report<'_>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(report.lists_checked().into_iter().flatten())
}

fn has_no_lists(report: &Report<'_>) -> bool {
    report.lists_checked().is_none()
}

fn statements<S: Serializer>(report: &Report<'_>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(report.statements().map(|entry| StatementResult {
        valid: entry.is_valid(),
        typ: entry.typ(),
        digest: entry.digest(),
        signing_key_id: entry.signing_key_id(),
        reasons: entry.reasons(),
        flags: entry,
    }))
}

#[cfg(feature = "schemars")]
fn reasons_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let reasons: Vec<_> = Reason::ALL.iter().map(|reason| reason.as_str()).collect();
    let pattern = format!("^((0|[1-9][0-9]*):)?({})$", reasons.join("|"));
    schemars::json_schema!({"type": "array", "items": {"type": "string", "pattern": pattern}})
}
