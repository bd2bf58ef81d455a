//! Whose keys are whose, and what happens when someone leaves.

use std::fs;

use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use super::{
    BUNDLE, KEY_SET, METHODS, Member, Method, assert_contains, assert_finds, column, team,
};
use crate::key::PEM;

fn entries(member: &Member) -> Value {
    serde_json::from_str::<Value>(&member.read(KEY_SET)).unwrap()["keys"].take()
}

// Rules: PR-KEY-NAME
#[test]
fn a_key_is_named_after_its_owner_and_keeps_the_name() {
    let sandbox = Sandbox::new();
    let [first, second, _] = team(&sandbox);
    assert_eq!(
        column(&entries(&second), "name"),
        json!(["first", "second"])
    );
    let merge = ["jwks", "--merge", KEY_SET];
    first.change_keys(&[&merge[..], &["--name", " Zoë "]].concat());
    first.conduct(&["key", "rotate"]).exits(0);
    first.change_keys(&merge);

    let mut for_ci = first.conduct_command(&["key", "jwks", "--merge", KEY_SET, "--name=CI"]);
    run(for_ci.env("CONDUCT_SIGNING_KEY", PEM)).exits(0);
    let names = column(&entries(&first), "name");
    assert_eq!(names, json!(["Zoë", "second", "Zoë", "CI"]));
    first.conduct(&["key", "jwks", "--name= "]).exits(2);
}

// Rules: PR-KEY-CLOSED, PR-CONCLUDE
#[test]
fn a_closed_keys_merged_bundles_verify_and_its_open_ones_fail() {
    for method in METHODS {
        let sandbox = Sandbox::new();
        let [first, second, host] = team(&sandbox);
        first.open(6, "merged");
        host.merge(6, method);
        first.conduct(&["key", "rotate"]).exits(0);
        first.change_keys(&["jwks", "--merge", KEY_SET]);
        first.open(7, "open");
        second.pull("topic");
        second.work("two", "b");
        second.publish(7);

        let closed = second.change_keys(&["close", "FIRST", "--in", KEY_SET]);
        assert_eq!(closed.stderr.matches("closed key").count(), 2);
        let verify = ["verify", ".mnemom/records/6.json", "--jwks", KEY_SET];
        assert_contains(&second.conduct(&verify).exits(0).stdout, "says: first");
        // The second developer signed the PR record, but a conversation is the first one's.
        assert_finds(&host.check(&[]), "key_closed", 0, 2);

        // It is merged in spite of the check.
        host.merge(7, method);
        let report = host.report(&["--by=pr"]);
        assert_eq!(column(&report["rows"], "pr"), json!([6]));
        assert_eq!(column(&report["failed"], "cause"), json!(["key_closed"]));
    }
}

// Rules: PR-KEY-CLOSED
#[test]
fn a_closed_key_has_no_way_back_in() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    first.open(7, "one");
    let open = first.read(KEY_SET);
    let kid = entries(&first)[0]["kid"].take();
    second.change_keys(&["close", kid.as_str().unwrap(), "--in", KEY_SET]);

    first.git(&["fetch", "-q"]);
    first.git(&["merge", "-q", "--no-edit", "origin/main"]);
    let merged = first.conduct(&["key", "jwks", "--merge", KEY_SET]).exits(0);
    assert_contains(&merged.stderr, "is closed");
    assert_eq!(first.git(&["status", "--porcelain"]), "");
    first.commit(KEY_SET, open, "Open it again");
    first.push();
    assert_finds(&host.check(&[]), "key_closed", 0, 2);
    assert_contains(&first.attach(&["--number=7"]).exits(2).stderr, "closed");

    // Nor does someone else's attach vouch for it.
    second.pull("topic");
    second.work("two", "b");
    second.attach(&["--number=7"]).exits(2);
    second.attach(&["--number=7", "--replace"]).exits(0);
    second.push();
    assert_finds(&host.check(&[]), "verified", 1, 2);
}

#[test]
fn closing_says_what_it_did_and_changes_nothing_else() {
    let sandbox = Sandbox::new();
    let [first, ..] = team(&sandbox);
    let kid = first.conduct(&["key", "rotate"]).exits(0).stdout;
    first.change_keys(&["jwks", "--merge", KEY_SET]);
    let close = |who: &str, file| first.conduct(&["key", "close", who, "--in", file]);
    let before = first.read(KEY_SET);
    assert_contains(&close("nobody", KEY_SET).exits(2).stderr, "no key in it");
    assert_contains(&close("first", "new/file").exits(2).stderr, "no key set");
    assert_eq!(first.read(KEY_SET), before);

    assert_contains(&close(&kid, KEY_SET).exits(0).stderr, "is still open");
    let after = first.read(KEY_SET);
    let unchanged = after.lines().filter(|line| !line.contains(r#""closed""#));
    assert!(unchanged.eq(before.lines()) && after != before);
    assert_contains(&close(&kid, KEY_SET).exits(0).stderr, "closed already");
    assert_eq!(first.read(KEY_SET), after);
}

// Rules: PR-KEY-NAME, PR-SUMMARY
#[test]
fn a_name_stays_text() {
    let sandbox = Sandbox::new();
    let [first, _, host] = team(&sandbox);
    let name = "=1+1;@all `[x](https://example.com)\n::error::\u{1b}[2J";
    first.change_keys(&["jwks", "--merge", KEY_SET, "--name", name]);
    first.open(7, "one");
    host.git(&["fetch", "-q"]);
    let mut check = host.conduct_command(&["pr", "check", "--head=origin/topic", "--github"]);
    let checked = run(check.env("GITHUB_STEP_SUMMARY", sandbox.path("summary")));
    let summary = fs::read_to_string(sandbox.path("summary")).unwrap();
    let outside_code: String = summary.split('`').step_by(2).collect();
    assert!(summary.contains("@all") && !outside_code.contains("@all"));

    host.merge(7, Method::Merge);
    let csv = host.conduct(&["report", "--by=signer", "--csv"]);
    assert_contains(&csv.stdout, "\n'=1+1;'@all");
    let table = host.conduct(&["report", "--by=signer"]);
    let shown = host.conduct(&["show", BUNDLE, "--jwks", KEY_SET]);
    for outcome in [checked, csv, table, shown] {
        let text = outcome.exits(0).stdout;
        assert_contains(&text, r"\u000a::error::\u001b[2J");
        assert!(!text.contains('\u{1b}'));
    }
    assert_eq!(host.report(&["--by=signer"])["rows"][0]["signer"], name);
}
