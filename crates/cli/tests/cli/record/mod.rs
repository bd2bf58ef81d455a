//! `conduct record`.

use std::fs;

use conduct_test_support::agent_logs::CONTENT;
use conduct_test_support::{Outcome, Sandbox};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::conduct;

mod commits;
mod durability;
mod events;
mod finding;
mod lockfiles;
mod logs;
mod options;
mod pages;
mod real;

fn record(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    conduct(sandbox, &[&["record"], args].concat())
}

/// The statements of a printed bundle, which must verify with no warning and hold no content.
#[track_caller]
fn statements(sandbox: &Sandbox, recorded: &Outcome) -> Vec<Value> {
    assert!(!recorded.stdout.contains(CONTENT) && !recorded.stderr.contains(CONTENT));
    sandbox.write("bundle.json", &recorded.stdout);
    assert_clean(&conduct(sandbox, &["verify", "bundle.json", "--json"]));
    let mut bundle: Value = recorded.stdout.parse().unwrap();
    serde_json::from_value(bundle["statements"].take()).unwrap()
}

/// Records one conversation, and gives its newest build.
#[track_caller]
fn build(sandbox: &Sandbox, args: &[&str]) -> Value {
    let mut statements = statements(sandbox, &record(sandbox, args).exits(0));
    assert_eq!(statements.len(), 1);
    statements.remove(0)
}

/// A verifier's JSON result is valid, with no warning.
#[track_caller]
fn assert_clean(verified: &Outcome) {
    let result: Value = verified.stdout.parse().expect(&verified.stderr);
    assert_eq!(result["valid"], true, "{result}");
    assert_eq!(result["warnings"], json!([]));
}

/// Together, `builds` verify with no flag about a link or a list.
#[track_caller]
fn assert_whole_chains(sandbox: &Sandbox, builds: &[Value]) {
    let bundle = json!({ "typ": "AAP-RecordBundle/v1", "statements": builds });
    sandbox.write("chains.json", bundle.to_string());
    let verified = conduct(sandbox, &["verify", "chains.json", "--json"]);
    assert_clean(&verified);
    let result: Value = verified.stdout.parse().unwrap();
    for flag in result["flags"].as_array().unwrap() {
        let name = flag["flag"].as_str().unwrap();
        assert!(
            ["card hash not recorded", "card not bound"].contains(&name),
            "{flag}"
        );
    }
}

/// What `conduct log` says of each conversation, the latest first.
fn logged(sandbox: &Sandbox) -> Vec<Value> {
    serde_json::from_str(&conduct(sandbox, &["log", "--json"]).exits(0).stdout).unwrap()
}

#[track_caller]
fn assert_says(outcome: &Outcome, words: &str) {
    assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
}

fn assert_home_holds_no_content(sandbox: &Sandbox) {
    let entries = WalkDir::new(sandbox.home("conduct")).into_iter();
    let files = entries
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    let mut searched = 0;
    for file in files {
        let bytes = fs::read(file.path()).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(CONTENT), "{}", file.path().display());
        searched += 1;
    }
    assert!(searched >= 2, "a ledger and a key");
}
