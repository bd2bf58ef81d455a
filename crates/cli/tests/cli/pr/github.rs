//! `--github`, against an imitation on a loopback port.

use std::fs;
use std::process::Command;

use conduct_mock_github::{GitHub, Reply, Token};
use conduct_test_support::{Sandbox, run};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::outcome::{Method, merge};
use super::{BUNDLE, Project, act, assert_contains, call};

fn check(project: &Project, github: &GitHub, args: &[&str]) -> Command {
    let mut command = project.pr_command("check", args);
    github.connect(&mut command).arg("--github");
    command
}

fn last_summary(github: &GitHub) -> String {
    let summary = github.state().check_runs.last().unwrap()["output"]["summary"].clone();
    summary.as_str().unwrap().to_owned()
}

fn only_comment(github: &GitHub) -> String {
    let comments = &github.state().comments;
    assert_eq!(comments.len(), 1);
    comments[0]["body"].as_str().unwrap().to_owned()
}

/// A pull request that was merged this many days ago.
pub fn merged_pull(number: u64, merge: &str, days: i64) -> Value {
    let at = Timestamp::now() - SignedDuration::from_hours(24 * days);
    json!({
        "number": number,
        "base": { "ref": "main", "sha": merge },
        "head": { "ref": "topic", "sha": merge },
        "merge_commit_sha": merge,
        "merged_at": at.to_string(),
        "updated_at": at.to_string(),
    })
}

#[test]
fn the_check_goes_on_the_head_and_the_comment_follows_it() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::attached(&sandbox);
    run(&mut check(&project, &github, &[])).exits(0);
    let posted = github.state().check_runs[0].clone();
    assert_eq!(posted["name"], "Conduct record");
    assert_eq!(posted["head_sha"], project.head());
    assert_eq!(posted["conclusion"], "success");
    assert_contains(&only_comment(&github), BUNDLE);
    assert_contains(&only_comment(&github), "1 of 1 commit bound");

    project.commit("later", "", "A later push");
    project.on_main(|| drop(project.commit("b", "", "Move on")));
    project.git(&["merge", "-q", "-m", "Catch up", "main"]);
    run(&mut check(&project, &github, &["--check-name=Agents"])).exits(0);
    let posted = github.state().check_runs[1].clone();
    assert_eq!(
        [&posted["name"], &posted["conclusion"]],
        ["Agents", "neutral"]
    );
    assert_contains(
        &only_comment(&github),
        "1 of 3 commits bound, 1 unbound, 1 merge",
    );
    let summary = last_summary(&github);
    let (unbound, merges) = summary.split_once("### Merge commits").unwrap();
    assert!(unbound.contains("A later push") && !unbound.contains("Catch up"));
    assert_contains(merges, "Catch up");
}

#[test]
fn nothing_is_sent_without_being_asked() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    for mut command in [
        project.pr_command("attach", &[]),
        project.pr_command("check", &[]),
        project.conduct_command(&["pr", "outcome", "--merge=HEAD"]),
    ] {
        run(github.connect(&mut command)).exits(0);
    }
    assert!(github.state().requests.is_empty());
}

#[test]
fn with_a_read_only_token_or_none_the_summary_and_exit_status_tell() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::attached(&sandbox);
    github.state().token = Token::ReadOnly;
    let mut check = check(&project, &github, &[]);
    check.env("GITHUB_STEP_SUMMARY", sandbox.path("summary"));
    assert_contains(&run(&mut check).exits(0).stderr, "read-only");
    project.commit(BUNDLE, "{}", "Break it");
    run(&mut check).exits(1);
    run(check.env("GITHUB_TOKEN", "")).exits(1);

    let summary = fs::read_to_string(sandbox.path("summary")).unwrap();
    assert_eq!(summary.matches("success:").count(), 1);
    assert_eq!(summary.matches("failure:").count(), 2);
}

#[test]
fn a_refusal_is_an_error_that_comes_after_the_result_and_hides_the_token() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::attached(&sandbox);
    let refusal = Reply::error(422, "No commit found\u{1b}[2J");
    github.state().faults.push_back(Some(refusal));
    let outcome = run(&mut check(&project, &github, &[])).exits(2);
    assert!(outcome.last_line().starts_with("success"));
    assert_contains(&outcome.stderr, r"No commit found\u001b[2J");

    let outcome = run(check(&project, &github, &[]).env("GITHUB_TOKEN", "wrong-token")).exits(2);
    assert_contains(&outcome.stderr, "401");
    assert!(!outcome.stderr.contains("wrong-token"));
}

