//! When a conduct record is built, refused, or not needed.

use conduct_signer::model::{Digest, GoalMode, MuStatus, StatementType};
use conduct_signer::{BuildError, Facts, Previous, Signed};

use crate::sample::{build, facts, key, lists, minute, value, verified};

#[test]
fn equal_inputs_give_equal_bytes_with_the_digest_beside_them() {
    let record = build(&facts(0), lists(3, 3), None);
    assert_eq!(record, build(&facts(0), lists(3, 3), None));
    let report = verified(record.json(), &[1], &[]);
    assert_eq!(
        report["statements"][0]["digest"],
        record.digest().to_string()
    );
    assert!(!record.json().contains(&record.digest().to_string()));
}

#[test]
fn a_stored_build_reads_back_the_same_however_it_was_laid_out() {
    for citations in [3, 2_001] {
        let record = build(&facts(0), lists(citations, 3), None);
        assert_eq!(Signed::parse(record.json()).unwrap(), record);
        assert_eq!(
            Signed::parse(&format!("{:#}", value(&record))).unwrap(),
            record
        );
    }
}

#[test]
fn a_tool_name_outside_its_shape_is_withheld() {
    let record = build(&facts(0), lists(0, 3), None);
    assert!(value(&record)["protection"]["acts"][2]["tool_name"].is_null());
    assert!(!record.json().contains("rm -rf"));
}

type Change = fn(&mut Facts);

#[test]
fn contradictory_facts_are_refused_by_their_path() {
    let cases: [(&str, Change); 7] = [
        ("goal.on_goal", |f| f.goal.on_goal = Some(5.into())),
        ("goal.judged", |f| f.goal.judged = Some(6.into())),
        ("goal.mode", |f| f.goal.turns = None),
        ("goal.contract_sha256", |f| f.goal.mode = GoalMode::Implicit),
        ("cost.mu_charged_mmu", |f| {
            f.cost.mu_status = MuStatus::Pending;
        }),
        ("cost.mu_charged_mmu", |f| f.cost.mu_charged_mmu = None),
        ("lists_as_of", |f| f.lists_as_of = minute(1)),
    ];
    for (path, change) in cases {
        let mut facts = facts(0);
        change(&mut facts);
        let built = key(1)
            .signer()
            .conduct_record(&facts, lists(2_001, 0), Previous::None);
        let message = built.unwrap_err().to_string();
        assert!(message.starts_with(&format!("`{path}`")), "{message}");
    }
}

#[test]
fn a_build_follows_its_predecessor_in_lineage_and_time() {
    let first = build(&facts(5), lists(1, 0), None);
    let next = |facts: &Facts, citations| {
        let signer = key(1).signer();
        signer.conduct_record(facts, lists(citations, 0), Previous::Build(&first))
    };
    assert!(next(&facts(5), 2).unwrap().is_some());
    let older = next(&facts(4), 2);
    assert!(matches!(older, Err(BuildError::OlderThanPredecessor)));

    let mut early_cut_off = facts(6);
    early_cut_off.lists_as_of = minute(4);
    assert!(next(&early_cut_off, 2).is_ok(), "a v1 has no cut-off");
    let v2 = next(&early_cut_off, 2_001);
    assert!(matches!(v2, Err(BuildError::CutOffBeforePredecessor)));

    let mut other = facts(6);
    other.lineage_key = "cid:other".parse().unwrap();
    assert!(matches!(next(&other, 1), Err(BuildError::OtherLineage)));
}

#[test]
fn new_times_or_a_new_key_give_no_build_and_anything_else_does() {
    let changes: [Change; 5] = [
        |f| f.org_id = "org-other".parse().unwrap(),
        |f| f.cost.row_count = 13.into(),
        |f| f.goal.nudges = None,
        |f| f.goal.contract_sha256 = Some(Digest::of("another")),
        |f| f.people.compactions = 2.into(),
    ];
    for citations in [3, 2_001] {
        let first = build(&facts(0), lists(citations, 3), None);
        let is_built = |facts: &Facts, lists| {
            let built = key(2)
                .signer()
                .conduct_record(facts, lists, Previous::Build(&first));
            built.unwrap().is_some()
        };
        assert!(!is_built(&facts(1), lists(citations, 3)));
        assert!(is_built(&facts(1), lists(citations + 1, 3)));
        assert!(is_built(&facts(1), lists(citations, 4)));
        for change in changes {
            let mut facts = facts(1);
            change(&mut facts);
            assert!(is_built(&facts, lists(citations, 3)));
        }
    }
}

#[test]
fn a_build_under_a_revoked_key_is_followed_even_if_nothing_changed() {
    let first = build(&facts(0), lists(3, 3), None);
    let signer = key(2).signer().with_revoked([first.key_id().clone()]);
    let next = |before| signer.conduct_record(&facts(1), lists(3, 3), Previous::Build(before));
    let second = next(&first).unwrap().unwrap();
    assert_eq!(second.typ(), StatementType::ConductRecordV1);
    verified(second.json(), &[2], &[]);
    assert_eq!(next(&second).unwrap(), None);
}

#[test]
fn a_build_with_shorter_lists_than_its_predecessor_is_refused() {
    for citations in [3, 2_001] {
        let first = build(&facts(0), lists(citations, 3), None);
        let first = conduct_signer::Signed::parse(first.json()).unwrap();
        for shorter in [lists(citations - 1, 4), lists(citations + 1, 2)] {
            let built = key(1)
                .signer()
                .conduct_record(&facts(1), shorter, Previous::Build(&first));
            assert!(matches!(built, Err(BuildError::ShorterThanPredecessor)));
        }
    }
}

#[test]
fn the_usual_facts_give_a_record_that_verifies() {
    let (org, key) = (facts(0).org_id, facts(0).lineage_key);
    let calls = [(); 2].len().try_into().unwrap();
    let usual = Facts::new(org, key, minute(0), 900.into(), calls);
    let record = build(&usual, lists(2, 0), None);
    verified(record.json(), &[1], &[]);
    assert!(record.json().contains("model cost 900 mmu"));
}
