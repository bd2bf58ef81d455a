//! The calls that are only in Claude Code's totals.

use conduct_events::{Call, CheckpointId, ConversationId, Event, EventId, EventKind, Usage};
use conduct_ledger::Ledger;
use conduct_substrate::Fingerprint;
use conduct_test_support::Sandbox;
use serde_json::{Value, json};

use crate::record;

const MODEL: &str = "claude-opus-4-7";
/// In milliseconds.
const START: i64 = 1_800_000_000_000;

fn line(second: i64, mut members: Value) -> Value {
    members["timestamp"] = jiff::Timestamp::from_millisecond(START + second * 1000)
        .unwrap()
        .to_string()
        .into();
    members["uuid"] = format!("line {second}").into();
    members["cwd"] = "/gone".into();
    members
}

fn call(second: i64, input: u32) -> Value {
    let usage = json!({ "input_tokens": input, "output_tokens": 0 });
    let message = json!({ "id": format!("msg_{second}"), "model": MODEL, "usage": usage });
    line(second, json!({ "type": "assistant", "message": message }))
}

fn compaction(second: i64) -> Value {
    line(
        second,
        json!({ "type": "system", "subtype": "compact_boundary" }),
    )
}

/// What Claude Code writes when it exits, having run for `seconds` in all.
fn totals(seconds: i64, by_model: &[(&str, u32)]) -> Value {
    let counts = |&(model, input): &(&str, u32)| {
        (
            model.into(),
            json!({ "inputTokens": input, "outputTokens": 0 }),
        )
    };
    let by_model: serde_json::Map<_, _> = by_model.iter().map(counts).collect();
    json!({ "type": "cost-state", "startTime": START, "totalDuration": seconds * 1000, "modelUsage": by_model })
}

struct Trial(Sandbox, Ledger);

impl Trial {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let ledger = Ledger::open(sandbox.path("ledger")).unwrap();
        Self(sandbox, ledger)
    }

    fn write(&self, file: &str, id: &str, lines: &[Value]) -> std::path::PathBuf {
        let text = lines.iter().cloned().map(|mut line| {
            line["sessionId"] = id.into();
            line.to_string() + "\n"
        });
        self.0.write(file, text.collect::<String>())
    }

    /// Records a log, and gives the input of each call of its conversation, in order of time.
    fn record(&mut self, file: &str, id: &str, lines: &[Value]) -> Vec<Option<u32>> {
        let log = self.write(file, id, lines);
        record(&mut self.1, &[log]).unwrap();
        let mut calls = self
            .1
            .calls_of(&ConversationId::new(id).lineage_key())
            .unwrap();
        calls.sort_by_key(|it| it.at);
        calls
            .iter()
            .map(|it| it.tokens.usage().map(|it| it.input))
            .collect()
    }
}

#[test]
fn compactions_share_what_the_calls_leave_however_often_the_log_is_read() {
    let lines = [
        call(1, 10),
        compaction(2),
        compaction(3),
        call(4, 20),
        totals(5, &[("claude-opus-4-7[1m]", 231), ("claude-haiku-4-5", 7)]),
        call(60, 30),
        compaction(61),
        totals(8, &[("claude-opus-4-7[1m]", 661), ("claude-haiku-4-5", 7)]),
    ];
    let expected = [10, 101, 100, 20, 7, 30, 400].map(Some);
    assert_eq!(Trial::new().record("a.jsonl", "a", &lines), expected);

    let mut trial = Trial::new();
    let mut steps: Vec<_> = (1..=lines.len())
        .map(|it| trial.record("a.jsonl", "a", &lines[..it]))
        .collect();
    assert_eq!(
        steps[1],
        [Some(10), None],
        "until it exits, the cost is not known"
    );
    assert_eq!(steps.pop().unwrap(), expected);
}

#[test]
fn a_compaction_is_a_call_only_in_versions_that_write_totals() {
    for (version, expected) in [("2.1.245", &[Some(10)][..]), ("2.1.246", &[Some(10), None])] {
        let mut lines = [call(1, 10), compaction(2)];
        lines[0]["version"] = version.into();
        assert_eq!(Trial::new().record("a.jsonl", "a", &lines), expected);
    }
}