// Rules: PR-SUMMARY
#[test]
fn outside_text_stays_text() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::new(&sandbox);
    project.report("chat", [act("block", "__www.example.com__")]);
    project.record("chat", &project.commit("a", "a", "` @all <img src=x> #1"));
    project.attach(&[]).exits(0);
    run(&mut check(&project, &github, &[])).exits(0);

    let summary = last_summary(&github);
    let outside_code: String = summary.split('`').step_by(2).collect();
    for text in ["www.example.com", "@all", "<img", "#1"] {
        assert!(
            summary.contains(text) && !outside_code.contains(text),
            "{text}"
        );
    }
}

// Rules: PR-SUMMARY
#[test]
fn an_uncommitted_bundle_rides_in_the_summary_if_it_fits() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    let post = || {
        project.attach(&["--output=../bundle"]).exits(0);
        run(&mut check(&project, &github, &["--bundle=../bundle"])).exits(0);
        last_summary(&github)
    };
    let summary = post();
    let bundle = fs::read_to_string(sandbox.path("bundle")).unwrap();
    assert_contains(&summary, &format!("```json\n{bundle}```\n"));
    assert_contains(&only_comment(&github), "it is in the check's summary");

    project.report("chat", vec![call(); 500]);
    let summary = post();
    assert_contains(&summary, "too large for the check's summary");
    assert!(!summary.contains("```"));
}

#[test]
fn a_long_summary_is_cut_by_bytes_between_lines() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::new(&sandbox);
    for _ in 0..80 {
        project.git(&["commit", "-q", "--allow-empty", "-m", &"🦀".repeat(250)]);
    }
    run(&mut check(&project, &github, &[])).exits(0);
    assert_contains(&last_summary(&github), "🦀`\n\nThe rest does not fit");
}

// Rules: PR-OUTCOME
#[test]
fn the_outcome_is_neutral_on_the_merge_and_joins_the_comment() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::new(&sandbox);
    let merge = merge(&project, Method::Merge, true);
    let mut check = project.conduct_command(&["pr", "check", "--number=7", "--github"]);
    run(github.connect(check.args(["--base=before", "--head=topic"]))).exits(0);
    project.git(&["revert", "--no-edit", "--mainline=1", "HEAD"]);

    let mut outcome = project.conduct_command(&["pr", "outcome", "--github", "--window=30d"]);
    run(github.connect(outcome.args(["--merge", &merge]))).exits(0);
    let posted = github.state().check_runs[1].clone();
    assert_eq!(posted["name"], "Conduct outcome");
    assert_eq!(
        [&posted["head_sha"], &posted["conclusion"]],
        [&merge, "neutral"]
    );
    assert_contains(&only_comment(&github), "1 of 2 commits bound");
    assert_contains(&only_comment(&github), "then reverted");

    run(outcome.arg("--check-name=Afterwards")).exits(0);
    assert_eq!(github.state().check_runs[2]["name"], "Afterwards");
    github.state().token = Token::ReadOnly;
    run(outcome.env("GITHUB_STEP_SUMMARY", sandbox.path("summary"))).exits(0);
    let summary = fs::read_to_string(sandbox.path("summary")).unwrap();
    assert_contains(&summary, "then reverted");
}

#[test]
fn github_tells_where_a_rebase_without_a_bundle_began() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::new(&sandbox);
    let merge = merge(&project, Method::Rebase, false);
    github.state().pulls.push(merged_pull(7, &merge, 1));
    for commit in ["topic~", "topic"] {
        let field = |format| project.git(&["log", "-1", format, commit]);
        let author = json!({ "date": field("--format=%aI") });
        let commit = json!({ "commit": { "author": author, "message": field("--format=%B") } });
        github.state().pull_commits.push(commit);
    }
    let mut outcome = project.conduct_command(&["pr", "outcome", "--github", "--merge", &merge]);
    github.connect(&mut outcome);

    project.git(&["revert", "--no-edit", "before"]);
    assert_contains(&run(&mut outcome).exits(0).stdout, "still inside");
    project.git(&["revert", "--no-edit", &format!("{merge}~")]);
    assert_contains(&run(&mut outcome).exits(0).stdout, "reverted in part");
}
