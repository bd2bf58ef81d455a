//! The rest of a result, once a case has given its reasons and flags. Nothing here decides a
//! verdict: it copies from the input, and shares out what the case's author wrote.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use self::warning::{
    ACTS, CALLS, CONTENT, COST, LINE, MEMBER, MOVED, PRIVATE, SUPERSEDED, TEST_KEY, UNLINKED,
};
use super::{BUNDLE, V1, V2, digest, jwk};
use crate::When;

pub mod warning {
    pub const CONTENT: &str = "content_outside_allowlist";
    pub const LINE: &str = "line_contradicts_fields";
    pub const MEMBER: &str = "unsigned_bundle_member";
    pub const UNLINKED: &str = "unlinked_record";
    pub const SUPERSEDED: &str = "superseded_record";
    pub const CALLS: &str = "fewer_calls_than_previous";
    pub const ACTS: &str = "fewer_acts_than_previous";
    pub const COST: &str = "lower_cost_than_previous";
    pub const MOVED: &str = "organization_changed";
    /// Every case that verifies a signature under the first key raises this.
    pub const TEST_KEY: (&str, &str) = ("published_test_key", super::super::KID_1);
    pub const PRIVATE: &str = "private_key_in_key_set";
}

#[rustfmt::skip]
const WARNING_ORDER: [&str; 11] =
    [CONTENT, LINE, MEMBER, UNLINKED, SUPERSEDED, CALLS, ACTS, COST, MOVED, TEST_KEY.0, PRIVATE];
#[rustfmt::skip]
const EARLY_ENDS: [&str; 6] = [
    "expected_head_malformed", "duplicate_key", "number_not_exact", "bundle_not_an_object",
    "bundle_unknown_typ", "bundle_statements_missing",
];
/// The reasons of steps 1 to 11.
#[rustfmt::skip]
const UNSIGNED: [&str; 11] = [
    "not_an_object", "unsupported_expected_typ", "unknown_typ", "typ_mismatch", "unsupported_alg",
    "signing_key_id_missing", "signature_missing", "signature_malformed", "key_not_found",
    "key_not_ed25519", "signature_invalid",
];
/// Those that a statement can get from its bundle. Mnemom's entries leave them out.
#[rustfmt::skip]
const OF_THE_BUNDLE: [&str; 3] = ["duplicate_statement", "chain_broken", "linked_statement_wrong_typ"];

/// What a verifying case is given, as values.
#[derive(Default)]
pub struct Given {
    pub input: Option<Value>,
    pub keys: Value,
    pub has_lists: bool,
    /// Warnings that the author noted, each with the index of its subject.
    pub warnings: Vec<(&'static str, usize)>,
}

struct Statement<'a> {
    value: &'a Value,
    reasons: Vec<String>,
}

impl Given {
    /// Adds each member that `expect` lacks to it, or to what is returned for the strict profile.
    pub fn complete(&self, expect: &mut Value) -> Result<Value> {
        let reasons: Vec<String> =
            serde_json::from_value(expect["reasons"].clone()).unwrap_or_default();
        let ends_early = reasons.iter().any(|it| EARLY_ENDS.contains(&it.as_str()));
        expect["valid"] = json!(expect["outcome"] == "valid");
        if expect["times"].is_null() {
            expect["times"] = json!({"verified_at": When::Any});
        }
        if ends_early || !self.has_lists {
            expect["absent"] = json!(["lists_checked"]);
        }
        let mut strict = json!({});
        if expect.get("lengths").is_some() {
            return Ok(strict);
        }

        let input = self.input.as_ref().filter(|_| !ends_early);
        ensure!(ends_early || input.is_some(), "say what the input means");
        let statements = statements(input, &reasons);
        if expect.get("statements").is_none() {
            let entries = statements.iter().map(Statement::entry).collect();
            let mut own = statements.iter().flat_map(|it| &it.reasons);
            if own.any(|reason| OF_THE_BUNDLE.contains(&reason.as_str())) {
                strict["statements"] = entries;
            } else {
                expect["statements"] = entries;
            }
        }
        if expect.get("warnings").is_none() {
            strict["warnings"] = self.warnings(input, &statements)?;
        }
        Ok(strict)
    }

