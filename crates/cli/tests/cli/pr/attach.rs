//! What attaching commits, prints and refuses.

use std::fs;

use conduct_test_support::{Sandbox, run};

use super::{BUNDLE, KEY_SET, Project, act, assert_contains, call};

// Rules: BIND-COMMIT
#[test]
fn the_commit_holds_the_bundle_alone_and_disturbs_nothing() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.commit(".gitignore", "*.json\n", "Ignore JSON");
    let head = project.agent_commit("a");
    project.write("lines", "staged");
    project.write("intended", "");
    project.git(&["add", "lines"]);
    project.git(&["add", "--intent-to-add", "intended"]);
    project.git(&["config", "core.autocrlf", "true"]);
    project.write("lines", "not staged");
    project.write("untracked", "");
    let status = || project.git(&["status", "--porcelain=v2"]) + &project.git(&["status"]);
    let before = status();

    project.attach(&[]).exits(0);
    assert_eq!(status(), before);
    assert_eq!(project.git(&["rev-parse", "HEAD~"]), head);
    assert_eq!(project.git(&["diff", "--name-only", &head, "HEAD"]), BUNDLE);
    assert_eq!(
        project.git(&["log", "-1", "--format=%(trailers)"]),
        format!("Mnemom-Record-Bundle: {BUNDLE}\nMnemom-Pre-Bundle-Head: {head}")
    );
    assert!(!project.git(&["log", "-1"]).contains("skip ci"));
    let verify = [
        "verify",
        BUNDLE,
        "--jwks",
        KEY_SET,
        "--expected-head-sha",
        &head,
    ];
    assert!(!project.conduct(&verify).exits(0).stdout.contains("warning"));
}

#[test]
fn it_says_when_the_base_has_no_key_set() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let note = format!("main has no {KEY_SET}");
    project.agent_commit("a");
    assert!(!project.attach(&[]).exits(0).stderr.contains(&note));

    project.on_main(|| {
        project.git(&["rm", "-q", KEY_SET]);
        project.git(&["commit", "-q", "-m", "Withdraw the keys"]);
    });
    assert_contains(&project.attach(&[]).exits(0).stderr, &note);
}

#[test]
fn it_works_in_a_sparse_checkout_and_on_a_detached_head() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("src/a");
    project.git(&["sparse-checkout", "set", "src"]);
    project.git(&["checkout", "-q", "--detach"]);
    project.attach(&["--skip-ci"]).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_contains(&project.git(&["log", "-1", "--format=%s"]), "[skip ci]");
    assert_eq!(project.check(&[])["conclusion"], "success");
}

// Rules: BIND-CONTENTS
#[test]
fn the_bundle_has_the_newest_build_of_each_bound_conversation() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    project.report("chat", [call()]);
    project.report("unrelated", [call()]);
    let head = project.commit("b", "b", "Add b");
    project.record("second", &head);

    let mut statements = project.statements();
    let record = statements.pop().unwrap();
    let calls = statements.iter().map(|it| it["cost"]["row_count"].as_u64());
    let mut calls: Vec<_> = calls.flatten().collect();
    calls.sort_unstable();
    assert_eq!(calls, [1, 2]);
    assert_eq!(record["head_sha"], head);
    assert_eq!(record["conduct_digests"].as_array().unwrap().len(), 2);
}

#[test]
fn it_prints_every_tool_name_that_it_publishes() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.report("chat", [act("block", "Bash"), act("pass", "mcp__payroll")]);
    project.record("chat", &project.commit("a", "a", "Add \u{1b}[2J"));
    let shown = project.attach(&[]).exits(0).stdout;
    assert_contains(&shown, "Tool names in the bundle: Bash, mcp__payroll\n");
    assert_contains(&shown, "$0.03");
    assert_contains(&shown, r"Add \u001b[2J");
}

#[test]
fn output_commits_nothing() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let head = project.agent_commit("a");
    project.attach(&["--output", "../bundle.json"]).exits(0);
    assert_eq!(project.head(), head);
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project.attach(&[]).exits(0);
    let written = fs::read(sandbox.path("bundle.json")).unwrap();
    assert_eq!(written, fs::read(project.dir().join(BUNDLE)).unwrap());
}

// Rules: BIND-COMMIT
#[test]
fn attaching_again_commits_only_what_is_new() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    let first = project.head();
    assert_contains(&project.attach(&[]).exits(0).stderr, "up to date");
    assert_eq!(project.head(), first);

    project.report("chat", [call()]);
    project.attach(&[]).exits(0);
    assert_eq!(project.git(&["rev-parse", "HEAD~"]), first);
    assert_eq!(project.check(&[])["conclusion"], "success");

    project.agent_commit("b");
    project.attach(&[]).exits(0);
    let result = project.check(&[]);
    assert_eq!(result["conclusion"], "success");
    assert_eq!([&result["bound"], &result["total"]], [2, 2]);
}

// Rules: PR-BUNDLE-COMMIT
#[test]
fn a_bundle_commit_is_known_by_its_diff() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    let message = project.git(&["log", "-1", "--format=%B"]);
    project.git(&["commit", "-q", "--amend", "-m", "Anything"]);
    assert_eq!(project.bound(), [true]);
    assert_eq!(project.check(&[])["conclusion"], "success");

    project.commit("smuggled", "code", &message);
    project.commit(".mnemom/records/8.json", "{}", &message);
    assert_eq!(project.bound(), [true, false, false]);
    let shown = project.attach(&["--output=../out"]).stdout;
    assert_contains(&shown, "it holds the bundle of pull request 8");
    assert_eq!(project.check(&[])["cause"], "other_head");
}

