//! Moving conversations between ledgers, and forgetting them.

use conduct_events::Naming;
use conduct_ledger::{Error, Imported, Ledger, Lineage};
use conduct_record_model::Id;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::joining::{DAY, logged, refusal, served};
use crate::storing::one_of_each;
use crate::{Scratch, altered, call, calls, chain_flags, event, lineage, statement, verifier};

fn export(from: &Scratch) -> String {
    let mut bytes = Vec::new();
    assert_eq!(
        from.ledger.export(None, None, &mut bytes).unwrap().damaged,
        []
    );
    String::from_utf8(bytes).unwrap()
}

fn import(to: &mut Scratch, export: &str) -> Imported {
    to.ledger.import(&mut export.as_bytes()).unwrap()
}

/// Everything about a ledger's conversations, but for whose they are.
fn contents(ledger: &Ledger) -> Vec<String> {
    let describe = |it: Lineage| {
        let calls = ledger.calls_of(&it.key).unwrap().into_iter();
        let calls: Vec<_> = calls
            .map(|it| (it.id, it.at, it.substrate, it.served_by, it.tokens, it.cost))
            .collect();
        let figures = (it.acts, it.commits, it.cost, it.is_current, it.substrates);
        format!(
            "{:?}",
            (
                &it.key,
                it.conversation,
                figures,
                calls,
                ledger.builds(&it.key).unwrap()
            )
        )
    };
    let mut all: Vec<_> = ledger
        .lineages()
        .unwrap()
        .into_iter()
        .map(describe)
        .collect();
    all.sort();
    all
}

fn build_all(scratch: &mut Scratch) -> Vec<Value> {
    let keys: Vec<Id> = scratch
        .ledger
        .lineages()
        .unwrap()
        .into_iter()
        .map(|it| it.key)
        .collect();
    let built = scratch
        .ledger
        .build_all(&keys, &scratch.signer, scratch.now)
        .unwrap();
    built
        .iter()
        .map(|it| statement(it.as_ref().unwrap()))
        .collect()
}

fn varied() -> Scratch {
    let mut scratch = Scratch::in_file();
    scratch
        .ledger
        .set_org_id(&"org-version-2".parse().unwrap())
        .unwrap();
    scratch.record(&one_of_each());
    let binding = json!({"commitment": "c0", "signature": "s0", "key_id": "k0"});
    let fast = |call: &mut conduct_events::Call| {
        let usage = call.tokens.usage().unwrap().clone();
        call.tokens = Some(usage.with(|it| it.web_searches = 2)).into();
    };
    scratch.record(&[
        call(
            "2",
            json!({"binding": binding, "lockfile_hash": "a".repeat(64)}),
        ),
        call("2", json!({"lockfile_hash": "b".repeat(64)})),
        call("3", json!({"usage": null, "refused": true})),
        altered(call("4", json!({})), fast),
        served(1, "ticket", Naming::Label),
        logged(2, "log"),
        refusal("log"),
    ]);
    build_all(&mut scratch);
    scratch.store(&[
        logged(1, "log"),
        call("1", json!({"conversation": "c2", "model": "unknown"})),
    ]);
    scratch
}

#[test]
fn an_import_gives_the_same_conversations_and_builds_and_can_be_repeated() {
    let (laptop, mut team) = (varied(), Scratch::new());
    let exported = export(&laptop);
    let imported = import(&mut team, &exported);
    assert_eq!((imported.conversations, imported.builds), (3, 4));
    assert_eq!(contents(&team.ledger), contents(&laptop.ledger));
    assert_eq!(
        team.ledger.resolve(&[lineage("log")]).unwrap(),
        [Some(lineage("ticket"))]
    );

    let again = import(
        &mut team,
        &[&*exported, "\r\n", &exported.replace('\n', "\r\n  ")].concat(),
    );
    assert_eq!(
        (again.events.added, again.events.updated, again.builds),
        (0, 0, 0)
    );
    assert_eq!(contents(&team.ledger), contents(&laptop.ledger));

    // It keeps where it came from, also through a third ledger, and its next build extends the last.
    let mut third = Scratch::new();
    import(&mut third, &export(&team));
    let listed = third.ledger.lineage(&lineage("c1")).unwrap().unwrap();
    assert_eq!(
        (listed.origin, listed.is_mine),
        (laptop.ledger.id().ok(), false)
    );
    let next = third.record(&calls(7..8));
    assert_eq!(next["org_id"], laptop.ledger.org_id().unwrap().as_str());
    assert!(chain_flags(&third.ledger, "c1").is_empty());
}

#[test]
fn a_later_export_extends_the_chain_and_an_earlier_one_changes_nothing() {
    let (mut laptop, mut team) = (Scratch::in_file(), Scratch::new());
    laptop.record(&calls(0..2));
    let earlier = export(&laptop);
    import(&mut team, &earlier);
    laptop.record(&calls(2..3));
    laptop.ledger.prune(Timestamp::MAX).unwrap();
    laptop.record(&calls(3..2100));
    assert_eq!(import(&mut team, &export(&laptop)).builds, 2);
    let late = import(&mut team, &earlier);
    assert_eq!((late.builds, late.diverged), (0, vec![]));
    assert_eq!(team.build().json(), laptop.build().json());
    let flags = chain_flags(&team.ledger, "c1");
    assert_eq!(flags, ["summarized", "extension not checked"]);
}

