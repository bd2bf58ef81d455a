//! Pull requests as a team works them: an origin, two developers' clones, and the host's.

mod cautions;
mod hosts;
mod keys;
mod report;
mod required;
mod signers;

use std::cell::Cell;
use std::fs;
use std::ops::Deref;
use std::process::Command;

use conduct_test_support::{Outcome, Repo, Sandbox, run};
use serde_json::{Value, json};

use crate::pr::{act, assert_contains, call};

const KEY_SET: &str = ".mnemom/jwks.json";
const BUNDLE: &str = ".mnemom/records/7.json";
/// The list price of each call that [`Member::work`] reports.
const CALL_MMU: u64 = 3000;

/// How a pull request gets onto `main`.
#[derive(Clone, Copy, Debug)]
enum Method {
    Merge,
    Squash,
    Rebase,
}

const METHODS: [Method; 3] = [Method::Merge, Method::Squash, Method::Rebase];

/// A clone, with a home of its own.
struct Member<'a> {
    sandbox: &'a Sandbox,
    repo: Repo<'a>,
    name: &'static str,
    /// The seconds of conversation so far.
    clock: Cell<i64>,
}

impl<'a> Deref for Member<'a> {
    type Target = Repo<'a>;

    fn deref(&self) -> &Repo<'a> {
        &self.repo
    }
}

/// Two developers whose keys are on `main`, and the host, which checks and merges. It has no key.
fn team(sandbox: &Sandbox) -> [Member<'_>; 3] {
    let seed = Repo::init(sandbox, "seed");
    seed.commit("lines", "1\n2\n3\n4\n5\n6\n7\n8\n9\n", "Start");
    seed.git(&["clone", "-q", "--bare", ".", "../origin"]);
    let members = ["first", "second", "host"].map(|name| Member::join(sandbox, name));
    for developer in &members[..2] {
        developer.conduct(&["key", "new"]).exits(0);
        developer.change_keys(&["jwks", "--merge", KEY_SET]);
    }
    members
}

impl<'a> Member<'a> {
    fn join(sandbox: &'a Sandbox, name: &'static str) -> Self {
        let (setting, dir) = (format!("user.name={name}"), format!("../{name}"));
        Repo::at(sandbox, "origin").git(&["clone", "-q", "-c", &setting, ".", &dir]);
        Self {
            sandbox,
            repo: Repo::at(sandbox, name),
            name,
            clock: Cell::new(0),
        }
    }

