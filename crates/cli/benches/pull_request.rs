//! `conduct pr` on a long pull request, beside `git log -p | git patch-id` on the same range.
//!
//! The repository has 300 source files of 400 lines, and is packed as after a fetch. Each commit
//! rewrites three stretches of eight lines in each of three files, for a diff of about 12 KB. Ten
//! conversations made the commits, with five model calls before each. `attach` starts without a
//! bundle each time, so it signs and commits. Each figure is the median of five whole runs, or
//! one run for the larger size.
//!
//! `attach` is also measured on the same commits as a person's, with every stretch an edit in a
//! Claude Code log, and an empty ledger. From that is taken the time to record those logs while the
//! repository is out of the way. `CONDUCT_BENCH_COMMITS` sets one size in place of the two.
#![allow(clippy::unwrap_used)]

use std::env;
use std::fmt::Write;
use std::fs::{self, File};
use std::process::Stdio;

use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::bench::{Table, Target, conduct_binary, median, time_once};
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::json;

const FILES: usize = 300;
const LINES: usize = 400;
const START: i64 = 1_767_225_600;

fn main() {
    let binary = conduct_binary();
    let sizes = match env::var("CONDUCT_BENCH_COMMITS") {
        Ok(commits) => vec![(commits.parse().unwrap(), 3)],
        Err(_) => vec![(1000, 5), (10_000, 1)],
    };
    for (commits, runs) in sizes {
        measure(binary.to_str().unwrap(), commits, runs).print();
    }
}

fn measure(binary: &str, commits: usize, runs: usize) -> Table {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let conduct = |args: &[&str]| run(repo.command(binary).args(args)).exits(0).stdout;
    let (history, edits) = history(commits);
    let history = File::open(sandbox.write("history", history)).unwrap();
    run(repo.command("git").arg("fast-import").stdin(history)).exits(0);
    repo.git(&["repack", "-q", "-a", "-d", "-f"]);
    repo.git(&["checkout", "-q", "topic"]);
    let head = repo.head();
    let ids = repo.git(&["rev-list", "--reverse", "main.."]);
    sandbox.write("events", events(&ids));
    conduct(&["record", "--events", "../events"]);
    repo.git(&["checkout", "-q", "main"]);
    conduct(&["key", "jwks", "--merge", ".mnemom/jwks.json"]);
    repo.git(&["add", "."]);
    repo.git(&["commit", "-q", "-m", "Publish keys"]);
    repo.git(&["checkout", "-q", "topic"]);

    let all_bound = format!("{commits} of {commits} commits bound");
    let pr = |command| {
        let shown = conduct(&["pr", command, "--number=1", "--base=main"]);
        assert!(shown.contains(&all_bound));
    };
    let mut samples = [const { Vec::new() }; 4];
    for _ in 0..runs {
        repo.git(&["reset", "-q", "--hard", &head]);
        samples[0].push(time_once(|| log_patch_ids(&repo)));
        samples[1].push(time_once(|| pr("attach")));
        samples[2].push(time_once(|| pr("check")));
        let outcome = ["pr", "outcome", "--merge", &format!("HEAD~{commits}")];
        samples[3].push(time_once(|| conduct(&outcome)));
    }
    let [floor, attach, check, outcome] = samples.map(median);

    write_logs(&sandbox, &repo, &edits);
    let forget = || {
        for file in ["ledger.db", "ledger.db-wal", "ledger.db-shm"] {
            let _ = fs::remove_file(sandbox.home("conduct").join(file));
        }
    };
    let mut samples = [const { Vec::new() }; 2];
    for _ in 0..runs {
        repo.git(&["reset", "-q", "--hard", &head]);
        repo.git(&["reflog", "expire", "--expire=all", "--all"]);
        repo.write(".git/logs/HEAD", reflog(&ids));
        forget();
        samples[0].push(time_once(|| pr("attach")));
        forget();
        fs::rename(repo.dir(), sandbox.path("away")).unwrap();
        let mut record = sandbox.command(binary);
        record.arg("record").arg(sandbox.home(".claude/projects"));
        samples[1].push(time_once(|| run(&mut record).exits(0)));
        fs::rename(sandbox.path("away"), repo.dir()).unwrap();
    }
    let [with_logs, reading] = samples.map(median);
    let of_edits = with_logs.saturating_sub(reading);

    let mut table = Table::default();
    for (work, ours, target) in [
        ("`pr attach`, reported,", attach, Target::AtMost(2.0)),
        ("`pr attach`, from edits,", of_edits, Target::AtMost(2.0)),
        ("The same with reading the logs,", with_logs, Target::None),
        ("`pr check`,", check, Target::AtMost(3.0)),
        ("`pr outcome`, searching", outcome, Target::None),
    ] {
        table.against_floor(&format!("{work} {commits} commits"), ours, floor, target);
    }
    table
}

