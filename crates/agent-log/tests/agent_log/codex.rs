use conduct_events::{EventId, EventKind};
use conduct_test_support::agent_logs::CodexLog;
use serde_json::json;

use crate::{calls, count, members, read, tokens};

const MESSAGE: &str = r#""type":"user_message","message":"hello""#;
const MESSAGE_ITEM: &str = r#""type":"item_completed","item":{"type":"UserMessage"}"#;

fn token_count(log: &mut CodexLog, total: [u32; 3], last: [u32; 3]) {
    let [total, last] = [total, last].map(|[input, cached, output]| {
        format!(
            r#"{{"input_tokens":{input},"cached_input_tokens":{cached},"output_tokens":{output}}}"#
        )
    });
    let info = format!(r#"{{"total_token_usage":{total},"last_token_usage":{last}}}"#);
    log.line(
        "event_msg",
        &format!(r#""type":"token_count","info":{info}"#),
    );
}

fn record(log: &mut CodexLog, thread: &str, id: &str, [input, cached, output]: [u32; 3]) {
    let usage =
        json!({ "input_tokens": input, "cached_input_tokens": cached, "output_tokens": output });
    let record = json!({ "thread_id": thread, "response_id": id, "usage": usage });
    log.line("token_usage_record", &members(&record));
}

/// The log, with these members added to its first line.
fn opened_with(log: &mut CodexLog, more: &str) -> String {
    log.take()
        .replacen(r#""source""#, &format!(r#"{more},"source""#), 1)
}

#[test]
fn a_call_is_a_change_in_the_totals_on_the_latest_model() {
    let mut log = CodexLog::new(1, "/work");
    log.line("event_msg", r#""type":"token_count","info":null"#);
    token_count(&mut log, [100, 60, 7], [100, 60, 7]);
    token_count(&mut log, [100, 60, 7], [100, 60, 7]);
    log.line("turn_context", r#""model":"gpt-5.2-codex""#);
    token_count(&mut log, [250, 160, 10], [150, 100, 3]);
    // The totals start again.
    token_count(&mut log, [30, 0, 2], [30, 0, 2]);

    let reading = read(&log.take());
    assert_eq!(tokens(&reading), [[40, 60, 7], [50, 100, 3], [30, 0, 2]]);
    let ids: Vec<_> = calls(&reading)
        .iter()
        .map(|call| call.substrate.id())
        .collect();
    assert_eq!(
        ids[..2],
        [
            "openai:gpt-5.5:@openai/codex@0.128.0",
            "openai:gpt-5.2-codex:@openai/codex@0.128.0"
        ]
    );
}

#[test]
fn two_counters_may_alternate_and_repeat() {
    let mut log = CodexLog::new(1, "/work");
    for (total, last) in [
        (900, 900),
        (10, 10),
        (900, 900),
        (30, 20),
        (70, 40),
        (905, 5),
        (70, 40),
    ] {
        token_count(&mut log, [total, 0, total], [last, 0, last]);
    }
    let inputs: Vec<_> = tokens(&read(&log.take())).iter().map(|it| it[0]).collect();
    assert_eq!(inputs, [900, 10, 20, 40, 5]);
}

#[test]
fn a_recorded_call_is_known_by_its_response_id_and_its_total_adds_nothing() {
    let mut log = CodexLog::new(1, "/work");
    let thread = log.session.clone();
    log.line(
        "event_msg",
        r#""type":"thread_settings_applied","thread_settings":{"service_tier":"priority"}"#,
    );
    record(&mut log, &thread, "resp_1", [100, 60, 7]);
    token_count(&mut log, [100, 60, 7], [100, 60, 7]);
    // A compaction is in no total.
    record(&mut log, &thread, "resp_2", [200, 0, 9]);
    token_count(&mut log, [100, 60, 7], [0, 0, 0]);
    record(&mut log, "parent", "resp_0", [5, 0, 5]);

    let reading = read(&opened_with(&mut log, r#""session_id":"root""#));
    assert_eq!(tokens(&reading), [[40, 60, 7], [200, 0, 9]]);
    assert_eq!(reading.events[0].id, EventId::global("resp_1"));
    assert_eq!(reading.events[0].conversation.as_str(), "root");
    let calls = calls(&reading);
    assert_eq!(
        [0, 1].map(|it| calls[it].former_id.is_some()),
        [true, false]
    );
    let details = calls[0].tokens.usage().unwrap().details.as_ref();
    assert_eq!(details.unwrap().service_tier.word(), Some("priority"));
}

#[test]
fn a_fork_counts_only_its_own_work_however_its_turns_are_named() {
    // The time in these is 2026-05-07T09:00:00Z, when the fork is made, and a minute before.
    let (now, before) = (
        "019e01aa-5280-7000-8000-000000000000",
        "019e01a9-6820-7000-8000-000000000000",
    );
    let random = "00000000-0000-4000-8000-000000000000";
    let spawned = r#""source":{"subagent":{"thread_spawn":{"parent_thread_id":"p"}}}"#;
    for (parent, messages) in [(r#""forked_from_id":"p""#, 1), (spawned, 0)] {
        for (parents_turn, own_turn, pause) in
            [(before, now, 0), (before, random, 3), ("z", "a", 3)]
        {
            let line = |seconds: u8, kind: &str, payload: &str| {
                format!(
                    r#"{{"timestamp":"2026-05-07T09:00:0{seconds}Z","type":"{kind}","payload":{{{payload}}}}}"#
                )
            };
            let turn = |id: &str| {
                line(
                    0,
                    "turn_context",
                    &format!(r#""turn_id":"{id}","model":"m""#),
                )
            };
            let total = |seconds, total: u32, last: u32| {
                let [total, last] =
                    [total, last].map(|it| json!({ "input_tokens": it, "output_tokens": 0 }));
                let info = json!({ "total_token_usage": total, "last_token_usage": last });
                line(
                    seconds,
                    "event_msg",
                    &members(&json!({ "type": "token_count", "info": info })),
                )
            };
            let log = [
                line(0, "session_meta", &format!(r#""id":"fork",{parent}"#)),
                turn(parents_turn),
                line(0, "event_msg", MESSAGE),
                total(0, 100, 100),
                line(0, "compacted", ""),
                turn(own_turn),
                line(0, "event_msg", MESSAGE),
                total(0, 100, 100),
                total(pause, 130, 30),
            ];
            let reading = read(&log.join("\n"));
            assert_eq!(tokens(&reading), [[30, 0, 0]], "{parent} {own_turn}");
            assert_eq!(reading.events.len(), 1 + messages, "{parent} {own_turn}");
        }
    }
}

#[test]
fn a_reverted_threads_first_total_is_history() {
    let base = |log: &CodexLog| format!(r#""history_base":{{"thread_id":"{}"}}"#, log.session);
    let mut first = CodexLog::new(1, "/work");
    token_count(&mut first, [100, 0, 7], [100, 0, 7]);
    let first = read(&first.take());

    for (is_prompted, repeats) in [(true, true), (true, false), (false, true), (false, false)] {
        let mut log = CodexLog::new(1, "/work");
        if is_prompted {
            log.line("response_item", r#""type":"message","role":"user""#);
        }
        if repeats {
            token_count(&mut log, [100, 0, 7], [100, 0, 7]);
        }
        log.line("response_item", r#""type":"message","role":"assistant""#);
        token_count(&mut log, [130, 0, 9], [30, 0, 2]);
        let base = base(&log);
        let mut second = read(&opened_with(&mut log, &base));
        second.events.retain(|it| it.id != first.events[0].id);
        assert_eq!(tokens(&second), [[30, 0, 2]]);
    }
}

#[test]
fn a_message_counts_once_in_either_form_or_both() {
    let messages = |forms: &[&str], source: &str| {
        let mut log = CodexLog::new(1, "/work");
        for form in forms {
            log.line("event_msg", form);
        }
        count(
            &read(&log.take().replace(r#""cli""#, source)),
            &EventKind::PersonMessage,
        )
    };
    assert_eq!(messages(&[MESSAGE, MESSAGE], r#""cli""#), 2);
    assert_eq!(messages(&[MESSAGE_ITEM, MESSAGE_ITEM], r#""cli""#), 2);
    assert_eq!(
        messages(&[MESSAGE_ITEM, MESSAGE, MESSAGE_ITEM, MESSAGE], r#""cli""#),
        2
    );
    assert_eq!(
        messages(
            &[r#""type":"item_completed","item":{"type":"Plan"}"#],
            r#""cli""#
        ),
        0
    );
    assert_eq!(
        messages(&[MESSAGE, MESSAGE_ITEM], r#"{"subagent":"review"}"#),
        0
    );
}

#[test]
fn the_order_and_spacing_of_members_do_not_matter() {
    let mut log = CodexLog::new(1, "/work");
    log.person().work(5).line("compacted", r#""message":"""#);
    let log = log.shell("git commit -m x", "[main 1234abc] x").take();
    let respaced = |line| {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        format!("{line:#}").replace('\n', "") + "\n"
    };
    let (compact, respaced) = (
        read(&log),
        read(&log.lines().map(respaced).collect::<String>()),
    );
    assert_eq!(
        (
            calls(&compact).len(),
            count(&compact, &EventKind::Compaction)
        ),
        (6, 1)
    );
    assert_eq!(compact.events, respaced.events);
    assert_eq!((compact.work.len(), &compact.work), (6, &respaced.work));
}
