//! `--lockfile` and `--lockfile-hash`.

use std::fs::File;
use std::time::{Duration, SystemTime};

use conduct_record_model::Digest;
use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::{Repo, Sandbox};
use jiff::Timestamp;
use serde_json::json;

use super::{assert_says, logged, record};
use crate::conduct;

const HOUR: Duration = Duration::from_hours(1);

#[test]
fn a_lockfile_marks_only_the_calls_made_since_it_changed_whatever_time_it_was_given() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    let now = Timestamp::now();
    log.at(now - HOUR).work(1).at(now + HOUR).work(2);
    sandbox.write("log.jsonl", log.take());
    let restored = File::options()
        .write(true)
        .open(sandbox.write("uv.lock", "new"));
    restored
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    let plain = "anthropic:claude-opus-4-7:@anthropic-ai/claude-code@2.1.132";
    let with = |text: &str| format!("{plain}:{}", Digest::of(text));

    let marked = record(&sandbox, &["log.jsonl", "--lockfile", "uv.lock"]).exits(0);
    assert_says(&marked, "hash to 2 calls");
    assert!(!marked.stdout.contains(&Digest::of("new").to_string()));
    assert_eq!(
        logged(&sandbox)[0]["substrates"],
        json!([plain, with("new")])
    );

    // A call keeps the hash that it has.
    let old = Digest::of("old").to_string();
    record(
        &sandbox,
        &["--lineage", &log.session, "--lockfile-hash", &old],
    )
    .exits(0);
    let mut both = [with("new"), with("old")];
    both.sort();
    let row = logged(&sandbox).remove(0);
    assert_eq!(
        (&row["substrates"], &row["builds"]),
        (&json!(both), &json!(1))
    );
}

#[test]
fn lockfiles_mark_only_the_calls_of_their_own_worktree() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("web/yarn.lock", "web", "web");
    repo.commit("api/uv.lock", "api", "api");
    repo.git(&["worktree", "add", "-q", "side"]);
    let mut time = Timestamp::now();
    for (folder, calls) in [("web", 1), ("side", 2), ("removed", 4), ("", 8)] {
        time += HOUR;
        log.cwd = repo.dir().join(folder).to_str().unwrap().into();
        log.at(time).person().work(calls);
    }
    sandbox.write("log.jsonl", log.take());
    record(&sandbox, &["log.jsonl"]).exits(0);

    let lockfiles = [
        "--lockfile",
        "repo/web/yarn.lock",
        "--lockfile",
        "repo/api/uv.lock",
    ];
    record(
        &sandbox,
        &[&["--lineage", &log.session], &lockfiles[..]].concat(),
    )
    .exits(0);
    for text in ["web", "api"] {
        let hash = Digest::of(text).to_string();
        let found = conduct(&sandbox, &["audit", "--lockfile-hash", &hash]).exits(1);
        assert_eq!(
            found.last_line(),
            "calls: 9 affected, 6 unknown, 0 no match"
        );
    }
}
