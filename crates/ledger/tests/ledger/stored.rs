//! A ledger of each format. Every later release must open them, so never regenerate one that has
//! been released.
//!
//! In format 1, `c1` has one event of each kind, and two builds under two keys. `long` has a v2 build of 2,001
//! calls. `unpriced` has one call of a model without a price.

use std::fs;

use conduct_events::ReportedCommit;
use conduct_ledger::{BuildError, Error, WantedEvidence};
use conduct_record_model::Digest;
use conduct_test_support::repository;
use serde_json::{Value, json};

use crate::joining::{DAY, logged};
use crate::storing::one_of_each;
use crate::{Scratch, call, chain_flags, event, key, lineage, statement, verifier};

pub fn version_1_file() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let fixture = repository("crates/ledger/tests/fixtures/version-1.db");
    fs::copy(fixture, folder.path().join("ledger.db")).unwrap();
    folder
}

fn version_1() -> Scratch {
    let mut scratch = Scratch::in_folder(version_1_file());
    scratch.signer = key(1)
        .signer()
        .with_published([key(2).public_key().clone()]);
    scratch
}

#[test]
fn a_version_1_ledger_opens_whole() {
    let Scratch {
        ledger,
        folder: _folder,
        ..
    } = version_1();
    assert_eq!(ledger.org_id().unwrap().as_str(), "org-version-1");
    let figures = ledger.lineages().unwrap().into_iter().map(|it| {
        let cost = it.cost.map(|cost| cost.to_mmu().get());
        let counts = [it.calls, it.acts, it.commits, it.builds];
        json!([
            it.conversation.as_str(),
            counts,
            it.tokens,
            cost,
            it.substrates
        ])
    });
    let (haiku, hash) = ("anthropic:claude-haiku-4-5", "ab".repeat(32));
    let full = format!("{haiku}:mine@1.0:{hash}");
    let expected = json!([
        [
            "unpriced",
            [1, 0, 0, 0],
            [1000, 0, 0, 0, 100],
            null,
            ["local:home-made"]
        ],
        [
            "long",
            [2001, 1, 0, 1],
            [2_001_000, 0, 0, 0, 200_100],
            300_150,
            [haiku]
        ],
        [
            "c1",
            [4, 1, 2, 2],
            [1100, 200, 400, 300, 600],
            522,
            [haiku, full]
        ],
    ]);
    assert_eq!(figures.collect::<Value>(), expected);

    let commit = ledger
        .evidence::<ReportedCommit>(WantedEvidence::All)
        .unwrap()
        .remove(1)
        .evidence;
    assert_eq!(commit.sha.as_str(), "b".repeat(40));
    assert_eq!(commit.repository, Some(Digest::of("repository")));
    assert_eq!(commit.patch_id, Some(Digest::of("patch")));
    let position = ledger.bookmarks(&[Digest::of("a log")]).unwrap().remove(0);
    assert_eq!(position.unwrap(), b"line 7");
    assert!(chain_flags(&ledger, "c1").is_empty());

    let long = ledger.builds(&lineage("long")).unwrap().remove(0);
    let mut check = verifier().verify(long.json()).unwrap().check_lists();
    let listed = ledger.list_pages(long.digest(), 1 << 20, |page| {
        check.add(&page).unwrap();
        Ok::<_, Error>(())
    });
    listed.unwrap();
    let report = check.finish();
    assert_eq!(
        report.lists_checked().unwrap().filter(|it| it.ok).count(),
        2
    );
}

#[test]
fn a_version_1_ledger_knows_its_events_again_and_carries_on() {
    let mut scratch = version_1();
    let head = statement(&scratch.build());
    let mut again = one_of_each();
    again.push(call("in a log", json!({"response_id": "msg_1"})));
    assert_eq!(scratch.store(&again).added, 0);

    // This adds up every stored event to the same record.
    let seal = event(
        "goal_seal",
        "x",
        json!({"contract_sha256": head["goal"]["contract_sha256"], "at": "2027-01-01T00:00:00Z"}),
    );
    assert_eq!(scratch.record(&[seal]), head);

    scratch.store(&["c1", "long"].map(|name| call("new", json!({"conversation": name}))));
    let all = ["c1", "long", "unpriced"].map(lineage);
    let built = scratch.ledger.build_all(&all, &scratch.signer, scratch.now);
    let [Ok(short), Ok(long), Err(BuildError::Unpriced { .. })] = &built.unwrap()[..] else {
        panic!("only the first two can be signed");
    };
    assert!(short.is_new() && long.is_new());
    assert!(chain_flags(&scratch.ledger, "c1").is_empty());
    assert_eq!(chain_flags(&scratch.ledger, "long"), ["summarized"; 2]);
}

/// `log` was signed and then joined `ticket`. A call of the signed day has moved to `c3`. `c2` has no
/// price, and `gone` was forgotten.
#[test]
fn a_version_2_ledger_opens_whole_and_carries_on() {
    let folder = tempfile::tempdir().unwrap();
    let fixture = repository("crates/ledger/tests/fixtures/version-2.db");
    fs::copy(fixture, folder.path().join("ledger.db")).unwrap();
    let mut scratch = Scratch::in_folder(folder);
    let figures = |it: conduct_ledger::Lineage| {
        let (name, cost) = (
            it.conversation.as_str(),
            it.cost.map(|it| it.to_mmu().get()),
        );
        (
            name.to_owned(),
            json!([
                it.calls,
                it.acts,
                it.commits,
                it.builds,
                it.substrates.len(),
                cost
            ]),
        )
    };
    let expected = json!({
        "c1": [4, 1, 1, 2, 3, 2450], "ticket": [2, 1, 0, 1, 1, 350], "c2": [1, 0, 0, 0, 1, null],
        "default:2026-03-02": [1, 0, 0, 1, 1, 300], "c3": [1, 0, 0, 0, 1, 250],
    });
    assert_eq!(
        scratch
            .ledger
            .lineages()
            .unwrap()
            .into_iter()
            .map(figures)
            .collect::<Value>(),
        expected
    );
    assert_eq!(scratch.ledger.org_id().unwrap().as_str(), "org-version-2");
    assert_eq!(
        scratch.ledger.bookmarks(&[Digest::of("a log")]).unwrap(),
        [Some(b"line 7".to_vec())]
    );
    let by_id = [Digest::of("a".repeat(40))];
    assert_eq!(
        scratch
            .ledger
            .evidence::<ReportedCommit>(WantedEvidence::Matching(&by_id))
            .unwrap()
            .len(),
        1
    );

    let again = [
        one_of_each(),
        vec![logged(1, "log"), logged(3, "c3"), logged(9, "gone")],
    ]
    .concat();
    let stored = scratch.store(&again);
    assert_eq!(
        (stored.repeated, stored.forgotten),
        (10, vec![lineage("gone")])
    );
    assert_eq!(stored.lineages, ["c1", "ticket", "c3"].map(lineage));
    assert!(!scratch.build().is_new());
    scratch.record(&[call("new", json!({}))]);
    assert!(chain_flags(&scratch.ledger, "c1").is_empty());
    let day = scratch
        .ledger
        .build(&lineage(DAY), &scratch.signer, scratch.now);
    assert_eq!(
        statement(&day.unwrap().unwrap())["checkpoints"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}
