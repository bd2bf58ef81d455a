//! The published schemas, under a validator that shares no code with us.

use std::collections::BTreeSet;
use std::fs;

use conduct_signer::{PrivateKey, PublicKey, Signed, bundle};
use conduct_suite::{Profile, Request, Stored};
use conduct_test_support::{Sandbox, repository, run, test_data};
use serde_json::{Value, json};

use crate::{cases, read_json};

#[rustfmt::skip]
const STATEMENT_SCHEMAS: [(&str, &str); 6] = [
    ("AAP-ConductRecord/v1", "conduct-record-v1"),
    ("AAP-ConductRecord/v2", "conduct-record-v2"),
    ("AAP-PRRecord/v1", "pr-record"),
    ("AAP-Outcome/v1", "outcome"),
    ("AAP-ShareCard/v1", "share-card"),
    ("AAP-TransparencyRoot/v1", "transparency-root"),
];

/// The indexes of the values that a schema refuses.
pub fn refused(schema: &str, values: &[Value]) -> BTreeSet<usize> {
    assert!(!values.is_empty(), "nothing to hold to {schema}");
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("check-jsonschema");
    command.args(["--output-format", "json", "--schemafile"]);
    command.arg(repository(&format!("spec/schemas/{schema}.schema.json")));
    for (index, value) in values.iter().enumerate() {
        sandbox.write(index.to_string(), value.to_string());
        command.arg(index.to_string());
    }
    let outcome = run(&mut command);
    let report: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let errors = report["errors"].as_array().unwrap();
    outcome.exits(i32::from(!errors.is_empty()));
    let index = |error: &Value| error["filename"].as_str().unwrap().parse().unwrap();
    errors.iter().map(index).collect()
}

#[track_caller]
fn assert_all_pass(schema: &str, values: &[Value]) {
    let first = refused(schema, values).first().map(|&index| &values[index]);
    assert_eq!(first, None, "{schema}");
}

/// Holds each statement to the schema of its type. All of the first `types` have to occur.
fn assert_statements_pass(statements: &[Value], types: usize) {
    for (typ, schema) in &STATEMENT_SCHEMAS[..types] {
        let of_type = statements
            .iter()
            .filter(|statement| statement["typ"] == *typ);
        assert_all_pass(schema, &of_type.cloned().collect::<Vec<_>>());
    }
}

fn answer(case: &Stored) -> Value {
    case.ask(conduct_adapter::answer).unwrap()
}

fn case_file(path: &str) -> Value {
    read_json(repository(&format!("conformance/cases/{path}.json")))
}

#[test]
#[ignore = "needs check-jsonschema and CONDUCT_TEST_DATA"]
fn production_files_pass() {
    let files = fs::read_dir(test_data("production")).unwrap();
    let files = files.map(|entry| read_json(entry.unwrap().path()));
    let (key_sets, bundles): (Vec<_>, Vec<_>) = files.partition(|it| it["keys"].is_array());
    assert_all_pass("key-set", &key_sets);
    assert_all_pass("bundle", &bundles);
    let statements = bundles
        .iter()
        .flat_map(|it| it["statements"].as_array().unwrap());
    assert_statements_pass(&statements.cloned().collect::<Vec<_>>(), 3);
}

