use conduct_agent_log::Reading;
use conduct_events::EventKind;
use conduct_test_support::agent_logs::CodexLog;

use crate::{calls, count, read};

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

/// Each call's fresh input, cached input and output.
fn tokens(reading: &Reading) -> Vec<[u32; 3]> {
    let usage = calls(reading)
        .into_iter()
        .map(|call| call.tokens.usage().unwrap());
    usage
        .map(|usage| [usage.input, usage.cache_read, usage.output])
        .collect()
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
fn a_fork_counts_only_its_own_work() {
    for replays_counts in [true, false] {
        let mut log = CodexLog::new(1, "/work");
        log.line("event_msg", r#""type":"task_started","turn_id":"0""#);
        log.line("event_msg", MESSAGE).line("compacted", "");
        if replays_counts {
            token_count(&mut log, [100, 60, 7], [100, 60, 7]);
        }
        let own_turn = format!(r#""type":"task_started","turn_id":"{}""#, log.session);
        log.line("event_msg", &own_turn).line("event_msg", MESSAGE);
        token_count(&mut log, [250, 160, 10], [150, 100, 3]);

        let reading = read(
            &log.take()
                .replace(r#""source""#, r#""forked_from_id":"0","source""#),
        );
        assert_eq!(tokens(&reading), [[50, 100, 3]]);
        assert_eq!(count(&reading, &EventKind::PersonMessage), 1);
        assert_eq!(count(&reading, &EventKind::Compaction), 0);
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
