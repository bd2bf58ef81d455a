use conduct_agent_log::Reading;
use conduct_test_support::agent_logs::CodexLog;
use serde_json::{Value, json};

use crate::{members, read, stopped_tools, work};

fn reading(payloads: &[Value]) -> Reading {
    let mut log = CodexLog::new(1, "/w");
    for payload in payloads {
        let kind = if payload["type"] == "item_completed" {
            "event_msg"
        } else {
            "response_item"
        };
        log.line(kind, &members(payload));
    }
    read(&log.take())
}

fn call(name: &str, arguments: &Value) -> Value {
    json!({ "type": "function_call", "name": name, "arguments": arguments.to_string(), "call_id": "c" })
}

fn custom(name: &str, input: &str) -> Value {
    json!({ "type": "custom_tool_call", "name": name, "input": input, "call_id": "c" })
}

fn output(blocks: &[&str]) -> Value {
    let blocks: Vec<_> = blocks.iter().map(|text| json!({ "text": text })).collect();
    json!({ "type": "custom_tool_call_output", "call_id": "c", "output": blocks })
}

fn item(item: &Value) -> Value {
    json!({ "type": "item_completed", "item": item })
}

#[test]
fn a_command_is_seen_through_each_form_of_the_shell_tool() {
    let printed = output(&["Exit code: 0\nOutput:\n[main 1234abc] x\n"]);
    for (name, arguments) in [
        ("shell_command", json!({ "command": "git commit" })),
        ("shell", json!({ "command": ["git", "commit"] })),
        ("exec_command", json!({ "cmd": "git commit" })),
    ] {
        let found = work(&reading(&[call(name, &arguments), printed.clone()]));
        assert_eq!(found, [r#"$ git commit ["1234abc"]"#]);
    }
    let slow = [
        call("exec_command", &json!({ "cmd": "git commit" })),
        output(&["Process running with session ID 41\nOutput:\n"]),
        call("write_stdin", &json!({ "session_id": 41 })),
        printed.clone(),
    ];
    assert_eq!(work(&reading(&slow[..2])), ["$ git commit []…"]);
    assert_eq!(work(&reading(&slow)), [r#"$ git commit ["1234abc"]"#]);

    let unknown = reading(&[
        call("shell", &json!({ "argv": [] })),
        json!({ "type": "robot_call" }),
    ]);
    assert_eq!(unknown.skipped.unread_tool_calls, 2);
}

#[test]
fn a_scripts_items_say_what_ran_and_its_call_says_when() {
    let changes = json!({
        "/w/a": { "type": "add", "content": "1\n" },
        "/w/b": { "type": "delete", "content": "2\n" },
        "/w/c": { "type": "update", "unified_diff": "@@ -1 +1 @@\n-3\n+4\n", "move_path": "/w/d" },
    });
    let payloads = [
        custom("exec", "await tools.exec_command({ cmd: 'git commit' })"),
        item(
            &json!({ "type": "FileChange", "id": "1", "status": "completed", "changes": changes }),
        ),
        item(&json!({ "type": "FileChange", "id": "2", "status": "failed", "changes": changes })),
        item(
            &json!({ "type": "CommandExecution", "id": "3", "command": ["git", "commit"],
            "cwd": "file:///w/my%20shop", "exit_code": 0, "aggregated_output": "[main 1234abc] x" }),
        ),
        output(&["Script completed"]),
    ];
    assert!(work(&reading(&payloads[..1]))[0].ends_with("'git commit' }) []…"));
    let reading = reading(&payloads);
    let expected = [
        "/w/a - +1 whole",
        "/w/b -2 + deleted",
        "/w/c to /w/d -3 +4",
        r#"$ git commit ["1234abc"]"#,
    ];
    assert_eq!(work(&reading), expected);
    let (command, script) = (&reading.work[3], &reading.work[4]);
    assert_eq!(command.folder, Some("/w/my shop".into()));
    assert_eq!(command.started, script.started);
}

#[test]
fn an_older_logs_patch_counts_if_it_applied() {
    let patch = "*** Begin Patch\n*** Add File: a\n+1\n*** Update File: c\n*** Move to: d\n@@\n x\n-3\n+4\n\
                 *** Delete File: b\n*** End Patch";
    let applied = |text| work(&reading(&[custom("apply_patch", patch), output(&[text])]));
    let expected = ["/w/a - +1 whole", "/w/c to /w/d -3 +4", "/w/b - + deleted"];
    assert_eq!(applied("Success. Updated the following files:"), expected);
    assert_eq!(applied("apply_patch verification failed"), [""; 0]);
}

#[test]
fn a_refusal_is_codexs_own_words_and_not_a_commands() {
    let rejected =
        r#"exec_command failed: CreateProcess { message: "Rejected(\"policy forbids it\")" }"#;
    let settled = json!({ "reason": rejected })
        .to_string()
        .replace('{', r#"{"status":"rejected","#);
    for (text, tools) in [
        (format!("Script error:\n{rejected}"), &["exec_command"][..]),
        (format!("Error: {rejected}"), &["exec_command"]),
        (format!("[{settled},{settled}]"), &["exec_command"; 2]),
        (
            "Script error:\nCommand blocked by PreToolUse hook: no".into(),
            &["exec"],
        ),
        (
            json!({ "exit_code": 0, "output": rejected }).to_string(),
            &[],
        ),
        (format!("Exit code: 0\nOutput:\n{rejected}"), &[]),
    ] {
        let reading = reading(&[
            custom("exec", "git commit"),
            output(&["Script failed", &text]),
        ]);
        assert_eq!(
            stopped_tools(&reading)
                .into_iter()
                .flatten()
                .collect::<Vec<_>>(),
            tools,
            "{text}"
        );
        assert_eq!(work(&reading).is_empty(), !tools.is_empty());
    }
}
