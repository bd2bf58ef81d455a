//! `conduct audit --json` on a million checkpoints, against the work that any audit must do.
//!
//! The repository holds 1,000 versions of a 1,000-package `package-lock.json`, packed as `git gc`
//! leaves them, and every version has checkpoints. Of the 20,000 advisories, each in its own file,
//! one in ten names a locked package, and a few of those match some versions.
//!
//! The floor, on one thread: read those blobs from `git cat-file`, parse each lockfile and each
//! advisory once with our parsers, and scan the checkpoint table. It hashes, matches and reports
//! nothing, and does not search the history. Each figure is the median of five alternating runs.
#![allow(clippy::unwrap_used)]

use std::fmt::Write as _;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufWriter, Write as _};
use std::path::{Path, PathBuf};
use std::process::Command;

use conduct_audit::Advisory;
use conduct_audit::lockfile::Format;
use conduct_events::{Call, Conversation, Event, EventId, EventKind, Tokens};
use conduct_git::Repository;
use conduct_ledger::Ledger;
use conduct_substrate::{Fingerprint, LockfileHash};
use conduct_test_support::bench::{self, Table, Target};
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::{Value, json};

const CHECKPOINTS: usize = 1_000_000;
const CHECKPOINTS_PER_CONVERSATION: usize = 70;
const VERSIONS: usize = 1000;
const PACKAGES: usize = 1000;
const ADVISORIES: usize = 20_000;
const RUNS: usize = 5;

fn main() {
    let binary = bench::conduct_binary();
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let hashes = write_history(&sandbox, &repo);
    let advisories = write_advisories(&sandbox);
    let ledger = sandbox.home("conduct/ledger.db");
    write_ledger(&ledger, &hashes);

    let repository = Repository::discover(repo.dir()).unwrap();
    let versions = repository.file_versions(|_| true).unwrap();
    let blobs: Vec<_> = versions.into_iter().rev().map(|file| file.blob).collect();
    let floor = || {
        let parse = |_, bytes: Option<Vec<u8>>| {
            black_box(Format::Npm.parse(str::from_utf8(&bytes.unwrap()).unwrap())).unwrap();
        };
        repository.read_blobs(&blobs, u64::MAX, parse).unwrap();
        for path in &advisories {
            black_box(Advisory::parse(&fs::read_to_string(path).unwrap())).unwrap();
        }
        let ledger = Ledger::open(&ledger).unwrap();
        let inventory = ledger.inventory().unwrap();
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
    let mut table = Table::default();
    table.against_floor(
        "Audit a million checkpoints",
        ours,
        floor,
        Target::AtMost(2.0),
    );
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
    table.print();
}

/// Every checkpoint is accounted for, and some but not all are affected.
fn check(audit: &mut Command) {
    let report: Value = serde_json::from_str(&run(audit).exits(1).stdout).unwrap();
    let count = |group: &str| report["summary"][group].as_u64().unwrap();
    assert_eq!(count("affected") + count("no_match"), CHECKPOINTS as u64);
    assert!(count("affected") > 100_000 && count("no_match") > 100_000);
}

/// Each version upgrades ten packages. Gives the hashes, oldest first.
fn write_history(sandbox: &Sandbox, repo: &Repo) -> Vec<LockfileHash> {
    let path = sandbox.path("history");
    let mut stream = BufWriter::new(File::create(&path).unwrap());
    let mut entries: Vec<_> = (0..PACKAGES).map(|package| entry(package, 0)).collect();
    let mut hashes = Vec::new();
    for version in 0..VERSIONS {
        for package in (version % 100..PACKAGES).step_by(100) {
            entries[package] = entry(package, version / 100 + 1);
        }
        let packages = entries.join(",\n");
        let text =
            format!("{{\n  \"lockfileVersion\": 3,\n  \"packages\": {{\n{packages}\n  }}\n}}\n");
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

fn entry(package: usize, minor: usize) -> String {
    let (name, version) = (format!("package-{package}"), format!("1.{minor}.0"));
    let integrity = LockfileHash::of(format!("{name}@{version}")).to_string();
    let entry = json!({
        "version": version,
        "resolved": format!("https://registry.example/{name}/-/{name}-{version}.tgz"),
        "integrity": format!("sha512-{integrity}{}==", &integrity[..22]),
        "license": "MIT",
        "dependencies": {format!("package-{}", package / 2): "^1.0.0"},
        "engines": {"node": ">=18"},
    });
    let mut text = String::new();
    for line in format!("\"node_modules/{name}\": {entry:#}").lines() {
        writeln!(text, "    {line}").unwrap();
    }
    text.trim_end().to_owned()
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

fn write_ledger(path: &Path, hashes: &[LockfileHash]) {
    let models = ["claude-sonnet-4-6", "claude-opus-4-6", "claude-haiku-4-5"];
    let mut ledger = Ledger::open(path).unwrap();
    let mut events = Vec::new();
    for number in 0..CHECKPOINTS {
        let substrate = Fingerprint {
            provider: "anthropic".parse().unwrap(),
            model: models[number % models.len()].parse().unwrap(),
            sdk: "@anthropic-ai/sdk@0.65.0".parse().ok(),
            lockfile_hash: Some(hashes[number * VERSIONS / CHECKPOINTS]),
        };
        let second = 1_750_000_000 + i64::try_from(number).unwrap() * 4;
        let event = Event {
            conversation: Conversation::new(&(number / CHECKPOINTS_PER_CONVERSATION).to_string()),
            id: EventId::global(&number.to_string()),
            at: jiff::Timestamp::from_second(second).unwrap(),
            kind: EventKind::Call(Call::new(substrate, Tokens::Unknown)),
        };
        events.push(event);
    }
    ledger.store(&events).unwrap();
}
