//! One call seen by a gateway and a log, and one conversation under two names.

use std::collections::BTreeMap;

use conduct_events::{Event, EventId, Naming, ReportedCommit};
use conduct_ledger::{Ledger, WantedEvidence};
use conduct_test_support::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{Scratch, altered, call, chain_flags, event, lineage, statement, verifier, with};

pub const DAY: &str = "default:2026-03-02";

fn usage(number: u32) -> Value {
    json!({"input": 1000, "output": 100 * number})
}

/// The gateway's report of the call with this number.
pub fn served(number: u32, conversation: &str, naming: Naming) -> Event {
    let more = json!({
        "conversation": conversation, "id": null, "response_id": format!("msg_{number}"),
        "checkpoint_id": format!("ic-00000000-0000-4000-8000-{number:012}"),
        "agent": "default", "usage": usage(number),
    });
    altered(call("", more), |call| call.naming = naming)
}

/// A log's report of it.
pub fn logged(number: u32, conversation: &str) -> Event {
    let more = json!({
        "conversation": conversation, "id": null, "response_id": format!("msg_{number}"),
        "agent": "the-agent", "usage": usage(number),
    });
    call("", more)
}

/// The report of a log that has no response ids.
fn counted(number: u32, conversation: &str, more: Value) -> Event {
    let usual = json!({"conversation": conversation, "usage": usage(number)});
    altered(call(&number.to_string(), with(usual, more)), |call| {
        call.lacks_response_id = true;
    })
}

pub fn refusal(conversation: &str) -> Event {
    let more = json!({"conversation": conversation, "mode": "enforce", "verdict": "block"});
    event("act", "a", more)
}

fn commit(conversation: &str) -> Event {
    event(
        "commit",
        "",
        json!({"conversation": conversation, "id": null, "sha": "a".repeat(40)}),
    )
}

/// Each conversation's calls, output tokens, acts and commits.
fn figures(ledger: &Ledger) -> BTreeMap<String, [u64; 4]> {
    let lineages = ledger.lineages().unwrap().into_iter();
    lineages
        .map(|it| {
            (
                it.conversation.as_str().into(),
                [it.calls, it.tokens[4], it.acts, it.commits],
            )
        })
        .collect()
}

/// What `events` come to in each of their rotations, forwards and backwards, which must agree.
#[track_caller]
fn in_any_order(events: &[Event]) -> Value {
    let mut outcomes = Vec::new();
    for turn in 0..2 * events.len() {
        let (mut scratch, mut events) = (Scratch::new(), events.to_vec());
        events.rotate_left(turn / 2);
        if turn % 2 == 1 {
            events.reverse();
        }
        for part in events.chunks(1 + turn % 3) {
            scratch.store(part);
        }
        let again = scratch.store(&events);
        assert_eq!((again.added, again.updated), (0, 0));
        outcomes.push(figures(&scratch.ledger));
    }
    outcomes.dedup();
    assert_eq!(outcomes.len(), 1, "{outcomes:?}");
    json!(outcomes[0])
}

#[test]
fn a_label_and_a_logs_name_are_one_conversation() {
    let label = |number| served(number, "ticket", Naming::Label);
    let events = [
        label(1),
        label(2),
        refusal("log"),
        commit("log"),
        logged(1, "log"),
        logged(3, "log"),
    ];
    assert_eq!(in_any_order(&events), json!({"ticket": [3, 600, 1, 1]}));

    let mut scratch = Scratch::new();
    assert_eq!(scratch.store(&events).lineages, [lineage("ticket")]);
    let found = scratch
        .ledger
        .evidence::<ReportedCommit>(WantedEvidence::Of(&[lineage("log")]));
    assert_eq!(found.unwrap()[0].lineage, lineage("ticket"));
    let build = scratch
        .ledger
        .build(&lineage("log"), &scratch.signer, scratch.now);
    let record = statement(&build.unwrap().unwrap());
    assert_eq!(record["lineage_key"], lineage("ticket").as_str());
    assert_eq!(record["protection"]["acts"][0]["verdict"], "block");
}

#[test]
fn the_name_that_has_a_chain_carries_on() {
    let mut scratch = Scratch::new();
    let first = scratch.record(&[logged(1, "c1")]);
    let label = |number| served(number, "ticket", Naming::Label);
    let second = scratch.record(&[label(2), refusal("ticket"), label(1)]);
    assert_eq!(second["checkpoints"][0], first["checkpoints"][0]);
    assert_eq!(
        json!(figures(&scratch.ledger)),
        json!({"c1": [2, 300, 1, 0]})
    );
    assert!(chain_flags(&scratch.ledger, "c1").is_empty());
}

