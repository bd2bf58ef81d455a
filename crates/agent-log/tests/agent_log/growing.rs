//! A log that is recorded while it is written.

use std::path::Path;

use conduct_agent_log::Log;
use conduct_ledger::Ledger;
use conduct_signer::PrivateKey;
use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use conduct_test_support::{Sandbox, seeded};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::Index;

/// Stores what is new in the log, and tells how many events that took.
fn store(ledger: &mut Ledger, path: &Path) -> usize {
    let mut log = Log::at(path).unwrap();
    log.recall(ledger).unwrap();
    // The first line may be unfinished.
    if log.read().is_err() {
        return 0;
    }
    let mut batch = ledger.batch().unwrap();
    Log::store(&mut [log], &mut batch).unwrap();
    let stored = batch.commit().unwrap();
    stored.added + stored.updated + stored.repeated
}

/// The conversations, and the first one's record, once the log has been each of `states`.
fn record<'a>(states: impl IntoIterator<Item = &'a [u8]>) -> String {
    let sandbox = Sandbox::new();
    let mut ledger = Ledger::open(sandbox.path("ledger")).unwrap();
    for state in states {
        store(&mut ledger, &sandbox.write("log.jsonl", state));
    }
    let lineages = ledger.lineages().unwrap();
    let signer = PrivateKey::from_seed(&[1; 32]).signer();
    ledger.set_org_id(&"org".parse().unwrap()).unwrap();
    let build = ledger.build(&lineages[0].key, &signer, Timestamp::UNIX_EPOCH);
    format!("{lineages:?} {}", build.unwrap().unwrap().json())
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
        prop_assert_eq!(record(cuts.iter().map(|&cut| &log[..cut])), record([log]));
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
        let mut ledger = Ledger::open(sandbox.path("ledger")).unwrap();
        let path = sandbox.write("log.jsonl", &old);
        assert!(store(&mut ledger, &path) >= 100);
        assert_eq!(store(&mut ledger, &path), 0);
        sandbox.write("log.jsonl", old + &new);
        assert!((1..=2).contains(&store(&mut ledger, &path)));
        assert_eq!(ledger.lineages().unwrap()[0].calls, 101);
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
        store(&mut ledger, &sandbox.write("log.jsonl", log));
    }
    let calls = ledger
        .lineages()
        .unwrap()
        .into_iter()
        .map(|lineage| lineage.calls);
    assert_eq!(calls.sum::<u64>(), 5 + 40 + 90 + 2);
}
