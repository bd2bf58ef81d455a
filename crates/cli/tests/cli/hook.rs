//! `conduct hook`, on generated logs. The real agents run it in `real_agents`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use conduct_test_support::agent_logs::{CONTENT, ClaudeLog};
use conduct_test_support::loopback::eventually;
use conduct_test_support::{Outcome, Repo, Sandbox, run};
use serde_json::{Value, json};

use crate::conduct;
use crate::init::init;

/// A conversation of Claude Code's, and its log.
struct Conversation<'a> {
    sandbox: &'a Sandbox,
    log: ClaudeLog,
    file: PathBuf,
}

impl<'a> Conversation<'a> {
    fn new(sandbox: &'a Sandbox, seed: u64, folder: &Path) -> Self {
        let mut log = ClaudeLog::new(seed);
        log.cwd = folder.display().to_string();
        let file = sandbox.home(format!(".claude/projects/any/{}.jsonl", log.session));
        Self { sandbox, log, file }
    }

    fn work(&mut self, calls: usize) -> &mut Self {
        fs::create_dir_all(self.file.parent().unwrap()).unwrap();
        let file = File::options().create(true).append(true).open(&self.file);
        let lines = self.log.work(calls).take();
        file.unwrap().write_all(lines.as_bytes()).unwrap();
        self
    }

    fn notice(&self, event: &str) -> String {
        let notice = json!({
            "session_id": self.log.session, "cwd": self.log.cwd, "transcript_path": self.file,
            "hook_event_name": event, "prompt": CONTENT,
        });
        notice.to_string()
    }

    /// Runs the hook as the agent does.
    fn hook(&self, event: &str) {
        hook(self.sandbox, &["claude-code"], &self.notice(event));
    }

    /// Runs only the part of the hook that may go on in the background, to its end.
    fn finish_hook(&self, event: &str) {
        hook(
            self.sandbox,
            &["claude-code", "--child"],
            &self.notice(event),
        );
    }
}

fn set_up(sandbox: &Sandbox) -> Repo<'_> {
    let repo = Repo::init(sandbox, "repo");
    repo.commit("a", "a", "Start");
    init(sandbox, &repo, &["--agent", "claude-code"]).exits(0);
    repo
}

fn hook_command(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = crate::command(sandbox);
    command
        .current_dir(sandbox.path("repo"))
        .arg("hook")
        .args(args);
    command
}

#[track_caller]
fn hook(sandbox: &Sandbox, args: &[&str], input: &str) {
    let input = File::open(sandbox.write("notice.json", input)).unwrap();
    let outcome = run(hook_command(sandbox, args).stdin(input)).exits(0);
    assert_eq!([outcome.stdout, outcome.stderr], ["", ""]);
}

fn logged(sandbox: &Sandbox) -> Vec<Value> {
    serde_json::from_str(&conduct(sandbox, &["log", "--json"]).exits(0).stdout).unwrap()
}

fn calls(sandbox: &Sandbox) -> u64 {
    logged(sandbox)
        .iter()
        .map(|it| it["calls"].as_u64().unwrap())
        .sum()
}

/// Any command that does not open the ledger.
fn next_command(sandbox: &Sandbox) -> Outcome {
    conduct(sandbox, &["key", "list"]).exits(0)
}

fn has_failed(sandbox: &Sandbox) -> bool {
    fs::read_dir(sandbox.home("conduct/hook-failures")).is_ok_and(|mut it| it.next().is_some())
}

#[test]
fn it_stores_what_is_new_in_that_conversation_alone_and_signs_nothing() {
    let sandbox = Sandbox::new();
    let repo = set_up(&sandbox);
    Conversation::new(&sandbox, 1, repo.dir()).work(7);
    let mut conversation = Conversation::new(&sandbox, 2, repo.dir());
    // At the first prompt there is no log yet.
    conversation.finish_hook("UserPromptSubmit");
    for expected in [3, 6] {
        conversation.work(3).hook("Stop");
        eventually(|| calls(&sandbox) == expected);
        conversation.finish_hook("SessionEnd");
        assert_eq!(calls(&sandbox), expected);
    }
    assert_eq!(logged(&sandbox)[0]["builds"], 0);
    assert_eq!(next_command(&sandbox).stderr, "");
}

