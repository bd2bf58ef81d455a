use conduct_test_support::records::{bundle, conduct_record, digest, pr_record, sign};
use serde_json::{Value, json};

use crate::verifier;

fn conversations(statements: &[Value]) -> Vec<Value> {
    let text = bundle(statements).to_string();
    let report = verifier().verify(&text).unwrap();
    let found = report.verified().unwrap().conversations();
    found.iter().map(|one| json!(one)).collect()
}

#[test]
fn a_chain_counts_once_and_by_its_newest_build() {
    let first = conduct_record(1, 2, None);
    let second = conduct_record(1, 5, Some(&first));
    let truncated = conduct_record(2, 7, Some(&conduct_record(2, 1, None)));
    let pr = pr_record(&[&first]);
    let found = conversations(&[first, truncated, second.clone(), pr]);

    let [other, chain] = found.as_slice() else {
        panic!("{found:?}");
    };
    assert_eq!(chain["digest"], digest(&second));
    assert_eq!(chain["cost"], second["cost"]);
    assert_eq!(chain["stopped"], json!([{"tool_name": "Bash", "count": 1}]));
    assert_eq!(chain["flagged"], json!([{"tool_name": null, "count": 1}]));
    let place = |one: &Value| {
        let names = [
            "calls",
            "earlier_builds",
            "reaches_first_build",
            "in_pull_request",
        ];
        json!(names.map(|name| &one[name]))
    };
    assert_eq!(place(chain), json!([5, 1, true, true]));
    assert_eq!(place(other), json!([7, 0, false, false]));
}

#[test]
fn two_histories_of_one_conversation_count_once() {
    let mut later = conduct_record(1, 9, None);
    later.as_object_mut().unwrap().remove("previous_digest");
    later["built_at"] = "2026-12-02T10:00:00.000Z".into();
    let found = conversations(&[sign(later), conduct_record(1, 2, None)]);
    assert_eq!((found.len(), &found[0]["calls"]), (1, &json!(9)));
}

#[test]
fn what_cannot_be_read_is_null_and_an_odd_tool_name_hides_no_refusal() {
    let mut odd = conduct_record(1, 3, None);
    odd["cost"]["row_count"] = 1.into();
    odd["protection"]["acts"][0]["tool_name"] = "rm -rf /".into();
    let found = conversations(&[sign(odd), sign(json!({"typ": "AAP-ConductRecord/v1"}))]);
    assert_eq!(found[0]["calls_without_cost"], 2);
    assert_eq!(found[0]["stopped"][0]["tool_name"], "rm -rf /");
    assert!(found[1]["cost"].is_null() && found[1]["stopped"].is_null());
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn a_production_v2_reads_as_a_v1_does_and_leaves_no_call_out() {
    let read = |name| std::fs::read(conduct_test_support::test_data(name)).unwrap();
    for (name, calls, mmu) in [
        ("production/aip-295.json", 6783, 54_831_876),
        ("production/aip-otel-exporter-180.json", 22, 194_720),
        ("production/docs-688.json", 36, 102_740),
        ("production/docs-728.json", 27, 81_739),
    ] {
        let request = conduct_verifier::Request::new(read(name), read("production/jwks.json"));
        let report = request.verify().unwrap();
        let [one] = report.verified().unwrap().conversations()[..] else {
            panic!("{name}");
        };
        assert_eq!((one.calls(), one.calls_without_cost()), (Some(calls), 0));
        assert_eq!(one.cost().unwrap().model_cost_mmu.get(), mmu);
        assert!(one.stopped().is_some() && one.in_pull_request());
    }
}
