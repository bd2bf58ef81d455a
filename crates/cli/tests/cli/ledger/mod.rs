//! The commands on a ledger. Here are `conduct log`, `conduct lists` and `conduct prune`.

mod faults;
#[cfg(unix)]
mod fleet;
mod moving;
#[cfg(unix)]
mod postgresql;
mod upgrade;

use std::fs;

use conduct_events::{ConversationId, Event};
use conduct_keyring::Keyring;
use conduct_ledger::{Build, Ledger};
use conduct_test_support::{Sandbox, run};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::key::key;
use crate::{command, conduct, manual};

fn with_key() -> Sandbox {
    let sandbox = Sandbox::new();
    key(&sandbox, &["new"]);
    sandbox
}

fn open(sandbox: &Sandbox) -> Ledger {
    Ledger::open(sandbox.home("conduct/ledger.db")).unwrap()
}

/// A call on a day of March 2026. `more` is further members, each with a comma after it.
fn call(conversation: &str, id: u32, day: u8, model: &str, more: &str) -> Event {
    let line = format!(
        r#"{{{more} "type": "call", "id": "{id}", "at": "2026-03-{day:02}T10:00:00Z",
            "provider": "anthropic", "model": "{model}"}}"#
    );
    Event::from_json(&line, Some(&ConversationId::new(conversation))).unwrap()
}

/// A call that costs $1.50.
fn priced(conversation: &str, id: u32, day: u8) -> Event {
    let usage = r#""usage": {"input": 1000000, "output": 100000},"#;
    call(conversation, id, day, "claude-haiku-4-5", usage)
}

/// Writes the calls with these ids to an event file, and gives its name.
fn event_file(sandbox: &Sandbox, conversation: &str, ids: std::ops::Range<u32>) -> String {
    let name = format!("events-{ids:?}.jsonl");
    let line = |id: u32| {
        let call = json!({
            "type": "call", "conversation": conversation, "id": id.to_string(),
            "at": "2026-03-02T10:00:00Z", "provider": "anthropic", "model": "claude-haiku-4-5",
            "usage": {"input": 1000, "output": id % 900},
        });
        call.to_string() + "\n"
    };
    sandbox.write(&name, ids.map(line).collect::<String>());
    name
}

/// Stores the events of one conversation, and builds it as if `days_ago`.
fn record(sandbox: &Sandbox, events: &[Event], days_ago: i64) -> Build {
    let signer = Keyring::at(sandbox.home("conduct/keys")).signer().unwrap();
    let mut ledger = open(sandbox);
    let lineage = ledger.store(events).unwrap().lineages.remove(0);
    let then = Timestamp::now() - SignedDuration::from_hours(24 * days_ago);
    ledger.build(&lineage, &signer, then).unwrap().unwrap()
}

fn json_of(sandbox: &Sandbox, args: &[&str]) -> Value {
    serde_json::from_str(&conduct(sandbox, args).exits(0).stdout).unwrap()
}

#[test]
fn with_nothing_recorded_no_ledger_is_made() {
    let sandbox = Sandbox::new();
    let log = conduct(&sandbox, &["log"]).exits(0);
    assert!(log.stdout.is_empty() && log.stderr.contains("conduct record"));
    assert_eq!(json_of(&sandbox, &["log", "--json"]), json!([]));
    conduct(&sandbox, &["prune"]).exits(0);
    conduct(&sandbox, &["lists", "0123abcd", "--output=pages"]).exits(2);
    assert!(!sandbox.home("conduct").exists() && !sandbox.path("pages").exists());
}

#[test]
fn log_shows_the_latest_first_and_which_builds_stand() {
    let sandbox = with_key();
    let signed = record(&sandbox, &[priced("c1", 1, 1), priced("c1", 2, 2)], 0);
    let behind = record(&sandbox, &[priced("c2", 1, 3)], 0);
    let usage = r#""usage": {"input": 1, "output": 1},"#;
    let later = [
        priced("c2", 2, 4),
        call("c2", 3, 4, "m", ""),
        call("c3", 1, 5, "home-made", usage),
    ];
    open(&sandbox).store(&later).unwrap();

    let table = conduct(&sandbox, &["log"]).exits(0).stdout;
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let (signed, behind) = (signed.digest(), behind.digest());
    assert_eq!(
        table.lines().skip(1).map(words).collect::<Vec<_>>(),
        [
            "cid:7c1c97df17c06692 2026-03-05T10:00:00Z 1 no price 0 not signed c3".into(),
            format!(
                "cid:9c0abe51c6e6655d 2026-03-04T10:00:00Z 3 $3.00+? 0 {behind:.12} (behind) c2"
            ),
            format!("cid:d0f631ca1ddba8db 2026-03-02T10:00:00Z 2 $3.00 0 {signed:.12} c1"),
        ]
    );

    let rows = json_of(&sandbox, &["log", "--json"]);
    assert_eq!(rows[0]["model_cost_mmu"], Value::Null);
    let expected = json!({
        "lineage_key": "cid:d0f631ca1ddba8db", "conversation": "c1",
        "first_at": "2026-03-01T10:00:00.000Z", "last_at": "2026-03-02T10:00:00.000Z",
        "calls": 2, "model_cost_mmu": "300000", "substrates": ["anthropic:claude-haiku-4-5"],
        "tokens": {
            "input": 2_000_000, "cache_read": 0, "cache_write_5m": 0, "cache_write_1h": 0,
            "output": 200_000,
        },
        "calls_with_unknown_usage": 0, "acts": 0, "commits": 0,
        "calls_without_price": 0, "agents": [], "owner": null, "imported_from": null,
        "builds": 1, "digest": signed, "current": true,
    });
    assert_eq!(rows[2], expected);
}

