//! The action's script, run as `action.yml` runs it.
#![cfg(unix)]

use std::process::Command;

use conduct_mock_github::GitHub;
use conduct_test_support::{Sandbox, repository, run};
use serde_json::{Value, json};

use super::github::merged_pull;
use super::outcome::{Method, merge};
use super::{Project, assert_contains};

fn action(project: &Project, github: &GitHub, event_name: &str, event: &Value) -> Command {
    let mut command = project.command("bash");
    (github
        .connect(&mut command)
        .arg(repository("action/run.sh")))
    .env("GITHUB_EVENT_NAME", event_name)
    .env(
        "GITHUB_EVENT_PATH",
        project.sandbox.write("event", event.to_string()),
    )
    .env("INPUT_BINARY", env!("CARGO_BIN_EXE_conduct"))
    .envs(["INPUT_BUNDLE", "INPUT_CHECK_NAME", "INPUT_JWKS"].map(|name| (name, "")))
    .env("INPUT_COMMAND", "check")
    .env("INPUT_FAIL_CLOSED", "false")
    .env("INPUT_WINDOW", "7d");
    command
}

#[test]
#[ignore = "needs bash"]
fn its_inputs_reach_the_check_as_text() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::new(&sandbox);
    let (base, head) = (project.head(), project.agent_commit("a"));
    let pull = json!({ "number": 7, "base": { "sha": base }, "head": { "sha": head } });
    let mut action = action(
        &project,
        &github,
        "pull_request",
        &json!({ "pull_request": pull }),
    );
    run(&mut action).exits(0);
    run(action.env("INPUT_FAIL_CLOSED", "yes")).exits(2);
    run(action.env("INPUT_FAIL_CLOSED", "true")).exits(1);

    run(action.env("INPUT_REQUIRE_AGENT_COMMITS", "yes")).exits(2);
    action.env("INPUT_REQUIRE_AGENT_COMMITS", "true");

    project.attach(&["--output=../the bundle"]).exits(0);
    action.env("INPUT_BUNDLE", "../the bundle");
    run(action.env("INPUT_CHECK_NAME", "$(a) * b")).exits(0);
    assert_eq!(github.state().check_runs[2]["name"], "$(a) * b");
}

#[test]
#[ignore = "needs bash"]
fn it_reports_a_merge_when_it_happens_and_recent_ones_daily() {
    let (sandbox, github) = (Sandbox::new(), GitHub::start());
    let project = Project::new(&sandbox);
    let merge = merge(&project, Method::Squash, true);
    project.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    project.git(&["checkout", "-q", "topic"]);
    let outcome = |name, event| {
        let mut action = action(&project, &github, name, &event);
        run(action.env("INPUT_COMMAND", "outcome")).exits(0)
    };
    let closed = json!({ "pull_request": merged_pull(7, &merge, 0) });
    assert_contains(&outcome("pull_request", closed).stdout, "still inside");

    let mut unmerged = merged_pull(9, &merge, 1);
    unmerged["merged_at"] = Value::Null;
    let rewritten = merged_pull(8, &"1".repeat(40), 2);
    let (recent, old) = (merged_pull(7, &merge, 8), merged_pull(6, &merge, 11));
    github.state().pulls = vec![unmerged, rewritten, recent, old];
    let daily = outcome("schedule", json!({ "schedule": "23 5 * * *" }));
    assert_eq!(daily.stdout, "#7: merged, no revert in 7 days\n");
    assert_contains(&daily.stderr, "#8 is skipped");
    assert_eq!(github.state().check_runs.len(), 2);
    assert!(github.state().comments.is_empty());
}
