use std::fs;

use conduct_audit::Certainty::{InexactAdvisory, Match};
use conduct_audit::{Advisory, Certainty, Ecosystem, Watchlist};
use conduct_test_support::{seeded, test_data};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::table;

fn watch(text: &str) -> Watchlist {
    let mut watchlist = Watchlist::default();
    for advisory in Advisory::parse(text).unwrap() {
        watchlist.add_advisory(advisory);
    }
    watchlist
}

fn advisory(ranges: &Value) -> Value {
    let package = json!({"ecosystem": "npm", "name": "a"});
    json!({"id": "X-1", "affected": [{"package": package, "ranges": ranges}]})
}

fn listing(versions: &Value, ranges: &Value) -> Value {
    let mut advisory = advisory(ranges);
    advisory["affected"][0]["versions"] = versions.clone();
    advisory
}

fn range(events: &Value) -> Value {
    advisory(&json!([{"type": "SEMVER", "events": events}]))
}

fn check(advisory: &Value, version: &str) -> Option<Certainty> {
    let hits = watch(&advisory.to_string()).check(Ecosystem::Npm, "a", Some(version));
    hits.first().map(|(certainty, _)| *certainty)
}

#[test]
#[ignore = "needs the test data"]
fn real_advisories_hold_at_their_boundaries() {
    let cases = table("osv/cases.tsv");
    assert!(cases.len() > 30);
    for row in cases {
        let text = fs::read_to_string(test_data(&format!("osv/{}.json", row[0]))).unwrap();
        let hits = watch(&text).check(Ecosystem::named(&row[1]).unwrap(), &row[2], Some(&row[3]));
        let found: Vec<_> = hits.iter().map(|(certainty, _)| *certainty).collect();
        let expected = Vec::from_iter((row[4] == "yes").then_some(Match));
        assert_eq!(found, expected, "{row:?}");
    }
}

#[test]
fn bounds_include_and_exclude_as_osv_says() {
    for (events, inside, outside) in [
        (
            json!([{"introduced": "0"}, {"fixed": "1.0.0"}]),
            "0.0.0-0",
            "1.0.0",
        ),
        (
            json!([{"introduced": "0"}, {"fixed": "1.0.0"}]),
            "1.0.0-rc.1",
            "1.0.1",
        ),
        (json!([{"introduced": "1.2.0"}]), "1.10.0", "1.2.0-rc.1"),
        (
            json!([{"last_affected": "1.0.0"}, {"introduced": "1.0.0"}]),
            "1.0.0+b",
            "1.0.1",
        ),
        (
            json!([
                {"introduced": "0"}, {"last_affected": "1.0.0"},
                {"introduced": "1.0.0"}, {"last_affected": "2.0.0"},
            ]),
            "1.5.0",
            "2.0.1",
        ),
        (
            json!([{"introduced": "1.0.0"}, {"last_affected": "1.5.0"}, {"introduced": "1.5.0"}]),
            "9.0.0",
            "0.9.0",
        ),
        (
            json!([{"introduced": "0"}, {"limit": "2.0.0"}]),
            "1.9.9",
            "2.0.0",
        ),
        (
            json!([{"introduced": "1.0.0"}, {"limit": "2.0.0"}, {"limit": "*"}]),
            "3.0.0",
            "0.1.0",
        ),
    ] {
        assert_eq!(check(&range(&events), inside), Some(Match), "{events}");
        assert_eq!(check(&range(&events), outside), None, "{events}");
    }
}

#[test]
fn an_advisory_that_cannot_be_ordered_clears_nothing() {
    for advisory in [
        range(&json!([{"introduced": "0"}, {"fixed": "soon"}])),
        range(&json!([{"fixed": "0.1.0"}])),
        advisory(&json!([{"type": "GIT", "events": [{"introduced": "0"}]}])),
        advisory(&Value::Null),
        listing(&json!(["0.1.0", "1.x"]), &Value::Null),
        listing(
            &json!([">= 0.5.0"]),
            &json!([{"type": "SEMVER", "events": [{"introduced": "2.0.0"}]}]),
        ),
    ] {
        assert_eq!(
            check(&advisory, "1.0.0"),
            Some(InexactAdvisory),
            "{advisory}"
        );
    }
}

#[test]
fn an_advisory_for_every_release_needs_no_version() {
    assert_eq!(
        check(&range(&json!([{"introduced": "0"}])), "main"),
        Some(Match)
    );
}

#[test]
fn arrays_and_api_answers_are_read_and_other_ecosystems_passed_over() {
    let ours = range(&json!([{"introduced": "0"}]));
    let go = json!({"id": "GO-1", "affected": [{"package": {"ecosystem": "Go", "name": "a"}}, {}]});
    assert_eq!(check(&go, "1.0.0"), None);
    assert_eq!(check(&json!([go, ours]), "1.0.0"), Some(Match));
    assert_eq!(check(&json!({"vulns": [go, ours]}), "1.0.0"), Some(Match));
}

#[test]
fn a_withdrawn_advisory_matches_nothing() {
    let mut advisory = range(&json!([{"introduced": "0"}]));
    advisory["withdrawn"] = Value::Null;
    assert_eq!(check(&advisory, "1.0.0"), Some(Match));
    advisory["withdrawn"] = "2025-01-01T00:00:00Z".into();
    assert_eq!(check(&advisory, "1.0.0"), None);
}

#[test]
fn other_json_is_no_advisory() {
    let misspelt = range(&json!([{"introducd": "0"}])).to_string();
    let summary = r#"{"vulns": [{"id": "X-1", "modified": "2025-01-01T00:00:00Z"}]}"#;
    for text in [
        "",
        "[1]",
        "id: X-1",
        r#"{"name": "a"}"#,
        summary,
        r#"{"vulns": [], "next_page_token": "more"}"#,
        &misspelt,
    ] {
        assert!(Advisory::parse(text).is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    /// Intervals may touch, and their events come in any order.
    #[test]
    fn shuffled_intervals_hold_what_each_holds(
        (starts, events) in prop::collection::btree_set(1..9u8, 1..5).prop_flat_map(|starts| {
            let events = starts.iter().flat_map(|&n| [("introduced", n), ("fixed", n + 1)]);
            (Just(starts.clone()), Just(events.collect::<Vec<_>>()).prop_shuffle())
        }),
    ) {
        let events = events.iter().map(|&(kind, n)| json!({kind: format!("{n}.0.0")}));
        let advisory = range(&events.collect());
        for major in 0..11 {
            let expected = starts.contains(&major).then_some(Match);
            prop_assert_eq!(check(&advisory, &format!("{major}.0.0")), expected);
        }
    }
}