#[test]
fn log_adds_calls_up_and_keeps_to_a_range() {
    let sandbox = with_key();
    let usage = r#""usage": {"input": 1, "output": 1}, "agent": "ci","#;
    let events = [
        priced("c1", 1, 1),
        priced("c1", 2, 2),
        priced("c2", 1, 2),
        priced("c3", 1, 9),
        call("c3", 2, 9, "codex-auto-review", usage),
    ];
    open(&sandbox).store(&events).unwrap();
    let lines = |args: &[&str]| {
        let table = conduct(&sandbox, &[&["log"], args].concat())
            .exits(0)
            .stdout;
        let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        table.lines().skip(1).map(words).collect::<Vec<_>>()
    };
    assert_eq!(
        lines(&["--by=day", "--since=2026-03-02"]),
        [
            "2026-03-02 2 2 2200000 $3.00",
            "2026-03-09 1 2 1100002 at least $1.50 (1 call has no price)",
            "total 4 3300002 at least $4.50 (1 call has no price)",
        ]
    );
    assert_eq!(
        lines(&["--by=month", "--until=2026-03-02"])[0],
        "2026-03 2 3 3300000 $4.50"
    );
    assert!(
        lines(&["--until=2026-03-01"])[0].ends_with(" c1")
            && lines(&["--since=2026-04-01"]).is_empty()
    );
    assert!(
        lines(&["--since=2026-03-03"])[0]
            .ends_with("at least $1.50 0 not signed c3 (1 call has no price)")
    );
    let agents = json_of(&sandbox, &["log", "--by=agent", "--json"]);
    assert_eq!(
        (&agents[0]["model_cost_mmu"], &agents[1]["agent"]),
        (&json!("600000"), &json!("ci"))
    );
    conduct(
        &sandbox,
        &["log", "--since=2026-03-02", "--until=2026-03-01"],
    )
    .exits(2);
}

#[test]
fn log_finds_the_conversations_behind_a_commit() {
    let sandbox = with_key();
    let repo = conduct_test_support::Repo::init(&sandbox, "");
    let sha = repo.commit("fix", "fixed", "Fix it");
    repo.commit("other", "by hand", "Do something else");
    let commit = json!({"type": "commit", "conversation": "c1", "sha": sha, "at": Timestamp::now().to_string()});
    sandbox.write("commit.jsonl", commit.to_string());
    open(&sandbox)
        .store(&[priced("c1", 1, 1), priced("c2", 1, 1)])
        .unwrap();
    conduct(&sandbox, &["record", "--events=commit.jsonl"]).exits(0);

    let rows = json_of(&sandbox, &["log", "--json", "--commit=HEAD~1"]);
    assert_eq!(
        (&rows[0]["conversation"], &rows[1]),
        (&json!("c1"), &Value::Null)
    );
    assert_eq!(
        json_of(&sandbox, &["log", "--json", "--commit=HEAD~1", "--by=day"])[0]["calls"],
        1
    );
    assert!(
        conduct(&sandbox, &["log", "--commit=HEAD"])
            .exits(0)
            .stderr
            .contains("no recorded conversation")
    );
    conduct(&sandbox, &["log", "--commit=no-such-branch"]).exits(2);
}

#[test]
fn prune_takes_30_days_unless_told_and_the_next_bundle_is_truncated() {
    let sandbox = with_key();
    for (id, days_ago) in [(1, 31), (2, 29), (3, 10)] {
        record(&sandbox, &[priced("c1", id, 1)], days_ago);
    }
    let prune = |args: &[&str]| conduct(&sandbox, &[&["prune"], args].concat());
    assert_eq!(prune(&[]).exits(0).stdout, "builds removed: 1, kept: 2\n");
    prune(&["--older-than=-1d"]).exits(2);
    assert!(prune(&["--older-than=30"]).exits(2).stderr.contains("30d"));
    assert!(prune(&["--older-than=6m"]).exits(2).stderr.contains("6mo"));
    assert!(
        prune(&["--older-than=6mo"])
            .exits(0)
            .stderr
            .contains("cut-off")
    );
    let all = prune(&["--older-than=0d"]).exits(0);
    assert_eq!(all.stdout, "builds removed: 1, kept: 1\n");

    let next = record(&sandbox, &[priced("c1", 4, 1)], 0);
    sandbox.write("bundle.json", Build::bundle([&next]).unwrap());
    let result = json_of(&sandbox, &["verify", "--json", "bundle.json"]);
    assert!(result["flags"].to_string().contains("lineage truncated"));
    assert_eq!(json_of(&sandbox, &["log", "--json"])[0]["calls"], 4);
}

