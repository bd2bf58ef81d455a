//! `conduct audit --json` on a million calls, against the work that any audit must do.
//!
//! The repository holds 1,000 versions of a 1,000-package `package-lock.json`, packed as `git gc`
//! leaves them, and every version has calls. Of the 20,000 advisories, each in its own file,
//! one in ten names a locked package, and a few of those match some versions.
//!
//! The floor, on one thread: read those blobs from `git cat-file`, parse each lockfile and each
//! advisory once with our parsers, and scan the calls and their observations. It hashes, matches and reports
//! nothing, and does not search the history. Each figure is the median of five alternating runs.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufWriter, Write as _};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use conduct_audit::Advisory;
use conduct_audit::lockfile::{Lockfile, LockfileFormat};
use conduct_events::checkout::{Checkout, Head, Observation, Occasion, SeenLockfile};
use conduct_events::{Call, ConversationId, Event, EventId, EventKind, Tokens};
use conduct_git::{Repository, Tips};
use conduct_ledger::{Ledger, WantedEvidence};
use conduct_record_model::Digest;
use conduct_substrate::{Fingerprint, LockfileHash};
use conduct_test_support::bench::{self, Table, Target};
use conduct_test_support::{Repo, Sandbox, run};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::lockfiles::{self, PACKAGES};

const CALLS: usize = 1_000_000;
const CALLS_PER_CONVERSATION: usize = 70;
const CALLS_PER_TURN: usize = 10;
const VERSIONS: usize = 1000;
const ADVISORIES: usize = 20_000;
const RUNS: usize = 5;

pub fn measure(table: &mut Table) {
    measure_with(
        table,
        "Audit a million calls with hashes of their own",
        false,
    );
}

pub fn measure_observed(table: &mut Table) {
    measure_with(
        table,
        "Audit a million calls in 100,000 observed turns",
        true,
    );
}

fn measure_with(table: &mut Table, work: &str, has_hooks: bool) {
    let binary = bench::conduct_binary();
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let hashes = write_history(&sandbox, &repo);
    let advisories = write_advisories(&sandbox);
    let ledger = sandbox.home("conduct/ledger.db");
    write_ledger(&ledger, &hashes, has_hooks);

    let repository = Repository::discover(repo.dir()).unwrap();
    let history = repository.file_history(Tips::All(&[]), |_| true).unwrap();
    let changes = history.into_iter().rev().flat_map(|it| it.changes);
    let blobs: Vec<_> = changes.filter_map(|it| it.blob).collect();
    let floor = || {
        let parse = |_, bytes: Option<Vec<u8>>| {
            black_box(Lockfile::parse(
                LockfileFormat::Npm,
                str::from_utf8(&bytes.unwrap()).unwrap(),
            ))
            .unwrap();
        };
        repository.read_blobs(&blobs, u64::MAX, parse).unwrap();
        for path in &advisories {
            black_box(Advisory::parse(&fs::read_to_string(path).unwrap())).unwrap();
        }
        let ledger = Ledger::open(&ledger).unwrap();
        let inventory = ledger.inventory().unwrap();
        black_box(ledger.evidence::<Observation>(WantedEvidence::All)).unwrap();
        inventory.scan(|entry| _ = black_box(entry)).unwrap();
    };
    let audit_as = |format| {
        let mut command = sandbox.command(&binary);
        command.args(["audit", "--advisory", "osv", "--repo", "repo", format]);
        command
    };
    let audit = || audit_as("--json");
    check(&mut audit());

    let (mut floors, mut ours, mut one_thread) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..RUNS {
        floors.push(bench::time_once(floor));
        ours.push(bench::time_once(|| run(&mut audit()).exits(1)));
        let mut serial = audit();
        serial.env("RAYON_NUM_THREADS", "1");
        one_thread.push(bench::time_once(|| run(&mut serial).exits(1)));
    }
    let [floor, ours, one_thread] = [floors, ours, one_thread].map(bench::median);
    table.against_floor(work, ours, floor, Target::AtMost(1.3));
    table.against_floor(
        "The same with one worker thread",
        one_thread,
        floor,
        Target::None,
    );
    for format in ["--json", "--csv"] {
        let (code, time, bytes) = bench::time_and_memory(&audit_as(format));
        assert_eq!(code, 1);
        let megabytes = f64::from(u32::try_from(bytes / 1_000_000).unwrap());
        let (work, measured) = (
            format!("Peak memory with {format}"),
            format!("in {time:.1?}"),
        );
        table.row(&work, &measured, megabytes, " MB", Target::AtMost(500.0));
    }
}

/// Every call is accounted for, and some but not all are affected.
fn check(audit: &mut Command) {
    let report: Value = serde_json::from_str(&run(audit).exits(1).stdout).unwrap();
    let count = |group: &str| report["summary"][group].as_u64().unwrap();
    assert_eq!(count("affected") + count("no_match"), CALLS as u64);
    assert!(count("affected") > 100_000 && count("no_match") > 100_000);
}

