//! `conduct pr`, on real repositories.

mod action;
mod attach;
mod binding;
mod check;
mod docs;
mod everyday;
mod github;
mod outcome;

use std::cell::Cell;
use std::fs;
use std::ops::Deref;
use std::process::Command;

use conduct_test_support::{Outcome, Repo, Sandbox, run};
use serde_json::{Value, json};

const BUNDLE: &str = ".mnemom/records/7.json";
const KEY_SET: &str = ".mnemom/jwks.json";
const PULL_REQUEST: [&str; 4] = ["--number", "7", "--base", "main"];
/// Long enough that a change at one end is outside the context of a change at the other.
const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
/// The list price of each call that [`Project::record`] reports.
const CALL_MMU: u64 = 3000;

/// One developer in one worktree.
struct Project<'a> {
    sandbox: &'a Sandbox,
    repo: Repo<'a>,
    developer: &'static str,
    /// The seconds of conversation so far.
    clock: Cell<i64>,
}

impl<'a> Deref for Project<'a> {
    type Target = Repo<'a>;

    fn deref(&self) -> &Repo<'a> {
        &self.repo
    }
}

impl<'a> Project<'a> {
    /// A repository whose `main` trusts the developer's key, with the branch `topic` checked out.
    fn new(sandbox: &'a Sandbox) -> Self {
        Self::with_format(sandbox, "sha1")
    }

    fn with_format(sandbox: &'a Sandbox, format: &str) -> Self {
        Repo::init_with_format(sandbox, "repo", format).commit("lines", LINES, "Start");
        let project = Self::of(sandbox, "repo", "first");
        project.conduct(&["key", "new"]).exits(0);
        project.publish_keys();
        project.git(&["checkout", "-q", "-b", "topic"]);
        project
    }

    fn of(sandbox: &'a Sandbox, dir: &str, developer: &'static str) -> Self {
        Self {
            sandbox,
            repo: Repo::at(sandbox, dir),
            developer,
            clock: Cell::new(0),
        }
    }

    /// A project with one recorded commit and its bundle.
    fn attached(sandbox: &'a Sandbox) -> Self {
        let project = Self::new(sandbox);
        project.agent_commit("a");
        project.attach(&[]).exits(0);
        project
    }

    fn publish_keys(&self) {
        self.conduct(&["key", "jwks", "--merge", KEY_SET]).exits(0);
        self.git(&["add", KEY_SET]);
        self.git(&["commit", "-q", "-m", "Publish keys"]);
    }

    /// Makes commits on `main`, and comes back.
    fn on_main(&self, work: impl FnOnce()) {
        self.git(&["checkout", "-q", "main"]);
        work();
        self.git(&["checkout", "-q", "-"]);
    }

    fn lose_object(&self, name: &str) {
        let id = self.git(&["rev-parse", name]);
        let path = format!(".git/objects/{}/{}", &id[..2], &id[2..]);
        fs::remove_file(self.dir().join(path)).unwrap();
    }

    fn conduct_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_conduct"));
        let home = self.sandbox.home(self.developer);
        command.env("CONDUCT_HOME", home).args(args);
        command
    }

    fn conduct(&self, args: &[&str]) -> Outcome {
        run(&mut self.conduct_command(args))
    }

    fn pr_command(&self, subcommand: &str, args: &[&str]) -> Command {
        self.conduct_command(&[&["pr", subcommand], &PULL_REQUEST[..], args].concat())
    }

    fn attach(&self, args: &[&str]) -> Outcome {
        run(&mut self.pr_command("attach", args))
    }

    /// The result of a check, whose exit status has to agree with it.
    fn check(&self, args: &[&str]) -> Value {
        let outcome = run(self.pr_command("check", args).arg("--json"));
        let result: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
        outcome.exits(i32::from(result["conclusion"] == "failure"));
        result
    }

    /// Records these events of a conversation, a second apart.
    fn report(&self, conversation: &str, events: impl IntoIterator<Item = Value>) {
        let lines = events.into_iter().map(|mut event| {
            let second = self.clock.replace(self.clock.get() + 1);
            let at = jiff::Timestamp::from_second(1_767_225_600 + second).unwrap();
            event["conversation"] = conversation.into();
            event["id"] = format!("{conversation}-{second}").into();
            event["at"] = at.to_string().into();
            event.to_string() + "\n"
        });
        let file = self.sandbox.write("events", lines.collect::<String>());
        let file = file.to_str().unwrap();
        self.conduct(&["record", "--events", file]).exits(0);
    }

    /// Records that a conversation called a model and then made this commit.
    fn record(&self, conversation: &str, commit: &str) {
        let commit = json!({ "type": "commit", "sha": commit });
        self.report(conversation, [call(), commit]);
    }

    /// Commits a new file in the conversation `chat`.
    fn agent_commit(&self, file: &str) -> String {
        let commit = self.commit(file, file, &format!("Add {file}"));
        self.record("chat", &commit);
        commit
    }

    /// The statements of the bundle that attaching would commit.
    fn statements(&self) -> Vec<Value> {
        let bundle = self.attach(&["--output", "-"]).exits(0).stdout;
        let mut bundle: Value = serde_json::from_str(&bundle).unwrap();
        serde_json::from_value(bundle["statements"].take()).unwrap()
    }

    /// Whether attaching would bind each commit.
    fn bound(&self) -> Vec<bool> {
        let record = self.statements().pop().unwrap();
        let commits = record["commits"].as_array().unwrap();
        commits.iter().map(|it| it["bound"] == true).collect()
    }
}

pub fn call() -> Value {
    let usage = json!({ "input": 5000, "output": 1000 });
    json!({ "type": "call", "provider": "anthropic", "model": "claude-sonnet-4-5", "usage": usage })
}

pub fn act(verdict: &str, tool: &str) -> Value {
    json!({ "type": "act", "mode": "enforce", "verdict": verdict, "tool_name": tool })
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
