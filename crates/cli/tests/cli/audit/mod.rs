//! `conduct audit`.

use conduct_substrate::LockfileHash;
use conduct_test_support::{Outcome, Sandbox};
use serde_json::{Value, json};

use crate::conduct;

mod checkouts;
pub(crate) mod clones;
mod exports;
mod groups;
mod incident;
mod links;
mod lockfiles;
mod logs;
mod manifests;
mod output;
mod random;
mod selectors;
mod world;

const BAD: &str = "npm:chalk@5.6.1";

/// A `package-lock.json` with this version of chalk.
pub(crate) fn lockfile(version: &str) -> String {
    let packages = json!({"node_modules/chalk": {"version": version}});
    format!(
        "{:#}\n",
        json!({"lockfileVersion": 3, "packages": packages})
    )
}

/// A call on September `day`, on `lockfile` unless that is empty.
fn call(conversation: &str, day: u8, lockfile: impl AsRef<[u8]>) -> Value {
    let hash = Some(lockfile.as_ref()).filter(|bytes| !bytes.is_empty());
    json!({
        "type": "call",
        "conversation": conversation,
        "id": day.to_string(),
        "at": format!("2025-09-{day:02}T12:00:00Z"),
        "provider": "anthropic",
        "model": "claude-sonnet-4-5",
        "lockfile_hash": hash.map(LockfileHash::of),
    })
}

fn with(mut object: Value, member: &str, value: &str) -> Value {
    object[member] = value.into();
    object
}

/// Records the events and gives their bundle.
fn record(sandbox: &Sandbox, events: &[Value]) -> String {
    let lines: Vec<_> = events.iter().map(Value::to_string).collect();
    sandbox.write("events.jsonl", lines.join("\n"));
    conduct(sandbox, &["record", "--events", "events.jsonl"])
        .exits(0)
        .stdout
}

fn audit(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    conduct(sandbox, &[&["audit"], args].concat())
}

/// The JSON report, which must count these affected, no-match and unknown checkpoints and come
/// with the exit status that they call for.
#[track_caller]
fn report(sandbox: &Sandbox, args: &[&str], [affected, no_match, unknown]: [u64; 3]) -> Value {
    let code = match (affected, unknown) {
        (0, 0) => 0,
        (0, _) => 3,
        _ => 1,
    };
    let outcome = audit(sandbox, &[args, &["--json"]].concat()).exits(code);
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let summary = json!({"affected": affected, "no_match": no_match, "unknown": unknown});
    assert_eq!(report["summary"], summary, "{report:#}");
    report
}
