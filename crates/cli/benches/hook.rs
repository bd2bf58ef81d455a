//! How long `conduct hook` keeps an agent waiting at the end of a turn of five calls.
//!
//! The arguments are the calls in the large ledger and the megabytes of the long log.
#![allow(clippy::unwrap_used)]

use std::env;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use conduct_test_support::bench::Target::AtMost;
use conduct_test_support::bench::{Table, conduct_binary, median, ratio, time_once};
use conduct_test_support::{Repo, Sandbox, run};
use jiff::Timestamp;
use serde_json::{Value, json};

const ROUNDS: usize = 41;
const CALLS_IN_A_TURN: usize = 5;
const FILES: usize = 2000;
/// The hook reads the last few commits again, and the first, with every file, is not a usual one.
const EARLIER_COMMITS: usize = 30;
const COMMIT: &str = "git commit -am Change";

fn main() {
    let mut sizes = env::args().filter_map(|argument| argument.parse().ok());
    let (calls, megabytes) = (
        sizes.next().unwrap_or(1_000_000),
        sizes.next().unwrap_or(100),
    );
    let mut table = Table::default();
    for agent in ["claude-code", "codex"] {
        let mut cases = [
            ("a new ledger".to_owned(), Conversation::new(agent, 0, 0)),
            (
                format!("{calls} calls in the ledger"),
                Conversation::new(agent, calls, 0),
            ),
            (
                format!("{megabytes} MB of log behind it"),
                Conversation::new(agent, 0, megabytes),
            ),
            (
                "a turn that commits".to_owned(),
                Conversation::new(agent, 0, 0).committing(),
            ),
        ];
        // The cases take turns, so that a slow moment falls on all of them.
        let rounds: Vec<_> = (0..ROUNDS)
            .map(|_| cases.each_mut().map(|(_, it)| it.turn()))
            .collect();
        let time_of = |case: usize| median(rounds.iter().map(|round| round[case]).collect());
        for (index, (case, conversation)) in cases.iter().enumerate() {
            conversation.assert_all_is_stored();
            let (time, work) = (time_of(index), format!("Hook, {agent}, {case}"));
            let measured = format!("{:.2}× the first", ratio(time, time_of(0)));
            table.row(
                &work,
                &measured,
                time.as_secs_f64() * 1e3,
                " ms",
                AtMost(30.0),
            );
        }
    }
    table.print();
}

/// A conversation in a repository that is set up.
struct Conversation {
    sandbox: Sandbox,
    agent: &'static str,
    log: PathBuf,
    lines: Lines,
    calls: usize,
    commits: bool,
}

/// The next lines of a log: so many calls, then one that commits, just now, if its output is given.
type Lines = Box<dyn FnMut(usize, Option<&str>) -> String>;

impl Conversation {
    fn new(agent: &'static str, other_calls: usize, megabytes: usize) -> Self {
        let sandbox = Sandbox::new();
        let repo = Repo::init(&sandbox, "");
        for file in 0..FILES {
            repo.write(&format!("src/{}/{file}.js", file / 20), file.to_string());
        }
        repo.write(
            "package-lock.json",
            r#"{"lockfileVersion": 3, "packages": {}}"#,
        );
        repo.git(&["add", "."]);
        repo.git(&["commit", "-qm", "Start"]);
        let folder = repo.dir().display().to_string();
        let (session, log, lines): (_, _, Lines) = if agent == "codex" {
            let mut log = CodexLog::new(1, &folder);
            let name = format!(".codex/sessions/rollout-{}.jsonl", log.session);
            (
                log.session.clone(),
                name,
                Box::new(move |calls, commit| {
                    if commit.is_some() {
                        log.at(Timestamp::now());
                    }
                    log.work(calls);
                    if let Some(output) = commit {
                        log.shell(COMMIT, &format!("Exit code: 0\nOutput:\n{output}"));
                    }
                    log.take()
                }),
            )
        } else {
            let mut log = ClaudeLog::new(1);
            log.cwd.clone_from(&folder);
            let name = format!(".claude/projects/work/{}.jsonl", log.session);
            (
                log.session.clone(),
                name,
                Box::new(move |calls, commit| {
                    if commit.is_some() {
                        log.at(Timestamp::now());
                    }
                    log.work(calls);
                    if let Some(output) = commit {
                        log.shell(COMMIT, output);
                    }
                    log.take()
                }),
            )
        };
        let log = sandbox.write(sandbox.home(log), "");
        let notice = json!({
            "hook_event_name": "Stop", "session_id": session, "cwd": folder, "transcript_path": log,
        });
        fs::write(sandbox.home("notice.json"), notice.to_string()).unwrap();

        let mut this = Self {
            sandbox,
            agent,
            log,
            lines,
            calls: 0,
            commits: false,
        };
        run(this.conduct().args(["init", "--agent", agent])).exits(0);
        this.fill_ledger(other_calls);
        while this.log.metadata().unwrap().len() < megabytes as u64 * 1_000_000 {
            this.append(200, None);
        }
        this.append(CALLS_IN_A_TURN, None);
        run(this.hook().arg("--child")).exits(0);
        this
    }