// Rules: BIND-REFUSE
#[test]
fn it_refuses_when_nothing_binds() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    assert_contains(&project.attach(&[]).exits(1).stderr, "has no commits");
    let head = project.commit("a", "a", "By hand");
    assert_contains(&project.attach(&[]).exits(1).stderr, "run `conduct record`");
    assert_eq!(project.head(), head);
}

// Rules: BIND-REFUSE
#[test]
fn it_refuses_a_key_that_the_base_does_not_trust() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.conduct(&["key", "rotate"]).exits(0);
    project.publish_keys();
    let head = project.agent_commit("a");
    let refusal = project.attach(&[]).exits(2).stderr;
    assert_contains(&refusal, "key_not_found");
    assert_contains(&refusal, "conduct key jwks --merge");
    assert_eq!(project.head(), head);

    project.on_main(|| project.publish_keys());
    project.attach(&[]).exits(0);
}

// Rules: BIND-REFUSE
#[test]
fn it_drops_a_teammates_conversation_only_when_told_to() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    let lineage = project.statements().remove(0)["lineage_key"].take();
    let teammate = Project::of(&sandbox, "repo", "second");
    teammate.conduct(&["key", "new"]).exits(0);
    teammate.on_main(|| teammate.publish_keys());
    let head = teammate.commit("b", "b", "Add b");
    // The same name gives the same lineage key, though it is another conversation.
    teammate.record("chat", &head);

    let refusal = teammate.attach(&[]).exits(2).stderr;
    assert_contains(&refusal, lineage.as_str().unwrap());
    assert_contains(&refusal, "--replace");
    assert_eq!(project.head(), head);
    teammate.attach(&["--replace"]).exits(0);
    assert_eq!(teammate.check(&[])["bound"], 1);
}

#[test]
fn it_loses_no_work_in_progress() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let head = project.agent_commit("a");
    project.write(BUNDLE, "notes");
    for ignored in ["", "*.json", ".mnemom/"] {
        project.write(".git/info/exclude", ignored);
        assert_contains(&project.attach(&[]).exits(2).stderr, "uncommitted changes");
        assert_eq!(fs::read(project.dir().join(BUNDLE)).unwrap(), b"notes");
    }
    fs::remove_file(project.dir().join(BUNDLE)).unwrap();

    project.on_main(|| drop(project.commit("a", "conflict", "Add another a")));
    run(project.command("git").args(["merge", "main"])).exits(1);
    assert_contains(&project.attach(&[]).exits(2).stderr, "merge is in progress");
    project.git(&["merge", "--abort"]);

    for lock in [".git/index.lock", ".git/refs/heads/topic.lock"] {
        project.write(lock, "");
        project.attach(&[]).exits(2);
        fs::remove_file(project.dir().join(lock)).unwrap();
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        assert_eq!(project.head(), head);
    }
}

#[cfg(unix)]
#[test]
fn an_ignored_file_or_link_in_the_bundles_way_is_kept() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let head = project.agent_commit("a");
    project.write(".git/info/exclude", "records");
    project.write(".mnemom/records", "notes");
    let path = project.dir().join(".mnemom/records");
    assert_contains(&project.attach(&[]).exits(2).stderr, "is in the way");
    assert_eq!(fs::read(&path).unwrap(), b"notes");

    fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink(sandbox.home(""), &path).unwrap();
    assert_contains(&project.attach(&[]).exits(2).stderr, "is in the way");
    assert!(path.is_symlink());
    assert_eq!(project.head(), head);
}

#[test]
fn an_imported_day_replaces_its_earlier_record_whoever_attaches() {
    let sandbox = Sandbox::new();
    let (first, second) = (
        Project::new(&sandbox),
        Project::of(&sandbox, "repo", "second"),
    );
    second.conduct(&["key", "new"]).exits(0);
    first.on_main(|| second.publish_keys());
    first.record("default:2026-01-01", &first.commit("a", "a", "Add a"));
    let former_key = first.statements()[0]["lineage_key"].take();
    first.attach(&[]).exits(0);
    let export = sandbox.write("export", first.conduct(&["export"]).exits(0).stdout);
    let shared = |mut command: std::process::Command| {
        run(command.env("CONDUCT_LEDGER", sandbox.path("shared.db")))
            .exits(0)
            .stdout
    };
    shared(first.conduct_command(&["import", export.to_str().unwrap()]));

    for project in [&first, &second] {
        let bundle = shared(project.pr_command("attach", &["--output", "-"]));
        let bundle: serde_json::Value = serde_json::from_str(&bundle).unwrap();
        let [day, pr] = &bundle["statements"].as_array().unwrap()[..] else {
            panic!("{bundle}");
        };
        assert_ne!(day["lineage_key"], former_key);
        assert_eq!(pr["cost"]["lineages"][0]["lineage_key"], day["lineage_key"]);
        assert_eq!(pr["cost"]["row_count"], 1);
    }

    shared(first.pr_command("attach", &[]));
    let from_the_laptop = first.statements();
    assert_eq!(from_the_laptop.len(), 2);
    assert_eq!(from_the_laptop[0]["lineage_key"], former_key);
}
