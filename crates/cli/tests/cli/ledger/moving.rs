//! `conduct export`, `conduct import` and `conduct forget`.

use std::fs;

use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use super::{json_of, priced, record, with_key};
use crate::{command, conduct};

fn with_a_log() -> (Sandbox, String) {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    sandbox.write("log.jsonl", log.person().work(3).refusal("Bash").take());
    conduct(&sandbox, &["record", "log.jsonl"]).exits(0);
    (sandbox, log.session)
}

#[test]
fn a_laptop_feeds_another_ledger_with_no_content_however_the_file_was_saved() {
    let (laptop, session) = with_a_log();
    let exported = run(command(&laptop).arg("export").env("CONDUCT_OWNER", "Ada"))
        .exits(0)
        .stdout;
    assert!(!exported.contains("CANARY") && !exported.contains(laptop.path("").to_str().unwrap()));
    let utf_16: Vec<u8> = format!("\u{feff}{exported}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = format!("\u{feff}{}", exported.replace('\n', "\r\n"));

    let team = Sandbox::new();
    let printed = [windows.as_bytes(), &utf_16, exported.as_bytes()].map(|bytes| {
        let file = fs::File::open(team.write("export.jsonl", bytes)).unwrap();
        run(command(&team).args(["import", "-"]).stdin(file))
            .exits(0)
            .stdout
    });
    assert!(
        printed[0].starts_with("conversations: 1 (1 new)") && printed[0].ends_with("builds: 1\n")
    );
    assert_eq!(
        printed[1],
        "conversations: 1 (0 new), new or updated events: 0, new builds: 0\n"
    );

    let [mut theirs, ours] = [&team, &laptop].map(|it| json_of(it, &["log", "--json"])[0].take());
    assert!(theirs["imported_from"].take().is_string());
    assert_eq!(theirs["owner"].take(), "Ada");
    assert_eq!(theirs, ours);
    let table = conduct(&team, &["log"]).exits(0).stdout;
    assert!(
        table.contains("OWNER") && table.contains(&format!("{session}  Ada")),
        "{table}"
    );
}

#[test]
fn nothing_exports_to_something_that_imports_and_other_files_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "empty.jsonl",
        conduct(&sandbox, &["export"]).exits(0).stdout,
    );
    assert!(!sandbox.home("conduct").exists());
    conduct(&sandbox, &["import", "empty.jsonl"]).exits(0);
    conduct(&sandbox, &["export", "--lineage=c1"]).exits(2);
    sandbox.write("notes.txt", "\nSECRET\n");
    let failed = conduct(&sandbox, &["import", "notes.txt"]).exits(2).stderr;
    assert!(
        failed.contains("notes.txt: line 2") && !failed.contains("SECRET"),
        "{failed}"
    );
}

#[test]
fn a_forgotten_conversations_log_does_not_bring_it_back_unasked() {
    let (sandbox, session) = with_a_log();
    record(&sandbox, &[priced("c1", 1, 1)], 0);
    let before = json_of(&sandbox, &["log", "--json"]);
    conduct(&sandbox, &["forget", &session, "a-slip"]).exits(2);
    assert_eq!(json_of(&sandbox, &["log", "--json"]), before);

    sandbox.write(
        "export.jsonl",
        conduct(&sandbox, &["export"]).exits(0).stdout,
    );
    conduct(&sandbox, &["forget", &session]).exits(0);
    fs::copy(sandbox.path("log.jsonl"), sandbox.path("copy.jsonl")).unwrap();
    assert_eq!(
        conduct(&sandbox, &["record", "log.jsonl", "copy.jsonl"]).stdout,
        ""
    );
    let imported = conduct(&sandbox, &["import", "export.jsonl"]).exits(0);
    assert!(imported.stderr.contains("conduct forget --undo"));
    let names = || {
        let rows = json_of(&sandbox, &["log", "--json"]);
        let rows = rows.as_array().unwrap().iter();
        rows.map(|it| it["conversation"].clone()).collect::<Value>()
    };
    assert_eq!(names(), json!(["c1"]));

    conduct(&sandbox, &["forget", "--undo", &session]).exits(0);
    conduct(&sandbox, &["import", "export.jsonl"]).exits(0);
    assert_eq!(names(), json!([session, "c1"]));
}

#[test]
fn a_log_is_read_whole_again_once_any_client_undoes_the_forgetting() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    let mut text = log.person().work(5).take();
    sandbox.write("log.jsonl", &text);
    let by = |client: &str, args: &[&str]| {
        let mut command = command(&sandbox);
        command
            .env("CONDUCT_LEDGER", "shared.db")
            .env("CONDUCT_HOME", sandbox.home(client));
        run(command.args(args))
    };
    let calls = || {
        let bundle = by("ada", &["record", "log.jsonl"]).exits(0).stdout;
        let bundle: Value = serde_json::from_str(&bundle).unwrap();
        bundle["statements"][0]["cost"]["row_count"]
            .as_u64()
            .unwrap()
    };
    let before = calls();
    by("bo", &["forget", &log.session]).exits(0);
    let refused = by("ada", &["record", "log.jsonl"]).exits(2).stderr;
    assert!(
        refused.contains("was forgotten") && refused.contains("--lineage"),
        "{refused}"
    );

    by("bo", &["forget", "--undo", &log.session]).exits(0);
    text += &log.work(1).take();
    sandbox.write("log.jsonl", &text);
    assert_eq!(calls(), before + 1);
}

#[test]
fn what_a_home_exports_to_a_shared_ledger_stays_its_own() {
    let sandbox = with_key();
    record(&sandbox, &[priced("c1", 1, 1)], 0);
    sandbox.write(
        "export.jsonl",
        conduct(&sandbox, &["export"]).exits(0).stdout,
    );
    let shared = |args: &[&str]| {
        let mut command = command(&sandbox);
        command
            .env("CONDUCT_LEDGER", "shared.db")
            .env("CONDUCT_ORG_ID", "acme");
        run(command.args(args)).exits(0).stdout
    };
    shared(&["import", "export.jsonl"]);
    assert!(shared(&["record", "--lineage=c1"]).contains(r#""org_id":"acme""#));
}
