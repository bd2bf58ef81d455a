use conduct_agent_log::{Reading, Wanted, read_file};
use conduct_events::EventKind;
use conduct_test_support::Sandbox;
use serde_json::{Value, json};

use crate::{count, read, stopped_tools, tokens, work};

fn log(opening: &Value, lines: &[Value]) -> String {
    let stamped = lines.iter().cloned().map(|mut line| {
        line["timestamp"] = "2026-05-07T09:00:00Z".into();
        line.to_string() + "\n"
    });
    format!("{opening}\n") + &stamped.collect::<String>()
}

fn reading(lines: &[Value]) -> Reading {
    read(&log(
        &json!({ "sessionId": "s", "projectHash": "h" }),
        lines,
    ))
}

fn answer(id: &str, tool_calls: &Value) -> Value {
    let tokens = json!({ "input": 100, "cached": 60, "output": 5, "thoughts": 2, "tool": 1 });
    json!({ "id": id, "type": "gemini", "model": "gemini-3-pro", "tokens": tokens, "toolCalls": tool_calls })
}

#[test]
fn a_message_that_is_written_again_is_one_call() {
    let reading = reading(&[
        answer("a", &json!([])),
        answer("a", &json!([])),
        answer("b", &json!([])),
    ]);
    assert_eq!(tokens(&reading), [[41, 60, 7]; 2]);
}

#[test]
fn a_rewritten_history_is_a_compaction_and_no_message() {
    let said = |id: &str, kind: &str, text: &str| json!({ "id": id, "type": kind, "content": [{ "text": text }] });
    let reading = reading(&[
        said("1", "user", "<session_context>"),
        said("2", "user", "Fix it"),
        json!({ "$set": { "lastUpdated": "" } }),
        json!({ "id": "3", "type": "user", "content": [{ "functionResponse": {} }] }),
        said("4", "user", "The summary"),
        said("5", "gemini", "Got it. Thanks for the additional context!"),
        said("6", "user", "Fix it"),
        json!({ "$patch": { "removeIds": ["2"] } }),
    ]);
    let counts = [EventKind::PersonMessage, EventKind::Compaction].map(|it| count(&reading, &it));
    assert_eq!((counts, reading.events.len()), ([1, 1], 2));
}

#[test]
fn tool_calls_give_refusals_commands_and_edits() {
    let tool = |id: &str, name: &str, status: &str, args: Value, response: Value| {
        let result = json!([{ "functionResponse": { "response": response } }]);
        json!({ "id": id, "name": name, "status": status, "args": args, "result": result })
    };
    let shell = |id, status, response| {
        tool(
            id,
            "run_shell_command",
            status,
            json!({ "command": "git" }),
            response,
        )
    };
    let mut edit = tool(
        "4",
        "replace",
        "success",
        json!({ "file_path": "a" }),
        json!({}),
    );
    edit["resultDisplay"] = json!({ "originalContent": "1\n2\n", "newContent": "1\n3\n" });
    let reading = reading(&[
        answer(
            "a",
            &json!([
                shell("1", "scheduled", json!({})),
                shell("2", "scheduled", json!({}))
            ]),
        ),
        answer(
            "a",
            &json!([
                shell("1", "error", json!({ "error": "Tool execution denied by policy." })),
                shell("2", "success", json!({ "output": "[main 1234abc] x" })),
                shell("3", "scheduled", json!({})),
                edit,
                { "name": 7 },
            ]),
        ),
    ]);
    assert_eq!(stopped_tools(&reading), [Some("run_shell_command".into())]);
    assert_eq!(
        work(&reading),
        [r#"$ git ["1234abc"]"#, "$ git []…", "a -2 +3"]
    );
    assert_eq!(reading.skipped.unread_tool_calls, 1);
}

#[test]
fn where_a_log_is_kept_tells_its_folder_and_a_side_agents_parent() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.project_root", "/w/shop\n");
    let opening = json!({ "sessionId": "side", "projectHash": "h", "kind": "subagent" });
    let path = sandbox.write(
        "shop/chats/root/side.jsonl",
        log(&opening, &[answer("a", &json!([]))]),
    );
    let reading = read_file(&path, Wanted::default()).unwrap();
    assert_eq!(reading.events[0].conversation.as_str(), "root");
    assert_eq!(reading.stays[0].folder.as_os_str(), "/w/shop");
}
