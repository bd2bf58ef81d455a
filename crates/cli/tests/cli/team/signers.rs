//! Several people attach to one pull request.

use std::env;

use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use super::{
    BUNDLE, CALL_MMU, KEY_SET, METHODS, Member, Method, assert_contains, assert_finds, column, team,
};

/// The first developer opens pull request 7, and the second adds to it and attaches.
fn both_attach(first: &Member, second: &Member) {
    first.open(7, "one");
    second.pull("topic");
    second.work("two", "b");
    second.publish(7);
}

/// Who signed the PR record, and who signed its conversations, in the order of the alphabet.
fn signers(result: &Value) -> (&str, Vec<&str>) {
    let name = |it| Value::as_str(&Value::get(it, "signer").unwrap()["name"]).unwrap();
    let conversations = result["conversations"].as_array().unwrap();
    let mut names: Vec<_> = conversations.iter().map(name).collect();
    names.sort_unstable();
    (name(result), names)
}

fn cost(member: &Member) -> Value {
    let bundle: Value = serde_json::from_str(&member.read(BUNDLE)).unwrap();
    bundle["statements"].as_array().unwrap().last().unwrap()["cost"].clone()
}

// Rules: PR-CARRY, PR-SIGNERS
#[test]
fn a_second_developer_adds_to_the_first_ones_record() {
    for method in METHODS {
        let sandbox = Sandbox::new();
        let [first, second, host] = team(&sandbox);
        both_attach(&first, &second);
        let result = host.check(&["--require-agent-commits"]);
        assert_finds(&result, "verified", 2, 0);
        assert_eq!(signers(&result), ("second", vec!["first", "second"]));
        assert_eq!(cost(&second)["model_cost_mmu"], (2 * CALL_MMU).to_string());
        let shown = host.check_text(&[]).stdout;
        assert_contains(&shown, "(the key set says: first)\n");
        assert_contains(&shown, "(the key set says: second).\n");

        first.pull("topic");
        first.work("one", "c");
        first.publish(7);
        let result = host.check(&[]);
        assert_finds(&result, "verified", 3, 0);
        assert_eq!(signers(&result), ("first", vec!["first", "second"]));
        let attached = first.head();
        first.publish(7);
        assert_eq!(first.head(), attached);

        host.merge(7, method);
        let rows = &host.report(&["--by=signer"])["rows"];
        assert_eq!(column(rows, "signer"), json!(["first", "second"]));
        assert_eq!(column(rows, "calls"), json!([2, 1]));
        assert_eq!(column(rows, "bound_commits"), json!([3, 0]));
    }
}

// Rules: PR-CARRY
#[test]
fn someone_with_no_conversation_and_no_ledger_can_attach_again() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    first.open(7, "one");
    second.pull("topic");
    second.commit("fix", "", "Fix by hand");
    second.publish(7);
    let result = host.check(&[]);
    assert_finds(&result, "verified", 1, 1);
    assert_eq!(signers(&result), ("second", vec!["first"]));
}

#[test]
#[ignore = "needs release 0.1.0"]
fn the_first_release_accepts_a_bundle_of_two_signers_and_named_keys() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    both_attach(&first, &second);
    host.pull("topic");
    let released = env::var("CONDUCT_RELEASED").expect("CONDUCT_RELEASED");
    let released = |args: &[&str]| run(host.command(&released).args(args)).exits(0);
    let verified = released(&["verify", BUNDLE, "--jwks", KEY_SET, "--json"]).stdout;
    assert_contains(&verified, r#""warnings":[]"#);
    let checked = released(&["pr", "check", "--number=7", "--base=origin/main"]);
    let verdict = "success: the record verifies; 2 of 2 commits bound";
    assert_eq!(checked.last_line(), verdict);
}

// Rules: PR-CARRY-COMMITS
#[test]
fn a_rebase_keeps_what_is_unchanged_and_nothing_else() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    both_attach(&first, &second);
    let tip = second.head();
    host.advance_main("other", "");
    second.git(&["fetch", "-q"]);
    second.git(&["rebase", "-q", "origin/main"]);
    second.publish(7);
    assert_finds(&host.check(&[]), "verified", 2, 0);

    // The first developer's commit is changed, under the same message, author and date.
    second.git(&["checkout", "-q", &format!("{tip}~3")]);
    let original = second.head();
    second.write("file-7", "smuggled\n");
    second.git(&["commit", "-qa", "--amend", "--no-edit"]);
    second.git(&["rebase", "-q", "--onto", "HEAD", &original, &tip]);
    second.git(&["checkout", "-q", "-B", "topic"]);
    second.publish(7);
    let result = host.check(&[]);
    let states = column(&result["commits"], "state");
    assert_eq!(states, json!(["unbound", "bound"]));
    assert_eq!(signers(&result), ("second", vec!["second"]));
    assert_eq!(cost(&second)["row_count"], 1);
}

// Rules: PR-CARRY-COMMITS
#[test]
fn a_patch_that_is_applied_again_is_not_bound_again() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    let commit = first.open(7, "one");
    second.pull("topic");
    second.git(&["revert", "--no-edit", &commit]);
    second.git(&["cherry-pick", &commit]);
    second.publish(7);
    assert_finds(&host.check(&[]), "verified", 1, 2);
}

// Rules: PR-CARRY-COMMITS
#[test]
fn a_conversation_goes_when_its_commit_is_dropped() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    both_attach(&first, &second);
    first.pull("topic");
    first.git(&["rebase", "-q", "--onto", "HEAD~2", "HEAD~"]);
    first.publish(7);
    let result = host.check(&[]);
    assert_finds(&result, "verified", 1, 0);
    assert_eq!(signers(&result), ("first", vec!["first"]));
}

