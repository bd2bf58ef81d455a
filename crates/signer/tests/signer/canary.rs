//! A canary string at every position of a statement is signed only where it is a legal value.

use conduct_signer::Signer;
use conduct_test_support::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::pull_request::cost;
use crate::sample::{build, commit, empty_v2, facts, key, lists, unsigned};

const MARK: &str = "CANARY";

/// The format's shapes, stated apart from the allowlist. The mark fits no other member's shape.
fn is_legal(member: &str, text: &str) -> bool {
    let (punctuation, longest) = match member {
        "org_id" | "lineage_key" | "checkpoint_id" | "commitment_key_id" => ("_.:/+=@-", 256),
        "tool_name" => ("_.:-", 128),
        "combined_commitment" => ("_=-", 512),
        "commitment_signature" => ("+/_=-", 512),
        _ => return false,
    };
    let fits = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    text.len() <= longest && text.chars().all(fits)
}

fn statements() -> [Value; 3] {
    let v1 = build(&facts(0), lists(2, 3), None);
    let v2 = build(&facts(1), lists(2, 3), Some(&empty_v2()));
    let pr = key(1)
        .signer()
        .pr_record([&v1], vec![commit('a', true)], Some(cost()));
    [&v1, &v2, &pr.unwrap()].map(unsigned)
}

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    for (name, member) in value.as_object().into_iter().flatten() {
        pointers(member, format!("{here}/{name}"), all);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        pointers(item, format!("{here}/{index}"), all);
    }
    all.push(here);
}

/// Each way to get the canary into a value.
fn planted(value: &Value, canary: &str) -> Vec<Value> {
    let mut ways = vec![json!(canary), json!([canary])];
    match value {
        Value::String(text) => ways.push(json!(format!("{text}{canary}"))),
        Value::Array(items) => ways.push(json!([&items[..], &[json!(canary)]].concat())),
        Value::Object(_) => {
            let hosted = json!({ "session_id": canary });
            for (name, member) in [
                (canary, json!(1)),
                ("note", json!(canary)),
                ("runner", hosted),
            ] {
                let mut grown = value.clone();
                grown[name] = member;
                ways.push(grown);
            }
        }
        _ => {}
    }
    ways
}

/// Tries every position, and gives those at which the canary was signed.
fn signed_at(signer: &Signer, statement: &Value, canary: &str) -> Vec<String> {
    let (mut all, mut signed_at) = (Vec::new(), Vec::new());
    pointers(statement, String::new(), &mut all);
    for pointer in all {
        for way in planted(statement.pointer(&pointer).unwrap(), canary) {
            let member = pointer.rsplit('/').next().unwrap();
            let legal = way.as_str().is_some_and(|text| is_legal(member, text));
            let mut changed = statement.clone();
            *changed.pointer_mut(&pointer).unwrap() = way;
            match signer.sign(&changed.to_string()) {
                Ok(record) if record.json().contains(MARK) => {
                    assert!(legal, "signed at {pointer}");
                    signed_at.push(pointer.clone());
                }
                Ok(_) => assert_eq!(pointer, "/signing_key_id"),
                Err(error) => assert!(!format!("{error} {error:?}").contains(MARK), "{error}"),
            }
        }
    }
    signed_at
}

#[test]
fn a_canary_is_signed_only_where_it_is_legal() {
    let (signer, statements) = (key(1).signer(), statements());
    let endings = prop_oneof![
        "[a-z0-9_-]{0,9}",
        "[.:/+=@]",
        "[ -~]{1,30}",
        "\\PC{1,9}",
        "\n|a{300}"
    ];
    proptest!(seeded(10), |(ending in endings)| {
        let canary = format!("{MARK}{ending}");
        let [v1, ..] = statements.each_ref().map(|each| signed_at(&signer, each, &canary));
        prop_assert_eq!(v1.contains(&"/org_id".into()), is_legal("org_id", &canary));
    });
}
