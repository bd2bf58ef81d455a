//! `--events`.

use conduct_test_support::Sandbox;
use conduct_test_support::agent_logs::ClaudeLog;
use serde_json::{Value, json};

use super::{assert_says, build, logged, record};

pub fn call(id: &str, model: &str) -> Value {
    json!({
        "type": "call", "conversation": "chat", "id": id, "at": "2026-05-12T09:30:00Z",
        "provider": "anthropic", "model": model, "usage": { "input": 1000, "output": 100 },
    })
}

#[test]
fn a_bad_event_is_an_error_with_its_line_and_nothing_is_stored() {
    let (sandbox, good) = (Sandbox::new(), call("1", "claude-opus-4-7").to_string());
    sandbox.write("log.jsonl", ClaudeLog::new(1).work(2).take());
    for (bad, message) in [
        ("FILLER".into(), "an event is one JSON object on one line"),
        (good.replace("1000", "-1"), "`input`: must be an integer"),
        (
            good.replace("\"at\"", "\"FILLER\""),
            "of the event is none of",
        ),
        (
            good.replace("\"call\"", "\"FILLER\""),
            "`type`: must be one of",
        ),
    ] {
        sandbox.write("events.jsonl", format!("{good}\n\n{bad}\n"));
        let refused = record(&sandbox, &["log.jsonl", "--events", "events.jsonl"]).exits(2);
        assert_says(&refused, "cannot record events.jsonl: line 3: ");
        assert_says(&refused, message);
        assert!(refused.stdout.is_empty() && !refused.stderr.contains("FILLER"));
        assert!(logged(&sandbox).is_empty());
    }
    sandbox.write("events.jsonl", "\n");
    assert_says(
        &record(&sandbox, &["--events", "events.jsonl"]).exits(2),
        "nothing to record",
    );
}

#[test]
fn each_way_to_save_an_event_file_gives_the_same_build() {
    let sandbox = Sandbox::new();
    let [first, second] = ["1", "2"].map(|id| call(id, "claude-opus-4-7"));
    sandbox.write("events.jsonl", format!("{first}\n{second}\n"));
    let clean = build(&sandbox, &["--events", "events.jsonl"]);
    assert_eq!(clean["cost"]["row_count"], 2);

    let windows = format!("\u{feff}\r\n  {first} \r\n\r\n\t{second}");
    let utf_16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf_16, windows.into_bytes()] {
        sandbox.write("events.jsonl", bytes);
        assert_eq!(build(&sandbox, &["--events", "events.jsonl"]), clean);
    }
}

#[test]
fn a_judge_adds_to_a_logs_conversation_by_its_id_or_its_key() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    sandbox.write("log.jsonl", log.work(3).take());
    let key = build(&sandbox, &["log.jsonl"])["lineage_key"].clone();

    for (judged, name) in (1..).zip([
        &log.session,
        key.as_str().unwrap(),
        &key.as_str().unwrap()[4..],
    ]) {
        let verdict = json!({
            "type": "goal_verdict", "id": name, "at": "2026-05-12T09:30:00Z", "on_goal": true,
        });
        sandbox.write("events.jsonl", verdict.to_string());
        let unnamed = record(&sandbox, &["--events", "events.jsonl"]).exits(2);
        assert_says(&unnamed, "line 1: `conversation` is missing");
        let built = build(&sandbox, &["--events", "events.jsonl", "--lineage", name]);
        assert_eq!(
            (&built["lineage_key"], &built["goal"]["judged"]),
            (&key, &json!(judged))
        );
    }
}

#[test]
fn a_call_in_a_log_and_in_an_event_counts_once() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(1);
    let text = log.shell("ls", "").take();
    let line: Value = text.lines().next().unwrap().parse().unwrap();
    let mut event = call("1", "claude-opus-4-7");
    event["response_id"] = line["message"]["id"].clone();
    event["conversation"] = log.session.into();
    sandbox.write("log.jsonl", text);
    sandbox.write("events.jsonl", event.to_string());
    let built = build(&sandbox, &["log.jsonl", "--events", "events.jsonl"]);
    assert_eq!(built["cost"]["row_count"], 1);
}
