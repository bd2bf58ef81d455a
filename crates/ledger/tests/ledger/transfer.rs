//! Moving conversations between ledgers.

use conduct_events::Naming;
use conduct_ledger::{Error, Imported, Ledger, Lineage};
use conduct_record_model::Id;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::joining::{logged, refusal, served};
use crate::storing::one_of_each;
use crate::{Scratch, altered, call, calls, chain_flags, event, lineage, statement, verifier};

pub fn export(from: &Scratch) -> String {
    let mut bytes = Vec::new();
    assert_eq!(
        from.ledger.export(None, None, &mut bytes).unwrap().damaged,
        []
    );
    String::from_utf8(bytes).unwrap()
}

pub fn import(to: &mut Scratch, export: &str) -> Imported {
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

pub fn build_all(scratch: &mut Scratch) -> Vec<Value> {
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
fn a_conversation_with_a_clashing_id_is_left_out_whole_and_stops_no_other() {
    for count in [1, 3000] {
        let (mut laptop, mut team) = (Scratch::in_file(), Scratch::new());
        team.store(&[refusal("c1")]);
        laptop.store(&calls(0..count));
        laptop.store(&[
            event("act", "a", json!({"mode": "enforce", "verdict": "warn"})),
            served(1, "c1", Naming::Label),
            logged(1, "second-name"),
            logged(2, "later"),
        ]);
        let imported = import(&mut team, &export(&laptop));
        assert_eq!(
            (imported.conflicting, imported.conversations),
            (vec![lineage("c1")], 1)
        );
        let calls = |name| {
            team.ledger
                .lineage(&lineage(name))
                .unwrap()
                .map(|it| it.calls)
        };
        assert_eq!(
            ["c1", "second-name", "later"].map(calls),
            [Some(0), None, Some(1)]
        );
    }
}
