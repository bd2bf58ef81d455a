//! Which logs `conduct record` finds by itself.

use std::fs;

use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use conduct_test_support::{Outcome, Repo, Sandbox, run};
use jiff::Timestamp;
use serde_json::json;

use super::{assert_says, logged};
use crate::command;

fn record_in_shop(sandbox: &Sandbox) -> Outcome {
    run(command(sandbox)
        .arg("record")
        .current_dir(sandbox.path("shop")))
}

/// Writes a log that begins in `folder`.
fn write(sandbox: &Sandbox, name: &str, folder: &str, work: impl FnOnce(&mut ClaudeLog)) {
    let mut log = ClaudeLog::new(name.bytes().map(u64::from).sum());
    log.session = name.into();
    log.cwd = sandbox.path(folder).display().to_string();
    work(log.at(Timestamp::now()).person());
    sandbox.write(
        sandbox.home(format!(".claude/projects/p/{name}.jsonl")),
        log.take(),
    );
}

fn recorded(sandbox: &Sandbox) -> Vec<String> {
    record_in_shop(sandbox).exits(0);
    let rows = logged(sandbox).into_iter();
    let mut names: Vec<_> = rows
        .map(|row| row["conversation"].as_str().unwrap().into())
        .collect();
    names.sort();
    names
}

#[test]
fn a_conversation_from_a_parent_folder_counts_if_it_worked_here() {
    let sandbox = Sandbox::new();
    Repo::init(&sandbox, "shop");
    Repo::init(&sandbox, "other");
    let edit = |file: &'static str| {
        move |log: &mut ClaudeLog| {
            let id = log.tool_use(
                "Write",
                &json!({ "file_path": file, "content": "x" }).to_string(),
            );
            log.tool_result(&id, "", false);
        }
    };
    write(&sandbox, "edited", "", edit("shop/new/a.txt"));
    write(&sandbox, "named", "", |log| {
        log.shell("git -C shop commit", "");
    });
    write(&sandbox, "moved", "", |log| {
        log.cwd += "shop";
        log.shell("ls", "");
    });
    write(&sandbox, "elsewhere", "", edit("other/a.txt"));
    write(&sandbox, "later", "", |log| _ = log.shell("ls shop", ""));
    assert_eq!(recorded(&sandbox), ["edited", "moved", "named"]);

    write(&sandbox, "later", "", edit("shop/b.txt"));
    assert_eq!(recorded(&sandbox), ["edited", "later", "moved", "named"]);
}

#[test]
fn a_conversation_from_a_removed_worktree_counts_by_its_commits() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "shop");
    repo.commit("a.txt", "a", "Start");
    repo.git(&["worktree", "add", "-q", "-b", "fix", "../shop-fix"]);
    write(&sandbox, "quiet", "shop-fix", |log| {
        log.at(Timestamp::now() - jiff::SignedDuration::from_secs(5));
        let id = log.tool_use("Bash", r#"{"command":"git commit -q"}"#);
        repo.git(&[
            "-C",
            "../shop-fix",
            "commit",
            "-q",
            "--allow-empty",
            "-m",
            "Fix",
        ]);
        log.at(Timestamp::now()).tool_result(&id, "", false);
    });
    let printed = format!("[fix {}] Fix", &repo.git(&["rev-parse", "fix"])[..9]);
    write(&sandbox, "printed", "shop-fix", |log| {
        log.shell("./save", &printed);
    });
    write(&sandbox, "unrelated", "deleted", |log| {
        log.shell("./save", "[main 123456789] x");
    });
    repo.git(&["worktree", "remove", "../shop-fix"]);
    assert_eq!(recorded(&sandbox), ["printed", "quiet"]);
}

#[test]
#[cfg(unix)]
fn a_dangling_link_and_a_fifo_are_skipped_and_counted() {
    let sandbox = Sandbox::new();
    Repo::init(&sandbox, "shop");
    write(&sandbox, "good", "shop", |log| _ = log.work(1));
    let folder = sandbox.home(".claude/projects/p");
    std::os::unix::fs::symlink("nowhere", folder.join("link.jsonl")).unwrap();
    run(sandbox.command("mkfifo").arg(folder.join("fifo.jsonl"))).exits(0);
    fs::write(folder.join("notes.jsonl"), "not JSON").unwrap();
    assert_says(
        &record_in_shop(&sandbox).exits(0),
        "skipped 3 files that cannot be read",
    );
    let named = run(command(&sandbox).arg("record").arg(&folder)).exits(0);
    assert_says(&named, "skipped 3 files that cannot be read");
}

#[test]
fn an_older_codex_side_agent_joins_its_root_through_its_parents_logs() {
    let sandbox = Sandbox::new();
    let mut parent = None;
    for seed in 1..=3 {
        let mut log = CodexLog::new(seed, "/gone");
        let source = match parent.replace(log.session.clone()) {
            Some(id) => json!({ "subagent": { "thread_spawn": { "parent_thread_id": id } } }),
            None => json!("cli"),
        };
        log.at("2026-05-07T10:00:00Z".parse().unwrap());
        sandbox.write(
            format!("logs/{seed}.jsonl"),
            log.work(2).take().replace(r#""cli""#, &source.to_string()),
        );
    }
    run(command(&sandbox).args(["record", "logs"])).exits(0);
    let calls: Vec<_> = logged(&sandbox)
        .iter()
        .map(|row| row["calls"].clone())
        .collect();
    assert_eq!(calls, [6]);
}

#[test]
fn a_tool_call_in_an_unknown_form_is_mentioned() {
    let sandbox = Sandbox::new();
    Repo::init(&sandbox, "shop");
    write(&sandbox, "drifted", "shop", |log| {
        let id = log.tool_use("Bash", r#"{"script":"git commit"}"#);
        log.tool_result(&id, "", false);
    });
    assert_says(
        &record_in_shop(&sandbox).exits(0),
        "skipped 1 tool call in a form that this version",
    );
}
