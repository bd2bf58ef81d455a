//! Commits, confirmed by real repositories.

use conduct_events::{Behind, Evidence, ReportedCommit};
use conduct_ledger::{Ledger, WantedEvidence};
use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use conduct_test_support::{Repo, Sandbox, run};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{assert_home_holds_no_content, assert_says, record};
use crate::command;

fn stored<T: Evidence>(sandbox: &Sandbox) -> Vec<T> {
    let ledger = Ledger::open(sandbox.home("conduct/ledger.db")).unwrap();
    let found = ledger.evidence(WantedEvidence::All).unwrap().into_iter();
    found.map(|it| it.evidence).collect()
}

/// The commits that a conversation is behind.
fn behind(sandbox: &Sandbox) -> Vec<String> {
    let found = stored::<Behind>(sandbox).into_iter();
    found.map(|it| it.sha.to_string()).collect()
}

/// What git prints when it commits a new file.
fn commit(repo: &Repo<'_>, file: &str) -> String {
    repo.write(file, "FILLER");
    repo.git(&["add", file]);
    repo.git(&["commit", "-m", "FILLER"])
}

#[test]
fn only_a_commit_that_the_log_shows_being_made_is_indexed() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "FILLER");
    let work = sandbox.path("").display().to_string();
    let (mut claude, mut codex) = (ClaudeLog::new(1), CodexLog::new(2, &work));
    claude.cwd = work;

    claude.shell("cat old.log", &commit(&repo, "by-a-person"));
    claude.shell("git commit -qm FILLER", "");
    claude.shell(
        "git -C FILLER commit -m FILLER",
        &commit(&repo, "by-claude"),
    );
    let by_claude = repo.head();
    let output = format!("Exit code: 0\nOutput:\n{}", commit(&repo, "by-codex"));
    codex.shell("cd FILLER && git commit -m FILLER", &output);
    sandbox.write("1.jsonl", claude.take());
    sandbox.write("2.jsonl", codex.take());

    record(&sandbox, &["1.jsonl", "2.jsonl"]).exits(0);
    assert_eq!(behind(&sandbox), [by_claude, repo.head()]);
    assert_home_holds_no_content(&sandbox);
}

#[test]
fn a_commit_from_another_machine_is_indexed_once_a_repository_has_it() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let mut log = ClaudeLog::new(1);
    log.at(Timestamp::now() - SignedDuration::from_secs(5));
    let id = log.tool_use("Bash", r#"{"command":"git commit -m FILLER"}"#);
    let output = commit(&repo, "a");
    log.at(Timestamp::now()).tool_result(&id, &output, false);
    sandbox.write("log.jsonl", log.take());
    let outside = record(&sandbox, &["log.jsonl"]).exits(0);
    assert_says(
        &outside,
        "skipped 1 commit that no repository here confirms",
    );
    assert!(behind(&sandbox).is_empty());

    let mut inside = command(&sandbox);
    let inside = run(inside
        .current_dir(repo.dir())
        .args(["record", "../log.jsonl"]))
    .exits(0);
    assert!(!inside.stderr.contains("skipped"));
    assert_eq!(behind(&sandbox), [repo.head()]);
}

#[test]
fn a_reported_commit_gets_its_patch_id_from_the_current_repository() {
    let sandbox = Sandbox::new();
    let made = Repo::init(&sandbox, "").commit("a", "a", "Start");
    let events = [&made, &"1".repeat(40)].map(|sha| {
        let at = "2026-05-12T09:30:00Z";
        json!({ "type": "commit", "conversation": "chat", "at": at, "sha": sha }).to_string()
    });
    sandbox.write("events.jsonl", events.join("\n"));
    let recorded = record(&sandbox, &["--events", "events.jsonl"]).exits(0);
    assert_says(
        &recorded,
        "skipped 1 commit that no repository here confirms",
    );
    let [commit] = stored::<ReportedCommit>(&sandbox).try_into().unwrap();
    assert_eq!(commit.sha.as_str(), made);
    assert!(commit.patch_id.is_some());
}

#[test]
fn a_persons_commit_that_an_agent_rewords_is_not_the_agents() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    let repo = Repo::init(&sandbox, "");
    repo.commit("a", "a", "By a person");
    let output = repo.git(&["commit", "--amend", "-m", "Reword"]);
    sandbox.write(
        "log.jsonl",
        log.shell("git commit --amend -m Reword", &output).take(),
    );
    record(&sandbox, &["log.jsonl"]).exits(0);
    assert!(behind(&sandbox).is_empty());
}

#[test]
fn the_same_digits_in_another_repository_are_not_enough() {
    let sandbox = Sandbox::new();
    let id = Repo::init(&sandbox, "").commit("a", "a", "By a person");
    let output = format!("[main {id:.7}] Other work");
    let log = ClaudeLog::new(1)
        .shell("git commit -m 'Other work'", &output)
        .take();
    sandbox.write("log.jsonl", log);
    record(&sandbox, &["log.jsonl"]).exits(0);
    assert!(behind(&sandbox).is_empty());
}
