//! What a check concludes.

use std::fs;

use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use super::{BUNDLE, KEY_SET, Project, assert_contains};

#[track_caller]
fn assert_concludes(project: &Project, args: &[&str], conclusion: &str, cause: &str) {
    let result = project.check(args);
    assert_eq!(
        [&result["conclusion"], &result["cause"]],
        [conclusion, cause]
    );
    let closed = project.check(&[args, &["--fail-closed"]].concat());
    assert_eq!(
        closed["conclusion"],
        conclusion.replace("neutral", "failure")
    );
}

fn bundle(project: &Project) -> String {
    fs::read_to_string(project.dir().join(BUNDLE)).unwrap()
}

// Rules: PR-CONCLUDE
#[test]
fn it_succeeds_in_a_bare_clone_with_no_keys_or_ledger() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    project.git(&["clone", "-q", "--bare", ".", "../bare"]);
    let stranger = Project::of(&sandbox, "bare", "stranger");
    assert_concludes(&stranger, &["--head", "topic"], "success", "verified");
    let shown = run(&mut stranger.pr_command("check", &[])).exits(0);
    assert_contains(&shown.stdout, "$0.03");
    let verdict = "success: the record verifies; 1 of 1 commit bound";
    assert_eq!(shown.last_line(), verdict);
    assert!(!sandbox.home("stranger").exists());
}

// Rules: PR-CONCLUDE, PR-FAIL-CLOSED
#[test]
fn it_is_neutral_without_a_bundle_or_a_key_set() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    assert_concludes(&project, &[], "neutral", "no_bundle");

    // The key set is now in the pull request alone.
    project.git(&["branch", "--force", "main", "main~"]);
    project.attach(&[]).exits(0);
    assert_concludes(&project, &[], "neutral", "no_key_set");
    assert_eq!(project.check(&[])["bound"], 0);
    assert_concludes(&project, &["--jwks", KEY_SET], "success", "verified");
}

// Rules: PR-CONCLUDE
#[test]
fn it_is_neutral_for_another_head() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    let (attached, text) = (project.head(), bundle(&project));

    project.commit("later", "", "A later push");
    assert_concludes(&project, &[], "neutral", "other_head");
    project.git(&["revert", "--no-edit", "HEAD"]);
    assert_concludes(&project, &[], "neutral", "other_head");
    let result = project.check(&[]);
    assert_eq!([&result["bound"], &result["total"]], [1, 3]);

    project.git(&["reset", "-q", "--hard", &attached]);
    project.on_main(|| drop(project.commit("b", "", "Move on")));
    assert_concludes(&project, &[], "success", "verified");
    project.git(&["merge", "-q", "--no-edit", "main"]);
    assert_concludes(&project, &[], "success", "verified");

    project.git(&["checkout", "-q", "-b", "copycat", "main"]);
    project.commit("c", "", "Other work");
    let trailer = format!("Attach\n\nMnemom-Pre-Bundle-Head: {}", project.head());
    project.commit(BUNDLE, text, &trailer);
    assert_concludes(&project, &[], "neutral", "other_head");
    assert_eq!(project.check(&[])["bound"], 0);
}

// Rules: PR-CONCLUDE
#[test]
fn a_bundle_that_was_tampered_with_fails_whatever_the_head() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    let (attached, text) = (project.head(), bundle(&project));
    let without = |index| {
        let mut bundle: Value = serde_json::from_str(&text).unwrap();
        bundle["statements"].as_array_mut().unwrap().remove(index);
        bundle.to_string().into_bytes()
    };
    for (contents, cause) in [
        (text.replacen("3000", "1", 1).into(), "bundle_invalid"),
        (without(0), "record_missing"),
        (without(1), "no_pr_record"),
        (text[..100].into(), "bundle_unreadable"),
        ([text.as_bytes(), b"\xff"].concat(), "bundle_unreadable"),
    ] {
        project.git(&["reset", "-q", "--hard", &attached]);
        project.commit(BUNDLE, contents, "Adjust");
        assert_concludes(&project, &[], "failure", cause);
        project.commit("later", "", "A later push");
        assert_concludes(&project, &[], "failure", cause);
        assert_eq!(project.check(&[])["bound"], 0);
    }
}

// Rules: PR-CONCLUDE
#[test]
fn a_bundle_commit_that_changes_anything_else_fails_until_the_next_attach() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    project.write("lines", "smuggled");
    project.git(&["commit", "-qa", "--amend", "--no-edit"]);
    assert_concludes(&project, &[], "failure", "mixed_commit");
    project.commit(BUNDLE, bundle(&project) + "\n", "Cover up");
    assert_concludes(&project, &[], "failure", "mixed_commit");

    project.attach(&[]).exits(0);
    assert_concludes(&project, &[], "success", "verified");
    assert_eq!(project.check(&[])["unbound"], 1);
}

