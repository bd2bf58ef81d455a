use conduct_test_support::agent_logs::ClaudeLog;
use serde_json::{Value, json};

use crate::{members, read, stopped_tools, work};

/// Uses a tool, whose result's line has these other members.
fn use_tool(log: &mut ClaudeLog, tool: &str, input: &Value, failed: bool, mut beside: Value) {
    let id = log.tool_use(tool, &input.to_string());
    let result = json!({ "type": "tool_result", "tool_use_id": id, "is_error": failed });
    beside["type"] = "user".into();
    beside["message"] = json!({ "content": [result] });
    log.line(&members(&beside));
}

fn log() -> ClaudeLog {
    let mut log = ClaudeLog::new(1);
    log.cwd = "/w".into();
    log
}

#[test]
fn a_refusal_is_a_failed_result_with_a_known_opening() {
    for (output, failed, is_refusal) in [
        (
            "The user doesn't want to take this action right now.",
            true,
            true,
        ),
        ("Claude requested permissions to use Write, but", true, true),
        ("Output redirection to '/a' was blocked.", true, true),
        (
            "This Bash command contains multiple operations. The",
            true,
            true,
        ),
        ("This command requires approval", true, true),
        (
            "Permission to use Bash with command rm has been denied.",
            true,
            true,
        ),
        ("This command requires approval", false, false),
        ("Exit code 1\nThis command requires approval", true, false),
        ("This command is deprecated", true, false),
    ] {
        let mut log = ClaudeLog::new(1);
        let id = log.tool_use("Write", "{}");
        let tools = stopped_tools(&read(&log.tool_result(&id, output, failed).take()));
        assert_eq!(
            tools,
            Vec::from_iter(is_refusal.then(|| Some("Write".into()))),
            "{output}"
        );
    }
}

#[test]
fn a_hooks_block_and_the_marked_result_are_one_act() {
    let mut log = ClaudeLog::new(1);
    let id = log.tool_use("Edit", "{}");
    for event in ["PreToolUse", "PostToolUse", "Stop"] {
        log.line(&format!(
            r#""type":"attachment","attachment":{{"type":"hook_blocking_error","hookEvent":"{event}","toolUseID":"{id}"}}"#
        ));
    }
    log.line(&format!(
        r#""type":"user","toolDenialKind":"hook","message":{{"content":[{{"type":"tool_result","tool_use_id":"{id}"}}]}}"#
    ));
    let reading = read(&log.take());
    assert_eq!(
        stopped_tools(&reading),
        [Some("Edit".into()), Some("Edit".into())]
    );
    assert_eq!(reading.events[1].id, reading.events[2].id);
}

#[test]
fn a_tool_name_that_could_be_content_is_withheld() {
    let reading = read(&ClaudeLog::new(1).refusal("read my secret file").take());
    assert_eq!(stopped_tools(&reading), [None]);
}

#[test]
fn a_deny_rule_is_a_refusal_and_a_crash_is_none() {
    let mut log = log();
    for (tool, beside) in [
        (
            "Read",
            json!({ "permissionDecision": { "decision": "reject" } }),
        ),
        (
            "Grep",
            json!({ "permissionDecision": { "decision": "accept" } }),
        ),
        ("Glob", json!({ "toolDenialKind": "interrupted" })),
    ] {
        use_tool(&mut log, tool, &json!({}), true, beside);
    }
    assert_eq!(stopped_tools(&read(&log.take())), [Some("Read".into())]);
}

#[test]
fn edits_are_given_in_whole_lines_where_the_log_has_them() {
    let mut log = log();
    let edit = json!({ "file_path": "/w/a", "old_string": "one", "new_string": "two" });
    let outcome = |more: Value| {
        let mut outcome = json!({ "filePath": "/w/a", "oldString": "one", "newString": "two" });
        outcome
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        json!({ "toolUseResult": outcome })
    };
    let whole = json!({ "originalFile": "top\n\tx = one\nend\n" });
    let patch = json!({ "structuredPatch": [{ "lines": [" top", "-x = one", "+x = two"] }] });
    for beside in [
        outcome(whole),
        outcome(patch),
        json!({}),
        outcome(json!({ "userModified": true })),
    ] {
        use_tool(&mut log, "Edit", &edit, false, beside);
    }
    use_tool(&mut log, "Edit", &edit, true, json!({}));
    use_tool(
        &mut log,
        "Write",
        &json!({ "file_path": "b", "content": "1\r\n2" }),
        false,
        json!({}),
    );
    use_tool(&mut log, "Write", &json!({ "path": "c" }), false, json!({}));

    let reading = read(&log.take());
    let expected = [
        "/w/a -\tx = one +\tx = two",
        "/w/a -x = one +x = two",
        "/w/a -one +two fragment",
        "/w/b - +1|2 whole",
    ];
    assert_eq!(work(&reading), expected);
    assert_eq!(reading.skipped.unread_tool_calls, 1);
}

#[test]
fn a_background_command_runs_until_its_notice() {
    let mut log = log();
    log.shell(
        "git commit",
        "items[0] = 1\n[fix/a (root-commit) 1234abc] x",
    );
    let task = json!({ "toolUseResult": { "backgroundTaskId": "b1" } });
    use_tool(
        &mut log,
        "PowerShell",
        &json!({ "command": "git commit -q" }),
        false,
        task,
    );
    let running = log.person().take();
    assert_eq!(
        work(&read(&running)),
        [r#"$ git commit ["1234abc"]"#, "$ git commit -q []…"]
    );

    let notice = "<task-notification><task-id>b1</task-id><status>completed</status>";
    log.line(&members(
        &json!({ "type": "queue-operation", "content": notice }),
    ));
    assert_eq!(
        work(&read(&(running + &log.take())))[1],
        "$ git commit -q []"
    );
}

#[test]
fn a_notebooks_edit_is_read_from_its_result() {
    let mut log = log();
    let input = json!({ "notebook_path": "/w/n.ipynb", "new_source": "x" });
    let outcome =
        json!({ "notebook_path": "/w/n.ipynb", "original_file": "1", "updated_file": "2" });
    use_tool(
        &mut log,
        "NotebookEdit",
        &input,
        false,
        json!({ "toolUseResult": outcome }),
    );
    assert_eq!(work(&read(&log.take())), ["/w/n.ipynb -1 +2 whole"]);
}
