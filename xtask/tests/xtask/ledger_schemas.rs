//! The schemas of an event and of a fingerprint agree with the code that reads and writes them.

use std::collections::BTreeSet;

use conduct_events::{ConversationId, Event};
use conduct_test_support::repository;
use serde_json::{Value, json};

use crate::schemas::refused;

/// An event of each type, with every member that it may have.
fn events() -> [Value; 10] {
    let hash = "aB".repeat(32);
    let mut events = [
        json!({
            "type": "call", "provider": "p", "model": "m", "sdk_version": "s@1", "agent": "a",
            "lockfile_hash": hash, "card_hash": hash, "response_id": "r", "refused": false,
            "checkpoint_id": "ic-00000000-0000-4000-8000-000000000001", "reports_messages": true,
            "usage": {"input": 1, "cache_read": 1, "cache_write_5m": 1, "cache_write_1h": 1, "output": 1},
            "binding": {"commitment": "c", "signature": "s", "key_id": "k"},
        }),
        json!({"type": "call", "provider": "p", "model": "m", "refused": true}),
        json!({
            "type": "call", "provider": "p", "model": "m", "served_by": "n",
            "usage": {"input": 1, "output": 1, "details": {
                "speed": "fast", "web_searches": 1,
                "parts": [{"model": "o", "usage": {"input": 1, "output": 1}}],
            }},
        }),
        json!({"type": "act", "mode": "enforce", "verdict": "block", "tool_name": "Bash"}),
        json!({"type": "goal_seal", "contract_sha256": hash}),
        json!({"type": "goal_verdict", "on_goal": true}),
        json!({"type": "person_message"}),
        json!({"type": "compaction"}),
        json!({"type": "commit", "repository": hash, "sha": hash, "patch_id": hash}),
        json!({"type": "billing", "mu_status": "final", "mu_charged_mmu": "1"}),
    ];
    for event in &mut events {
        event["conversation"] = json!("c");
        event["id"] = json!("1");
        event["at"] = json!("2026-03-02T10:00:00Z");
    }
    events
}

/// `value`, and copies of it with one member at any depth removed, added or replaced.
fn altered(value: &Value) -> Vec<Value> {
    let mut copies = vec![value.clone()];
    let Some(members) = value.as_object() else {
        let others = json!([
            null,
            true,
            -1,
            1.5,
            5e9,
            "",
            "two words:",
            "pending",
            "x".repeat(600)
        ]);
        copies.extend(others.as_array().unwrap().iter().cloned());
        return copies;
    };
    let mut with = |name: &str, member: Option<Value>| {
        let mut copy = members.clone();
        copy.remove(name);
        copy.extend(member.map(|member| (name.into(), member)));
        copies.push(copy.into());
    };
    with("prompt", Some(json!("x")));
    for (name, member) in members {
        with(name, None);
        for other in altered(member).into_iter().skip(1) {
            with(name, Some(other));
        }
    }
    copies
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_event_schema_refuses_what_the_reader_does() {
    let default = ConversationId::new("c");
    let is_read = |event: &Value| Event::from_json(&event.to_string(), Some(&default)).is_ok();
    assert!(events().iter().all(is_read));

    let events: Vec<_> = events().iter().flat_map(altered).collect();
    let unread: BTreeSet<_> = (0..events.len())
        .filter(|&it| !is_read(&events[it]))
        .collect();
    let refused = refused("event", &events);
    let disputed = refused.symmetric_difference(&unread);
    let disputed: Vec<_> = disputed.map(|&it| events[it].to_string()).collect();
    assert_eq!(disputed, [""; 0]);
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_fingerprints_of_the_suite_pass() {
    let cases = conduct_suite::load(&repository("conformance/cases")).unwrap();
    let expected = cases
        .iter()
        .filter_map(|it| it.case.expect.others.get("fingerprint"));
    let expected: Vec<_> = expected.cloned().collect();
    assert_eq!(refused("substrate-fingerprint", &expected), BTreeSet::new());
}
