//! Finding reverts.

use conduct_test_support::{Sandbox, run};

use super::{Project, assert_contains};

const DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Merge,
    Squash,
    Rebase,
}
use Method::{Merge, Rebase, Squash};

/// Runs git with its clock this many days back.
fn git_days_ago(project: &Project, days: i64, args: &[&str]) {
    let date = format!("@{} +0000", jiff::Timestamp::now().as_second() - days * DAY);
    run(project
        .command("git")
        .args(args)
        .env("GIT_COMMITTER_DATE", date))
    .exits(0);
}

/// Merges two commits into a `main` that has moved on, ten days ago. Gives the merge.
pub fn merge(project: &Project, method: Method, with_bundle: bool) -> String {
    project.agent_commit("a");
    project.commit("b", "b", "Add b");
    if with_bundle {
        project.attach(&[]).exits(0);
    }
    project.git(&["checkout", "-q", "main"]);
    project.commit("earlier", "earlier", "Someone else's work");
    project.git(&["tag", "before"]);
    let git = |args: &[&str]| git_days_ago(project, 10, args);
    match method {
        Merge => git(&["merge", "--no-edit", "topic"]),
        Squash => {
            git(&["merge", "--squash", "topic"]);
            git(&["commit", "-m", "Add a and b (#7)"]);
        }
        Rebase => git(&["cherry-pick", "main..topic"]),
    }
    project.head()
}

fn outcome(project: &Project, merge: &str, window: &str) -> String {
    let args = ["pr", "outcome", "--merge", merge, "--window", window];
    let line = project.conduct(&args).exits(0).stdout;
    assert!(!line.contains("accepted"));
    line.trim_end().to_owned()
}

fn reverted_by_head(project: &Project, extent: &str) -> String {
    format!("merged, then reverted{extent} by {}", &project.head()[..12])
}

// Rules: PR-OUTCOME
#[test]
fn a_merge_that_stands_is_inside_its_window_or_past_it() {
    for method in [Merge, Squash, Rebase] {
        let sandbox = Sandbox::new();
        let project = Project::new(&sandbox);
        let merge = merge(&project, method, true);
        git_days_ago(&project, 9, &["revert", "--no-edit", "before"]);
        project.commit(
            "a",
            "more",
            &format!("Do not say This reverts commit {merge}."),
        );

        let default = project.conduct(&["pr", "outcome", "--merge", &merge]);
        assert_eq!(default.exits(0).stdout, "merged, no revert in 7 days\n");
        assert_eq!(
            outcome(&project, &merge, "36h"),
            "merged, no revert in 36 hours"
        );
        assert!(outcome(&project, &merge, "2w").starts_with("merged, still inside its window"));
    }
}

// Rules: PR-REVERT
#[test]
fn a_revert_is_found_by_its_diff_whatever_it_says() {
    for (method, with_bundle) in [Merge, Squash, Rebase]
        .into_iter()
        .flat_map(|it| [(it, true), (it, false)])
    {
        let sandbox = Sandbox::new();
        let project = Project::new(&sandbox);
        let merge = merge(&project, method, with_bundle);
        project.git(&["restore", "--source=before", "--staged", "--worktree", "."]);
        git_days_ago(&project, 5, &["commit", "-m", "Back out"]);
        let line = outcome(&project, &merge, "7d");
        assert_eq!(line, reverted_by_head(&project, ""), "{method:?}");
        assert_eq!(
            outcome(&project, &merge, "4d"),
            "merged, no revert in 4 days"
        );
    }
}

// Rules: PR-REVERT
#[test]
fn a_revert_is_found_by_its_message_when_its_diff_had_to_differ() {
    for (method, options) in [(Merge, "--mainline=1"), (Squash, "--reference")] {
        let sandbox = Sandbox::new();
        let project = Project::with_format(&sandbox, "sha256");
        let merge = merge(&project, method, true);
        project.git(&["revert", "--no-commit", options, &merge]);
        project.write("lines", "mended");
        project.git(&["commit", "-qa", "--no-edit"]);
        assert_eq!(
            outcome(&project, &merge, "30d"),
            reverted_by_head(&project, "")
        );

        project.git(&[
            "commit",
            "-q",
            "--amend",
            "-m",
            "Undo\n\nReverts example/project#7",
        ]);
        assert_eq!(
            outcome(&project, &merge, "30d"),
            reverted_by_head(&project, "")
        );
    }
}

#[test]
fn reverting_some_of_the_commits_is_a_revert_in_part() {
    for (method, first, second) in [(Merge, "topic~2", "topic~"), (Rebase, "~2", "~")] {
        let sandbox = Sandbox::new();
        let project = Project::new(&sandbox);
        let merge = merge(&project, method, true);
        let revert = |name: &str| {
            let prefix = if method == Rebase { &merge } else { "" };
            project.git(&["revert", "--no-edit", &format!("{prefix}{name}")]);
        };
        revert(first);
        let (in_part, whole) = (
            reverted_by_head(&project, " in part"),
            reverted_by_head(&project, ""),
        );
        assert_eq!(outcome(&project, &merge, "30d"), in_part);
        revert(second);
        assert_eq!(outcome(&project, &merge, "30d"), whole);
    }
}

#[test]
fn a_rebase_is_reverted_though_its_bundle_stays_and_not_because_it_goes() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let merge = merge(&project, Rebase, true);
    project.git(&["revert", "--no-edit", "HEAD"]);
    assert_contains(&outcome(&project, &merge, "30d"), "still inside");

    project.git(&["reset", "-q", "--hard", &merge]);
    project.git(&["rm", "-q", "a", "b"]);
    project.git(&["commit", "-q", "-m", "Back out"]);
    assert_eq!(
        outcome(&project, &merge, "30d"),
        reverted_by_head(&project, "")
    );
}

#[test]
fn a_branch_without_the_merge_or_a_bad_window_is_an_error() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let merge = merge(&project, Squash, false);
    for (option, message) in [
        ("--base=topic", "topic does not contain"),
        ("--window=7", "a number and a unit"),
        ("--window=-1d", "negative"),
        ("--window=1ms", "a second or longer"),
    ] {
        let outcome = project.conduct(&["pr", "outcome", "--merge", &merge, option]);
        assert_contains(&outcome.exits(2).stderr, message);
    }
}

// Rules: PR-REVERT
#[test]
fn reverting_another_repositorys_pull_request_is_no_revert() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let merge = merge(&project, Squash, true);
    let url = "git@github.invalid:example/project.git";
    project.git(&["config", "remote.origin.url", url]);
    project.commit("a", "pinned", "Pin\n\nReverts other/lib#7");
    let shown = project.conduct(&["pr", "outcome", "--merge", &merge, "--window=30d"]);
    assert_contains(&shown.stdout, "still inside");
    assert_contains(&shown.stderr, "took HEAD as the branch");

    project.commit("a", "undone", "Undo\n\nReverts example/project#7");
    let line = outcome(&project, &merge, "30d");
    assert_eq!(line, reverted_by_head(&project, ""));
}