fn log_patch_ids(repo: &Repo) {
    let mut log = repo.command("git");
    let log = log.args(["log", "-p", "main.."]).stdout(Stdio::piped());
    let mut log = log.spawn().unwrap();
    let patches = log.stdout.take().unwrap();
    run(repo.command("git").arg("patch-id").stdin(patches)).exits(0);
    assert!(log.wait().unwrap().success());
}

/// One stretch of a file, rewritten for the commit with this number.
struct Edit {
    commit: i64,
    path: String,
    /// As in a diff.
    lines: Vec<String>,
}

/// A stream for `git fast-import`, with one commit on `main` and `commits` more on `topic`.
fn history(commits: usize) -> (String, Vec<Edit>) {
    let mut random = fastrand::Rng::with_seed(6);
    let line = |random: &mut fastrand::Rng| {
        let [a, b, c] = [(); 3].map(|()| random.u32(..1_000_000));
        format!("    let value_{a} = compute_{b}(input, &options)? + {c};\n")
    };
    let file = |_| (0..LINES).map(|_| line(&mut random)).collect();
    let mut files: Vec<Vec<String>> = (0..FILES).map(file).collect();

    let (mut stream, mut edits) = (String::new(), Vec::new());
    for (number, time) in (0..=commits).zip(START..) {
        let (branch, changed) = match number {
            0 => ("main", (0..FILES).collect()),
            _ => ("topic", random.choose_multiple(0..FILES, 3)),
        };
        let committer = format!("committer Test <test@example.com> {time} +0000");
        writeln!(
            stream,
            "commit refs/heads/{branch}\n{committer}\ndata 7\nChange"
        )
        .unwrap();
        if number == 1 {
            stream.push_str("from refs/heads/main\n");
        }
        for index in changed {
            let path = format!("src/{}/{index}.rs", index % 15);
            for _ in 0..3 {
                let start = random.usize(..LINES - 8);
                let stretch = &mut files[index][start..start + 8];
                let mut lines: Vec<_> = stretch
                    .iter()
                    .map(|it| format!("-{}", it.trim_end()))
                    .collect();
                stretch.fill_with(|| line(&mut random));
                lines.extend(stretch.iter().map(|it| format!("+{}", it.trim_end())));
                let (commit, path) = (time - START, path.clone());
                edits.extend((number > 0).then_some(Edit {
                    commit,
                    path,
                    lines,
                }));
            }
            let text = files[index].concat();
            writeln!(
                stream,
                "M 100644 inline {path}\ndata {}\n{text}",
                text.len()
            )
            .unwrap();
        }
    }
    (stream, edits)
}

/// Each commit was made a minute after the one before, and after its own edits.
fn minute(commit: i64) -> i64 {
    START + 60 * commit
}

fn reflog(commits: &str) -> String {
    let (mut reflog, mut old) = (String::new(), &*"0".repeat(40));
    for (new, time) in commits.lines().zip((1..).map(minute)) {
        writeln!(
            reflog,
            "{old} {new} Test <test@example.com> {time} +0000\tcommit: Change"
        )
        .unwrap();
        old = new;
    }
    reflog
}

fn write_logs(sandbox: &Sandbox, repo: &Repo, edits: &[Edit]) {
    for seed in 0..10 {
        let mut log = ClaudeLog::new(seed);
        log.cwd = repo.dir().display().to_string();
        let own = edits
            .iter()
            .filter(|edit| edit.commit.unsigned_abs() % 10 == seed);
        for (edit, place) in own.zip((0..9).cycle()) {
            log.at(jiff::Timestamp::from_second(minute(edit.commit) - 50 + 4 * place).unwrap());
            let path = repo.dir().join(&edit.path);
            let input = json!({ "file_path": path, "old_string": "", "new_string": "" });
            let id = log.tool_use("Edit", &input.to_string());
            let content = json!([{ "tool_use_id": id, "type": "tool_result", "content": "Done" }]);
            let result = json!({ "filePath": path, "structuredPatch": [{ "lines": edit.lines }] });
            log.line(&format!(
                r#""type":"user","message":{{"role":"user","content":{content}}},"toolUseResult":{result}"#
            ));
        }
        let file = format!(".claude/projects/repo/{}.jsonl", log.session);
        sandbox.write(sandbox.home(file), log.take());
    }
}

fn events(commits: &str) -> String {
    let usage = json!({ "input": 5000, "output": 1000 });
    let call = json!({ "type": "call", "provider": "anthropic", "model": "claude-sonnet-4-5", "usage": usage });
    let events = commits.lines().enumerate().flat_map(|(number, sha)| {
        let mut events = vec![call.clone(); 5];
        events.push(json!({ "type": "commit", "sha": sha }));
        events.into_iter().map(move |event| (number % 10, event))
    });
    let lines = events
        .zip(START..)
        .map(|((conversation, mut event), time)| {
            event["conversation"] = conversation.to_string().into();
            event["id"] = time.to_string().into();
            event["at"] = jiff::Timestamp::from_second(time)
                .unwrap()
                .to_string()
                .into();
            event.to_string() + "\n"
        });
    lines.collect()
}