    fn warnings(&self, input: Option<&Value>, statements: &[Statement<'_>]) -> Result<Value> {
        let mut all = Vec::new();
        for &(warning, index) in &self.warnings {
            let subject = statements.get(index).context("no such statement")?;
            all.push((warning, digest(subject.value)));
        }
        let bundle = input.filter(|it| it["typ"] == BUNDLE);
        let mut members: Vec<_> = (bundle.and_then(Value::as_object).into_iter())
            .flat_map(serde_json::Map::keys)
            .filter(|name| !matches!(name.as_str(), "typ" | "statements"))
            .collect();
        members.sort_by_key(|name| name.encode_utf16().collect::<Vec<_>>());
        all.extend(members.into_iter().map(|name| (MEMBER, name.clone())));
        for statement in statements.iter().filter(|it| it.is_signed()) {
            let kid = super::text_of(&statement.value["signing_key_id"]);
            let warning = (TEST_KEY.0, kid.to_owned());
            if self.is_a_suite_key(kid) && !all.contains(&warning) {
                all.push(warning);
            }
        }
        all.sort_by_key(|(warning, _)| WARNING_ORDER.iter().position(|it| it == warning));
        let entry = |(warning, subject)| json!({"warning": warning, "subject": subject});
        Ok(all.into_iter().map(entry).collect())
    }

    fn is_a_suite_key(&self, kid: &str) -> bool {
        let mut entries = self.keys["keys"].as_array().into_iter().flatten();
        let entry = entries.find(|entry| entry["kid"] == kid);
        let x = entry.and_then(|entry| entry["x"].as_str());
        x.is_some_and(|x| (1..=2).any(|number| jwk(number)["x"] == x.trim_end_matches('=')))
    }
}

fn statements<'a>(input: Option<&'a Value>, reasons: &[String]) -> Vec<Statement<'a>> {
    let values: Vec<_> = match input {
        Some(bundle) if bundle["typ"] == BUNDLE => {
            let listed = bundle["statements"].as_array();
            listed.into_iter().flatten().collect()
        }
        bare => bare.into_iter().collect(),
    };
    let statement = |(index, value)| {
        let prefix = format!("{index}:");
        let reasons = reasons.iter().filter_map(|it| it.strip_prefix(&prefix));
        let reasons = reasons.map(str::to_owned).collect();
        Statement { value, reasons }
    };
    values.into_iter().enumerate().map(statement).collect()
}

impl Statement<'_> {
    fn is_signed(&self) -> bool {
        !(self.reasons.iter()).any(|reason| UNSIGNED.contains(&reason.as_str()))
    }

    /// RESULT-ENTRY
    fn entry(&self) -> Value {
        let reasons = || self.reasons.iter().map(String::as_str);
        let may_have_flags = if self.value["typ"] == V2 {
            reasons().all(|reason| OF_THE_BUNDLE.contains(&reason))
        } else {
            self.is_signed() && reasons().all(|reason| reason != "digest_mismatch")
        };
        json!({
            "valid": self.reasons.is_empty(),
            "typ": self.value["typ"].as_str(),
            "signing_key_id": self.value["signing_key_id"].as_str(),
            "digest": self.value.is_object().then(|| digest(self.value)),
            "reasons": self.reasons,
            "flags": if may_have_flags { own_flags(self.value) } else { Vec::new() },
        })
    }
}

/// FLAG-V1 and FLAG-V2, for a statement that is known to get them.
pub fn own_flags(statement: &Value) -> Vec<Value> {
    let (unhashed, unbound) = ("card hash not recorded", "card not bound");
    let checkpoints = &statement["checkpoints"];
    let mut flags = Vec::new();
    if statement["typ"] == V1 {
        let entries = checkpoints.as_array().into_iter().flatten();
        for entry in entries.filter(|entry| entry.is_object()) {
            let has = |name: &str| entry[name].as_str().is_some_and(|text| !text.is_empty());
            let subject = entry["checkpoint_id"].as_str();
            let flag =
                |flag| json!({"flag": flag, "subject": subject.unwrap_or("<no checkpoint_id>")});
            let is_bound = has("combined_commitment") && has("commitment_signature");
            flags.extend((!has("card_hash")).then(|| flag(unhashed)));
            flags.extend((!is_bound).then(|| flag(unbound)));
        }
    } else if statement["typ"] == V2 {
        let count = |name: &str| checkpoints[name].as_u64().expect("a count");
        let tail = checkpoints["tail"].as_array().expect("a tail").len() as u64;
        let hidden = count("count") - tail;
        flags.push(json!({"flag": "summarized", "subject": digest(statement), "count": hidden}));
        for (flag, with) in [(unhashed, "card_hash_count"), (unbound, "bound_count")] {
            let without = count("count") - count(with);
            let flag = json!({"flag": flag, "subject": checkpoints["digest"], "count": without});
            flags.extend((without > 0).then_some(flag));
        }
    }
    flags
}
