//! Named logs, folders, and the logs of the current repository.

use std::fs::File;

use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::{Value, json};

use super::{
    assert_home_holds_no_content, assert_says, assert_whole_chains, build, logged, record,
    statements,
};
use crate::command;

#[test]
fn the_first_use_makes_a_key_and_a_record_without_content() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(1);
    log.person().shell("ls", "FILLER").refusal("Edit").person();
    log.shell("git commit -m FILLER", "[FILLER 1234abc] FILLER");
    sandbox.write("FILLER/log.jsonl", log.take());

    let first = record(&sandbox, &["FILLER/log.jsonl"]).exits(0);
    assert_says(
        &first,
        &format!("in {}\n", sandbox.home("conduct/keys").display()),
    );
    assert_says(
        &first,
        "recorded 1 conversation from 1 log: 1 new build, 0 unchanged",
    );
    let [record] = &statements(&sandbox, &first)[..] else {
        panic!("one statement")
    };
    assert_eq!(record["cost"]["row_count"], 3);
    assert_eq!(record["cost"]["mu_status"], "none");
    assert_eq!(record["people"]["messages_from_person"], 2);
    assert_eq!(
        record["protection"]["acts"],
        json!([{ "mode": "enforce", "verdict": "block", "tool_name": "Edit" }])
    );
    assert!(!first.stdout.contains(&log.session) && !first.stdout.contains("claude"));
    assert_home_holds_no_content(&sandbox);
}

#[test]
fn a_grown_log_adds_one_chained_build_and_an_unchanged_one_none() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    let early = log.work(5).take();
    sandbox.write("log.jsonl", &early);
    let first = build(&sandbox, &["log.jsonl"]);
    let first_digest = logged(&sandbox)[0]["digest"].clone();
    assert_eq!(first["previous_digest"], Value::Null);

    sandbox.write("copy.jsonl", &early);
    for file in ["log.jsonl", "copy.jsonl"] {
        assert_eq!(build(&sandbox, &[file]), first);
    }
    assert_eq!(
        record(&sandbox, &["log.jsonl", "--quiet"]).exits(0).stderr,
        ""
    );

    sandbox.write("log.jsonl", early + &log.work(3).take());
    let second = build(&sandbox, &["log.jsonl"]);
    assert_eq!(second["previous_digest"], first_digest);
    assert_eq!(second["cost"]["row_count"], 8);
    assert_eq!(logged(&sandbox)[0]["builds"], 2);
}

#[test]
fn a_folder_gives_one_bundle_and_counts_what_was_skipped() {
    let sandbox = Sandbox::new();
    let claude = ClaudeLog::new(1).work(3).take();
    sandbox.write("logs/a.jsonl", format!("{claude}{{torn\n{}", &claude[..40]));
    sandbox.write("logs/deep/b.jsonl", CodexLog::new(2, "/").work(4).take());
    sandbox.write("logs/other.jsonl", "{}\n");
    sandbox.write("logs/notes.txt", "FILLER");

    let recorded = record(&sandbox, &["logs", "logs/a.jsonl"]).exits(0);
    assert_eq!(statements(&sandbox, &recorded).len(), 2);
    assert_says(&recorded, "recorded 2 conversations from 2 logs");
    assert_says(
        &recorded,
        "skipped 1 file that cannot be read (logs/other.jsonl: line 1 is not from",
    );
    let torn = claude.lines().count() + 1;
    assert_says(
        &recorded,
        &format!("skipped 1 line that cannot be read (logs/a.jsonl: line {torn} is not"),
    );
    assert_says(&recorded, "skipped 1 last line still being written");
}

#[test]
fn a_log_may_come_from_standard_input() {
    let sandbox = Sandbox::new();
    let log = sandbox.write("log.jsonl", CodexLog::new(1, "/").work(4).take());
    let piped = run(command(&sandbox)
        .args(["record", "-"])
        .stdin(File::open(log).unwrap()));
    let piped = statements(&sandbox, &piped.exits(0));
    assert_eq!(piped, [build(&sandbox, &["log.jsonl"])]);
}

#[test]
fn a_named_file_that_is_no_log_is_an_error_and_nothing_is_stored() {
    let sandbox = Sandbox::new();
    sandbox.write("good.jsonl", ClaudeLog::new(1).work(3).take());
    for (text, message) in [
        (
            "\nFILLER\n",
            "cannot record bad.jsonl: line 2 is not a JSON object",
        ),
        (
            r#"{"type":"call"}"#,
            "line 1 is not from a log of Claude Code, Codex or Gemini CLI; events go after --events",
        ),
        ("", "the file is empty"),
    ] {
        sandbox.write("bad.jsonl", text);
        let refused = record(&sandbox, &["good.jsonl", "bad.jsonl"]).exits(2);
        assert_says(&refused, message);
        assert!(refused.stdout.is_empty() && !refused.stderr.contains("FILLER"));
        assert!(logged(&sandbox).is_empty());
    }
    assert_says(
        &record(&sandbox, &["gone.jsonl"]).exits(2),
        "cannot read gone.jsonl",
    );
}

