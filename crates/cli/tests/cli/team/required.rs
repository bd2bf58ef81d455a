//! A check that a team can require.

use conduct_mock_github::GitHub;
use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use super::{BUNDLE, KEY_SET, METHODS, Member, assert_contains, assert_finds, result, team};

const REQUIRE: &[&str] = &["--require-agent-commits"];

/// Does what "Update branch" does, with more options for `git merge`.
fn update_branch(host: &Member, options: &[&str]) {
    host.pull("topic");
    host.git(&[&["merge", "-q", "--no-edit", "origin/main"], options].concat());
    host.push();
}

/// Pull request 7, whose agent changes the first line of a file that `main` has too.
fn open_changing_lines(first: &Member) {
    first.start("topic", "main");
    let sha = first.commit("lines", first.read("lines").replace('1', "one"), "Spell");
    first.record("one", &[json!({ "type": "commit", "sha": sha })]);
    first.publish(7);
}

// Rules: PR-CONCLUDE, PR-OWN-CHANGES
#[test]
fn clean_merges_of_the_base_keep_success() {
    for method in METHODS {
        let sandbox = Sandbox::new();
        let [first, second, host] = team(&sandbox);
        open_changing_lines(&first);
        for (merges, digit) in [(1, '9'), (2, '6')] {
            second.advance_main("lines", &second.read("lines").replace(digit, "changed"));
            update_branch(&host, &[]);
            let result = host.check(&["--fail-closed"]);
            assert_finds(&result, "verified", 1, 0);
            assert_eq!(result["merges"], merges);
        }
        host.merge(7, method);
        assert_eq!(host.report(&[])["total"]["bound_commits"], 1);
    }
}

// Rules: PR-OWN-CHANGES, PR-TALLY
#[test]
fn a_merge_with_changes_of_its_own_is_unbound_work() {
    let hide_a_file = |host: &Member| {
        update_branch(host, &["--no-commit"]);
        host.commit("hidden", "code", "Merge main");
    };
    let undo_the_base = |host: &Member| update_branch(host, &["--strategy=ours"]);
    // Against each parent this merge looks plain: every file is as one of them has it.
    let undo_the_work = |host: &Member| {
        update_branch(host, &["--no-commit"]);
        host.git(&["checkout", "-q", "origin/main", "--", "lines"]);
        host.git(&["commit", "-q", "--no-edit"]);
    };
    let cheats: [&dyn Fn(&Member); 3] = [&hide_a_file, &undo_the_base, &undo_the_work];
    for cheat in cheats {
        let sandbox = Sandbox::new();
        let [first, second, host] = team(&sandbox);
        open_changing_lines(&first);
        second.advance_main("other", "");
        cheat(&host);
        host.push();
        assert_finds(&host.check(&[]), "other_head", 1, 1);

        first.pull("topic");
        first.publish(7);
        let result = host.check(&[]);
        assert_finds(&result, "verified", 1, 1);
        assert_eq!(result["merges"], 0);
    }
}

// Rules: PR-OWN-CHANGES
#[test]
fn a_resolved_conflict_is_work_whatever_the_repository_says_about_merging() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    open_changing_lines(&first);
    second.advance_main("lines", &second.read("lines").replace('1', "uno"));
    host.write(".git/info/attributes", "* merge=union\n");
    update_branch(&host, &[]);
    assert_finds(&host.check(&[]), "other_head", 1, 1);
}

// Rules: PR-CONCLUDE
#[test]
fn a_clean_merge_of_anything_but_the_base_is_another_head() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    first.open(7, "one");
    for side in ["left", "right"] {
        second.start(side, "main");
        second.commit(side, "code", "Elsewhere");
    }
    second.pull("topic");
    second.git(&["merge", "-q", "--no-edit", "left"]);
    second.push();
    assert_finds(&host.check(&[]), "other_head", 1, 1);

    // Git cannot make a merge of three again, so it may hold anything.
    second.git(&["reset", "-q", "--hard", "HEAD~"]);
    second.git(&["merge", "-q", "--no-edit", "left", "right"]);
    second.push();
    assert_finds(&host.check(&[]), "other_head", 1, 3);
}

// Rules: PR-AGENT-COMMITS
#[test]
fn people_and_other_bots_pass_with_nothing_to_do() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    second.start("topic", "main");
    second.commit(
        "a",
        "",
        "Mention Claude\n\nCo-authored-by: Claude <claude@example.com>",
    );
    let bot = "--author=dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>";
    second.write("lines", "bumped");
    second.git(&["commit", "-qa", "-m", "Bump", bot]);
    second.push();
    assert_finds(&host.check(REQUIRE), "no_bundle", 0, 2);
    assert_eq!(host.check(REQUIRE)["conclusion"], "neutral");

    first.open(7, "one");
    second.pull("topic");
    second.commit("fix", "", "A reviewer's fix");
    second.push();
    assert_eq!(host.check(REQUIRE)["conclusion"], "neutral");
}

