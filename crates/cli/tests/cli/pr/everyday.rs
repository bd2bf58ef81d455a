//! `attach` with no arguments, and attaching again.

use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::{Repo, Sandbox, run};
use jiff::Timestamp;
use serde_json::json;

use super::{BUNDLE, CALL_MMU, Project, assert_contains, call};

/// Has Claude Code run a command with this tool, and leaves its log where it would be.
pub fn claude_runs(project: &Project, seed: u64, tool: &str, command: &str) {
    let mut log = ClaudeLog::new(seed);
    log.cwd = project.dir().display().to_string();
    log.at(Timestamp::now() - jiff::SignedDuration::from_secs(30));
    let id = log.tool_use(tool, &json!({ "command": command }).to_string());
    run(project.command("sh").args(["-ec", command])).exits(0);
    log.at(Timestamp::now()).tool_result(&id, "", false);
    let path = format!(".claude/projects/repo/{}.jsonl", log.session);
    project
        .sandbox
        .write(project.sandbox.home(path), log.take());
}

fn conversations(project: &Project) -> usize {
    project.statements().len() - 1
}

// Rules: BIND-ATTACH
#[test]
fn it_records_finds_the_base_names_the_bundle_and_pushes() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let no_remote = project.conduct(&["pr", "attach", "--push"]).exits(2);
    assert_contains(&no_remote.stderr, "no remote");
    project.git(&[
        "clone",
        "-q",
        "--bare",
        "--branch=main",
        "--single-branch",
        ".",
        "../origin",
    ]);
    project.git(&["remote", "add", "origin", "../origin"]);
    project.git(&["fetch", "-q"]);
    project.git(&["branch", "-q", "--set-upstream-to=origin/main"]);
    let origin = Repo::at(&sandbox, "origin");
    let base = origin.git(&["rev-parse", "main"]);

    for (seed, tool) in [(1, "Bash"), (2, "PowerShell")] {
        let command = format!("echo {tool} >>a; git add a; git commit -qm '{tool} made it'");
        claude_runs(&project, seed, tool, &command);
        let shown = project.conduct(&["pr", "attach", "--push"]).exits(0);
        assert_contains(&shown.stdout, &format!("{seed} of {seed} commit"));
        assert_eq!(origin.git(&["rev-parse", "topic"]), project.head());
    }
    assert_eq!(origin.git(&["rev-parse", "main"]), base);
    assert_eq!(
        project
            .git(&["ls-files", ".mnemom/records"])
            .lines()
            .count(),
        1
    );
    assert_eq!(project.check(&[])["bound"], 2);

    project.git(&["commit", "-q", "--amend", "-m", "Not a fast-forward"]);
    let refused = project.conduct(&["pr", "attach", "--push"]).exits(2);
    assert_contains(&refused.stderr, "push the branch yourself");
}

// Rules: BIND-ADDED
#[test]
fn an_added_conversation_binds_nothing_and_stays() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.commit("a", "a", "By hand");
    project.report("planning", [call(), call()]);
    let unknown = project.attach(&["--conversation", "other"]).exits(2);
    assert_contains(&unknown.stderr, "conduct log");

    project.attach(&["--conversation", "planning"]).exits(0);
    let result = project.check(&[]);
    assert_eq!(
        (&result["conclusion"], &result["bound"]),
        (&json!("success"), &json!(0))
    );
    assert_contains(&project.attach(&[]).exits(0).stderr, "up to date");
    let cost = &project.statements()[1]["cost"];
    assert_eq!(cost["model_cost_mmu"], (2 * CALL_MMU).to_string());

    project.agent_commit("b");
    assert_eq!(conversations(&project), 2);

    let mut elsewhere = ClaudeLog::new(1);
    let path = format!(".claude/projects/other/{}.jsonl", elsewhere.session);
    sandbox.write(sandbox.home(path), elsewhere.work(2).take());
    project
        .attach(&["--conversation", &elsewhere.session])
        .exits(0);
    assert_eq!(conversations(&project), 3);
}

// Rules: BIND-AGAIN
#[test]
fn its_own_conversation_is_dropped_only_when_asked() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    project.record("second", &project.commit("b", "b", "Add b"));
    project.attach(&[]).exits(0);
    project.git(&["rebase", "-q", "--onto", "HEAD~2", "HEAD~"]);
    assert_contains(
        &project.attach(&[]).exits(0).stdout,
        "Kept, though behind no commit",
    );
    assert_eq!(conversations(&project), 2);
    assert_eq!(project.statements()[2]["cost"]["row_count"], 1);
    project.attach(&["--replace"]).exits(0);
    assert_eq!(conversations(&project), 1);
}

// Rules: BIND-AGAIN
#[test]
fn its_own_conversation_is_known_after_a_rotation_and_a_prune() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    project.conduct(&["key", "rotate"]).exits(0);
    project.on_main(|| project.publish_keys());
    project.agent_commit("b");
    project.conduct(&["prune", "--older-than", "0s"]).exits(0);
    project.attach(&[]).exits(0);
    assert_eq!(project.check(&[])["bound"], 2);
}

// Rules: BIND-NO-WORK
#[test]
fn work_that_was_amended_into_the_bundles_commit_is_mended() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    claude_runs(
        &project,
        1,
        "Bash",
        "echo b >b; git add b; git commit -q --amend --no-edit",
    );
    assert_eq!(project.check(&[])["cause"], "mixed_commit");
    project.attach(&[]).exits(0);
    let result = project.check(&[]);
    assert_eq!(result["conclusion"], "success");
    assert_eq!([&result["bound"], &result["total"]], [2, 2]);
    assert_eq!(project.git(&["diff", "--name-only", "HEAD~"]), BUNDLE);
}

// Rules: BIND-COMMIT
#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_index_and_the_files_as_they_were() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;

    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.write("lines", "not staged");
    for file in ["a", "b"] {
        let head = project.agent_commit(file);
        let state = || {
            let bundle = fs::read(project.dir().join(BUNDLE)).ok();
            (project.git(&["status", "--porcelain=v2", "-uall"]), bundle)
        };
        let before = state();
        // As a terminal would, with the bundle staged and the branch about to move.
        let hook = project.dir().join(".git/hooks/reference-transaction");
        sandbox.write(&hook, "#!/bin/sh\nrm \"$0\"\nkill -INT 0\n");
        fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
        let outcome = run(project.pr_command("attach", &[]).process_group(0)).exits(2);
        assert_contains(&outcome.stderr, "interrupted; nothing was committed");
        assert_eq!((project.head(), state()), (head, before));
        project.attach(&[]).exits(0);
    }
}
