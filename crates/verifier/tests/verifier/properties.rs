use conduct_test_support::records::{self, as_stored, pr_bundle};
use conduct_test_support::seeded;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::{reasons, verifier};

/// The pointer of every value inside `value`.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, _)> = match value {
        Value::Array(items) => (0..)
            .map(|index: u32| index.to_string())
            .zip(items)
            .collect(),
        Value::Object(members) => members.keys().cloned().zip(members.values()).collect(),
        _ => vec![],
    };
    let with_inner = |(step, child)| {
        let pointer = format!("{at}/{step}");
        pointers(child, &pointer).into_iter().chain([pointer])
    };
    children.into_iter().flat_map(with_inner).collect()
}

fn replacement() -> impl Strategy<Value = Value> {
    prop_oneof![
        select(vec![
            json!(null),
            json!(true),
            json!([]),
            json!({}),
            json!([{}]),
            json!("")
        ]),
        any::<i32>().prop_map(Value::from),
        "[0-9a-f]{64}|.{1,8}".prop_map(Value::from),
    ]
}

/// Puts `new` somewhere inside one statement. Gives that statement's index, unless nothing changed.
fn change(bundle: &mut Value, [statement, place]: [Index; 2], new: Value) -> Option<usize> {
    let statements = bundle["statements"].as_array_mut().unwrap();
    let index = statement.index(statements.len());
    let pointer = place.get(&pointers(&statements[index], "")).clone();
    let old = statements[index].pointer_mut(&pointer).unwrap();
    (std::mem::replace(old, new) != *old).then_some(index)
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn changing_any_signed_value_makes_a_statement_invalid(places: [Index; 2], new in replacement()) {
        let mut bundle = pr_bundle(1, [1, 2]);
        let Some(index) = change(&mut bundle, places, new) else { return Ok(()) };
        let text = bundle.to_string();
        let report = verifier().verify(&text).unwrap();
        prop_assert!(!report.statements().nth(index).unwrap().is_valid());
        prop_assert!(report.verified().is_none());
    }

    #[test]
    fn layout_never_changes_the_result_even_of_odd_statements(places: [Index; 2], new in replacement()) {
        let mut bundle = pr_bundle(1, [1, 2]);
        if let Some(index) = change(&mut bundle, places, new) {
            bundle["statements"][index] = records::sign(bundle["statements"][index].take());
        }
        let time = "2026-01-01T00:00:00.000Z".parse().unwrap();
        let result = |text: String| json!(verifier().verify(&text).unwrap().result(&time));
        let pretty = format!("{bundle:#}").replace('\n', "\r\n").replace('µ', "\\u00B5");
        prop_assert_eq!(result(as_stored(&bundle)), result(pretty));
    }
}

#[test]
fn a_bundle_large_enough_for_threads_is_reported_in_order() {
    let mut bundle = pr_bundle(1, [300, 301, 302, 303]);
    bundle["statements"][1]["signature"] = bundle["statements"][0]["signature"].clone();
    let text = bundle.to_string();
    assert_eq!(
        reasons(&verifier().verify(&text).unwrap()),
        ["1:signature_invalid"]
    );
}