    fn conduct_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_conduct"));
        let home = self.sandbox.home(self.name);
        command.env("CONDUCT_HOME", home).args(args);
        command
    }

    fn conduct(&self, args: &[&str]) -> Outcome {
        run(&mut self.conduct_command(args))
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir().join(path)).unwrap()
    }

    /// Starts `branch` anew from what the origin has of `from`.
    fn start(&self, branch: &str, from: &str) {
        self.git(&["fetch", "-q", "--prune"]);
        let from = format!("origin/{from}");
        self.git(&["checkout", "-q", "--no-track", "-B", branch, &from]);
    }

    fn pull(&self, branch: &str) {
        self.start(branch, branch);
    }

    fn push(&self) {
        self.git(&["push", "-q", "--force", "origin", "HEAD"]);
    }

    /// Runs `conduct key`, and puts the key set on `main`.
    fn change_keys(&self, args: &[&str]) -> Outcome {
        self.pull("main");
        let outcome = self.conduct(&[&["key"], args].concat()).exits(0);
        self.git(&["add", KEY_SET]);
        self.git(&["commit", "-q", "-m", "Change the keys"]);
        self.push();
        outcome
    }

    /// Puts a change on `main`.
    fn advance_main(&self, path: &str, contents: &str) {
        self.pull("main");
        self.commit(path, contents, "Move on");
        self.push();
    }

    /// Records these events of a conversation, a second apart.
    fn record(&self, conversation: &str, events: &[Value]) {
        let lines = events.iter().cloned().map(|mut event| {
            let second = self.clock.replace(self.clock.get() + 1);
            let at = jiff::Timestamp::from_second(1_767_225_600 + second).unwrap();
            event["conversation"] = conversation.into();
            event["id"] = format!("{}-{second}", self.name).into();
            event["at"] = at.to_string().into();
            format!("{event}\n")
        });
        self.sandbox.write("events", lines.collect::<String>());
        self.conduct(&["record", "--events", "../events"]).exits(0);
    }

    /// An agent makes one call, is refused once, and commits `file` with its trailer.
    fn work(&self, conversation: &str, file: &str) -> String {
        let message = format!("Add {file}\n\nCo-Authored-By: Claude <noreply@anthropic.com>");
        let sha = self.commit(file, format!("{file}\n"), &message);
        let commit = json!({ "type": "commit", "sha": sha });
        self.record(conversation, &[call(), act("block", "Bash"), commit]);
        sha
    }

    fn attach(&self, args: &[&str]) -> Outcome {
        self.conduct(&[&["pr", "attach", "--base", "origin/main"], args].concat())
    }

    /// Attaches to pull request `number`, and pushes.
    fn publish(&self, number: u64) -> Outcome {
        let outcome = self.attach(&["--number", &number.to_string()]).exits(0);
        self.push();
        outcome
    }

    /// Opens pull request `number` from the branch `topic`, with one commit of an agent's.
    fn open(&self, number: u64, conversation: &str) -> String {
        self.start("topic", "main");
        let commit = self.work(conversation, &format!("file-{number}"));
        self.publish(number);
        commit
    }

    /// Checks the origin's `topic`, printing text.
    fn check_text(&self, args: &[&str]) -> Outcome {
        self.git(&["fetch", "-q"]);
        self.conduct(&[&["pr", "check", "--head", "origin/topic"], args].concat())
    }

    /// The result of that check, whose exit status has to agree with it.
    fn check(&self, args: &[&str]) -> Value {
        result(self.check_text(&[args, &["--json"]].concat()))
    }

    /// Merges `branch` into the checked-out branch at `time`, as GitHub's button would.
    fn merge_here(&self, branch: &str, number: u64, method: Method, time: &str) {
        let git = |args: &[&str]| {
            run(self
                .command("git")
                .env("GIT_COMMITTER_DATE", time)
                .args(args))
            .exits(0);
        };
        let branch = format!("origin/{branch}");
        match method {
            Method::Merge => {
                let message = format!("Merge pull request #{number} from example/topic");
                git(&["merge", "-q", "--no-ff", "-m", &message, &branch]);
            }
            Method::Squash => {
                git(&["merge", "-q", "--squash", &branch]);
                git(&["commit", "-q", "-m", &format!("Work (#{number})")]);
            }
            Method::Rebase => {
                let range = format!("HEAD...{branch}");
                git(&[
                    "cherry-pick",
                    "--no-merges",
                    "--cherry-pick",
                    "--right-only",
                    &range,
                ]);
            }
        }
    }

    fn merge_at(&self, branch: &str, number: u64, method: Method, time: &str) {
        self.pull("main");
        self.merge_here(branch, number, method, time);
        self.push();
    }

    /// Merges `topic` into `main` in March 2026.
    fn merge(&self, number: u64, method: Method) {
        self.merge_at("topic", number, method, "2026-03-10T12:00:00Z");
    }

    /// The report as JSON, whose exit status has to agree with it.
    fn report(&self, args: &[&str]) -> Value {
        let outcome = self.conduct(&[&["report", "--json"], args].concat());
        let report: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
        outcome.exits(i32::from(report["failed"] != json!([])));
        report
    }
}

fn result(outcome: Outcome) -> Value {
    let result: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    outcome.exits(i32::from(result["conclusion"] == "failure"));
    result
}

/// A check's cause, and its counts of bound and unbound commits.
#[track_caller]
fn assert_finds(result: &Value, cause: &str, bound: u64, unbound: u64) {
    let found = json!([result["cause"], result["bound"], result["unbound"]]);
    assert_eq!(found, json!([cause, bound, unbound]), "{result:#}");
}

/// One member of each object in a list.
fn column(list: &Value, member: &str) -> Value {
    let rows = list.as_array().unwrap().iter();
    rows.map(|row| row[member].clone()).collect()
}
