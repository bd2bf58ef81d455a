//! Facts to build from, and a verifier's view of the result.

use conduct_signer::model::json::Document;
use conduct_signer::model::parts::CheckpointRow;
use conduct_signer::model::{ActTuple, Citation, Commit, Digest, Mode, Shaped, Time, Verdict};
use conduct_signer::{Facts, Lists, Previous, PrivateKey, PublicKey, Signed};
use conduct_verifier::Verifier;
use serde_json::{Value, json};

pub fn key(seed: u8) -> PrivateKey {
    PrivateKey::from_seed(&[seed; 32])
}

pub fn decode<T: Shaped>(value: &Value) -> T {
    T::decode(Document::parse(&value.to_string()).unwrap().root()).unwrap()
}

pub fn value(signed: &Signed) -> Value {
    serde_json::from_str(signed.json()).unwrap()
}

pub fn unsigned(signed: &Signed) -> Value {
    let mut statement = value(signed);
    statement.as_object_mut().unwrap().remove("signature");
    statement
}

pub fn minute(minute: u32) -> Time {
    Time::from_unix_millis(1_800_000_000_000 + i64::from(minute) * 60_000).unwrap()
}

/// A sealed conversation with a final charge, built at this minute.
pub fn facts(at: u32) -> Facts {
    Facts {
        org_id: "org-test".parse().unwrap(),
        lineage_key: "cid:0123456789abcdef".parse().unwrap(),
        built_at: minute(at),
        lists_as_of: minute(at),
        cost: decode(&json!({
            "as_of": minute(at), "model_cost_mmu": "53000", "row_count": 12,
            "mu_status": "final", "mu_charged_mmu": "2120",
        })),
        goal: decode(&json!({
            "mode": "sealed", "on_goal": 3, "judged": 4, "turns": 5, "nudges": 1,
            "contract_sha256": Digest::of("contract"), "previous_contract_sha256": null,
            "seal_version": 1, "seal_reason": "first_seal",
        })),
        people: decode(&json!({ "messages_from_person": 2, "compactions": 1 })),
    }
}

/// Every second one is bound, and every third has a card hash.
pub fn citation(index: usize) -> Citation {
    let (id, hash) = (format!("ic-{index}"), Digest::of("card").to_string());
    let row = CheckpointRow {
        checkpoint_id: &id,
        commitment: index.is_multiple_of(2).then_some("Y29tbWl0"),
        signature: Some("c2ln"),
        key_id: Some("key-001"),
        card_hash: index.is_multiple_of(3).then_some(&hash),
    };
    Citation::from_row(row).unwrap()
}

/// These go through the modes, the verdicts and three tools, one of them withheld.
pub fn act(index: usize) -> ActTuple {
    let tool = [Some("Bash"), None, Some("rm -rf /")][index % 3];
    let (mode, verdict) = (Mode::ALL[(index + 3) % 4], Verdict::ALL[(index + 4) % 5]);
    ActTuple::new(&format!("decision-{index}"), mode, verdict, tool)
}

pub fn lists(citations: usize, acts: usize) -> Lists {
    let mut lists = Lists::default();
    lists.extend((0..citations).map(citation));
    lists.extend((0..acts).map(act));
    lists
}

pub fn commit(digit: char, bound: bool) -> Commit {
    let sha = digit.to_string().repeat(40).parse().unwrap();
    Commit { bound, sha }
}

/// A build that must succeed, under the first key.
pub fn build(facts: &Facts, lists: Lists, previous: Option<&Signed>) -> Signed {
    let previous = Previous::from(previous);
    let built = key(1).signer().conduct_record(facts, lists, previous);
    built.unwrap().unwrap()
}

/// A v2 with empty lists, as another producer may make one.
pub fn empty_v2() -> Signed {
    let mut record = unsigned(&build(&facts(0), lists(2_001, 0), None));
    record["checkpoints"] = json!(conduct_signer::model::CitationFold::default().summary());
    record["cost"]["row_count"] = 0.into();
    key(1).signer().sign(&record.to_string()).unwrap()
}

/// The verifier's result, which must be valid with no warning.
#[track_caller]
pub fn verified(input: &str, seeds: &[u8], pages: &[String]) -> Value {
    let public = |seed: &u8| key(*seed).public_key().clone();
    let keys = PublicKey::key_set(&seeds.iter().map(public).collect::<Vec<_>>());
    let mut report = Verifier::new(&keys).verify(input).unwrap();
    if !pages.is_empty() {
        let mut check = report.check_lists();
        for page in pages {
            check.add(page).unwrap();
        }
        report = check.finish();
    }
    let report = json!(report.result(&minute(0)));
    assert_eq!(report["reasons"], json!([]));
    assert_eq!(report["warnings"], json!([]));
    assert_eq!(report["valid"], true);
    report
}
