//! Reading event lines.

use conduct_events::{ConversationId, Event, EventError, Prices};
use serde_json::{Value, json};

use crate::{AT, call, event, with};

fn refusal(more: Value) -> String {
    let good = json!({
        "type": "call", "conversation": "c1", "id": "1", "at": AT, "provider": "p", "model": "m",
    });
    let line = with(good, more).to_string();
    Event::from_json(&line, None).unwrap_err().to_string()
}

#[test]
fn a_bad_member_is_named_and_its_value_is_not_repeated() {
    for (more, named) in [
        (json!({"type": "SECRET"}), "`type`"),
        (json!({"SECRET": "x"}), "of the event"),
        (json!({"conversation": null}), "`conversation`"),
        (json!({"id": null}), "`id`"),
        (json!({"at": "SECRET"}), "`at`"),
        (json!({"at": "2026-03-02T10:00:00"}), "`at`"),
        (json!({"provider": "SECRET:"}), "`provider`"),
        (json!({"model": "a SECRET plan"}), "`model`"),
        (json!({"model": "SECRET".repeat(43)}), "`model`"),
        (json!({"agent": "SECRET\n"}), "`agent`"),
        (json!({"agent": "SECRET".repeat(22)}), "`agent`"),
        (json!({"lockfile_hash": "SECRET"}), "`lockfile_hash`"),
        (json!({"checkpoint_id": "SECRET"}), "`checkpoint_id`"),
        (json!({"card_hash": "SECRET"}), "`card_hash`"),
        (json!({"binding": {"commitment": "c"}}), "`signature`"),
        (json!({"usage": {}}), "`input`"),
        (json!({"usage": {"input": 1, "output": -1}}), "`output`"),
        (json!({"usage": {"input": 1.5, "output": 1}}), "`input`"),
        (json!({"usage": {"input": 5e9, "output": 1}}), "`input`"),
        (json!({"usage": {"SECRET": 1}}), "of `usage`"),
        (json!({"served_by": "a SECRET plan"}), "`served_by`"),
        (
            json!({"usage": {"input": 1, "output": 1, "details": {"speed": "a SECRET"}}}),
            "`speed`",
        ),
        (
            json!({"usage": {"input": 1, "output": 1, "details": {"parts": ["SECRET"]}}}),
            "`parts`",
        ),
        (
            json!({"usage": {"input": 1, "output": 1}, "refused": true}),
            "refused",
        ),
    ] {
        let message = refusal(more);
        assert!(
            message.contains(named) && !message.contains("SECRET"),
            "{message}"
        );
    }
}

#[test]
fn a_line_that_is_no_object_is_refused() {
    let read = |line: &str| Event::from_json(line, None).unwrap_err();
    assert!(matches!(read("{\"type\": SECRET"), EventError::Json { .. }));
    assert!(matches!(
        read(r#"{"id": "1", "id": "2"}"#),
        EventError::Json { .. }
    ));
    assert_eq!(read("[]"), EventError::NotAnObject);
    assert_eq!(read(&" ".repeat(1 << 20)), EventError::TooLarge);
}

#[test]
fn harmless_spellings_give_the_same_event() {
    let plain = json!({"card_hash": "ab".repeat(32), "sdk_version": "mine@1"});
    let other = json!({
        "card_hash": "AB".repeat(32), "sdk_version": " mine/1 ", "at": "2026-03-02t11:00:00+01:00",
        "usage": {"input": 1e3, "output": 100.0, "cache_read": 0, "details": {"speed": "Standard"}},
        "agent": null, "refused": false,
    });
    assert_eq!(call("1", other), call("1", plain));
    for at in [
        "2026-03-02 10:00:00+00:00",
        "2026-03-02T05:00:00.000000-0500",
    ] {
        assert_eq!(call("1", json!({"at": at})), call("1", json!({})));
    }
}

#[test]
fn a_conversation_id_that_could_be_content_is_kept_only_as_its_key() {
    let named = event(
        "compaction",
        "1",
        json!({"conversation": "fix the SECRET bug"}),
    );
    let key = ConversationId::new("fix the SECRET bug").lineage_key();
    assert_eq!(named.conversation.as_str(), key.as_str());
    assert!(key.as_str().starts_with("cid:") && key.as_str().len() == 20);
}

#[test]
fn a_line_can_say_all_that_bears_on_a_price() {
    let advice = json!({"model": "claude-opus-4-7", "usage": {"input": 100, "output": 0}});
    let details = json!({"region": "us", "web_searches": 1, "parts": [advice]});
    let usage = json!({"input": 1100, "output": 0, "details": details});
    let call = call(
        "1",
        json!({"model": "alias", "served_by": "claude-haiku-4-5", "usage": usage}),
    );
    assert_eq!(
        Prices::default().of_event(&call),
        Some(1_100_000 + 10_000_000 + 500_000)
    );
}
