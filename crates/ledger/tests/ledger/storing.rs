//! What a second report of an event does.

use conduct_events::{ConversationId, Event, EventId, ReportedCommit};
use conduct_ledger::{Error, Stored, WantedEvidence};
use conduct_record_model::Digest;
use conduct_substrate::LockfileHash;
use conduct_test_support::seeded;
use jiff::Timestamp;
use proptest::prelude::*;
use serde_json::json;

use crate::{Scratch, altered, call, calls, chain_flags, event, lineage};

const CHECKPOINT: &str = "ic-00000000-0000-4000-8000-000000000001";

pub fn one_of_each() -> Vec<Event> {
    let act = json!({"mode": "enforce", "verdict": "block", "tool_name": "Bash"});
    let charge = json!({"mu_status": "final", "mu_charged_mmu": "42"});
    vec![
        call("1", json!({})),
        event("act", "1", act),
        event("goal_seal", "1", json!({"contract_sha256": "c".repeat(64)})),
        event("goal_verdict", "1", json!({"on_goal": true})),
        event("person_message", "1", json!({})),
        event("compaction", "1", json!({})),
        event("commit", "1", json!({"sha": "a".repeat(40)})),
        event("billing", "1", charge),
    ]
}

fn effects(stored: &Stored) -> [usize; 3] {
    [stored.added, stored.updated, stored.repeated]
}

fn substrates(scratch: &Scratch) -> Vec<String> {
    let lineage = scratch.ledger.lineages().unwrap().remove(0);
    Vec::from_iter(lineage.substrates)
}

#[test]
fn storing_any_event_twice_changes_nothing() {
    let mut scratch = Scratch::new();
    let twice = [one_of_each(), one_of_each()].concat();
    assert_eq!(effects(&scratch.store(&twice)), [8, 0, 8]);
    let (first, listed) = (scratch.build(), scratch.ledger.lineages().unwrap());

    assert_eq!(effects(&scratch.store(&twice)), [0, 0, 16]);
    assert_eq!(scratch.ledger.lineages().unwrap(), listed);
    let second = scratch.build();
    assert!(first.is_new() && !second.is_new());
    assert_eq!(first.json(), second.json());
}

#[test]
fn a_call_in_a_log_and_at_the_gateway_counts_once_in_either_order() {
    let logged = call("line", json!({"response_id": "msg_1"}));
    let usage = json!({"input": 1000, "output": 300});
    let served = json!({"response_id": "msg_1", "checkpoint_id": CHECKPOINT, "usage": usage});
    let served = call("request", served);
    for [first, second] in [[&logged, &served], [&served, &logged]] {
        let mut scratch = Scratch::new();
        let before = scratch.record(std::slice::from_ref(first));
        let after = scratch.record(std::slice::from_ref(second));
        assert_eq!(after["checkpoints"], before["checkpoints"]);
        assert_eq!(after["cost"]["row_count"], 1);
        assert_eq!(after["cost"]["model_cost_mmu"], "250");
        let again = scratch.store(&[logged.clone(), served.clone()]);
        assert_eq!(effects(&again), [0, 0, 2]);
    }
}

#[test]
fn calls_with_their_own_checkpoints_stay_apart_when_a_provider_repeats_an_id() {
    let served = |id: &str| {
        call(
            "x",
            json!({"response_id": "chatcmpl-0", "checkpoint_id": id}),
        )
    };
    let both = [served(CHECKPOINT), served(&CHECKPOINT.replace("01", "02"))];
    let mut scratch = Scratch::new();
    assert_eq!(effects(&scratch.store(&both)), [2, 0, 0]);
    assert_eq!(effects(&scratch.store(&both)), [0, 0, 2]);
}

#[test]
fn two_different_events_with_one_id_are_refused() {
    let act = |verdict, tool| json!({"mode": "enforce", "verdict": verdict, "tool_name": tool});
    let mut scratch = Scratch::new();
    scratch.store(&one_of_each());
    for (typ, other) in [
        ("act", act("pass", Some("Bash"))),
        ("act", act("block", Some("Edit"))),
        ("goal_seal", json!({"contract_sha256": "d".repeat(64)})),
        ("goal_verdict", json!({"on_goal": false})),
        ("billing", json!({"mu_status": "pending"})),
    ] {
        let stored = scratch
            .ledger
            .store(&[call("new", json!({})), event(typ, "1", other)]);
        assert!(matches!(stored, Err(Error::Conflict { kind, .. }) if kind == typ));
    }
    assert_eq!(scratch.ledger.lineages().unwrap()[0].calls, 1);
    assert_eq!(
        scratch
            .store(&[event("act", "1", act("block", None))])
            .repeated,
        1
    );
}

