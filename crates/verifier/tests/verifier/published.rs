//! Bundles that Mnemom signed in production, and the fixtures of its own verifier.

use std::collections::BTreeSet;
use std::fs;

use conduct_test_support::test_data;
use conduct_verifier::model::codes::Warning;
use conduct_verifier::{Expected, KeySet, Report, Verifier};
use serde_json::{Value, json};

use crate::reasons;

fn read(folder: &str, name: &str) -> String {
    fs::read_to_string(test_data(&format!("{folder}/{name}.json"))).unwrap()
}

fn verifier(folder: &str) -> Verifier {
    Verifier::new(&KeySet::parse(&read(folder, "jwks")).unwrap())
}

const FIXTURES: &str = "mnemom-fixtures";

fn fixture(name: &str) -> Value {
    serde_json::from_str(&read(FIXTURES, name)).unwrap()
}

fn result(report: &Report<'_>) -> Value {
    json!(report.result(&"2026-01-01T00:00:00.000Z".parse().unwrap()))
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn production_bundles_are_valid_with_no_warning() {
    for (name, extra_flag) in [
        ("aip-295", Some("summarized")),
        ("aip-otel-exporter-180", None),
        ("docs-688", None),
        ("docs-728", Some("card not bound")),
    ] {
        let text = read("production", name);
        let report = verifier("production").verify(&text).unwrap();
        assert_eq!(
            (reasons(&report), report.warnings().next()),
            (vec![], None),
            "{name}"
        );
        let flags: BTreeSet<_> = report.flags().map(|raised| raised.flag.as_str()).collect();
        let usual = ["card hash not recorded", "lineage truncated"];
        assert_eq!(
            flags,
            usual.into_iter().chain(extra_flag).collect(),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn golden_bundles_give_their_flags_and_digests() {
    let verdicts = fixture("golden-verdicts");
    // The first fixture's second build cites one call, and the build before it three.
    let shrank = Some(Warning::FewerCallsThanPrevious);
    for (name, expected, extra_warning) in [
        ("golden-bundle", &verdicts, shrank),
        ("golden-bundle-v1-v2", &verdicts["conduct_v2"], None),
    ] {
        let text = read(FIXTURES, name);
        let report = verifier(FIXTURES).verify(&text).unwrap();
        let result = result(&report);
        assert_eq!(
            json!({"valid": result["valid"], "flags": result["flags"]}),
            expected["bundle"]
        );
        let digests: BTreeSet<_> = report
            .statements()
            .map(|s| s.digest().unwrap().to_string())
            .collect();
        let golden = expected["digests"].as_object().unwrap().values();
        assert_eq!(
            digests,
            golden
                .map(|digest| digest.as_str().unwrap().into())
                .collect()
        );
        let warnings: BTreeSet<_> = report.warnings().map(|warned| warned.warning).collect();
        let usual = [Warning::ContentOutsideAllowlist, Warning::PublishedTestKey];
        assert_eq!(warnings, usual.into_iter().chain(extra_warning).collect());
    }
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn bare_statements_are_valid() {
    for name in [
        "golden-conduct-v2",
        "golden-share-card",
        "api-transparency-root",
    ] {
        let text = read(FIXTURES, name);
        let report = verifier(FIXTURES).verify(&text).unwrap();
        assert!(report.is_valid(), "{name}");
        let warnings: Vec<_> = report.warnings().map(|warned| warned.warning).collect();
        assert_eq!(warnings, [Warning::PublishedTestKey], "{name}");
    }
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn each_tampered_case_gives_exactly_its_reason() {
    let cases = fixture("tampered");
    assert!(cases.as_array().unwrap().len() >= 24);
    for case in cases.as_array().unwrap() {
        let expected = Expected {
            head: case["expected_head_sha"].as_str(),
            ..Expected::default()
        };
        let text = case["input"].to_string();
        let report = verifier(FIXTURES)
            .verify_expecting(&text, &expected)
            .unwrap();
        assert_eq!(
            json!(reasons(&report)),
            json!([case["reason"]]),
            "{}",
            case["name"]
        );
    }
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn the_good_page_matches_and_each_bad_one_gives_its_mismatch() {
    let (record, pages) = (
        read(FIXTURES, "golden-conduct-v2"),
        fixture("golden-lists-v2"),
    );
    let with_lists = |page: &Value| {
        let mut check = verifier(FIXTURES).verify(&record).unwrap().check_lists();
        check.add(page.to_string()).unwrap();
        check.finish()
    };
    let good = with_lists(&pages["lists"]);
    assert!(good.is_valid());
    assert_eq!(
        good.lists_checked().unwrap().filter(|part| part.ok).count(),
        2
    );

    assert_eq!(pages["tampered"].as_array().unwrap().len(), 6);
    for case in pages["tampered"].as_array().unwrap() {
        let report = with_lists(&case["lists"]);
        assert_eq!(reasons(&report), ["summary_list_mismatch"]);
        let failed = report
            .lists_checked()
            .unwrap()
            .filter_map(|part| Some((part.part, part.mismatch?)));
        assert_eq!(
            json!(failed.collect::<Vec<_>>()),
            json!([[case["part"], case["mismatch"]]])
        );
    }
}