#[test]
fn importing_never_forks_a_chain() {
    let (mut laptop, mut team) = (Scratch::in_file(), Scratch::new());
    laptop.record(&calls(0..1));
    import(&mut team, &export(&laptop));
    team.record(&calls(1..2));
    laptop.record(&calls(2..3));
    let imported = import(&mut team, &export(&laptop));
    assert_eq!(
        (imported.builds, imported.diverged),
        (0, vec![lineage("c1")])
    );
    assert_eq!(team.record(&[])["cost"]["row_count"], 3);
    assert_eq!(team.ledger.builds(&lineage("c1")).unwrap().len(), 3);
    assert!(chain_flags(&team.ledger, "c1").is_empty());
}

#[test]
fn calls_that_the_ledger_had_unsigned_take_their_place_after_an_imported_build() {
    let (mut laptop, mut team) = (Scratch::in_file(), Scratch::new());
    let act = |id| {
        event(
            "act",
            id,
            json!({"mode": "observe", "verdict": "warn", "tool_name": id}),
        )
    };
    laptop.store(&calls(0..2001));
    let imported = laptop.record(&[logged(1, "c1"), logged(2, "c1"), act("a"), act("b")]);
    // One is cited by its checkpoint here, one counts in another conversation, and one is news.
    team.store(&[
        served(3, "c1", Naming::Own),
        served(1, "c1", Naming::Own),
        logged(2, "c2"),
        act("c"),
        act("b"),
    ]);
    assert_eq!(import(&mut team, &export(&laptop)).builds, 1);

    let next = team.record(&[]);
    assert_eq!(next["previous_digest"], json!(laptop.build().digest()));
    assert_eq!(
        (
            &imported["checkpoints"]["count"],
            &next["checkpoints"]["count"]
        ),
        (&json!(2003), &json!(2004))
    );
    assert_eq!(next["protection"]["acts_total"], 3);
    for build in team.ledger.builds(&lineage("c1")).unwrap() {
        let mut check = verifier().verify(build.json()).unwrap().check_lists();
        let listed = team.ledger.list_pages(build.digest(), 1 << 20, |page| {
            check.add(&page).unwrap();
            Ok::<_, Error>(())
        });
        listed.unwrap();
        assert!(check.finish().is_valid());
    }
}

#[test]
fn two_laptops_days_stay_apart_with_their_chains() {
    let mut team = Scratch::new();
    let laptops = [1, 2].map(|number| {
        let mut laptop = Scratch::in_file();
        laptop.store(&[served(number, DAY, Naming::Day)]);
        build_all(&mut laptop);
        assert_eq!(import(&mut team, &export(&laptop)).builds, 1);
        laptop
    });
    assert!(
        team.ledger
            .lineages()
            .unwrap()
            .iter()
            .map(|it| it.calls)
            .eq([1, 1])
    );

    // Its owner moves to the shared ledger, and carries on.
    let mut moved = team.client(&laptops[0].ledger.id().unwrap());
    moved.store(&[served(3, DAY, Naming::Day)]);
    let build = moved.ledger.build(&lineage(DAY), &moved.signer, moved.now);
    assert_eq!(statement(&build.unwrap().unwrap())["cost"]["row_count"], 2);
    assert!(chain_flags(&moved.ledger, DAY).is_empty());
}

#[test]
fn an_export_is_of_the_chosen_conversations() {
    let mut scratch = Scratch::new();
    let later = json!({"conversation": "c2", "at": "2026-03-09T00:00:00Z"});
    scratch.store(&[call("1", json!({})), call("1", later)]);
    for (since, only, name) in [
        ("2026-03-05T00:00:00Z".parse().ok(), None, "c2"),
        (None, Some(&[lineage("c1")][..]), "c1"),
    ] {
        let (mut bytes, mut other) = (Vec::new(), Scratch::in_file());
        scratch.ledger.export(since, only, &mut bytes).unwrap();
        assert_eq!(
            other
                .ledger
                .import(&mut &bytes[..])
                .unwrap()
                .events
                .lineages,
            [lineage(name)]
        );
    }
}

#[test]
fn an_export_that_was_cut_or_changed_stores_nothing_of_that_conversation() {
    let mut laptop = Scratch::in_file();
    laptop.record(&one_of_each());
    let good = export(&laptop);
    let lines: Vec<_> = good.split_inclusive('\n').collect();
    let cut = (0..lines.len() - 1).map(|end| lines[..end].concat());
    let gaps = (0..lines.len() - 1).map(|gap| [&lines[..gap], &lines[gap + 1..]].concat().concat());
    let changed = [
        ("[1000,", "[1001,"),
        (r#""name":"c1""#, r#""name":"my SECRET plan""#),
        (r#""tool_name":"Bash""#, r#""tool_name":"cat SECRET""#),
        (r#""logged":"#, r#""SECRET":1,"logged":"#),
        (r#""version":1"#, r#""version":2"#),
    ];
    let mut team = Scratch::new();
    for bad in cut
        .chain(gaps)
        .chain(changed.map(|(from, to)| good.replace(from, to)))
    {
        let error = team.ledger.import(&mut bad.as_bytes()).unwrap_err();
        assert!(matches!(error, Error::BadExport { .. }) && !error.to_string().contains("SECRET"));
        assert_eq!(team.ledger.lineages().unwrap(), []);
    }
}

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
