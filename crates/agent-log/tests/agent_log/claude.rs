use conduct_agent_log::{Reading, Skipped};
use conduct_events::{EventKind, Tokens, Usage};
use conduct_test_support::agent_logs::ClaudeLog;

use crate::{calls, count, read, tokens};

fn lines(members: &[&str]) -> Reading {
    let mut log = ClaudeLog::new(1);
    for members in members {
        log.line(members);
    }
    read(&log.take())
}

fn assistant(id: &str, model: &str, usage: &str) -> String {
    format!(
        r#""type":"assistant","message":{{"id":"{id}","model":"{model}","content":[],"usage":{usage}}}"#
    )
}

#[test]
fn a_call_over_several_lines_counts_once_with_its_largest_output() {
    let [first, largest, last] = [6, 148, 7].map(|output| {
        let usage = format!(
            r#"{{"input_tokens":10,"cache_read_input_tokens":500,"cache_creation_input_tokens":30,
                "cache_creation":{{"ephemeral_5m_input_tokens":10,"ephemeral_1h_input_tokens":20}},
                "output_tokens":{output},"iterations":[{{"input_tokens":999}}]}}"#
        );
        assistant("msg_1", "claude-opus-4-7", &usage.replace('\n', ""))
    });
    let reading = lines(&[&first, &largest, &last]);
    let [call] = calls(&reading)[..] else {
        panic!("one call")
    };
    let usage = Usage {
        input: 10,
        cache_read: 500,
        cache_write_5m: 10,
        cache_write_1h: 20,
        output: 148,
        details: None,
    };
    assert_eq!(call.tokens, Tokens::Known(usage));
    assert_eq!(
        call.substrate.id(),
        "anthropic:claude-opus-4-7:@anthropic-ai/claude-code@2.1.132"
    );
}

#[test]
fn a_call_without_usage_is_unknown_rather_than_free() {
    let reading = lines(&[&assistant("msg_1", "claude-opus-4-7", "null")]);
    assert_eq!(calls(&reading)[0].tokens, Tokens::Unknown);
}

#[test]
fn what_only_looks_like_a_call_is_none() {
    let usage = r#"{"input_tokens":1,"output_tokens":1}"#;
    let call = assistant("msg_1", "claude-opus-4-7", usage);
    let reading = lines(&[
        &assistant("msg_2", "<synthetic>", usage),
        &format!(r#""type":"user","isMeta":true,"toolUseResult":{{"usage":{usage}}}"#),
        &format!(r#"{call},"forkedFrom":{{"sessionId":"parent"}}"#),
        r#""type":"not-yet-invented","message":7"#,
    ]);
    assert_eq!(reading.events, []);
    assert_eq!(
        (
            reading.skipped.damaged_lines,
            reading.skipped.replayed_lines
        ),
        (0, 1)
    );
}

#[test]
fn a_persons_message_is_told_from_what_the_agent_wrote() {
    let messages = |members: &str| {
        count(
            &lines(&[&format!(r#""type":"user",{members}"#)]),
            &EventKind::PersonMessage,
        )
    };
    for content in [
        r#""hello""#,
        r#""half a pair: \ud83d""#,
        r#""<div> is broken""#,
        r#"[{"type":"image"}]"#,
        r#"[{"type":"text","text":"see <command-name>"}]"#,
    ] {
        assert_eq!(
            messages(&format!(r#""message":{{"content":{content}}}"#)),
            1,
            "{content}"
        );
    }
    for content in [
        r#""<command-name>/clear""#,
        r#""\u003clocal-command-stdout>""#,
        r#""<bash-input>ls""#,
        r#""\n<task-notification>""#,
        r#""<system-reminder>""#,
        r#"[{"type":"text","text":"[Request interrupted by user]"}]"#,
        r#"[{"type":"tool_result","tool_use_id":"t"},{"type":"text","text":"hello"}]"#,
    ] {
        assert_eq!(
            messages(&format!(r#""message":{{"content":{content}}}"#)),
            0,
            "{content}"
        );
    }
    for flag in ["isMeta", "isCompactSummary"] {
        assert_eq!(
            messages(&format!(r#""{flag}":true,"message":{{"content":"hello"}}"#)),
            0
        );
    }
    let side_agent = ClaudeLog::new(1)
        .person()
        .take()
        .replace(r#"Sidechain":false"#, r#"Sidechain":true"#);
    assert_eq!(read(&side_agent).events, []);
}

#[test]
fn only_a_compact_boundary_is_a_compaction() {
    let reading = lines(&[
        r#""type":"system","subtype":"compact_boundary""#,
        r#""type":"system","subtype":"microcompact_boundary""#,
    ]);
    assert_eq!(count(&reading, &EventKind::Compaction), 1);
}

#[test]
fn a_side_agent_that_is_only_in_progress_lines_counts() {
    let call = assistant(
        "msg_1",
        "claude-haiku-4-5",
        r#"{"input_tokens":5,"output_tokens":7}"#,
    );
    let carried = |line: &str| format!(r#""type":"progress","data":{{"message":{{{line}}}}}"#);
    let reading = lines(&[
        &carried(r#""type":"user","message":{"content":"the task"}"#),
        &carried(&carried(&call)),
        r#""type":"progress","data":{"type":"bash_progress","message":"half way"}"#,
    ]);
    assert_eq!(
        (reading.events.len(), tokens(&reading)),
        (1, vec![[5, 0, 7]])
    );
    assert_eq!(reading.skipped, Skipped::default());
}

#[test]
fn all_before_a_copied_call_is_a_copy() {
    let mut log = ClaudeLog::new(1);
    let copied = log.person().refusal("Edit").take();
    let copied = copied.replace(
        r#""requestId""#,
        r#""requestSessionId":"parent","requestId""#,
    );
    let reading = read(&(copied + &log.person().shell("ls", "").take()));
    assert_eq!((reading.events.len(), calls(&reading).len()), (2, 1));
    assert_eq!(count(&reading, &EventKind::PersonMessage), 1);
}

#[test]
fn usage_in_an_unknown_form_is_counted() {
    let reading = lines(&[
        &assistant(
            "msg_1",
            "claude-opus-4-7",
            r#"{"input_tokens":1,"output_tokens":1}"#,
        ),
        &assistant("msg_2", "claude-opus-4-7", r#"{"tokens":2}"#),
        r#""type":"not-yet-invented","usage":{"output_tokens":3}"#,
    ]);
    assert_eq!(reading.skipped.unread_usage, 2);
}
