//! `conduct report`.

use std::fs;

use conduct_test_support::{Repo, Sandbox, run, test_data};
use serde_json::{Value, json};

use super::{
    BUNDLE, CALL_MMU, KEY_SET, METHODS, Member, Method, assert_contains, call, column, team,
};
use crate::manual;

/// One conversation spans pull requests 1 and 2, in January and February. The second developer's
/// number 3 is merged in February too.
fn three_merges([first, second, host]: &[Member; 3], method: Method) {
    first.open(1, "long");
    host.merge_at("topic", 1, method, "2026-01-31T23:59:59Z");
    first.start("topic", "main");
    first.commit("by-hand", "", "By hand");
    first.work("long", "b");
    first.record("long", &[call()]);
    first.publish(2);
    host.merge_at("topic", 2, method, "2026-01-31T19:00:00-05:00");
    second.open(3, "short");
    host.merge_at("topic", 3, method, "2026-02-20T12:00:00Z");
}

// Rules: PR-REPORT, PR-REPORT-ONCE
#[test]
fn a_conversation_that_spans_pull_requests_counts_once() {
    for method in METHODS {
        let sandbox = Sandbox::new();
        let members = team(&sandbox);
        three_merges(&members, method);
        let [first, _, host] = &members;
        let total = json!({
            "pull_requests": 3, "conversations": 2, "calls": 3, "refusals": 3,
            "cost_mmu": (3 * CALL_MMU).to_string(), "cost_usd": "0.09000",
            "whole_cost_mmu": (4 * CALL_MMU).to_string(), "calls_without_cost": 0,
            "commits": 4, "bound_commits": 3, "bound_share": 0.75,
        });
        for (by, labels, calls) in [
            ("month", json!(["2026-01", "2026-02"]), json!([1, 2])),
            ("signer", json!(["first", "second"]), json!([2, 1])),
            ("pr", json!([1, 2, 3]), json!([1, 1, 1])),
        ] {
            let report = host.report(&["--by", by]);
            assert_eq!(report["total"], total);
            assert_eq!(column(&report["rows"], by), labels);
            assert_eq!(column(&report["rows"], "calls"), calls);
            assert_eq!(column(&report["rows"], "refusals"), calls);
        }
        assert_eq!(host.report(&["--until=2026-01-31"])["total"]["refusals"], 1);
        assert_eq!(host.report(&["--since=2026-02-01"])["total"]["refusals"], 2);
        assert!(!sandbox.home("host").exists());

        // An open pull request is not counted, even where it is checked out.
        first.open(4, "open");
        assert_eq!(first.report(&[])["total"], total);
    }
}

#[test]
fn a_table_and_csv_say_the_same() {
    let sandbox = Sandbox::new();
    let members = team(&sandbox);
    three_merges(&members, Method::Squash);
    let printed = |args: &[&str]| members[2].conduct(args).exits(0).stdout;
    assert_eq!(
        printed(&["report"]),
        manual::blocks("docs/reports.md", "text")[0]
    );
    insta::assert_snapshot!(printed(&["report", "--by=pr", "--csv"]), @"
    repository,pr,merged_at,pull_requests,conversations,calls,cost_mmu,cost_usd,refusals,commits,bound_commits,bound_share,whole_cost_mmu,calls_without_cost
    .,1,2026-01-31T23:59:59Z,1,1,1,3000,0.03000,1,1,1,1.0,3000,0
    .,2,2026-02-01T00:00:00Z,1,1,1,3000,0.03000,1,2,1,0.5,6000,0
    .,3,2026-02-20T12:00:00Z,1,1,1,3000,0.03000,1,1,1,1.0,3000,0
    ");
    let backwards = ["report", "--since=2026-02-01", "--until=2026-01-01"];
    members[2].conduct(&backwards).exits(2);
}

// Rules: PR-REPORT
#[test]
fn bundles_that_fail_are_listed_and_left_out() {
    let sandbox = Sandbox::new();
    let members = team(&sandbox);
    three_merges(&members, Method::Merge);
    let [_, second, host] = &members;
    let path = ".mnemom/records/1.json";
    host.advance_main(path, &host.read(path).replace("3000", "1"));
    host.advance_main(".mnemom/records/=notes.json", "no JSON");
    let kid = second.conduct(&["key", "list"]).stdout;
    let kid = kid.split(' ').next().unwrap();
    second.conduct(&["key", "revoke", kid]).exits(0);
    second.change_keys(&["jwks", "--merge", KEY_SET]);
    host.git(&["fetch", "-q"]);

    let report = host.report(&["--by=pr"]);
    assert_eq!(column(&report["rows"], "pr"), json!([2]));
    assert_eq!(report["total"]["cost_mmu"], CALL_MMU.to_string());
    let causes = json!(["bundle_invalid", "bundle_invalid", "bundle_unreadable"]);
    assert_eq!(column(&report["failed"], "cause"), causes);
    assert_contains(
        &host.conduct(&["report"]).exits(1).stdout,
        "3.json: it is invalid",
    );
    assert_contains(&host.conduct(&["report", "--csv"]).exits(1).stderr, path);
}

// Rules: PR-REPORT
#[test]
fn a_reverted_pull_request_still_cost_what_it_did() {
    let sandbox = Sandbox::new();
    let [first, _, host] = team(&sandbox);
    assert_eq!(host.report(&[])["rows"], json!([]));
    first.open(7, "one");
    host.merge(7, Method::Squash);
    host.git(&["revert", "--no-edit", "HEAD"]);
    assert!(!host.dir().join(BUNDLE).exists());
    assert_eq!(
        column(&host.report(&[])["rows"], "month"),
        json!(["2026-03"])
    );
}

// Rules: PR-REPORT-ONCE
#[test]
fn two_people_who_use_one_name_have_two_conversations() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    for (number, developer) in [(1, first), (2, second)] {
        developer.open(number, "chat");
        host.merge(number, Method::Rebase);
    }
    let total = &host.report(&[])["total"];
    assert_eq!([&total["conversations"], &total["calls"]], [2, 2]);
}