#[test]
fn each_log_takes_its_own_calls_out_of_a_day() {
    let day = |number| served(number, DAY, Naming::Day);
    let events = [
        day(1),
        day(2),
        day(3),
        logged(1, "a"),
        refusal("a"),
        counted(2, "b", json!({})),
    ];
    let expected = json!({"a": [1, 100, 1, 0], "b": [1, 200, 0, 0], DAY: [1, 300, 0, 0]});
    assert_eq!(in_any_order(&events), expected);
    assert_eq!(
        in_any_order(&[day(1), logged(1, "a")]),
        json!({"a": [1, 100, 0, 0]})
    );
}

#[test]
fn a_signed_day_still_cites_a_call_that_has_left_it_and_no_longer_charges_it() {
    let mut scratch = Scratch::new();
    let day = |scratch: &mut Scratch| {
        let build = scratch
            .ledger
            .build(&lineage(DAY), &scratch.signer, scratch.now);
        statement(&build.unwrap().unwrap())
    };
    scratch.store(&[1, 2].map(|number| served(number, DAY, Naming::Day)));
    let before = day(&mut scratch);
    assert_eq!(
        scratch.record(&[logged(1, "c1")])["cost"]["model_cost_mmu"],
        "150"
    );
    let after = day(&mut scratch);
    assert_eq!(after["checkpoints"], before["checkpoints"]);
    assert_eq!(after["cost"]["model_cost_mmu"], "200");
    let mut calls = 0;
    scratch
        .ledger
        .inventory()
        .unwrap()
        .scan(|_| calls += 1)
        .unwrap();
    assert_eq!(calls, 2);
}

#[test]
fn two_peoples_days_stay_apart_and_a_fleets_is_one() {
    let scratch = Scratch::new();
    let fleet = |id| {
        let location = scratch.location.clone().with_client(id).with_owner("fleet");
        Scratch::at(location, tempfile::tempdir().unwrap())
    };
    let mut clients = [
        scratch.client("ada"),
        scratch.client("bo"),
        fleet("one"),
        fleet("two"),
    ];
    for (number, client) in (1..).zip(&mut clients) {
        client.store(&[served(number, DAY, Naming::Day)]);
    }
    let own = clients
        .each_ref()
        .map(|it| it.ledger.lineage(&lineage(DAY)).unwrap().unwrap());
    assert!(own.iter().all(|it| it.is_mine));
    let own = own.map(|it| (it.owner.unwrap(), it.tokens[4]));
    assert_eq!(
        json!(own),
        json!([["ada", 100], ["bo", 200], ["fleet", 700], ["fleet", 700]])
    );
    let all = scratch.ledger.lineages().unwrap();
    assert!(all.len() == 3 && all.iter().all(|it| !it.is_mine));
}

#[test]
fn a_conversation_is_whose_log_it_is_in() {
    let scratch = Scratch::new();
    scratch
        .client("gateway")
        .store(&[served(1, "c1", Naming::Own)]);
    scratch.client("ada").store(&[logged(1, "c1")]);
    scratch.client("bo").store(&[logged(2, "c1")]);
    assert_eq!(
        scratch.ledger.lineages().unwrap()[0].owner.as_deref(),
        Some("ada")
    );
}

#[test]
fn a_fork_that_repeats_calls_is_another_conversation() {
    for (name, naming, is_fork_first) in [
        ("log", Naming::Own, true),
        ("log", Naming::Own, false),
        ("ticket", Naming::Label, false),
    ] {
        let mut scratch = Scratch::new();
        let mut logs = [
            vec![logged(1, "log")],
            vec![logged(1, "fork"), logged(2, "fork")],
        ];
        logs.rotate_left(is_fork_first.into());
        scratch.store(&[served(1, name, naming)]);
        assert_eq!(scratch.store(&logs.concat()).calls_elsewhere, 1);
        let expected = json!({name: [1, 100, 0, 0], "fork": [1, 200, 0, 0]});
        assert_eq!(json!(figures(&scratch.ledger)), expected);
    }
}

#[test]
fn calls_without_response_ids_pair_by_their_counts_once_those_are_final() {
    let unfinished = counted(1, "c1", json!({"usage": null}));
    let started = altered(served(1, "c1", Naming::Own), |call| {
        call.tokens = conduct_events::Tokens::Unknown;
    });
    let events = [
        unfinished,
        started,
        counted(1, "c1", json!({})),
        served(1, "c1", Naming::Own),
        counted(9, "c1", json!({"usage": usage(1)})),
        counted(2, "c1", json!({})),
    ];
    assert_eq!(in_any_order(&events), json!({"c1": [3, 400, 0, 0]}));
    let labelled = [
        served(1, "ticket", Naming::Label),
        counted(1, "log", json!({})),
        refusal("log"),
    ];
    assert_eq!(in_any_order(&labelled), json!({"ticket": [1, 100, 1, 0]}));
}

