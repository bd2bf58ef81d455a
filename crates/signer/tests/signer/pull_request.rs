//! PR records and bundles.

use conduct_signer::model::{MuStatus, PrCost};
use conduct_signer::{BundleError, PrRecordError, Signed, bundle};
use serde_json::json;

use crate::sample::{build, commit, decode, facts, key, lists, minute, value, verified};

pub fn cost() -> PrCost {
    decode(&json!({
        "model_cost_mmu": "900", "mu_charged_mmu": null, "mu_status": "none", "row_count": 2,
        "lineages": [{
            "model_cost_mmu": "900", "mu_charged_mmu": null, "mu_status": "none", "row_count": 2,
            "lineage_key": facts(0).lineage_key, "commits": 1,
            "spans": [{ "after": null, "up_to": minute(0) }],
        }],
    }))
}

/// Three builds of one conversation, and a later one of another.
fn records() -> [Signed; 4] {
    let first = build(&facts(0), lists(1, 0), None);
    let second = build(&facts(1), lists(2, 0), Some(&first));
    let third = build(&facts(2), lists(3, 0), Some(&second));
    let mut other = facts(9);
    other.lineage_key = "cid:other".parse().unwrap();
    [first, second, third, build(&other, lists(1, 0), None)]
}

fn pr_record(records: &[&Signed], cost: Option<PrCost>) -> Result<Signed, PrRecordError> {
    let commits = vec![commit('a', true), commit('b', false)];
    key(1)
        .signer()
        .pr_record(records.iter().copied(), commits, cost)
}

#[test]
fn it_names_the_newest_build_of_each_conversation_and_takes_the_newest_time() {
    let [first, second, _, other] = &records();
    let record = pr_record(&[first, other, second], Some(cost())).unwrap();
    let members = value(&record);
    assert_eq!(
        members["conduct_digests"],
        json!([second.digest(), other.digest()])
    );
    assert_eq!(members["head_sha"], "b".repeat(40));
    assert_eq!(members["issued_at"], minute(9).as_str());
    assert_eq!(members["built_at"], minute(9).as_str());
    verified(&bundle([first, other, second, &record]).unwrap(), &[1], &[]);
}

#[test]
fn it_refuses_what_would_tie_nothing_together() {
    use PrRecordError as E;
    let [first, .., other] = &records();
    let no_commits = key(1).signer().pr_record([first], Vec::new(), None);
    assert!(matches!(no_commits, Err(E::NoCommits)));
    assert!(matches!(pr_record(&[], None), Err(E::NoRecords)));
    assert!(matches!(
        pr_record(&[other], Some(cost())),
        Err(E::UnnamedLineage(0))
    ));
    let nested = pr_record(&[first], None).unwrap();
    assert!(matches!(
        pr_record(&[first, &nested], None),
        Err(E::NotAConductRecord(1))
    ));

    let mut uncharged = cost();
    uncharged.mu_status = MuStatus::Final;
    assert!(matches!(
        pr_record(&[first], Some(uncharged)),
        Err(E::Sign(_))
    ));
}

#[test]
fn a_bundle_that_would_not_verify_is_refused() {
    use BundleError::{ChainBroken, Empty, SecondPrRecord};
    let [first, second, third, _] = &records();
    let pr = &pr_record(&[third], None).unwrap();
    assert_eq!(bundle([]), Err(Empty));
    assert_eq!(bundle([first, first]), Err(ChainBroken(1)));
    assert_eq!(bundle([first, third]), Err(ChainBroken(1)));
    assert_eq!(bundle([second, first]), Err(ChainBroken(0)));
    assert_eq!(bundle([third, pr, pr]), Err(SecondPrRecord(2)));
    verified(&bundle([second, third, pr]).unwrap(), &[1], &[]);
}

#[test]
fn the_newest_build_is_found_by_chain_in_any_order() {
    let [first, second, third, _] = &records();
    let same_time = &build(&facts(2), lists(4, 0), Some(third));
    let named =
        |records: &[_]| pr_record(records, None).map(|pr| value(&pr)["conduct_digests"].take());
    assert_eq!(named(&[second, first]).unwrap(), json!([second.digest()]));
    assert_eq!(
        named(&[third, first, third]).unwrap(),
        json!([third.digest()])
    );
    assert_eq!(
        named(&[same_time, third]).unwrap(),
        json!([same_time.digest()])
    );

    let fork = &build(&facts(2), lists(5, 0), Some(second));
    let forked = named(&[second, third, fork]);
    assert!(matches!(forked, Err(PrRecordError::NoNewestBuild)));
}
