//! A log that is recorded while it is written.

use conduct_agent_log::{Wanted, read_file};
use conduct_ledger::Ledger;
use conduct_signer::PrivateKey;
use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use conduct_test_support::{Sandbox, seeded};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::record;

/// The first conversation's record, once the log has been each of `states`.
fn built<'a>(states: impl IntoIterator<Item = &'a [u8]>) -> serde_json::Value {
    let sandbox = Sandbox::new();
    let mut ledger = Ledger::open(sandbox.path("ledger")).unwrap();
    for state in states {
        // The first line may be unfinished.
        drop(record(&mut ledger, &[sandbox.write("log.jsonl", state)]));
    }
    let key = ledger.lineages().unwrap().remove(0).key;
    let signer = PrivateKey::from_seed(&[1; 32]).signer();
    let build = ledger.build(&key, &signer, Timestamp::UNIX_EPOCH);
    let build: serde_json::Value = build.unwrap().unwrap().json().parse().unwrap();
    ["checkpoints", "cost", "people", "protection"]
        .map(|it| build[it].clone())
        .into()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn reading_in_pieces_stores_what_reading_at_once_does(
        seed: u64,
        is_codex: bool,
        mark in prop::sample::select(vec!["", "\u{feff}"]),
        cuts in prop::collection::vec(any::<Index>(), 8),
    ) {
        let log = mark.to_owned() + &if is_codex {
            CodexLog::new(seed, "/work").person().work(4).person().person().work(2).take()
        } else {
            ClaudeLog::new(seed).person().refusal("Edit").work(2).refusal("Bash").person().take()
        };
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(log.len())).collect();
        cuts.sort_unstable();
        cuts.push(log.len());
        let log = log.as_bytes();
        prop_assert_eq!(built(cuts.iter().map(|&cut| &log[..cut])), built([log]));
    }
}

#[test]
fn only_what_is_new_is_read() {
    let (mut claude, mut codex) = (ClaudeLog::new(1), CodexLog::new(2, "/work"));
    let logs = [
        (claude.work(100).take(), claude.shell("ls", "").take()),
        (codex.work(100).take(), codex.shell("ls", "").take()),
    ];
    for (old, new) in logs {
        let sandbox = Sandbox::new();
        let first = read_file(&sandbox.write("log.jsonl", &old), Wanted::default()).unwrap();
        let wanted = Wanted {
            after: first.position.as_ref(),
            ..Wanted::default()
        };
        let second = read_file(&sandbox.write("log.jsonl", old + &new), wanted).unwrap();
        assert!(first.events.len() >= 100 && (1..=2).contains(&second.events.len()));
    }
}

#[test]
fn a_log_that_was_replaced_is_read_from_its_start() {
    let sandbox = Sandbox::new();
    let mut ledger = Ledger::open(sandbox.path("ledger")).unwrap();
    let replacements = [
        ClaudeLog::new(1).work(5).take(),
        ClaudeLog::new(2).work(40).take(),
        CodexLog::new(3, "/work").work(90).take(),
        ClaudeLog::new(4).work(2).take(),
    ];
    for log in replacements {
        record(&mut ledger, &[sandbox.write("log.jsonl", log)]).unwrap();
    }
    let calls = ledger.lineages().unwrap().into_iter().map(|it| it.calls);
    assert_eq!(calls.sum::<u64>(), 5 + 40 + 90 + 2);
}
