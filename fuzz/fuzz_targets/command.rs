//! An agent's shell commands. The first line is a commit's subject.
#![no_main]

// These modules are private, and the rest of their crate needs a repository.
#[path = "../../crates/recording/src/commits/command.rs"]
#[allow(dead_code)]
mod command;
#[path = "../../crates/recording/src/destinations.rs"]
mod destinations;
#[path = "../../crates/recording/src/shell.rs"]
mod shell;

use command::{Fit, Hints, Verb};
use conduct_test_support::agent_logs::ClaudeLog;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (subject, text) = input.split_once('\n').unwrap_or(("", input));
    let hints = Hints::of(text);
    let fit = hints.fit(&[Verb::Commit, Verb::Amend, Verb::Revert], subject);
    assert!(fit.is_none() || hints.capacity(Fit::Spelled) > 0);
    let _ = (hints.is_detached(), hints.may_quote(), hints.may_rewrite());

    let log = ClaudeLog::new(1).shell(text, "").take();
    let work = &conduct_agent_log::read(log.as_bytes()).unwrap().work[0];
    assert!(destinations::all(work).starts_with(&destinations::moves(work)));
});