#[test]
fn equal_counts_alone_do_not_make_calls_of_two_conversations_one() {
    for (naming, more) in [
        (Naming::Own, json!({})),
        (Naming::Label, json!({"at": "2026-03-02T11:00:00Z"})),
        (Naming::Day, json!({"model": "claude-opus-4-5"})),
    ] {
        let events = [served(1, "a", naming), counted(1, "b", more)];
        assert_eq!(
            in_any_order(&events),
            json!({"a": [1, 100, 0, 0], "b": [1, 100, 0, 0]})
        );
    }
}

#[test]
fn a_call_under_its_former_id_is_the_same_call_and_brings_its_side_agent_home() {
    let former = |number: u32| EventId::global(&format!("former {number}"));
    let as_before = |number, name| Event {
        id: former(number),
        ..counted(number, name, json!({}))
    };
    let as_now = |number| {
        altered(logged(number, "c1"), |call| {
            call.former_id = Some(former(number));
        })
    };
    let mut scratch = Scratch::new();
    let gateway = [1, 3].map(|number| served(number, "c1", Naming::Own));
    scratch.store(&gateway);
    let keys = scratch
        .store(&[
            as_before(1, "c1"),
            as_before(2, "c1"),
            as_before(3, "side"),
            as_before(4, "side"),
            refusal("side"),
        ])
        .lineages;
    let built = scratch
        .ledger
        .build_all(&keys, &scratch.signer, scratch.now)
        .unwrap();
    assert_eq!(figures(&scratch.ledger).len(), 2);

    let record = scratch.record(&[1, 2, 3, 4].map(as_now));
    assert_eq!(
        json!(figures(&scratch.ledger)),
        json!({"c1": [4, 1000, 1, 0]})
    );
    assert_eq!(record["checkpoints"].as_array().unwrap().len(), 4);
    assert!(chain_flags(&scratch.ledger, "c1").is_empty());
    let side = built[1].as_ref().unwrap().digest();
    assert_eq!(
        scratch
            .ledger
            .digests_starting_with(&side.to_string()[..9])
            .unwrap(),
        [*side]
    );
}

proptest! {
    #![proptest_config(seeded(16))]

    /// Calls 1 to 4 are of a labelled conversation, and 5 to 8 of a day. Even ones have no id in the log.
    #[test]
    fn whatever_is_signed_on_the_way_each_call_ends_up_charged_once(
        order in Just((0..16_u32).collect::<Vec<_>>()).prop_shuffle(),
        signs in prop::array::uniform16(any::<bool>()),
    ) {
        let mut scratch = Scratch::new();
        let mut handed_out = BTreeMap::<String, Value>::new();
        for (step, (&report, signs)) in order.iter().zip(signs).enumerate() {
            let number = report / 2 + 1;
            let log = if number <= 4 { "a" } else { "b" };
            scratch.store(&[match (report % 2, number) {
                (0, ..=4) => served(number, "ticket", Naming::Label),
                (0, _) => served(number, DAY, Naming::Day),
                _ if number % 2 == 0 => counted(number, log, json!({})),
                _ => logged(number, log),
            }]);
            if !signs && step < 15 {
                continue;
            }
            let keys: Vec<_> = scratch.ledger.lineages().unwrap().into_iter().map(|it| it.key).collect();
            let mut charged = 0;
            for build in scratch.ledger.build_all(&keys, &scratch.signer, scratch.now).unwrap() {
                let build = build.unwrap();
                prop_assert!(verifier().verify(build.json()).unwrap().is_valid());
                let record: Value = serde_json::from_str(build.json()).unwrap();
                charged += record["cost"]["row_count"].as_u64().unwrap();
                let cited = record["checkpoints"].as_array().unwrap();
                if let Some(before) = handed_out.insert(build.lineage().to_string(), json!(cited)) {
                    prop_assert!(cited.starts_with(before.as_array().unwrap()));
                }
            }
            prop_assert!(step < 15 || charged == 8);
        }
        let mut tokens: Vec<_> = figures(&scratch.ledger).into_values().map(|it| it[1]).collect();
        tokens.retain(|&it| it > 0);
        tokens.sort_unstable();
        prop_assert_eq!(tokens, [1000, 2600]);
    }
}
