//! The format's result, with each flag written once.
//!
//! The format lists a statement's flags both in its entry and in the whole result. A large bundle
//! has a flag for every call, so here an entry only says which of the result's flags are its own.

use conduct_verifier::model::Digest;
use conduct_verifier::model::codes::Reason;
use conduct_verifier::{
    Failure, Flagged, ListChecked, Report, Verified, VerifiedConversation, Warned,
};
use serde::Serialize;

#[derive(Serialize)]
pub struct Found<'r> {
    valid: bool,
    reasons: Vec<Failure>,
    flags: Vec<Flagged<'r>>,
    statements: Vec<FoundOfStatement<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lists_checked: Option<Vec<&'r ListChecked>>,
    warnings: Vec<Warned<'r>>,
    conversations: Vec<VerifiedConversation<'r>>,
}

#[derive(Serialize)]
struct FoundOfStatement<'r> {
    valid: bool,
    typ: Option<&'r str>,
    digest: Option<Digest>,
    signing_key_id: Option<&'r str>,
    reasons: &'r [Reason],
    /// Where its own flags start and end among the result's.
    flags: [usize; 2],
}

pub fn of<'r>(report: &'r Report<'_>) -> Found<'r> {
    let (mut flags, mut statements) = (Vec::new(), Vec::new());
    for entry in report.statements() {
        let start = flags.len();
        flags.extend(entry.flags());
        statements.push(FoundOfStatement {
            valid: entry.is_valid(),
            typ: entry.typ(),
            digest: entry.digest(),
            signing_key_id: entry.signing_key_id(),
            reasons: entry.reasons(),
            flags: [start, flags.len()],
        });
        flags.extend(entry.flags_of_place());
    }
    Found {
        valid: report.is_valid(),
        reasons: report.reasons().collect(),
        flags,
        statements,
        lists_checked: report.lists_checked().map(Iterator::collect),
        warnings: report.warnings().collect(),
        conversations: report
            .verified()
            .map(Verified::conversations)
            .unwrap_or_default(),
    }
}