#[test]
fn it_acts_only_where_it_was_set_up() {
    let sandbox = Sandbox::new();
    let repo = set_up(&sandbox);
    repo.git(&["clone", "-q", ".", "../clone"]);
    repo.git(&["worktree", "add", "-q", "../side"]);
    let stop_in = |seed, folder| {
        let mut conversation = Conversation::new(&sandbox, seed, &sandbox.path(folder));
        conversation.work(1).finish_hook("Stop");
    };
    stop_in(1, "clone");
    stop_in(2, "");
    assert!(!sandbox.home("conduct/ledger.db").exists());
    stop_in(3, "side");
    assert_eq!(calls(&sandbox), 1);

    let mut wandered = Conversation::new(&sandbox, 4, &sandbox.path(""));
    let notice = sandbox.write("notice.json", wandered.work(1).notice("Stop"));
    let mut command = hook_command(&sandbox, &["claude-code", "--child"]);
    command.env("CLAUDE_PROJECT_DIR", repo.dir());
    run(command.stdin(File::open(notice).unwrap())).exits(0);
    assert_eq!(calls(&sandbox), 2);

    init(&sandbox, &repo, &["--remove"]).exits(0);
    stop_in(5, "repo");
    assert_eq!(calls(&sandbox), 2);
    assert_eq!(next_command(&sandbox).stderr, "");
}

#[test]
fn a_locked_ledger_holds_nothing_up_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let repo = set_up(&sandbox);
    let mut conversation = Conversation::new(&sandbox, 1, repo.dir());
    conversation.work(1).finish_hook("Stop");
    let other = rusqlite::Connection::open(sandbox.home("conduct/ledger.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();

    // It has returned, and closed its pipes, while the lock is still held.
    conversation.work(2).hook("Stop");
    eventually(|| has_failed(&sandbox));
    drop(other);
    eventually(|| !has_failed(&sandbox));
    assert_eq!(calls(&sandbox), 3);
}

#[test]
fn an_input_that_never_ends_holds_nothing_up() {
    let sandbox = Sandbox::new();
    let repo = set_up(&sandbox);
    let notice = Conversation::new(&sandbox, 1, repo.dir())
        .work(1)
        .notice("Stop");
    let mut command = hook_command(&sandbox, &["claude-code"]);
    let mut hook = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = hook.stdin.take().unwrap();
    assert!(hook.wait().unwrap().success());
    write!(input, "\u{feff}{notice}").unwrap();
    eventually(|| calls(&sandbox) == 1);
}

#[test]
fn a_failure_is_shown_once_to_a_person_and_holds_no_content() {
    let sandbox = Sandbox::new();
    let repo = set_up(&sandbox);
    let shown = |cause: &str| {
        eventually(|| has_failed(&sandbox));
        let mut by_an_agent = crate::command(&sandbox);
        run(by_an_agent.env("CLAUDECODE", "1").args(["key", "list"])).exits(0);
        assert_eq!(conduct(&sandbox, &["completions", "bash"]).stderr, "");
        let said = next_command(&sandbox).stderr;
        assert_eq!(said.matches("failed").count(), 1, "{said}");
        assert!(
            said.contains(cause) && said.contains("conduct record"),
            "{said}"
        );
        assert!(
            !said.contains(CONTENT) && !said.contains(".jsonl"),
            "{said}"
        );
        assert_eq!(next_command(&sandbox).stderr, "");
    };

    for input in ["", "{", &json!({"cwd": [CONTENT]}).to_string()] {
        hook(&sandbox, &["claude-code", "--child"], input);
    }
    shown("not a JSON object");
    hook(&sandbox, &["emacs", "more", "--words"], "{}");
    shown("the agents are");

    let mut conversation = Conversation::new(&sandbox, 1, repo.dir());
    conversation.work(1);
    let ledger = sandbox.write(
        sandbox.home("conduct/ledger.db"),
        "not a database".repeat(99),
    );
    conversation.hook("Stop");
    shown("ledger");

    fs::remove_file(ledger).unwrap();
    fs::remove_file(&conversation.file).unwrap();
    run(Command::new("mkfifo").arg(&conversation.file)).exits(0);
    conversation.hook("Stop");
    shown("cannot read");
}
