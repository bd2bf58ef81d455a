//! An incident with real agents: a lockfile goes from good to bad to good, and no option is given.

use conduct_test_support::agents::{Agent, Driver, Step};
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::Value;

use crate::audit::clones::outcomes;
use crate::audit::lockfile;
use crate::init::init;

fn conduct(repo: &Repo, args: &[&str], code: i32) -> String {
    let mut command = repo.command(env!("CARGO_BIN_EXE_conduct"));
    run(command.args(args)).exits(code).stdout
}

fn audit(repo: &Repo, code: i32) -> Value {
    let args = ["audit", "--package", "npm:chalk@5.6.1", "--json"];
    conduct(repo, &args, code).parse().unwrap()
}

/// Gives how many calls the provider served for the first.
fn three_pull_requests(repo: &Repo, driver: &Driver) -> u64 {
    let mut first_calls = None;
    let lock = |version| Step::write("package-lock.json", lockfile(version));
    let changes = [
        Step::write("cart.js", "export {};\n"),
        lock("5.6.1"),
        lock("5.6.2"),
    ];
    for (number, change) in ["1", "2", "3"].into_iter().zip(changes) {
        repo.git(&["switch", "-qc", &format!("change-{number}")]);
        driver.turn(
            repo.dir(),
            [change, Step::shell("git add . && git commit -qm Change")],
        );
        first_calls.get_or_insert(driver.served().len() as u64);
        conduct(repo, &["pr", "attach", "--number", number], 0);
        repo.git(&["switch", "-q", "main"]);
        repo.git(&["merge", "-q", "--squash", &format!("change-{number}")]);
        repo.git(&["commit", "-qm", "Squash"]);
    }
    first_calls.unwrap()
}

with_agents!(hooks_tell_exactly_which_calls_had_the_package: claude_code ClaudeCode, codex Codex);
fn hooks_tell_exactly_which_calls_had_the_package(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let mut driver = Driver::new(agent, &sandbox);
    init(&sandbox, &repo, &[]).exits(0);
    if agent == Agent::Codex {
        // This stands for its user's `/hooks`.
        driver.args(["--dangerously-bypass-hook-trust"]);
    }
    repo.git(&["add", "."]);
    repo.commit("package-lock.json", lockfile("5.6.0"), "Start");
    let first_calls = three_pull_requests(&repo, &driver);

    let found = audit(&repo, 1);
    assert_eq!(
        outcomes(&found),
        ["no_match", "affected", "affected"],
        "{found:#}"
    );
    assert_eq!(found["summary"]["unknown"], 0, "{found:#}");
    // The first pull request is cleared, so no call of its conversation is among these.
    let all = found["substrates"].as_array().unwrap().iter();
    let affected = all
        .filter_map(|it| it["conversations"].as_array())
        .flatten();
    let of_others = |it: &Value| it["pull_requests"][0]["number"] != 1;
    let calls = affected
        .filter(|it| of_others(it))
        .filter_map(|it| it["checkpoints"].as_u64());
    assert_eq!(found["summary"]["affected"], calls.sum::<u64>());
    let cleared = found["summary"]["no_match"].as_u64().unwrap();
    assert!((1..=first_calls).contains(&cleared), "{found:#}");
}

with_agents!(without_hooks_or_a_ledger_nothing_that_had_it_is_cleared: claude_code ClaudeCode, codex Codex);
fn without_hooks_or_a_ledger_nothing_that_had_it_is_cleared(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("package-lock.json", lockfile("5.6.0"), "Start");
    conduct(&repo, &["key", "new"], 0);
    three_pull_requests(&repo, &Driver::new(agent, &sandbox));
    let found = audit(&repo, 1);
    assert_eq!(outcomes(&found)[..2], ["no_match", "affected"], "{found:#}");
    assert_ne!(outcomes(&found)[2], "no_match");

    let elsewhere = Sandbox::new();
    let path = elsewhere.path("clone");
    repo.git(&[
        "clone",
        "-q",
        "--no-local",
        "--single-branch",
        ".",
        path.to_str().unwrap(),
    ]);
    let found = audit(&Repo::at(&elsewhere, "clone"), 1);
    assert_eq!(
        outcomes(&found),
        ["history_only", "affected", "base_matches"]
    );
}
