use conduct_test_support::records::{self, pr_bundle};
use conduct_verifier::Expected;
use conduct_verifier::model::{Statement, StatementType};

use crate::verifier;

#[test]
fn a_valid_input_offers_each_statement_three_ways() {
    let bundle = pr_bundle(1, [3]);
    let text = bundle.to_string();
    let report = verifier().verify(&text).unwrap();
    let verified = report.verified().unwrap();
    let pr_record = verified.statements().last().unwrap();
    let record = verified
        .get(pr_record.conduct_digests().next().unwrap())
        .unwrap();

    let original = &bundle["statements"][0];
    assert_eq!(record.digest().to_string(), records::digest(original));
    assert_eq!(
        record
            .json()
            .as_value()
            .to_string()
            .parse::<serde_json::Value>()
            .unwrap(),
        *original
    );
    assert!(
        matches!(record.decode(), Ok(Statement::ConductRecordV1(v1)) if v1.checkpoints.len() == 3)
    );
}

#[test]
fn valid_does_not_mean_typed() {
    let text = records::sign(serde_json::json!({"typ": "AAP-ConductRecord/v1"})).to_string();
    let report = verifier().verify(&text).unwrap();
    let record = report.verified().unwrap().statements().next().unwrap();
    assert_eq!(record.typ(), StatementType::ConductRecordV1);
    assert_eq!(record.decode().unwrap_err().path, "unit_kind");
}

#[test]
fn sound_statements_are_not_verified_while_the_input_has_any_reason() {
    let text = pr_bundle(1, [1]).to_string();
    let other_head = "f".repeat(40);
    let expected = Expected {
        head: Some(&other_head),
        ..Expected::default()
    };
    let report = verifier().verify_expecting(&text, &expected).unwrap();
    assert!(report.statements().all(conduct_verifier::Entry::is_valid));
    assert!(report.verified().is_none());
}

#[test]
fn a_statement_names_its_key_and_the_build_before_it() {
    let bundle = pr_bundle(1, [1, 2]);
    let text = bundle.to_string();
    let report = verifier().verify(&text).unwrap();
    let builds: Vec<_> = report.verified().unwrap().statements().collect();
    assert_eq!(builds[0].predecessor(), None);
    assert_eq!(builds[1].predecessor(), Some(builds[0].digest()));
    let kid = &bundle["statements"][1]["signing_key_id"];
    assert_eq!(kid, builds[1].signing_key_id());
}
