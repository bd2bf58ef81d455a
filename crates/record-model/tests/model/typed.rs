use std::fs;

use conduct_record_model::json::{canonicalize, to_string};
use conduct_record_model::summary::ListsPage;
use conduct_record_model::{Bundle, ConductRecordV1, PrRecord, Shaped, Statement};
use conduct_test_support::{records, test_data};
use serde_json::{Value, json};

use crate::decode;

fn round_trips<T: Shaped + serde::Serialize>(text: &str) {
    assert_eq!(
        to_string(&decode::<T>(text).unwrap()).unwrap(),
        canonicalize(text).unwrap()
    );
}

#[test]
fn a_bundle_keeps_every_byte_through_its_typed_form() {
    round_trips::<Bundle>(&records::pr_bundle(1, [1, 2]).to_string());
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn so_do_real_files() {
    let read = |path: &str| fs::read_to_string(test_data(path)).unwrap();
    for name in ["aip-295", "aip-otel-exporter-180", "docs-688", "docs-728"] {
        round_trips::<Bundle>(&read(&format!("production/{name}.json")));
    }
    for name in [
        "golden-conduct-v2",
        "golden-share-card",
        "api-transparency-root",
    ] {
        round_trips::<Statement>(&read(&format!("mnemom-fixtures/{name}.json")));
    }
    let lists: Value = serde_json::from_str(&read("mnemom-fixtures/golden-lists-v2.json")).unwrap();
    round_trips::<ListsPage>(&lists["lists"].to_string());
}

#[test]
fn decoding_refuses_what_a_serde_derive_would_take() {
    let record = records::conduct_record(1, 1, None);
    assert_eq!(
        decode::<PrRecord>(&record.to_string()).unwrap_err().path,
        "typ"
    );
    let path_after = |name: &str, value| {
        let mut record = record.clone();
        record[name] = value;
        decode::<ConductRecordV1>(&record.to_string())
            .unwrap_err()
            .path
    };
    assert_eq!(path_after("people", json!([1, 2])), "people");
    assert_eq!(
        path_after("people", json!({"compactions": 0})),
        "people.messages_from_person"
    );
}