#[test]
#[ignore = "needs check-jsonschema"]
fn what_our_builders_make_passes() {
    let cases = cases();
    let producing = cases
        .iter()
        .filter(|it| it.case.profile == Profile::Producer);
    let outputs: Vec<_> = producing
        .filter_map(|it| answer(it)["output"].as_str().map(str::to_owned))
        .collect();
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_statements_pass(&outputs.iter().map(|it| parse(it)).collect::<Vec<_>>(), 3);

    let record = Signed::parse(&case_file("statements/v2/input").to_string()).unwrap();
    assert_all_pass("bundle", &[parse(&bundle([&record]).unwrap())]);
    let key = PrivateKey::from_seed(&[7; 32]).public_key().clone();
    assert_all_pass("key-set", &[parse(&PublicKey::jwks(&[key]))]);
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_suite_and_our_results_pass() {
    let types = [
        "v1",
        "v2",
        "pr-record",
        "outcome",
        "share-card",
        "transparency-root",
    ];
    assert_statements_pass(
        &types.map(|name| case_file(&format!("statements/{name}/input"))),
        6,
    );
    assert_all_pass("lists-page", &[case_file("lists/one-page/lists-1")]);

    let cases = cases();
    let files = cases
        .iter()
        .map(|it| read_json(it.folder.join("case.json")));
    assert_all_pass("conformance-case", &files.collect::<Vec<_>>());
    let verifying = cases
        .iter()
        .filter(|it| matches!(it.case.request, Request::Verify { .. }))
        .filter(|it| it.case.described.is_empty());
    let results = verifying.map(answer).filter(|it| it["outcome"] != "error");
    assert_all_pass("verification-result", &results.collect::<Vec<_>>());
}

/// The JSON pointer of every value inside `value`, and its own.
fn pointers(value: &Value, own: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members
            .iter()
            .map(|(name, it)| (name.clone(), it))
            .collect(),
        Value::Array(items) => (0..)
            .map(|index: u32| index.to_string())
            .zip(items)
            .collect(),
        _ => Vec::new(),
    };
    let inside = children
        .iter()
        .flat_map(|(step, child)| pointers(child, &format!("{own}/{step}")));
    inside.chain([own.to_owned()]).collect()
}

#[test]
#[ignore = "needs check-jsonschema"]
fn free_text_passes_nowhere_in_a_record() {
    for (schema, case) in [
        ("conduct-record-v1", "statements/v1"),
        ("conduct-record-v2", "statements/v2"),
        ("pr-record", "allowlist/pr-record-with-cost"),
    ] {
        let good = case_file(&format!("{case}/input"));
        let with_text = |pointer: &String| {
            let mut record = good.clone();
            match record.pointer_mut(pointer).unwrap() {
                Value::Object(members) => drop(members.insert("note".into(), json!("Fix the bug"))),
                other => *other = json!("Fix the bug"),
            }
            record
        };
        let mut records = vec![good.clone()];
        records.extend(pointers(&good, "").iter().map(with_text));
        assert_eq!(
            refused(schema, &records),
            (1..records.len()).collect(),
            "{schema}"
        );
    }
}

#[test]
#[ignore = "needs check-jsonschema"]
fn bounds_and_enums_refuse_what_is_just_past_them() {
    let records = [
        "v2-checkpoints/tail-of-32",
        "v2-protection/64-rows",
        "v2-protection/total-largest-count",
        "v2-checkpoints/tail-of-33",
        "v2-protection/65-rows",
        "v2-protection/total-past-a-count",
        "v2-protection/count-zero",
        "v2-protection/mode-unknown",
    ];
    let records = records.map(|case| case_file(&format!("{case}/input")));
    assert_eq!(refused("conduct-record-v2", &records), (3..8).collect());
}

#[test]
fn every_member_of_the_format_that_can_vary_is_described() {
    let others = [
        "bundle",
        "lists-page",
        "key-set",
        "verification-result",
        "conformance-case",
    ];
    let statements = STATEMENT_SCHEMAS.map(|(_, name)| name);
    for name in statements.into_iter().chain(others) {
        let schema = read_json(repository(&format!("spec/schemas/{name}.schema.json")));
        let dialect = "https://json-schema.org/draft/2020-12/schema";
        assert_eq!(schema["$schema"], dialect, "{name}");
        for pointer in pointers(&schema, "") {
            let is_member = pointer.rsplit('/').nth(1) == Some("properties");
            let has = |keyword| schema.pointer(&format!("{pointer}/{keyword}")).is_some();
            assert!(
                !is_member || has("description") || has("const"),
                "{name}: {pointer}"
            );
        }
    }
}