#[test]
fn a_compaction_comes_back_with_a_conversation_that_was_forgotten() {
    let (mut trial, lines) = (Trial::new(), [call(1, 10), compaction(2)]);
    assert_eq!(trial.record("a.jsonl", "a", &lines), [Some(10), None]);
    let key = ConversationId::new("a").lineage_key();
    assert!(trial.1.forget(&key, jiff::Timestamp::now()).unwrap());
    assert!(trial.1.unforget(&key).unwrap());
    assert_eq!(trial.record("a.jsonl", "a", &lines), [Some(10), None]);
}

#[test]
fn a_side_agents_log_that_comes_late_is_not_counted_twice() {
    let mut trial = Trial::new();
    let main = [call(1, 10), call(3, 20), totals(5, &[(MODEL, 35)])];
    assert_eq!(
        trial.record("main.jsonl", "a", &main),
        [10, 20, 5].map(Some)
    );
    assert_eq!(
        trial.record("side.jsonl", "a", &[call(2, 5)]),
        [10, 5, 20, 0].map(Some)
    );
}

#[test]
fn a_compaction_that_the_gateway_saw_adds_nothing() {
    let mut trial = Trial::new();
    let ran_on = Fingerprint::new("anthropic".parse().unwrap(), MODEL.parse().unwrap());
    let seen = Call {
        agent: "default".parse().ok(),
        checkpoint_id: Some(CheckpointId::from_bytes([1; 16])),
        ..Call::new(ran_on, Some(Usage::from_counts([90, 0, 0, 0, 0])).into())
    };
    let event = Event {
        conversation: ConversationId::new("a"),
        id: EventId::global("msg_hidden"),
        at: jiff::Timestamp::from_millisecond(START + 1500).unwrap(),
        kind: EventKind::Call(seen),
    };
    trial.1.store([&event]).unwrap();
    let lines = [call(1, 10), compaction(2), totals(3, &[(MODEL, 100)])];
    for end in [2, 3] {
        assert_eq!(
            trial.record("a.jsonl", "a", &lines[..end]),
            [10, 90].map(Some)
        );
    }
}

#[test]
fn a_fork_leaves_out_the_totals_that_it_began_with() {
    let mut copied = call(1, 10);
    copied["requestSessionId"] = "parent".into();
    let fork = [
        copied,
        call(60, 20),
        compaction(61),
        totals(8, &[(MODEL, 1070)]),
    ];

    let mut trial = Trial::new();
    assert_eq!(trial.record("fork.jsonl", "fork", &fork), [Some(20), None]);
    let mut trial = Trial::new();
    let parent = [
        call(1, 10),
        totals(5, &[(MODEL, 1000)]),
        call(90, 1),
        totals(6, &[(MODEL, 1001)]),
    ];
    trial.write("parent.jsonl", "parent", &parent);
    assert_eq!(
        trial.record("fork.jsonl", "fork", &fork),
        [20, 50].map(Some)
    );
}

#[test]
fn a_tool_that_a_crash_cut_short_shows_that_a_run_wrote_no_totals() {
    let result =
        json!({ "type": "tool_result", "is_error": true, "content": "[Tool call interrupted: …]" });
    let resumed = line(
        59,
        json!({ "type": "user", "message": { "content": [result] } }),
    );
    let lines = [
        call(1, 5),
        resumed,
        call(60, 10),
        compaction(61),
        totals(3, &[(MODEL, 60)]),
    ];
    assert_eq!(
        Trial::new().record("a.jsonl", "a", &lines),
        [5, 10, 50].map(Some)
    );
}

#[test]
fn totals_that_name_the_model_otherwise_or_lack_a_killed_run_count_nothing_twice() {
    let renamed = [call(1, 10), totals(2, &[("opus-by-another-name", 10)])];
    assert_eq!(Trial::new().record("a.jsonl", "a", &renamed), [Some(10)]);

    let killed = [
        call(1, 900),
        call(60, 10),
        compaction(61),
        totals(3, &[(MODEL, 60)]),
    ];
    assert_eq!(
        Trial::new().record("a.jsonl", "a", &killed),
        [900, 10, 50].map(Some)
    );
}