#[test]
fn a_call_stays_in_the_conversation_that_had_it_first() {
    let mut scratch = Scratch::new();
    scratch.record(&[call("1", json!({"response_id": "msg_1"}))]);
    let usage = json!({"input": 2000, "output": 100});
    let resumed = json!({"conversation": "c2", "response_id": "msg_1", "usage": usage});
    let stored = scratch.store(&[call("1", resumed)]);
    assert_eq!((stored.calls_elsewhere, stored.lineages.len()), (1, 0));
    assert!(!scratch.ledger.holds(&lineage("c2")).unwrap());
    assert_eq!(scratch.record(&[])["cost"]["model_cost_mmu"], "250");

    let ids = ["msg_1", "msg_2"].map(EventId::global);
    let owners = scratch.ledger.conversations_of(&ids).unwrap();
    assert_eq!(owners, [Some(ConversationId::new("c1")), None]);
}

#[test]
fn an_id_without_a_response_id_means_nothing_in_another_conversation() {
    let both = [
        call("1", json!({})),
        call("1", json!({"conversation": "c2"})),
    ];
    assert_eq!(effects(&Scratch::new().store(&both)), [2, 0, 0]);
}

#[test]
fn a_conversation_is_one_by_its_id_and_by_its_key() {
    let mut scratch = Scratch::new();
    let by_key = || call("1", json!({"conversation": lineage("c1")}));
    let stored = scratch.store(&[by_key(), call("1", json!({})), by_key()]);
    assert_eq!((effects(&stored), stored.calls_elsewhere), ([1, 0, 2], 0));
    assert_eq!(stored.lineages, [lineage("c1")]);
    let listed = scratch.ledger.lineages().unwrap();
    assert_eq!(listed[0].conversation.as_str(), "c1");
}

#[test]
fn a_call_keeps_every_lockfile_hash_that_it_is_given() {
    let hashes = ["a", "b", "c"].map(LockfileHash::of);
    let mut scratch = Scratch::new();
    scratch.store(&[call("1", json!({}))]);
    let reports = [0, 1].map(|it| call("1", json!({"lockfile_hash": hashes[it]})));
    assert_eq!(effects(&scratch.store(&reports)), [0, 2, 0]);
    assert_eq!(effects(&scratch.store(&reports)), [0, 0, 2]);
    for _ in 0..2 {
        let always = [Timestamp::MIN..=Timestamp::MAX];
        let marked = scratch
            .ledger
            .mark_lockfile(&lineage("c1"), hashes[2], &always);
        assert_eq!(marked.unwrap(), 0);
    }

    let (inventory, mut found) = (scratch.ledger.inventory().unwrap(), Vec::new());
    let scanned = inventory.scan(|entry| {
        let all = [entry.substrate]
            .into_iter()
            .chain(entry.also.iter().copied());
        found.extend(all.map(|it| inventory.substrates[it].lockfile_hash.unwrap()));
    });
    scanned.unwrap();
    assert_eq!(found, hashes);
}

#[test]
fn a_lockfile_marks_only_later_calls_of_its_own_conversation() {
    let on = |day: u8| format!("2026-03-{day:02}T10:00:00Z");
    let mut scratch = Scratch::new();
    scratch.store(&[
        call("1", json!({"at": on(5), "model": "claude-opus-4-5"})),
        call("2", json!({"at": on(7)})),
        call("3", json!({"at": on(6), "conversation": "c2"})),
    ]);
    let (hash, during) = (
        LockfileHash::of("a"),
        [on(6).parse().unwrap()..=Timestamp::MAX],
    );
    let marked = scratch.ledger.mark_lockfile(&lineage("c1"), hash, &during);
    assert_eq!(marked.unwrap(), 1);
    let marked = format!("anthropic:claude-haiku-4-5::{hash}");
    assert_eq!(substrates(&scratch), [&marked, "anthropic:claude-opus-4-5"]);
}