/// Gives the hashes, oldest first.
fn write_history(sandbox: &Sandbox, repo: &Repo) -> Vec<LockfileHash> {
    let path = sandbox.path("history");
    let mut stream = BufWriter::new(File::create(&path).unwrap());
    let mut hashes = Vec::new();
    for (version, text) in lockfiles::versions().take(VERSIONS).enumerate() {
        let (time, size) = (1_750_000_000 + version * 3600, text.len());
        let commit = format!("commit refs/heads/main\ncommitter A <a@example.com> {time} +0000");
        writeln!(
            stream,
            "{commit}\ndata 0\nM 644 inline package-lock.json\ndata {size}\n{text}"
        )
        .unwrap();
        hashes.push(LockfileHash::of(text));
    }
    stream.flush().unwrap();
    let stream = File::open(&path).unwrap();
    run(repo.command("git").arg("fast-import").stdin(stream)).exits(0);
    fs::remove_file(path).unwrap();
    repo.git(&["reset", "-q", "--hard"]);
    repo.git(&["repack", "-adfq"]);
    hashes
}

fn write_advisories(sandbox: &Sandbox) -> Vec<PathBuf> {
    let advisories = (0..ADVISORIES).map(|number| {
        let name = match number % 10 {
            0 => format!("package-{}", number / 10 % PACKAGES),
            _ => format!("other-{number}"),
        };
        let events = match number % 4010 {
            0 => json!([{"introduced": "1.3.0"}, {"fixed": "1.6.0"}]),
            _ => json!([{"introduced": "0"}, {"fixed": "0.9.1"}, {"introduced": "2.0.0"}]),
        };
        let id = format!("TEST-{number}");
        let advisory = json!({
            "id": id,
            "modified": "2025-09-08T00:00:00Z",
            "details": "What goes wrong, and how to put it right. ".repeat(20),
            "affected": [{
                "package": {"ecosystem": "npm", "name": name},
                "ranges": [{"type": "SEMVER", "events": events}],
            }],
        });
        sandbox.write(format!("osv/{id}.json"), format!("{advisory:#}"))
    });
    advisories.collect()
}

/// With hooks, no call has a hash of its own, and each turn is observed at both ends.
fn write_ledger(path: &Path, hashes: &[LockfileHash], has_hooks: bool) {
    let models = ["claude-sonnet-4-6", "claude-opus-4-6", "claude-haiku-4-5"];
    let time = |number: usize| {
        Timestamp::from_second(1_750_000_000 + i64::try_from(number).unwrap() * 4).unwrap()
    };
    let mut events = Vec::new();
    for number in 0..CALLS {
        let hash = hashes[number * VERSIONS / CALLS];
        let substrate = Fingerprint {
            provider: "anthropic".parse().unwrap(),
            model: models[number % models.len()].parse().unwrap(),
            sdk: "@anthropic-ai/sdk@0.65.0".parse().ok(),
            lockfile_hash: (!has_hooks).then_some(hash),
        };
        let mut kinds = vec![EventKind::Call(Call::new(substrate, Tokens::Unknown))];
        let turn = time(number - number % CALLS_PER_TURN)..=time(number);
        if has_hooks && number % CALLS_PER_TURN == 0 {
            kinds.push(observation(Occasion::TurnStart, &turn, hash));
        } else if has_hooks && (number + 1) % CALLS_PER_TURN == 0 {
            kinds.push(observation(Occasion::TurnEnd, &turn, hash));
        }
        events.extend(kinds.into_iter().map(|kind| Event {
            conversation: ConversationId::new(&(number / CALLS_PER_CONVERSATION).to_string()),
            id: EventId::global(&number.to_string()),
            at: time(number),
            kind,
        }));
    }
    Ledger::open(path).unwrap().store(&events).unwrap();
}

fn observation(
    occasion: Occasion,
    work: &RangeInclusive<Timestamp>,
    hash: LockfileHash,
) -> EventKind {
    let (folder, first, last) = (Digest::of("repo"), *work.start(), *work.end());
    let lockfile = SeenLockfile {
        format: LockfileFormat::Npm,
        hash: Digest::from_bytes(*hash.as_bytes()),
        since: first,
    };
    let head = Head {
        commit: "1".repeat(40).parse().unwrap(),
        from: first,
        until: None,
        order: 1,
        was_replaced: false,
    };
    EventKind::Checkout(Box::new(Observation {
        folder,
        first,
        last,
        tool_ended: None,
        at: last,
        occasion,
        checkout: Some(Checkout {
            id: folder,
            added_at: None,
            heads: vec![head],
            lockfiles: vec![lockfile],
            unlocked: Vec::new(),
            intact_since: first,
            is_whole: true,
        }),
    }))
}
