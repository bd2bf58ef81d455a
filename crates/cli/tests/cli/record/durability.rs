//! Recordings that are killed, and that run at once.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Instant;

use conduct_ledger::Ledger;
use conduct_test_support::Sandbox;
use conduct_test_support::agent_logs::ClaudeLog;
use serde_json::{Value, json};

use super::{assert_whole_chains, logged, record, statements};
use crate::command;

fn start(sandbox: &Sandbox, logs: &str, output: &str) -> Child {
    let mut command = command(sandbox);
    command.args(["record", logs]).stderr(Stdio::null());
    let output = File::create(sandbox.path(output)).unwrap();
    command.stdout(output).spawn().unwrap()
}

/// The statements in a file, if a whole bundle reached it.
fn handed_out(sandbox: &Sandbox, output: &str) -> Option<Vec<Value>> {
    let text = fs::read_to_string(sandbox.path(output)).unwrap();
    serde_json::from_value(text.parse::<Value>().ok()?["statements"].take()).ok()
}

/// Each lineage's builds are one unbroken chain, and every build that was handed out is in one.
fn assert_chains_hold(sandbox: &Sandbox, handed_out: &[Value]) {
    let ledger = Ledger::open(sandbox.home("conduct/ledger.db")).unwrap();
    let mut kept = Vec::<Value>::new();
    for lineage in ledger.lineages().unwrap() {
        let mut previous = Value::Null;
        for build in ledger.builds(&lineage.key).unwrap() {
            let statement: Value = build.json().parse().unwrap();
            assert_eq!(statement["previous_digest"], previous);
            previous = json!(build.digest());
            kept.push(statement);
        }
    }
    assert!(handed_out.iter().all(|build| kept.contains(build)));
    assert_whole_chains(sandbox, &kept);
}

/// Adds two calls to each log in the folder `logs`.
fn grow(sandbox: &Sandbox, logs: &mut [ClaudeLog]) {
    fs::create_dir_all(sandbox.path("logs")).unwrap();
    for log in logs {
        let path = sandbox.path(format!("logs/{}.jsonl", log.session));
        let mut file = File::options()
            .create(true)
            .append(true)
            .open(path)
            .unwrap();
        file.write_all(log.work(2).take().as_bytes()).unwrap();
    }
}

/// Kills `rounds` recordings of growing logs, each at a random point of the time that one takes.
fn kill_recordings(seed: u64, rounds: u64) {
    let mut logs: Vec<_> = (0..4).map(ClaudeLog::new).collect();
    let rehearsal = Sandbox::new();
    grow(&rehearsal, &mut logs);
    let began = Instant::now();
    record(&rehearsal, &["logs"]).exits(0);
    let usual = began.elapsed();

    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
    let mut printed = Vec::new();
    for _ in 0..rounds {
        grow(&sandbox, &mut logs);
        let mut child = start(&sandbox, "logs", "out.json");
        thread::sleep(usual.mul_f64(1.2 * random.f64()));
        child.kill().unwrap();
        // It may have finished first, but it never fails on what the last one left.
        assert!(matches!(child.wait().unwrap().code(), None | Some(0)));
        printed.extend(handed_out(&sandbox, "out.json").unwrap_or_default());
        let calls: Vec<_> = logged(&sandbox)
            .iter()
            .map(|it| it["calls"].clone())
            .collect();
        assert!(
            calls.is_empty() || calls == vec![calls[0].clone(); 4],
            "half stored"
        );
    }

    let last = statements(&sandbox, &record(&sandbox, &["logs"]).exits(0));
    assert_eq!(last.len(), 4);
    assert!(last.iter().all(|it| it["cost"]["row_count"] == 2 * rounds));
    printed.extend(last);
    assert_chains_hold(&sandbox, &printed);
}

#[test]
fn killed_recordings_lose_nothing_and_break_no_chain() {
    kill_recordings(1, 20);
}

#[test]
fn a_first_use_that_is_killed_leaves_a_usable_home() {
    (2..7).for_each(|seed| kill_recordings(seed, 1));
}

#[test]
fn eight_first_uses_at_once_share_one_key_and_fork_no_chain() {
    let (sandbox, mut shared) = (Sandbox::new(), ClaudeLog::new(100));
    let mut so_far = String::new();
    for seed in 0..8 {
        // Each sees the shared conversation at another length, and a side agent of its own.
        so_far += &shared.work(2).take();
        sandbox.write(format!("{seed}/shared.jsonl"), &so_far);
        let mut side = ClaudeLog::new(seed);
        side.session.clone_from(&shared.session);
        sandbox.write(format!("{seed}/side.jsonl"), side.work(3).take());
    }
    let output = |seed: u8| format!("{seed}.json");
    let start = |seed: u8| (seed, start(&sandbox, &seed.to_string(), &output(seed)));
    let mut printed = Vec::new();
    for (seed, mut child) in (0..8).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
        printed.extend(handed_out(&sandbox, &output(seed)).unwrap());
    }

    assert_eq!(printed.len(), 8);
    assert!(
        printed
            .iter()
            .all(|it| it["signing_key_id"] == printed[0]["signing_key_id"])
    );
    assert_chains_hold(&sandbox, &printed);
    let [row] = &logged(&sandbox)[..] else {
        panic!("one conversation")
    };
    assert_eq!((&row["calls"], &row["current"]), (&json!(40), &json!(true)));
}