// Rules: PR-AGENT-COMMITS
#[test]
fn a_forgotten_agent_commit_or_a_bad_bundle_fails() {
    let sandbox = Sandbox::new();
    let [first, _, host] = team(&sandbox);
    first.start("topic", "main");
    let forgotten = first.work("one", "a");
    first.push();
    assert_eq!(host.check(&[])["conclusion"], "neutral");
    let result = host.check(REQUIRE);
    assert_finds(&result, "agent_commit_unbound", 0, 1);
    assert_eq!(result["unbound_agent_commits"], json!([forgotten]));
    assert_contains(
        &host.check_text(REQUIRE).exits(1).stdout,
        "conduct pr attach",
    );
    first.publish(7);
    assert_finds(&host.check(REQUIRE), "verified", 1, 0);

    // Attaching does not excuse one that no conversation is behind.
    first.write("lines", "changed");
    first.git(&[
        "commit",
        "-qa",
        "-m",
        "Change",
        "--author=Codex <noreply@openai.com>",
    ]);
    first.publish(7);
    assert_finds(&host.check(REQUIRE), "agent_commit_unbound", 1, 1);

    first.start("topic", "main");
    first.commit("b", "", "By hand");
    first.commit(BUNDLE, "{}", "Break it");
    first.push();
    assert_finds(&host.check(REQUIRE), "bundle_invalid", 0, 1);
}

// Rules: PR-QUEUE
#[test]
fn a_merge_queue_gets_an_answer() {
    for method in METHODS {
        let (sandbox, github) = (Sandbox::new(), GitHub::start());
        let [first, second, host] = team(&sandbox);
        first.open(7, "one");
        second.start("second", "main");
        second.work("two", "b");
        second.publish(8);
        second.start("plain", "main");
        second.commit("c", "", "By hand");
        second.push();
        let queue = |branches: &[&str]| -> Value {
            host.start("queue", "main");
            let base = host.head();
            for branch in branches {
                host.merge_here(branch, 1, method, "2026-03-10T12:00:00Z");
            }
            let group = json!({ "base_sha": base, "head_sha": host.head() });
            let event = sandbox.write("event", json!({ "merge_group": group }).to_string());
            let mut check = host.conduct_command(&["pr", "check", "--github", "--json"]);
            check.args(REQUIRE).env("GITHUB_EVENT_PATH", event);
            let result = result(run(github.connect(&mut check)));
            let posted = github.state().check_runs.pop().unwrap();
            assert_eq!(posted["head_sha"], host.head());
            assert_eq!(posted["conclusion"], result["conclusion"]);
            result
        };
        assert_eq!(
            queue(&["topic", "plain", "second"])["conclusion"],
            "success"
        );
        assert_eq!(queue(&["plain"])["conclusion"], "neutral");

        second.change_keys(&["close", "first", "--in", KEY_SET]);
        assert_eq!(queue(&["topic", "second"])["cause"], "key_closed");
        assert_eq!(queue(&["second"])["conclusion"], "success");
        assert!(github.state().comments.is_empty());
    }
}

// Rules: PR-BASE
#[test]
fn no_other_ref_is_taken_for_a_base_that_was_never_fetched() {
    let sandbox = Sandbox::new();
    let [first, _, host] = team(&sandbox);
    first.open(7, "one");
    host.pull("topic");
    let main = host.git(&["rev-parse", "origin/main"]);
    for name in ["refs/remotes/origin/main", "refs/heads/main"] {
        host.git(&["update-ref", "-d", name]);
    }
    for (base, stand_in) in [
        ("origin/main", "refs/tags/origin/main"),
        ("origin/main~0", "refs/heads/origin/main"),
        ("main", "refs/tags/main"),
        (
            "refs/remotes/origin/main",
            "refs/tags/refs/remotes/origin/main",
        ),
    ] {
        host.git(&["update-ref", stand_in, &main]);
        for command in [&["pr", "check"][..], &["pr", "attach"], &["report"]] {
            let refused = host
                .conduct(&[command, &["--base", base]].concat())
                .exits(2);
            assert_contains(&refused.stderr, &format!("{stand_in} is not taken for it"));
        }
        assert_contains(&host.conduct(&["pr", "check"]).exits(2).stderr, "--base");
        host.git(&["update-ref", "-d", stand_in]);
    }
}
