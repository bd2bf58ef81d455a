//! Making again what Mnemom made.

use std::fs;

use conduct_signer::model::parts::CheckpointRow;
use conduct_signer::model::summary::Fold;
use conduct_signer::model::{ActTuple, Citation, json};
use conduct_signer::{Facts, Lists, Previous, Signed, Signer};
use conduct_test_support::test_data;
use serde_json::{Value, json};

use crate::keys::rfc_8037_key;
use crate::sample::{build, decode, empty_v2, facts, unsigned, value};

fn read(path: &str) -> Value {
    serde_json::from_slice(&fs::read(test_data(path)).unwrap()).unwrap()
}

fn vectors() -> Value {
    read("mnemom-fixtures/aap-conductrecord-v2.vectors.json")
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

fn signed(statement: &Value) -> Signed {
    Signed::parse(&statement.to_string()).unwrap()
}

/// The example key, under the id that signed `original`.
fn signer_of(original: &Signed) -> Signer {
    rfc_8037_key().with_id(original.key_id().clone()).signer()
}

fn rebuild(original: &Signed, lists: Lists) -> Signed {
    let record = value(original);
    let facts = Facts {
        org_id: decode(&record["org_id"]),
        lineage_key: decode(&record["lineage_key"]),
        built_at: decode(&record["built_at"]),
        lists_as_of: decode(record.get("lists_as_of").unwrap_or(&record["built_at"])),
        cost: decode(&record["cost"]),
        goal: decode(&record["goal"]),
        people: decode(&record["people"]),
    };
    let previous = Previous::Digest(decode(&record["previous_digest"]));
    let built = signer_of(original).conduct_record(&facts, lists, previous);
    built.unwrap().unwrap()
}

fn tuple(row: &Value) -> ActTuple {
    let (mode, verdict) = (decode(&row["mode"]), decode(&row["verdict"]));
    let id = row["id"].as_str().unwrap_or_default();
    ActTuple::new(id, mode, verdict, row["tool_name"].as_str())
}

/// The members of a v2 with these lists, however short.
fn summarized(short: Lists) -> Value {
    value(&build(&facts(1), short, Some(&empty_v2())))
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn production_records_are_rebuilt_from_their_facts() {
    for name in ["aip-295", "docs-688", "docs-728"] {
        let bundle = read(&format!("production/{name}.json"));
        let [record, pr] = items(&bundle["statements"]) else {
            panic!("{name} is not a conduct record and a PR record");
        };
        let original = signed(record);
        let lists = Lists::resume(&original).unwrap_or_else(|| {
            let mut lists = Lists::default();
            lists.extend(decode::<Vec<Citation>>(&record["checkpoints"]));
            lists.extend(items(&record["protection"]["acts"]).iter().map(tuple));
            lists
        });
        let rebuilt = rebuild(&original, lists);
        assert_eq!(unsigned(&rebuilt), unsigned(&original));
        assert_eq!(rebuilt.digest(), original.digest());

        let (commits, cost) = (decode(&pr["commits"]), decode(&pr["cost"]));
        let rebuilt = signer_of(&original).pr_record([&original], commits, cost);
        assert_eq!(rebuilt.unwrap().digest(), signed(pr).digest());
    }
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn the_golden_signature_is_reproduced_from_its_members_and_from_its_lists() {
    let golden = signed(&read("mnemom-fixtures/golden-conduct-v2.json"));
    let again = signer_of(&golden).sign(&unsigned(&golden).to_string());
    assert_eq!(again.unwrap(), golden);

    let page = &read("mnemom-fixtures/golden-lists-v2.json")["lists"];
    let mut short = Lists::default();
    short.extend(decode::<Vec<Citation>>(&page["checkpoints"]));
    short.extend(decode::<Vec<ActTuple>>(&page["acts"]));
    let lists = Lists::resume(&signed(&summarized(short))).unwrap();
    assert_eq!(rebuild(&golden, lists), golden);
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn the_fold_vectors_pass() {
    let vectors = vectors();
    assert_eq!(
        json!(Fold::citations().digest()),
        vectors["seeds"]["checkpoints"]["sha256"]
    );
    assert_eq!(
        json!(Fold::acts().digest()),
        vectors["seeds"]["acts"]["sha256"]
    );
    let named = |kind: &str, name: &Value| &vectors[kind][name.as_str().unwrap()];

    for fold in items(&vectors["checkpoint_folds"]) {
        let mut lists = Lists::default();
        if fold["from"] != "seed" {
            assert_eq!(fold["from"], "fold(seed,[t1])");
            lists.push_citation(decode(&vectors["checkpoint_tuples"]["t1"]));
            lists = Lists::resume(&signed(&summarized(lists))).unwrap();
        }
        for name in items(&fold["items"]) {
            lists.push_citation(decode(named("checkpoint_tuples", name)));
        }
        assert_eq!(summarized(lists)["checkpoints"]["digest"], fold["result"]);
    }
    for fold in items(&vectors["act_folds"]) {
        let mut lists = Lists::default();
        for name in items(&fold["items"]) {
            lists.push_act(decode(named("act_tuples", name)));
        }
        assert_eq!(
            summarized(lists)["protection"]["acts_digest"],
            fold["result"]
        );
    }
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn the_grouping_vectors_pass() {
    for case in items(&vectors()["grouping"]["cases"]) {
        let (mut lists, mut to_withhold) = (Lists::default(), case["withheld"].as_u64().unwrap());
        for row in items(&case["counts"]) {
            for _ in 0..row["count"].as_u64().unwrap() {
                let mut act = tuple(row);
                act.tool_withheld = act.tool_name.is_none() && to_withhold > 0;
                to_withhold -= u64::from(act.tool_withheld);
                lists.push_act(act);
            }
        }
        let protection = &summarized(lists)["protection"];
        for (name, expected) in case["expect"].as_object().unwrap() {
            assert_eq!(&protection[name], expected, "{}", case["name"]);
        }
    }
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn the_row_vectors_pass() {
    let vectors = vectors();
    for case in items(&vectors["row_normalisation"]["checkpoints"]) {
        let text = |name: &str| case["row"][name].as_str();
        let citation = Citation::from_row(CheckpointRow {
            checkpoint_id: text("checkpoint_id").unwrap(),
            commitment: text("input_commitment"),
            signature: text("issuer_signature"),
            key_id: text("signing_key_id"),
            card_hash: text("card_hash"),
        });
        let canonical = citation
            .ok()
            .map(|citation| json::to_string(&citation).unwrap());
        assert_eq!(json!(canonical), case["tuple"], "{}", case["name"]);
    }
    for case in items(&vectors["row_normalisation"]["acts"]) {
        let canonical = json::to_string(&tuple(&case["row"])).unwrap();
        assert_eq!(canonical, case["tuple"], "{}", case["name"]);
    }
    for case in items(&vectors["decision_refs"]["refs"]) {
        let reference = ActTuple::decision_ref(case["id"].as_str().unwrap());
        assert_eq!(json!(reference), case["decision_ref"]);
    }
}
