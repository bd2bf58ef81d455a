//! What the summary warns of.

use std::fs;

use conduct_test_support::{Sandbox, run};
use serde_json::json;

use super::{KEY_SET, METHODS, Method, assert_contains, column, team};

const WORKFLOW: &str = ".github/workflows/checks.yml";

// Rules: PR-CAUTIONS
#[test]
fn changes_to_what_the_check_trusts_are_named() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    second.advance_main(WORKFLOW, "run: conduct pr check");
    second.open(6, "two");
    host.merge(6, Method::Squash);
    first.open(7, "one");
    first.commit(".github/workflows/tests.yml", "run: make", "Test");
    first.push();
    // What the base changes meanwhile is not the pull request's doing.
    second.change_keys(&["jwks", "--merge", KEY_SET, "--name", "Renamed"]);
    assert_eq!(host.check(&[])["cautions"], json!([]));

    first.commit(WORKFLOW, "run: true", "Simplify");
    first.git(&["rm", "-q", ".mnemom/records/6.json"]);
    first.git(&["commit", "-q", "-m", "Tidy"]);
    first.git(&["fetch", "-q"]);
    first.git(&["merge", "-q", "--no-commit", "origin/main"]);
    first.commit(KEY_SET, r#"{"keys":[]}"#, "Merge main");
    first.publish(7);
    let result = host.check(&[]);
    assert_eq!(result["conclusion"], "success");
    let expected = json!([
        { "kind": "key_set_changed", "paths": [KEY_SET] },
        { "kind": "workflow_changed", "paths": [WORKFLOW] },
        { "kind": "other_bundle_changed", "paths": [".mnemom/records/6.json"] },
    ]);
    assert_eq!(result["cautions"], expected);

    let mut check = host.conduct_command(&["pr", "check", "--head=origin/topic", "--github"]);
    let shown = run(check.env("GITHUB_STEP_SUMMARY", sandbox.path("summary"))).exits(0);
    assert_eq!(shown.stdout.matches("\nWarning: ").count(), 3);
    let summary = fs::read_to_string(sandbox.path("summary")).unwrap();
    assert_eq!(summary.matches("\n**Warning:** ").count(), 3);
    assert_contains(&summary, &format!("`{WORKFLOW}`"));
}

// Rules: PR-CAUTIONS, PR-REPORT-ONCE
#[test]
fn a_stack_is_warned_of_once_its_lower_part_is_merged_and_is_reported_once() {
    for method in METHODS {
        let sandbox = Sandbox::new();
        let [first, _, host] = team(&sandbox);
        first.start("lower", "main");
        let lower = first.work("one", "a");
        first.publish(6);
        first.git(&["checkout", "-q", "-b", "topic", &lower]);
        first.work("one", "b");
        first.publish(7);
        assert_eq!(host.check(&[])["cautions"], json!([]));

        host.merge_at("lower", 6, method, "2026-02-10T12:00:00Z");
        let caution = json!({ "kind": "cost_covers_base", "commits": [lower] });
        assert_eq!(host.check(&[])["cautions"], json!([caution]));

        host.merge(7, method);
        let rows = &host.report(&["--by=pr"])["rows"];
        for figure in ["calls", "refusals", "commits", "bound_commits"] {
            assert_eq!(column(rows, figure), json!([1, 1]), "{figure}");
        }
    }
}
