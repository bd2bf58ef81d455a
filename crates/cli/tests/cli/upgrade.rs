//! What was done with release 0.1.0 goes on working.

use std::{env, fs};

use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use conduct_test_support::{Sandbox, repository, run};
use serde_json::Value;

use crate::{conduct, manual, pages};

const RELEASE: &str = "5806ca0";

/// The commands on a page of that release's manual.
fn released_commands(page: &str) -> String {
    let mut git = Sandbox::new().command("git");
    git.current_dir(repository(""))
        .args(["-c", "safe.directory=*", "show"]);
    let text = run(git.arg(format!("{RELEASE}:{page}"))).exits(0).stdout;
    let script = manual::blocks_in(&text, "sh").concat();
    let script = script.replace("cargo run --release -p conduct-cli --", "conduct");
    let lines = script.lines().filter(|line| !line.starts_with("cargo "));
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
#[ignore = "needs this repository's history, jq and openssl"]
fn the_released_manuals_commands_still_work() {
    for page in [
        "README.md",
        "docs/verifying.md",
        "docs/recording.md",
        "docs/events.md",
        "docs/keys.md",
        "docs/signing.md",
        "docs/substrate.md",
        "docs/incident.md",
    ] {
        let sandbox = pages::with_examples();
        sandbox.write("package-lock.json", "{}");
        let user = "[user]\nname = Dev\nemail = dev@example.com\n";
        sandbox.write(sandbox.home(".gitconfig"), user);
        let script = released_commands(page);
        assert!(script.contains("conduct "), "{page}");
        let outcome = run(&mut manual::shell(&sandbox, &script));
        assert_eq!(outcome.code, 0, "{page}: {}", outcome.stderr);
    }
}

#[test]
#[ignore = "needs CONDUCT_RELEASED"]
fn a_released_home_keeps_its_keys_and_goes_on_with_its_chains() {
    let sandbox = Sandbox::new();
    let released = |args: &[&str]| {
        let program = env::var_os("CONDUCT_RELEASED").expect("CONDUCT_RELEASED");
        run(sandbox.command(program).args(args)).exits(0).stdout
    };
    let statements = |bundle: &str| bundle.parse::<Value>().unwrap()["statements"].take();
    let (mut claude, mut codex) = (ClaudeLog::new(1), CodexLog::new(2, "/work"));
    let mut logs = [
        claude.person().refusal("Edit").take(),
        codex.person().work(3).take(),
    ];
    let mut write = |calls| {
        logs[0] += &claude.work(calls).take();
        logs[1] += &codex.work(calls).take();
        sandbox.write("logs/a.jsonl", &logs[0]);
        sandbox.write("logs/b.jsonl", &logs[1]);
    };
    write(1);
    released(&["record", "logs"]);
    released(&["key", "rotate"]);
    write(1);
    let before = released(&["record", "logs"]);
    fs::write(sandbox.path("keys.json"), released(&["key", "jwks"])).unwrap();

    assert_eq!(
        conduct(&sandbox, &["record", "logs"]).exits(0).stdout,
        before
    );
    write(2);
    let after = conduct(&sandbox, &["record", "logs"]).exits(0).stdout;
    let builds = [statements(&before), statements(&after)].map(|it| it.as_array().unwrap().clone());
    let rows = |build: &Value| build["cost"]["row_count"].as_u64().unwrap();
    for (old, new) in builds[0].iter().zip(&builds[1]) {
        assert_eq!((rows(new), &new["org_id"]), (rows(old) + 2, &old["org_id"]));
    }
    let bundle = serde_json::json!({ "typ": "AAP-RecordBundle/v1", "statements": builds.concat() });
    sandbox.write("bundle.json", bundle.to_string());
    let verdict = released(&["verify", "bundle.json", "--jwks", "keys.json", "--quiet"]);
    assert!(!verdict.contains("checkpoints"), "{verdict}");
}
