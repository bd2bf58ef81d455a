//! The gateway's `<agent>:<day>` conversations, which each client has its own of.

use conduct_events::Naming;
use serde_json::{Value, json};

use crate::joining::{DAY, logged, served};
use crate::transfer::{build_all, export, import};
use crate::{Scratch, chain_flags, event, lineage, statement};

fn build_day(scratch: &mut Scratch) -> Value {
    let build = scratch
        .ledger
        .build(&lineage(DAY), &scratch.signer, scratch.now);
    statement(&build.unwrap().unwrap())
}

#[test]
fn an_act_before_the_days_first_call_is_its_reporters() {
    let maker = Scratch::new();
    let mut people = [maker.client("ada"), maker.client("bo"), maker];
    people.rotate_left(1);
    for (number, person) in people.iter_mut().enumerate() {
        let more = json!({"conversation": DAY, "mode": "enforce", "verdict": "block"});
        person.store(&[event("act", &number.to_string(), more)]);
    }
    for (number, person) in (1..).zip(&mut people) {
        person.store(&[served(number, DAY, Naming::Day)]);
    }
    let days = people[0].ledger.lineages().unwrap();
    assert_eq!(
        days.iter()
            .map(|it| (it.calls, it.acts))
            .collect::<Vec<_>>(),
        [(1, 1); 3]
    );
}

#[test]
fn a_name_that_the_gateway_was_given_is_shared_though_it_reads_as_a_day() {
    let team = Scratch::new();
    team.client("ada").store(&[served(1, DAY, Naming::Label)]);
    let stored = team
        .client("bo")
        .store(&[served(2, DAY, Naming::Label), logged(3, DAY)]);
    assert_eq!(stored.lineages, [lineage(DAY)]);
    assert_eq!(team.ledger.lineages().unwrap()[0].calls, 3);
}

#[test]
fn two_laptops_days_are_signed_under_the_keys_that_everyone_finds_them_by() {
    let mut team = Scratch::new();
    let mut laptops = [1, 2].map(|number| {
        let mut laptop = Scratch::in_file();
        laptop.store(&[served(number, DAY, Naming::Day)]);
        build_all(&mut laptop);
        assert_eq!(import(&mut team, &export(&laptop)).builds, 1);
        laptop
    });
    let records = build_all(&mut team.client("third"));
    for (record, day) in records.iter().zip(team.ledger.lineages().unwrap()) {
        assert_eq!(record["lineage_key"], day.key.as_str());
        assert_eq!(
            (day.calls, day.builds, day.former_key),
            (1, 2, Some(lineage(DAY)))
        );
    }
    assert_ne!(records[0]["lineage_key"], records[1]["lineage_key"]);

    // Its owner moves to the shared ledger and back, and neither key's chain forks.
    let laptop = &mut laptops[0];
    let mut moved = team.client(&laptop.ledger.id().unwrap());
    moved.store(&[served(3, DAY, Naming::Day)]);
    assert_eq!(build_day(&mut moved)["cost"]["row_count"], 2);
    assert!(chain_flags(&moved.ledger, DAY).is_empty());
    let first = *laptop.ledger.builds(&lineage(DAY)).unwrap()[0].digest();
    import(laptop, &export(&team));
    assert_eq!(build_day(laptop)["previous_digest"], json!(first));
    assert!(chain_flags(&laptop.ledger, DAY).is_empty());
}

#[test]
fn a_day_whose_calls_all_moved_keeps_its_times_when_imported() {
    let (mut laptop, mut team) = (Scratch::in_file(), Scratch::new());
    laptop.store(&[served(1, DAY, Naming::Day)]);
    build_day(&mut laptop);
    laptop.store(&[logged(1, "log")]);
    import(&mut team, &export(&laptop));
    let times = |of: &Scratch| {
        let all = of.ledger.lineages().unwrap().into_iter();
        all.map(|it| (it.first_at, it.last_at)).collect::<Vec<_>>()
    };
    assert_eq!(times(&team), times(&laptop));
}