// Rules: PR-REPORT-ONCE
#[test]
fn several_repositories_are_summed_each_under_its_own_keys() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    first.open(1, "both");
    host.merge(1, Method::Merge);

    let repo = Repo::init(&sandbox, "other");
    let other = Member { repo, ..first };
    other.conduct(&["key", "jwks", "--merge", KEY_SET]).exits(0);
    other.commit(KEY_SET, other.read(KEY_SET), "Start");
    other.git(&["checkout", "-q", "-b", "topic"]);
    other.work("both", "a");
    let attach = ["pr", "attach", "--number=1", "--base=main"];
    other.conduct(&attach).exits(0);
    other.git(&["branch", "--force", "main"]);

    let report = second.report(&["--by=pr", "../origin", "../host", "--repo", "../other"]);
    let repositories = column(&report["rows"], "repository");
    assert_eq!(repositories, json!(["../origin", "../other"]));
    let total = &report["total"];
    let figures = ["conversations", "calls", "refusals"].map(|name| &total[name]);
    assert_eq!(figures, [1, 2, 2]);

    other.git(&["clone", "-q", "--no-local", "--depth=1", ".", "../shallow"]);
    let refused = second
        .conduct(&["report", "../other", "../shallow"])
        .exits(2);
    assert_contains(&refused.stderr, "../shallow: this is a shallow clone");

    other.git(&["config", "uploadpack.allowFilter", "true"]);
    let partial = [
        "--bare",
        "--no-local",
        "--filter=blob:limit=1k",
        ".",
        "../partial",
    ];
    other.git(&[&["clone", "-q"], &partial[..]].concat());
    let failed = &second.report(&["../partial"])["failed"];
    assert_eq!(column(failed, "cause"), json!(["bundle_not_fetched"]));
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn mnemoms_own_bundles_are_summed() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let (mut number, mut commits) = (0, 0);
    for file in fs::read_dir(test_data("production")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        let Ok(json) = serde_json::from_str::<Value>(&text) else {
            continue;
        };
        let Some(statements) = json["statements"].as_array() else {
            repo.commit(KEY_SET, text, "Publish keys");
            continue;
        };
        let listed = &statements.last().unwrap()["commits"];
        commits +=
            (listed["total"].as_u64()).unwrap_or_else(|| listed.as_array().unwrap().len() as u64);
        number += 1;
        repo.commit(&format!(".mnemom/records/{number}.json"), text, "Merge");
    }
    let mut report = repo.command(env!("CARGO_BIN_EXE_conduct"));
    let report = run(report.args(["report", "--json"])).exits(0).stdout;
    let total = &serde_json::from_str::<Value>(&report).unwrap()["total"];
    assert_eq!([&total["pull_requests"], &total["commits"]], [4, commits]);
    assert_ne!(total["cost_mmu"], "0");
}
