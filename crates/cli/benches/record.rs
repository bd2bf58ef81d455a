//! Reading and recording generated logs, beside ccusage.
//!
//! The peer is ccusage's native binary, without the Node launcher, on every core and offline. It
//! only adds up tokens and prices. Both must come to the same totals.
#![allow(clippy::unwrap_used, clippy::cast_precision_loss)]

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use conduct_test_support::bench::Target::{self, AtLeast, AtMost};
use conduct_test_support::bench::{
    Table, conduct_binary, median, ratio, time_and_memory, time_once,
};
use conduct_test_support::{Repo, Sandbox, run};
use rayon::prelude::*;
use serde_json::Value;

const PEER: &str = "ccusage@20.0.24";
const ROUNDS: usize = 3;

fn main() {
    let (ccusage, mut table) = (install_ccusage(), Table::default());
    let first_run = |speed| [AtLeast(2.0), AtLeast(speed), AtMost(200.0), AtMost(0.1)];
    let reported = [Target::None; 4];
    for (agent, megabytes, calls_in_a_log, targets) in [
        ("claude", 500, 200, first_run(2.0)),
        ("codex", 500, 200, first_run(1.0)),
        ("claude", 50, 200, reported),
        ("claude", 500, 10, first_run(1.5)),
        ("claude", 500, usize::MAX, reported),
    ] {
        Logs::generate(agent, megabytes, calls_in_a_log).measure(&ccusage, targets, &mut table);
    }
    table.print();
}

fn install_ccusage() -> PathBuf {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(PEER);
    if !dir.join("node_modules").exists() {
        let install = ["install", "--silent", "--ignore-scripts", PEER, "--prefix"];
        run(Command::new("npm").args(install).arg(&dir)).exits(0);
    }
    // The launcher makes the native binary executable.
    let launcher = dir.join("node_modules/.bin/ccusage");
    run(Sandbox::new().command(launcher).arg("--version")).exits(0);
    let mut native = fs::read_dir(dir.join("node_modules/@ccusage")).unwrap();
    native.next().unwrap().unwrap().path().join("bin/ccusage")
}

/// Gives the lines of some more calls.
type Writer = Box<dyn FnMut(usize) -> String>;

/// One agent's logs of one repository, where that agent keeps them.
struct Logs {
    sandbox: Sandbox,
    agent: &'static str,
    name: String,
    files: Vec<PathBuf>,
    last_writer: Writer,
}

impl Logs {
    fn generate(agent: &'static str, megabytes: usize, calls_in_a_log: usize) -> Self {
        let sandbox = Sandbox::new();
        let cwd = Repo::init(&sandbox, "").dir().display().to_string();
        let (mut files, mut bytes, mut calls) = (Vec::new(), 0, 0);
        let last_writer = loop {
            let (file, mut writer) = new_log(agent, files.len() as u64, &cwd);
            let file = sandbox.write(sandbox.home(file), "");
            let mut left = calls_in_a_log;
            while left > 0 && bytes < megabytes * 1_000_000 {
                let step = left.min(200);
                bytes += append(&file, &writer(step));
                (left, calls) = (left - step, calls + step);
            }
            files.push(file);
            if bytes >= megabytes * 1_000_000 {
                break writer;
            }
        };
        // Writing these out must not delay the ledger's own wait for the disk.
        run(&mut sandbox.command("sync")).exits(0);
        let name = format!(
            "{agent}, {megabytes} MB, {calls} calls, logs: {}",
            files.len()
        );
        Self {
            sandbox,
            agent,
            name,
            files,
            last_writer,
        }
    }

    fn measure(mut self, ccusage: &Path, targets: [Target; 4], table: &mut Table) {
        let mut peer = self.sandbox.command(ccusage);
        peer.args([self.agent, "daily", "--offline", "--json"]);
        let mut record = self.sandbox.command(conduct_binary());
        record.arg("record");

        let (mut times, mut memory) = ([const { Vec::new() }; 4], 0);
        for _ in 0..ROUNDS {
            let _ = fs::remove_dir_all(self.sandbox.home("conduct"));
            times[0].push(succeeds(&peer).0);
            times[1].push(time_once(|| self.read()));
            let (time, peak) = succeeds(&record);
            times[2].push(time);
            memory = memory.max(peak);
            append(self.files.last().unwrap(), &(self.last_writer)(5));
            times[3].push(succeeds(&record).0);
        }
        self.assert_same_totals(&mut peer);

        let [peer, reading, first, again] = times.map(median);
        let work = |what| format!("{}: {what}", self.name);
        table.against_peer(&work("reading to events"), reading, peer, targets[0]);
        table.against_peer(&work("first `conduct record`"), first, peer, targets[1]);
        table.row(
            &work("its peak memory"),
            "",
            memory as f64 / 1e6,
            " MB",
            targets[2],
        );
        let (measured, share) = (format!("{again:.1?}"), ratio(again, first));
        table.row(
            &work("again, 5 calls later"),
            &measured,
            share,
            "× the first",
            targets[3],
        );
    }

    fn read(&self) -> Vec<conduct_agent_log::Reading> {
        let read = |file| conduct_agent_log::read(File::open(file).unwrap()).unwrap();
        self.files.par_iter().map(read).collect()
    }

    fn assert_same_totals(&self, peer: &mut Command) {
        let json = |command: &mut Command| run(command).exits(0).stdout.parse::<Value>().unwrap();
        let ours = json(
            self.sandbox
                .command(conduct_binary())
                .args(["log", "--json"]),
        );
        let rows = ours.as_array().unwrap().iter();
        let counts = rows.flat_map(|row| row["tokens"].as_object().unwrap().values());
        let total: u64 = counts.map(|count| count.as_u64().unwrap()).sum();
        assert_eq!(json(peer)["totals"]["totalTokens"], total);
    }
}

fn new_log(agent: &str, seed: u64, cwd: &str) -> (String, Writer) {
    if agent == "claude" {
        let mut log = ClaudeLog::new(seed);
        log.cwd = cwd.into();
        let file = format!(".claude/projects/work/{}.jsonl", log.session);
        (file, Box::new(move |calls| log.work(calls).take()))
    } else {
        let mut log = CodexLog::new(seed, cwd);
        let file = format!(".codex/sessions/2026/05/07/rollout-{}.jsonl", log.session);
        (file, Box::new(move |calls| log.work(calls).take()))
    }
}

fn append(file: &Path, text: &str) -> usize {
    let mut file = File::options().append(true).open(file).unwrap();
    file.write_all(text.as_bytes()).unwrap();
    text.len()
}

fn succeeds(command: &Command) -> (Duration, u64) {
    let (code, time, memory) = time_and_memory(command);
    assert_eq!(code, 0);
    (time, memory)
}