#[test]
fn a_commit_gains_a_patch_id_and_keeps_it() {
    let commit = |patch_id: Option<Digest>| {
        event(
            "commit",
            "x",
            json!({"sha": "a".repeat(40), "patch_id": patch_id}),
        )
    };
    let mut scratch = Scratch::new();
    let reports = [None, Some(Digest::of("1")), None].map(commit);
    assert_eq!(effects(&scratch.store(&reports)), [1, 1, 1]);
    let (keys, patch, other) = ([lineage("c1")], [Digest::of("1")], [Digest::of("2")]);
    for wanted in [
        WantedEvidence::All,
        WantedEvidence::Of(&keys),
        WantedEvidence::Matching(&patch),
    ] {
        let found = scratch.ledger.evidence::<ReportedCommit>(wanted).unwrap();
        let found: Vec<_> = found
            .into_iter()
            .map(|it| (it.lineage, it.evidence.patch_id))
            .collect();
        assert_eq!(found, [(lineage("c1"), Some(patch[0]))]);
    }
    assert_eq!(
        scratch
            .ledger
            .evidence::<ReportedCommit>(WantedEvidence::Matching(&other))
            .unwrap(),
        []
    );
}

#[test]
fn a_conflict_after_many_events_stores_neither_them_nor_their_bookmark() {
    let (mut scratch, source) = (Scratch::new(), Digest::of("a log"));
    let verdict = |on_goal| event("goal_verdict", "v", json!({"on_goal": on_goal}));
    let bookmarks = [(source, b"3".to_vec())];
    let events = [vec![verdict(true)], calls(0..2100), vec![verdict(false)]].concat();
    let stored = scratch.ledger.store_with_bookmarks(&events, &bookmarks);
    assert!(matches!(stored, Err(Error::Conflict { .. })));
    assert!(!scratch.ledger.holds(&lineage("c1")).unwrap());
    assert_eq!(scratch.ledger.bookmarks(&[source]).unwrap(), [None]);

    let stored = scratch
        .ledger
        .store_with_bookmarks(&events[1..], &bookmarks)
        .unwrap();
    assert_eq!(
        (stored.added, stored.new_lineages),
        (2101, vec![lineage("c1")])
    );
    assert_eq!(
        scratch.ledger.bookmarks(&[source]).unwrap(),
        [Some(b"3".to_vec())]
    );
    let other = scratch.client("another-machine");
    assert_eq!(other.ledger.bookmarks(&[source]).unwrap(), [None]);
}

#[test]
fn a_call_reported_with_and_without_its_response_id_counts_once() {
    let with = |id| call("1", json!({"response_id": id}));
    let without = call("1", json!({}));
    for reports in [
        [with("msg_1"), without.clone()],
        [without.clone(), with("msg_1")],
    ] {
        let mut scratch = Scratch::new();
        scratch.record(&reports[..1]);
        assert_eq!(scratch.record(&reports[1..])["cost"]["row_count"], 1);
        // Another response is another call, even under the same `id`.
        assert_eq!(
            scratch.record(&[with("msg_2"), with("msg_2")])["cost"]["row_count"],
            2
        );
    }
}

#[test]
fn a_remainder_is_replaced_even_by_a_smaller_one() {
    let remainder = |input: u32| {
        let usage = json!({"usage": {"input": input, "output": 0}});
        altered(call("rest", usage), |call| call.is_remainder = true)
    };
    let mut scratch = Scratch::new();
    scratch.store(&[remainder(900), remainder(200)]);
    assert_eq!(scratch.record(&[])["cost"]["model_cost_mmu"], "20");
    assert!(scratch.ledger.calls_of(&lineage("c1")).unwrap()[0].is_remainder);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn each_call_ends_with_its_largest_count(
        batches in prop::collection::vec(
            prop::collection::vec((0..4_usize, prop::option::of(0..50_u32)), 1..5),
            1..5,
        ),
    ) {
        let (mut scratch, mut largest) = (Scratch::new(), [None; 4]);
        for batch in batches {
            let report = |&(id, output): &(usize, Option<u32>)| {
                largest[id] = largest[id].max(output);
                let usage = output.map(|output| json!({"input": 0, "output": 2 * output}));
                call(&id.to_string(), json!({"usage": usage}))
            };
            let record = scratch.record(&batch.iter().map(report).collect::<Vec<_>>());
            // Two output tokens cost one mmu.
            let cost: u32 = largest.iter().flatten().sum();
            prop_assert_eq!(&record["cost"]["model_cost_mmu"], &json!(cost.to_string()));
            prop_assert_eq!(&record["cost"]["row_count"], largest.iter().flatten().count());
        }
        prop_assert!(chain_flags(&scratch.ledger, "c1").is_empty());
    }
}
