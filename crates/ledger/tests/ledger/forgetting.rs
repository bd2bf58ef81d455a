//! Forgetting a conversation, and letting it back in.

use conduct_events::Naming;
use jiff::SignedDuration;
use serde_json::json;

use crate::joining::{logged, refusal, served};
use crate::storing::one_of_each;
use crate::transfer::{build_all, export, import};
use crate::{Scratch, event, lineage};

#[test]
fn a_forgotten_conversation_is_gone_under_all_its_names_until_it_is_asked_for() {
    let mut scratch = Scratch::new();
    let events = [
        served(1, "c1", Naming::Label),
        logged(1, "log"),
        refusal("log"),
    ];
    let events = [&events[..], &one_of_each()].concat();
    let (digest, exported) = (
        {
            scratch.store(&events);
            *scratch.build().digest()
        },
        export(&scratch),
    );
    scratch.store(&[logged(5, "other")]);

    assert!(scratch.ledger.forget(&lineage("log"), scratch.now).unwrap());
    assert!(!scratch.ledger.forget(&lineage("c1"), scratch.now).unwrap());
    assert_eq!(scratch.store(&events).forgotten, ["c1", "log"].map(lineage));
    assert_eq!(import(&mut scratch, &exported).builds, 0);
    assert_eq!(
        scratch
            .ledger
            .digests_starting_with(&digest.to_string())
            .unwrap(),
        []
    );
    let left = export(&scratch);
    assert_eq!(
        (
            left.lines().count(),
            left.matches(r#""name":"other""#).count()
        ),
        (5, 1),
        "{left}"
    );

    assert!(scratch.ledger.unforget(&lineage("c1")).unwrap());
    assert_eq!(scratch.record(&events)["cost"]["row_count"], 2);
    assert_eq!(
        scratch
            .ledger
            .lineage(&lineage("log"))
            .unwrap()
            .unwrap()
            .conversation
            .as_str(),
        "c1"
    );
}

#[test]
fn a_call_at_the_gateway_after_forgetting_is_kept() {
    let mut scratch = Scratch::new();
    scratch.record(&[served(1, "c1", Naming::Own)]);
    scratch.ledger.forget(&lineage("c1"), scratch.now).unwrap();
    let later = |event| conduct_events::Event {
        at: "2026-05-01T00:00:00Z".parse().unwrap(),
        ..event
    };
    assert_eq!(scratch.store(&[later(logged(2, "c1"))]).added, 0);
    let record = scratch.record(&[later(served(2, "c1", Naming::Own)), logged(1, "c1")]);
    assert_eq!(record["cost"]["row_count"], 1);
}

#[test]
fn forgetting_leaves_no_trace_in_the_file() {
    let mut scratch = Scratch::in_file();
    let more = json!({"conversation": "TELLING-NAME", "mode": "enforce", "verdict": "block", "tool_name": "TELLING-TOOL"});
    let key = scratch.store(&[event("act", "1", more)]).lineages.remove(0);
    build_all(&mut scratch);
    scratch.ledger.forget(&key, scratch.now).unwrap();
    let path = scratch.path();
    drop(scratch.ledger);
    assert!(!String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("TELLING"));
}

#[test]
fn no_clock_decides_which_of_the_gateways_calls_are_forgotten() {
    for hours in [-24_000, 24_000] {
        let (mut scratch, mut laptop) = (Scratch::new(), Scratch::in_file());
        let old = [served(1, "c1", Naming::Own), logged(2, "c1")];
        scratch.store(&old);
        let wrong = scratch.now + SignedDuration::from_hours(hours);
        scratch.ledger.forget(&lineage("c1"), wrong).unwrap();
        laptop.store(&[served(3, "c1", Naming::Own)]);
        assert_eq!(import(&mut scratch, &export(&laptop)).events.added, 0);
        assert_eq!(scratch.store(&old).added, 0);

        assert_eq!(scratch.store(&[served(4, "c1", Naming::Own)]).added, 1);
        assert_eq!(scratch.store(&old).added, 0);
        scratch.ledger.unforget(&lineage("c1")).unwrap();
        assert_eq!(scratch.store(&old).added, 2);
    }
}

#[test]
fn every_client_can_tell_that_a_conversation_was_let_back_in_since_it_looked() {
    let mut scratch = Scratch::new();
    let (other, keys) = (scratch.client("other"), [lineage("c1")]);
    let forgetting = || other.ledger.forgettings(&keys).unwrap()[0];
    scratch.store(&[logged(1, "c1")]);
    scratch.ledger.forget(&keys[0], scratch.now).unwrap();
    assert!(forgetting().is_in_force);

    let before = other.ledger.moment().ok();
    scratch.ledger.unforget(&keys[0]).unwrap();
    assert!(!forgetting().is_in_force && forgetting().undone > before);
    assert!(forgetting().undone <= other.ledger.moment().ok());
}
