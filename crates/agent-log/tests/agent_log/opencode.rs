use std::path::PathBuf;

use conduct_agent_log::{LogPosition, Reading, Wanted, origins, read_file};
use conduct_events::{ConversationId, EventKind};
use conduct_test_support::Sandbox;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::{count, stopped_tools, tokens, work};

struct Database {
    _sandbox: Sandbox,
    path: PathBuf,
    connection: Connection,
}

impl Database {
    /// It has the session `root` with the side agent `side`, and `fork`, made at time 50.
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let path = sandbox.path("opencode.db");
        let connection = Connection::open(&path).unwrap();
        let tables = "
            CREATE TABLE session (id, parent_id, directory, version, time_created);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, data);
            INSERT INTO session VALUES
                ('root', NULL, '/w', '1.2.3', 0), ('side', 'root', '/w', '1.2.3', 1),
                ('fork', NULL, '/w', '1.2.3', 50);";
        connection.execute_batch(tables).unwrap();
        Self {
            _sandbox: sandbox,
            path,
            connection,
        }
    }

    fn write(&self, session: &str, time: i64, message: &Value, parts: &[Value]) {
        let id = format!("{session} {time}");
        let insert = "INSERT OR REPLACE INTO message VALUES (?, ?, ?, ?)";
        self.connection
            .execute(insert, (&id, session, time, message.to_string()))
            .unwrap();
        for (place, part) in parts.iter().enumerate() {
            let row = (format!("{id} {place}"), &id, part.to_string());
            self.connection
                .execute("INSERT OR REPLACE INTO part VALUES (?, ?, ?)", row)
                .unwrap();
        }
    }

    fn read(&self, id: &str, after: Option<&LogPosition>) -> Reading {
        let conversation = Some(&ConversationId::new(id));
        read_file(
            &self.path,
            Wanted {
                conversation,
                after,
                work: true,
            },
        )
        .unwrap()
    }
}

fn answer(input: u32) -> Value {
    let reasoning = input.min(2);
    let tokens = json!({ "input": input, "output": input, "reasoning": reasoning, "cache": { "read": 0, "write": 0 } });
    json!({ "role": "assistant", "providerID": "anthropic", "modelID": "claude-opus-4-7", "tokens": tokens })
}

#[test]
fn a_side_agent_is_part_of_its_root_and_a_fork_leaves_out_its_copies() {
    let (database, user) = (Database::new(), json!({ "role": "user" }));
    for session in ["root", "side", "fork"] {
        database.write(session, 10, &user, &[json!({ "type": "text" })]);
        database.write(session, 20, &answer(10), &[]);
    }
    database.write("root", 30, &user, &[json!({ "type": "compaction" })]);
    database.write(
        "root",
        40,
        &user,
        &[json!({ "type": "text", "synthetic": true })],
    );
    database.write("fork", 60, &answer(7), &[]);

    let found = origins(&database.path).unwrap().1;
    assert_eq!(
        found
            .iter()
            .map(|it| it.conversation.as_str())
            .collect::<Vec<_>>(),
        ["root", "fork"]
    );
    let root = database.read("root", None);
    assert_eq!(tokens(&root), [[10, 0, 12]; 2]);
    assert_eq!(
        [EventKind::PersonMessage, EventKind::Compaction].map(|it| count(&root, &it)),
        [1, 1]
    );
    assert_eq!(tokens(&database.read("fork", None)), [[7, 0, 9]]);
}

#[test]
fn an_answer_that_was_under_way_is_read_again() {
    let database = Database::new();
    database.write("root", 10, &answer(1), &[]);
    database.write("root", 20, &answer(0), &[]);
    database.write("root", 30, &json!({ "role": "user" }), &[]);
    let first = database.read("root", None);
    database.write("root", 20, &answer(5), &[]);
    let second = database.read("root", first.position.as_ref());
    assert_eq!(
        [tokens(&first), tokens(&second)],
        [[[1, 0, 2]], [[5, 0, 7]]]
    );
}

#[test]
fn tool_parts_give_refusals_commands_and_edits() {
    let database = Database::new();
    let tool = |tool: &str, status: &str, input: Value, more: Value| {
        let mut state =
            json!({ "status": status, "input": input, "time": { "start": 11, "end": 12 } });
        state
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        json!({ "type": "tool", "tool": tool, "state": state })
    };
    let (git, edit) = (
        json!({ "command": "git" }),
        json!({ "filePath": "a", "oldString": "1", "newString": "2" }),
    );
    let diff = |start| json!({ "metadata": { "diff": format!("--- a\n+++ a\n@@ -{start},1 +{start},1 @@\n-x = 1\n+x = 2\n") } });
    let parts = [
        tool(
            "bash",
            "error",
            git.clone(),
            json!({ "error": "The user rejected permission to use it." }),
        ),
        tool(
            "bash",
            "completed",
            git,
            json!({ "output": "[main 1234abc] x" }),
        ),
        tool("edit", "completed", edit.clone(), diff(1)),
        tool("edit", "completed", edit.clone(), diff(9)),
        tool("edit", "error", edit, json!({ "error": "No match" })),
        tool("write", "completed", json!({ "file": "b" }), json!({})),
    ];
    database.write("root", 10, &answer(1), &parts);
    let reading = database.read("root", None);
    assert_eq!(stopped_tools(&reading), [Some("bash".into())]);
    assert_eq!(
        work(&reading),
        [
            r#"$ git ["1234abc"]"#,
            "/w/a -x = 1 +x = 2",
            "/w/a -1 +2 fragment"
        ]
    );
    assert_eq!(reading.skipped.unread_tool_calls, 1);
}
