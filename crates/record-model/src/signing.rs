//! What a statement must pass to be signed.

use conduct_canonical_json::Object;

use crate::allowlist::{self, Purpose};
use crate::shape::required;
use crate::{
    ConductRecordV1, ConductRecordV2, PrRecord, Problem, ShapeError, StatementType, lines, summary,
};

/// Checks the allowlist, the claim table and, for a v2, its summaries and size. `signed_bytes` is
/// the statement's canonical length without a signature.
pub fn check(statement: Object<'_>, signed_bytes: usize) -> Result<(), ShapeError> {
    let (value, purpose) = (statement.as_value(), Purpose::Write);
    match required(statement, "typ")? {
        StatementType::ConductRecordV1 => allowlist::check::<ConductRecordV1>(value, purpose)?,
        StatementType::ConductRecordV2 => {
            allowlist::check::<ConductRecordV2>(value, purpose)?;
            summary::check_size(signed_bytes, summary::MAX_BYTES_WRITTEN)?;
            summary::check(statement, signed_bytes)?;
        }
        StatementType::PrRecord => allowlist::check::<PrRecord>(value, purpose)?,
        _ => return Err(Problem::MustBe("a conduct record's or a PR record's").under("typ")),
    }
    lines::check(statement)
}
