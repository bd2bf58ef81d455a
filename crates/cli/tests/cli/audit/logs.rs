//! Which checkouts and calls an agent's log leads the audit to.

use std::fs;
use std::io::Write;
use std::thread::sleep;
use std::time::Duration;

use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::{Repo, Sandbox, run};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::checkouts::{ASK, cause};
use super::world::{World, lock, tick};
use super::{BAD, audit, lockfile, report};

fn log_in(world: &World) -> ClaudeLog {
    let mut log = ClaudeLog::new(1);
    log.cwd = world.top().to_str().unwrap().into();
    log
}

fn save(sandbox: &Sandbox, log: &mut ClaudeLog) {
    let path = sandbox.home(format!(".claude/projects/repo/{}.jsonl", log.session));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let file = fs::File::options().create(true).append(true).open(path);
    let text = log.take();
    file.unwrap().write_all(text.as_bytes()).unwrap();
    // The log's clock runs ahead with each line.
    let last: Value = serde_json::from_str(text.lines().last().unwrap()).unwrap();
    let end: Timestamp = last["timestamp"].as_str().unwrap().parse().unwrap();
    sleep(
        end.duration_since(Timestamp::now())
            .try_into()
            .unwrap_or_default(),
    );
    tick();
}

fn record(world: &World) {
    run(world
        .repo
        .command(env!("CARGO_BIN_EXE_conduct"))
        .arg("record"))
    .exits(0);
}

/// Records one use of a tool, made now.
fn record_tool(sandbox: &Sandbox, world: &World, command: &str, has_failed: bool) {
    tick();
    let mut log = log_in(world);
    let input = json!({"command": command}).to_string();
    let id = log.at(Timestamp::now()).tool_use("Bash", &input);
    let output = if has_failed { "Exit code 1" } else { "" };
    save(sandbox, log.tool_result(&id, output, has_failed));
    record(world);
}

#[test]
fn calls_that_are_only_in_a_log_are_unknown_until_they_are_recorded() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    world.call("a", &world.top());
    world.record("a");
    let mut log = log_in(&world);
    save(
        &sandbox,
        log.at(Timestamp::now() - Duration::from_hours(1)).work(3),
    );

    let gap = &report(&sandbox, ASK, [0, 1, 3])["gaps"][0];
    assert_eq!(gap["cause"], "not_recorded");
    assert!(audit(&sandbox, ASK).stderr.contains("run `conduct record`"));
    record(&world);
    assert_eq!(report(&sandbox, ASK, [0, 1, 3])["gaps"], json!([]));

    // The ledger has this conversation, so its new calls matter wherever the audit is run.
    save(&sandbox, log.work(2));
    Repo::init(&sandbox, "other");
    let found = report(&sandbox, &["--package", BAD, "--repo", "other"], [0, 0, 6]);
    assert_eq!(found["gaps"][0]["cause"], "not_recorded");
}

#[test]
fn a_checkout_that_a_command_goes_into_counts() {
    for command in [
        "cd ../other && npm test",
        "(pushd '../other/src'; npm test)",
        "make -C ~/../work/other test",
        "cd .. && cd other && npm test",
        "(cd web); cd ../other",
        "cd -P -- ../other>/dev/null",
        r"cd ../a\ link",
        r#"bash -ec "cd ../other && npm test""#,
        "npm --prefix ../other ci",
        "cd .. && cargo test --manifest-path=other/package-lock.json",
        "cd ../plain/src && npm ci",
    ] {
        let sandbox = Sandbox::new();
        let (world, other) = (
            World::new(&sandbox, &["web"]),
            Repo::init(&sandbox, "other"),
        );
        other.write("src/index.js", "");
        other.write("package-lock.json", lockfile("5.6.1"));
        std::os::unix::fs::symlink("other", sandbox.path("a link")).unwrap();
        sandbox.write("plain/src/index.js", "");
        sandbox.write("plain/package-lock.json", lockfile("5.6.1"));
        record_tool(&sandbox, &world, command, false);
        let said = audit(&sandbox, &[ASK, &["--repo", "other"]].concat());
        assert!(said.stdout.contains("was in its checkout"), "{command}");
        said.exits(1);
    }
}

#[test]
fn a_folder_that_a_command_went_into_and_that_is_gone_is_unknown() {
    for (command, has_failed) in [
        ("cd ../side && npm test", false),
        ("git status\ncd .worktrees/side; npm test", false),
        ("git worktree add ../side; cd ../side && npm test", true),
    ] {
        let sandbox = Sandbox::new();
        record_tool(&sandbox, &World::new(&sandbox, &["."]), command, has_failed);
        assert_eq!(cause(&sandbox, ASK, 1), "checkout_gone", "{command}");
    }
}

#[test]
fn what_only_looks_like_a_move_to_another_checkout_is_no_doubt() {
    for (command, has_failed) in [
        ("grep -C 3 word README", false),
        ("cd nowhere && npm test", true),
        ("cd repo && npm test", false),
        ("cd .. && ls", false),
        ("cd web && npm test && cd ..", false),
        (r#"cd "$(git rev-parse --show-toplevel)" && cd -"#, false),
        ("git commit -m 'Say to cd first'", false),
        ("cat >README <<EOF\ncd my-project\nEOF", false),
    ] {
        let sandbox = Sandbox::new();
        record_tool(
            &sandbox,
            &World::new(&sandbox, &["web"]),
            command,
            has_failed,
        );
        let said = audit(&sandbox, ASK);
        assert!(!said.stdout.contains("cause"), "{command}: {}", said.stdout);
        said.exits(0);
    }
}

#[test]
fn a_last_command_that_was_still_running_when_it_was_recorded_counts() {
    let sandbox = Sandbox::new();
    let world = World::new(&sandbox, &["."]);
    let mut log = log_in(&world);
    tick();
    let id = log
        .at(Timestamp::now())
        .tool_use("Bash", r#"{"command":"npm update"}"#);
    save(&sandbox, &mut log);
    record(&world);
    lock(&world.top(), "5.6.1");
    tick();
    save(
        &sandbox,
        log.at(Timestamp::now()).tool_result(&id, "", false),
    );
    record(&world);
    report(&sandbox, ASK, [1, 0, 0]);
}