// Rules: PR-KEYS
#[test]
fn a_pull_request_cannot_vouch_for_its_own_key() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let forger = Project::of(&sandbox, "repo", "forger");
    forger.conduct(&["key", "new"]).exits(0);
    forger.publish_keys();
    forger.agent_commit("a");
    let attach = ["pr", "attach", "--number", "7", "--base", "HEAD~"];
    forger.conduct(&attach).exits(0);
    let result = project.check(&[]);
    assert_eq!(result["conclusion"], "failure");
    assert_eq!(result["reasons"][0], "0:key_not_found");
}

#[test]
fn a_broken_key_set_is_an_error() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    project.on_main(|| drop(project.commit(KEY_SET, "<<<<<<< HEAD", "Merge badly")));
    let error = run(&mut project.pr_command("check", &[])).exits(2).stderr;
    assert_contains(&error, "jwks.json on the base branch");
}

#[test]
fn files_saved_by_other_programs_read_the_same() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    let resave = |path| {
        let json: Value =
            serde_json::from_slice(&fs::read(project.dir().join(path)).unwrap()).unwrap();
        let text = format!("\u{feff}{json:#}\n").replace('\n', "\r\n");
        let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        project.commit(path, bytes, "Save again");
    };
    project.on_main(|| resave(KEY_SET));
    resave(BUNDLE);
    assert_concludes(&project, &[], "success", "verified");
}

// Rules: PR-TALLY
#[test]
fn merges_are_counted_apart_and_unlisted_commits_are_unbound() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.commit("unlisted", "", "By hand");
    project.git(&["branch", "stacked"]);
    project.agent_commit("a");
    project.git(&["checkout", "-q", "stacked"]);
    project.commit("b", "", "Move on");
    project.git(&["checkout", "-q", "topic"]);
    project.git(&["merge", "-q", "--no-edit", "stacked"]);
    let attach = ["pr", "attach", "--number", "7", "--base", "stacked"];
    project.conduct(&attach).exits(0);

    let result = project.check(&[]);
    let counts = ["bound", "unbound", "merges", "total"].map(|name| &result[name]);
    assert_eq!(counts, [1, 2, 1, 4]);
}

#[test]
fn a_bundle_need_not_be_committed() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    project.attach(&["--output=../bundle"]).exits(0);
    assert_concludes(&project, &["--bundle=../bundle"], "success", "verified");
    project.commit("later", "", "A later push");
    assert_concludes(&project, &["--bundle=../bundle"], "neutral", "other_head");
}

#[test]
fn in_actions_the_event_gives_the_number_base_and_real_head() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    let (base, head) = (project.git(&["rev-parse", "main"]), project.head());
    project.git(&["checkout", "-q", "--detach", "main"]);
    project.git(&["merge", "-q", "--no-ff", "--no-edit", "topic"]);
    let pull = json!({ "number": 7, "base": { "sha": base }, "head": { "sha": head } });
    let event = sandbox.write("event", json!({ "pull_request": pull }).to_string());

    let mut check = project.conduct_command(&["pr", "check"]);
    let shown = run(check.env("GITHUB_EVENT_PATH", event)).exits(0);
    assert!(shown.last_line().starts_with("success"));
}

// Rules: PR-KEYS
#[test]
fn an_old_event_does_not_bring_back_a_withdrawn_key() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    let sha = project.git(&["rev-parse", "main"]);
    let base = json!({ "ref": "main", "sha": sha, "repo": { "full_name": "example/project" } });
    let pull = json!({ "number": 7, "base": base, "head": { "sha": project.head() } });
    let event = sandbox.write("event", json!({ "pull_request": pull }).to_string());
    project.on_main(|| drop(project.commit(KEY_SET, r#"{"keys":[]}"#, "Withdraw the key")));

    let fork = "https://github.invalid/fork-of-example/project";
    let https = "https://github.invalid/example/project";
    for (origin, fetched, conclusion) in [
        (https, "main", "failure"),
        ("git@github.invalid:Example/project.git", "main", "failure"),
        // In each of these the event's own base is the one to go by.
        (fork, "main", "success"),
        (https, "main~2", "success"),
        (https, "topic", "success"),
    ] {
        project.git(&["config", "remote.origin.url", origin]);
        project.git(&["update-ref", "refs/remotes/origin/main", fetched]);
        let mut check = project.conduct_command(&["pr", "check"]);
        let shown = run(check.env("GITHUB_EVENT_PATH", &event));
        assert!(shown.last_line().starts_with(conclusion), "{shown:?}");
    }
}

// Rules: PR-CONCLUDE
#[test]
fn a_merged_pull_requests_bundle_does_not_vouch_for_an_empty_one() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    project.git(&["branch", "--force", "main", "topic~"]);
    assert_concludes(&project, &[], "neutral", "no_commits");
    assert_concludes(&project, &["--head=main"], "neutral", "no_commits");
}

// Rules: PR-HISTORY
#[test]
fn an_incomplete_clone_gets_advice() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    for (option, advice) in [
        ("--depth=1", "git fetch --unshallow"),
        ("--single-branch", "git fetch"),
    ] {
        let dir = option.trim_start_matches('-');
        project.git(&[
            "clone",
            "-q",
            "--no-local",
            option,
            ".",
            &format!("../{dir}"),
        ]);
        let clone = Project::of(&sandbox, dir, "first");
        for command in ["attach", "check"] {
            let error = run(&mut clone.pr_command(command, &[])).exits(2).stderr;
            assert_contains(&error, advice);
            assert_contains(&error, "fetch-depth: 0");
        }
        let outcome = clone.conduct(&["pr", "outcome", "--merge=main"]).exits(2);
        assert_contains(&outcome.stderr, advice);
    }
    project.git(&[
        "clone",
        "-q",
        "--bare",
        "--no-local",
        "--filter=blob:none",
        ".",
        "../partial",
    ]);
    let partial = Project::of(&sandbox, "partial", "first");
    let error = run(&mut partial.pr_command("check", &[])).exits(2).stderr;
    assert_contains(&error, "clone without --filter");
}