// Rules: PR-CARRY
#[test]
fn two_who_attach_at_once_keep_both_records_however_the_conflict_is_resolved() {
    for side in ["ours", "theirs"] {
        let sandbox = Sandbox::new();
        let [first, second, host] = team(&sandbox);
        second.start("topic", "main");
        second.work("two", "b");
        second.attach(&["--number=7"]).exits(0);
        first.open(7, "one");
        second.git(&["fetch", "-q"]);
        second.git(&["merge", "-q", "--no-edit", "-X", side, "origin/topic"]);
        second.publish(7);
        let result = host.check(&[]);
        assert_finds(&result, "verified", 2, 0);
        assert_eq!(signers(&result), ("second", vec!["first", "second"]));
    }
}

// Rules: PR-CARRY
#[test]
fn nothing_is_carried_from_a_forged_bundle() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    first.start("topic", "main");
    first.commit("by-hand", "", "By hand");
    first.work("one", "a");
    first.publish(7);
    let genuine = first.read(BUNDLE);
    let edited = genuine.replace(r#""bound":false"#, r#""bound":true"#);
    assert_ne!(edited, genuine);

    // An outsider signs for the same commits, and puts their key in the branch's own key set.
    let outsider = Member::join(&sandbox, "outsider");
    outsider.pull("topic");
    let commit = json!({ "type": "commit", "sha": outsider.git(&["rev-parse", "HEAD~2"]) });
    outsider.record("forged", &[commit]);
    outsider
        .conduct(&["key", "jwks", "--merge", KEY_SET])
        .exits(0);
    let base = outsider.git(&["rev-list", "--max-parents=0", "HEAD"]);
    let attach = ["pr", "attach", "--number=7", "--output=-", "--base", &base];
    let foreign = outsider.conduct(&[&attach[..], &["--replace"]].concat());
    let foreign = foreign.exits(0).stdout;

    for (round, forgery) in [edited, foreign].into_iter().enumerate() {
        second.git(&["fetch", "-q"]);
        second.git(&["checkout", "-q", "-B", "topic", &first.head()]);
        second.commit(KEY_SET, outsider.read(KEY_SET), "Add a key");
        second.commit(BUNDLE, forgery, "Adjust");
        second.work("two", &format!("b{round}"));
        assert_contains(&second.attach(&["--number=7"]).exits(2).stderr, "--replace");
        second.attach(&["--number=7", "--replace"]).exits(0);
        second.push();
        let result = host.check(&[]);
        assert_finds(&result, "verified", 1, 3);
        assert_eq!(signers(&result), ("second", vec!["second"]));
    }
}

// Rules: PR-CARRY-COMMITS
#[test]
fn nothing_is_carried_from_another_pull_requests_bundle() {
    for method in [Method::Merge, Method::Squash] {
        let sandbox = Sandbox::new();
        let [first, second, host] = team(&sandbox);
        first.open(6, "one");
        host.merge(6, method);
        second.start("topic", "main");
        second.commit("by-hand", "", "By hand");
        second.commit(BUNDLE, second.read(".mnemom/records/6.json"), "Copy");
        second.work("two", "b");
        second.publish(7);
        let result = host.check(&[]);
        assert_finds(&result, "verified", 1, 1);
        assert_eq!(signers(&result), ("second", vec!["second"]));
    }
}

// Rules: PR-PATH
#[test]
fn a_bundle_needs_no_number() {
    for method in METHODS {
        let sandbox = Sandbox::new();
        let [first, second, host] = team(&sandbox);
        first.start("topic", "main");
        first.work("one", "a");
        first.attach(&[]).exits(0);
        first.push();
        second.git(&["fetch", "-q"]);
        second.git(&["checkout", "-q", "-b", "mine", "--track", "origin/topic"]);
        second.work("two", "b");
        second.attach(&[]).exits(0);
        second.git(&["push", "-q", "origin", "HEAD:topic"]);

        let result = host.check(&["--number=12"]);
        assert_finds(&result, "verified", 2, 0);
        assert_eq!(result["cautions"], json!([]));
        let path = result["bundle"].as_str().unwrap();
        assert!(path.starts_with(".mnemom/records/topic-"), "{path}");
        host.merge(12, method);
        let pr = &host.report(&["--by=pr"])["rows"][0]["pr"];
        // A rebase leaves no message that has the number.
        assert_eq!(*pr == 12, !matches!(method, Method::Rebase));

        let merge = host.head();
        host.git(&["rm", "-q", "a", "b", path]);
        host.git(&["commit", "-q", "-m", "Undo\n\nReverts example/project#12"]);
        let outcome = host.conduct(&["pr", "outcome", "--window=20y", "--merge", &merge]);
        assert_contains(&outcome.exits(0).stdout, "merged, then reverted by");
    }
}

// Rules: PR-PATH
#[test]
fn each_branch_of_a_stack_has_a_bundle_of_its_own() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    first.start("lower", "main");
    first.work("one", "a");
    first.attach(&[]).exits(0);
    first.push();
    second.start("topic", "lower");
    second.work("two", "b");
    second.attach(&[]).exits(0);
    second.push();
    let bundles = second.git(&["ls-files", ".mnemom/records"]);
    assert_eq!(bundles.lines().count(), 2);
    assert_eq!(host.check(&["--require-agent-commits"])["bound"], 2);
    assert_finds(&host.check(&["--base=origin/lower"]), "verified", 1, 0);
}