#[test]
fn a_resumed_log_counts_no_call_again() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    let original = log.person().refusal("Edit").shell("ls", "").take();
    sandbox.write("original.jsonl", &original);
    build(&sandbox, &["original.jsonl"]);

    let resumed = original + &log.person().shell("ls", "").take();
    sandbox.write("resumed.jsonl", resumed.replace(&log.session, "resumed"));
    let recorded = record(&sandbox, &["resumed.jsonl"]).exits(0);
    assert_says(&recorded, "skipped 2 calls counted in another conversation");
    let resumed = statements(&sandbox, &recorded).remove(0);
    assert_eq!(resumed["cost"]["row_count"], 1);
    assert_eq!(resumed["people"]["messages_from_person"], 1);
    assert_eq!(resumed["protection"]["acts"], json!([]));
}

#[test]
fn a_late_side_agent_only_extends_the_lists() {
    let (sandbox, mut main, mut side) = (Sandbox::new(), ClaudeLog::new(1), ClaudeLog::new(2));
    side.session.clone_from(&main.session);
    let side = side.person().refusal("Bash").take();
    let side = side.replace(r#"Sidechain":false"#, r#"Sidechain":true"#);
    sandbox.write("log/subagents/agent-a.jsonl", side);
    main.at("2026-06-01T00:00:00Z".parse().unwrap());
    sandbox.write("log.jsonl", main.person().refusal("Edit").take());

    let alone = record(&sandbox, &["log.jsonl"]).exits(0);
    assert_says(&alone, "side agents' logs are in log/subagents");
    let first = statements(&sandbox, &alone).remove(0);
    let second = build(&sandbox, &["log.jsonl", "log"]);
    assert_eq!(second["cost"]["row_count"], 2);
    assert_eq!(second["people"]["messages_from_person"], 1);

    assert_whole_chains(&sandbox, &[first, second]);
}

#[test]
fn with_no_argument_it_records_the_current_repositorys_conversations() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "shop");
    repo.commit("src/a.txt", "a", "Start");
    repo.git(&["worktree", "add", "-q", "../shop-fix"]);
    Repo::init(&sandbox, "shop/nested");
    let in_repo = || {
        run(command(&sandbox)
            .arg("record")
            .current_dir(sandbox.path("shop/src")))
    };
    assert_says(&in_repo().exits(2), "is of this repository");

    let mut expected = Vec::new();
    let dirs = ["shop", "shop/src", "shop-fix", "shop/nested", "shop-2", ""];
    for (seed, dir) in (0..).zip(dirs) {
        let cwd = sandbox.path(dir).display().to_string();
        let (mut claude, mut codex) = (ClaudeLog::new(seed), CodexLog::new(100 + seed, &cwd));
        claude.cwd = cwd;
        let folder = ["sessions/2026/05/07", "archived_sessions"][usize::from(seed == 1)];
        let files = [
            (
                format!(".claude/projects/p/{seed}.jsonl"),
                claude.work(2).take(),
            ),
            (
                format!(".codex/{folder}/rollout-{seed}.jsonl"),
                codex.work(2).take(),
            ),
        ];
        for (file, text) in files {
            sandbox.write(sandbox.home(file), text);
        }
        if seed < 3 {
            expected.extend([claude.session, codex.session]);
        }
    }
    // A side agent belongs to its parent, wherever it worked.
    let mut side = ClaudeLog::new(50);
    side.session.clone_from(&expected[0]);
    sandbox.write(
        sandbox.home(".claude/projects/p/0/subagents/agent-a.jsonl"),
        side.work(5).take(),
    );

    assert_eq!(statements(&sandbox, &in_repo().exits(0)).len(), 6);
    let logged = logged(&sandbox);
    let calls = |id: &String| {
        let row = logged.iter().find(|row| row["conversation"] == **id);
        row.unwrap()["calls"].as_u64().unwrap()
    };
    assert_eq!(
        expected.iter().map(calls).collect::<Vec<_>>(),
        [7, 2, 2, 2, 2, 2]
    );
    assert_says(&record(&sandbox, &[]).exits(2), "no log is named");
}

#[test]
fn a_named_log_brings_its_side_agents() {
    let (sandbox, mut main) = (Sandbox::new(), ClaudeLog::new(1));
    let (id, log) = (main.session.clone(), format!("{}.jsonl", main.session));
    sandbox.write(&log, main.work(1).take());
    sandbox.write(format!("{id}/subagents/agent-a.jsonl"), main.work(2).take());
    sandbox.write("agent-b.jsonl", main.work(4).take());
    sandbox.write("agent-c.jsonl", ClaudeLog::new(2).work(8).take());
    assert_eq!(build(&sandbox, &[&log])["cost"]["row_count"], 7);
}

#[test]
fn a_file_in_the_wrong_place_is_named_for_what_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("log.jsonl", ClaudeLog::new(1).work(1).take());
    assert_says(
        &record(&sandbox, &["--events", "log.jsonl"]).exits(2),
        "it is an agent log",
    );
    let first = record(&sandbox, &["log.jsonl"]).exits(0);
    assert_says(&first, "new to the ledger: 1 conversation");
    assert!(
        !record(&sandbox, &["log.jsonl"])
            .exits(0)
            .stderr
            .contains("new to the ledger")
    );
    sandbox.write("bundle.json", first.stdout);
    assert_says(
        &record(&sandbox, &["bundle.json"]).exits(2),
        "it is a bundle",
    );
}

#[test]
fn calls_with_an_empty_message_id_stay_apart() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    for _ in 0..3 {
        log.line(r#""type":"assistant","message":{"id":"","model":"claude-opus-4-7","usage":{"input_tokens":1,"output_tokens":1}}"#);
    }
    sandbox.write("log.jsonl", log.take());
    assert_eq!(build(&sandbox, &["log.jsonl"])["cost"]["row_count"], 3);
}
