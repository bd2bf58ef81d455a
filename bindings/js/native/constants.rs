//! The package's constants. The build writes them out as source, so that they have exact types.

use conduct_verifier::Limits;
use conduct_verifier::model::claims::Class;
use conduct_verifier::model::codes::{Flag, ListMismatch, Reason, Warning};
use conduct_verifier::model::summary::ListsPage;
use conduct_verifier::model::{Bundle, StatementType};
use serde::Serialize;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

#[derive(Serialize)]
struct Constants {
    statement_types: &'static [StatementType],
    reasons: &'static [Reason],
    flags: &'static [Flag],
    warnings: &'static [Warning],
    mismatches: &'static [ListMismatch],
    card_line_classes: [Class; 3],
    bundle: &'static str,
    lists: &'static str,
    share_card: StatementType,
    v1: StatementType,
    v2: StatementType,
    max_bytes: usize,
}

/// The format's strings, as JSON.
#[wasm_bindgen]
pub fn constants() -> Result<String, JsError> {
    Ok(serde_json::to_string(&Constants {
        statement_types: StatementType::ALL,
        reasons: Reason::ALL,
        flags: Flag::ALL,
        warnings: Warning::ALL,
        mismatches: ListMismatch::ALL,
        card_line_classes: [Class::Measured, Class::Verdict, Class::Outcome],
        bundle: Bundle::TYP,
        lists: ListsPage::TYP,
        share_card: StatementType::ShareCard,
        v1: StatementType::ConductRecordV1,
        v2: StatementType::ConductRecordV2,
        max_bytes: Limits::default().max_bytes,
    })?)
}