    fn committing(self) -> Self {
        for number in 0..EARLIER_COMMITS {
            self.commit(&format!("earlier({number});\n"));
        }
        Self {
            commits: true,
            ..self
        }
    }

    /// What git prints when it commits a change to one file.
    fn commit(&self, text: &str) -> String {
        let repo = Repo::at(&self.sandbox, "");
        repo.write("src/0/0.js", text);
        repo.git(&["commit", "-am", "Change"])
    }

    fn fill_ledger(&mut self, calls: usize) {
        if calls == 0 {
            return;
        }
        let events = self.sandbox.home("events.jsonl");
        let mut file = BufWriter::new(File::create(&events).unwrap());
        for call in 0..calls {
            let event = json!({
                "type": "call", "conversation": format!("other-{}", call / 200),
                "id": call.to_string(), "at": "2026-05-12T09:30:04Z",
                "provider": "anthropic", "model": "claude-opus-4-7",
                "usage": {"input": call % 5000, "output": 300},
            });
            writeln!(file, "{event}").unwrap();
        }
        file.flush().unwrap();
        let mut record = self.conduct();
        record.args(["record", "--quiet", "--events"]).arg(&events);
        run(record.stdout(Stdio::null())).exits(0);
        fs::remove_file(events).unwrap();
        self.calls += calls;
    }

    fn append(&mut self, calls: usize, commit: Option<&str>) {
        let mut file = File::options().append(true).open(&self.log).unwrap();
        let lines = (self.lines)(calls - usize::from(commit.is_some()), commit);
        file.write_all(lines.as_bytes()).unwrap();
        self.calls += calls;
    }

    fn turn(&mut self) -> Duration {
        let text = format!("changed({});\n", self.calls);
        let commit = self.commits.then(|| self.commit(&text));
        self.append(CALLS_IN_A_TURN, commit.as_deref());
        let mut hook = self.hook();
        time_once(|| run(&mut hook).exits(0))
    }

    fn assert_all_is_stored(&self) {
        let listed = run(self.conduct().args(["log", "--json"])).exits(0);
        assert_eq!(listed.stderr, "");
        let logged: Vec<Value> = serde_json::from_str(&listed.stdout).unwrap();
        let stored: u64 = logged.iter().map(|it| it["calls"].as_u64().unwrap()).sum();
        assert_eq!(stored, self.calls as u64);
        if self.commits {
            let behind = run(self.conduct().args(["log", "--json", "--commit", "HEAD"])).exits(0);
            assert_eq!(behind.stdout, listed.stdout);
        }
    }

    fn conduct(&self) -> Command {
        self.sandbox.command(conduct_binary())
    }

    fn hook(&self) -> Command {
        let notice = File::open(self.sandbox.home("notice.json")).unwrap();
        let mut hook = self.conduct();
        hook.args(["hook", self.agent]).stdin(notice);
        hook
    }
}