#[cfg(unix)]
#[test]
fn an_old_or_absent_git_gets_advice() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    let project = Project::of(&sandbox, "", "first");
    let mut check = project.pr_command("check", &[]);
    check.env("PATH", sandbox.path("bin"));
    assert_contains(&run(&mut check).exits(2).stderr, "git is not installed");

    let git = sandbox.write("bin/git", "#!/bin/sh\necho git version 2.38.5\n");
    fs::set_permissions(git, fs::Permissions::from_mode(0o755)).unwrap();
    let advice = "2.38.5 is too old; install git 2.39 or later";
    assert_contains(&run(&mut check).exits(2).stderr, advice);
}

#[test]
fn more_commits_start_no_more_processes() {
    let processes = |commits| {
        let sandbox = Sandbox::new();
        let project = Project::new(&sandbox);
        let made = (0..commits).map(|n: u32| project.commit("file", n.to_string(), "Count"));
        let events = made.map(|sha| json!({ "type": "commit", "sha": sha }));
        project.report("chat", events);
        let count = |command, args: &[&str], tally: &str| {
            let trace = sandbox.write("trace", "");
            let shown = run(project.pr_command(command, args).env("GIT_TRACE", &trace));
            assert_contains(&shown.exits(0).stdout, tally);
            let trace = fs::read_to_string(trace).unwrap();
            trace.matches("trace: built-in: git").count()
        };
        let all = format!("{commits} of {commits} commits bound");
        let whole = [count("attach", &[], &all), count("check", &[], &all)];

        // As in a partial clone, only the last versions of the file are at hand.
        for back in 3..=commits {
            project.lose_object(&format!("HEAD~{back}:file"));
        }
        let last = format!("1 of {commits} commits bound");
        [
            whole[0],
            whole[1],
            count("attach", &["--output=../out"], &last),
        ]
    };
    let few = processes(3);
    assert!(few.iter().all(|&count| count > 0));
    assert_eq!(processes(30), few);
}

// Rules: PR-KEYS
#[test]
fn a_tag_cannot_stand_in_for_the_base_branch() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    project.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    project.git(&["tag", "origin/main", "topic~"]);
    project.git(&["config", "core.warnAmbiguousRefs", "false"]);
    let check = |base| project.conduct(&["pr", "check", "--number=7", "--base", base]);
    for base in ["origin/main", "origin/main~0"] {
        let both = "refs/tags/origin/main, refs/remotes/origin/main";
        assert_contains(&check(base).exits(2).stderr, both);
    }
    assert_contains(&check("refs/remotes/origin/main").stdout, "success");
}

// Rules: PR-CONCLUDE
#[test]
fn a_merge_that_adds_the_bundle_fails() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    project.attach(&["--output=../bundle"]).exits(0);
    project.on_main(|| drop(project.commit("b", "", "Move on")));
    project.git(&["merge", "-q", "--no-commit", "main"]);
    project.commit(BUNDLE, fs::read(sandbox.path("bundle")).unwrap(), "Merge");
    assert_concludes(&project, &[], "failure", "mixed_commit");
    project.write("lines", "smuggled");
    project.git(&["commit", "-qa", "--amend", "--no-edit"]);
    assert_concludes(&project, &[], "failure", "mixed_commit");
}

#[test]
fn a_file_that_cannot_be_a_bundle_fails_by_name() {
    let sandbox = Sandbox::new();
    let project = Project::attached(&sandbox);
    project.commit(BUNDLE, vec![b' '; (64 << 20) + 1], "Inflate");
    assert_eq!(project.check(&[])["cause"], "bundle_too_large");
    let shown = run(&mut project.pr_command("check", &["--bundle=lines"])).exits(1);
    assert_contains(&shown.stdout, "lines is no bundle");
}