#[test]
fn the_lists_of_50_000_calls_come_in_pages_that_verify() {
    let sandbox = with_key();
    // Bound citations are long enough to need a second page.
    let (commitment, signature) = ("c".repeat(128), "s".repeat(88));
    let more =
        format!(r#""binding": {{"commitment": "{commitment}", "signature": "{signature}"}},"#);
    let calls = (0..50_000).map(|id| call("long", id, 1, "claude-haiku-4-5", &more));
    let build = record(&sandbox, &calls.collect::<Vec<_>>(), 0);
    assert!(build.json().contains("AAP-ConductRecord/v2"));
    sandbox.write("record.json", build.json());

    let start = format!("{:.12}", build.digest()).to_uppercase();
    let written = conduct(&sandbox, &["lists", &start, "--output=new/pages"]).exits(0);
    let [first, second] = written.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{}", written.stdout);
    };
    assert!(first < second && fs::metadata(sandbox.path(first)).unwrap().len() <= 16 << 20);
    assert_eq!(fs::read_dir(sandbox.path("new/pages")).unwrap().count(), 2);

    let verify = [
        "verify",
        "--json",
        "record.json",
        "--lists",
        first,
        "--lists",
        second,
    ];
    let result = json_of(&sandbox, &verify);
    let checked = result["lists_checked"].as_array().unwrap();
    assert!(checked.len() == 2 && checked.iter().all(|list| list["ok"] == true));
    assert_eq!(result["warnings"], json!([]));
}

#[test]
fn lists_says_why_there_are_none() {
    let sandbox = with_key();
    let v1 = record(&sandbox, &[priced("c1", 1, 1)], 0);
    for (digest, cause) in [
        (&*v1.digest().to_string(), "not a v2"),
        (&"0".repeat(64), "holds no build"),
        ("cid:d0f631ca1ddba8db", "hex digits"),
    ] {
        let failed = conduct(&sandbox, &["lists", digest, "--output=pages"]).exits(2);
        assert!(failed.stderr.contains(cause), "{}", failed.stderr);
    }
    assert!(!sandbox.path("pages").exists());
}

#[test]
fn a_file_that_is_no_ledger_is_named_and_left_alone() {
    let sandbox = with_key();
    let path = sandbox.home("conduct/ledger.db");
    fs::write(&path, "notes of mine").unwrap();
    for command in ["log", "prune"] {
        let failed = conduct(&sandbox, &[command]).exits(2);
        let cause = "ledger.db: the file is not a conduct ledger";
        assert!(failed.stderr.contains(cause), "{}", failed.stderr);
    }
    assert_eq!(fs::read_to_string(path).unwrap(), "notes of mine");
}

#[test]
fn the_manual_checks_the_lists_of_a_long_conversation() {
    let sandbox = with_key();
    let calls = (0..2001).map(|id| call("long", id, 1, "m", ""));
    let build = record(&sandbox, &calls.collect::<Vec<_>>(), 0);
    sandbox.write("bundle.json", Build::bundle([&build]).unwrap());
    let script = manual::blocks("docs/ledger.md", "sh").concat();
    let verified = run(&mut manual::shell(&sandbox, &script)).exits(0);
    assert!(verified.stdout.starts_with("pages/lists-"));
    assert!(verified.last_line().starts_with("valid, with flags"));
}

#[test]
fn recording_again_follows_a_new_org_id_and_a_revoked_key() {
    let sandbox = with_key();
    record(&sandbox, &[priced("c1", 1, 1)], 0);
    let again = |org_id: &str| {
        let mut record = command(&sandbox);
        record.args(["record", "--lineage=c1"]);
        run(record.env("CONDUCT_ORG_ID", org_id))
    };
    let statement = |org_id| {
        let bundle = again(org_id).exits(0).stdout;
        sandbox.write("bundle.json", &bundle);
        conduct(&sandbox, &["verify", "bundle.json"]).exits(0);
        serde_json::from_str::<Value>(&bundle).unwrap()["statements"][0].take()
    };
    assert!(
        again("Ada Lovelace")
            .exits(2)
            .stderr
            .contains("CONDUCT_ORG_ID")
    );
    let named = statement("acme");
    assert_eq!(named["org_id"], "acme");
    assert_eq!(statement(""), named);

    let stolen = named["signing_key_id"].as_str().unwrap();
    let active = key(&sandbox, &["revoke", stolen]);
    assert_eq!(statement("")["signing_key_id"], active);
}
