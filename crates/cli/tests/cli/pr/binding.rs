//! Which commits bind, to which conversations, at what cost.

use conduct_test_support::{Repo, Sandbox, run};
use serde_json::json;

use super::{CALL_MMU, LINES, Project, assert_contains, call};

// Rules: BIND-REPORTED
#[test]
fn a_binding_survives_rewording_rebasing_and_cherry_picking() {
    for format in ["sha1", "sha256"] {
        let sandbox = Sandbox::new();
        let project = Project::with_format(&sandbox, format);
        let commit = project.commit("lines", format!("{LINES}10\n"), "Count on");
        project.record("chat", &commit);
        assert_contains(&project.attach(&["--output=../out"]).stdout, "made by cid:");

        project.git(&["commit", "-q", "--amend", "-m", "Count to ten"]);
        assert_eq!(project.bound(), [true]);
        project.on_main(|| drop(project.commit("lines", format!("0\n{LINES}"), "Count from 0")));
        project.git(&["rebase", "-q", "main"]);
        assert_eq!(project.bound(), [true]);

        project.git(&["checkout", "-q", "-b", "picked", "main"]);
        project.commit("other", "", "By hand");
        project.git(&["cherry-pick", &commit]);
        assert_eq!(project.bound(), [false, true]);
        assert_contains(&project.attach(&[]).exits(0).stdout, "rewritten from");
        assert_eq!(project.check(&[])["conclusion"], "success");
    }
}

// Rules: PR-PATCH
#[test]
fn a_commit_changed_in_any_way_does_not_bind() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    for (recorded, changed) in [("if a:\n  b\n", "if a:\nb\n"), ("\0one", "\0two")] {
        project.git(&["reset", "-q", "--hard", "main"]);
        project.record("chat", &project.commit("file", recorded, "Add"));
        assert_eq!(project.bound(), [true]);
        project.write("file", changed);
        project.git(&["commit", "-qa", "--amend", "--no-edit"]);
        assert_contains(
            &project.attach(&["--output=../out"]).exits(0).stdout,
            "in part",
        );
        assert_eq!(project.bound(), [false]);
    }
}

// Rules: PR-PATCH
#[test]
fn git_settings_do_not_change_the_answer() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.write("é", "new\n\nfile\n");
    project.git(&["add", "é"]);
    let commit = project.commit("lines", format!("{LINES}10\n"), "Count on");
    project.record("chat", &commit);
    project.git(&["commit", "-q", "--amend", "-m", "Reworded"]);

    sandbox.write(sandbox.home(".config/git/attributes"), "* -diff\n");
    project.write(".gitattributes", "* diff=odd\n");
    project.write(".git/info/attributes", "lines binary\n");
    let order = sandbox.write("order", "é\nlines\n");
    for (name, value) in [
        ("color.ui", "always"),
        ("core.bigFileThreshold", "1"),
        ("core.quotePath", "false"),
        ("diff.context", "0"),
        ("diff.external", "false"),
        ("diff.noprefix", "true"),
        ("diff.odd.textconv", "false"),
        ("diff.orderFile", order.to_str().unwrap()),
        ("diff.renames", "copies"),
        ("format.pretty", "oneline"),
        ("i18n.logOutputEncoding", "UTF-16"),
        ("log.showSignature", "true"),
    ] {
        project.git(&["config", "--global", name, value]);
    }
    let mut attach = project.pr_command("attach", &[]);
    attach.env("GIT_DIFF_OPTS", "--unified=1");
    attach.env("GIT_CONFIG_PARAMETERS", "'core.quotePath=false'");
    assert_contains(&run(&mut attach).exits(0).stdout, "1 of 1 commit bound");
    assert_eq!(project.check(&[])["conclusion"], "success");
}

// Rules: BIND-REPORTED, BIND-NO-WORK
#[test]
fn each_unbound_commit_gets_its_reason() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let recorded = project.agent_commit("a");
    let lineage = project.statements()[0]["lineage_key"].to_string();
    let claim = format!("Claim\n\nMnemom-Pre-Bundle-Head: {recorded}\nMnemom-Session: {lineage}");
    project.commit("b", "b", &claim);
    project.git(&["commit", "-q", "--allow-empty", "-m", "Nothing"]);
    project.record("chat", &project.head());
    project.on_main(|| drop(project.commit("c", "c", "Move on")));
    project.git(&["merge", "-q", "--no-edit", "main"]);
    project.record("chat", &project.head());
    project.agent_commit("damaged");
    project.agent_commit("d");
    project.lose_object("HEAD:damaged");

    assert_eq!(project.bound(), [true, false, false, false, false, true]);
    let shown = project.attach(&["--output=../out"]).exits(0).stdout;
    let reasons: Vec<_> = shown.lines().skip(3).step_by(2).map(str::trim).collect();
    assert!(reasons[0].starts_with("no log shows an agent making it"));
    assert_eq!(reasons[1], "its diff is empty");
    assert_eq!(reasons[2], "a merge has no diff of its own");
    assert!(reasons[3].starts_with("its diff cannot be read"));
    assert_contains(&shown, "2 of 6 commits bound, 3 unbound, 1 merge commit\n");
}

// Rules: BIND-REPORTED
#[test]
fn a_reported_commit_binds_in_a_worktree_and_in_a_clone() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("dir/a");
    project.git(&["worktree", "add", "-q", "-b", "linked", "../linked"]);
    project.git(&["clone", "-q", ".", "../clone"]);

    let linked = Project::of(&sandbox, "linked/dir", "first");
    linked.attach(&[]).exits(0);
    assert_eq!(linked.check(&[])["conclusion"], "success");
    assert_eq!(linked.git(&["status", "--porcelain"]), "");
    assert_eq!(project.check(&[])["cause"], "no_bundle");

    let clone = Project::of(&sandbox, "clone", "first");
    clone.git(&["branch", "main", "origin/main"]);
    assert_eq!(clone.bound(), [true]);

    // The same diff in another repository is another commit.
    let other = Repo::init(&sandbox, "other");
    other.commit("base", "", "Start");
    other.git(&["switch", "-qc", "topic"]);
    other.commit("dir/a", "dir/a", "By hand");
    Project::of(&sandbox, "other", "first").attach(&[]).exits(1);
}

#[test]
fn the_whole_path_works_in_a_linked_worktree_with_either_kind_of_id() {
    for (format, digits) in [("sha1", 40), ("sha256", 64)] {
        let sandbox = Sandbox::new();
        let project = Project::with_format(&sandbox, format);
        project.git(&["worktree", "add", "-q", "-b", "linked", "../linked"]);
        let linked = Project::of(&sandbox, "linked", "first");
        let head = linked.agent_commit("a");
        assert_eq!(head.len(), digits);
        linked.attach(&[]).exits(0);
        assert_contains(&linked.git(&["log", "-1"]), &format!("Head: {head}"));
        let result = linked.check(&[]);
        assert_eq!(result["conclusion"], "success");
        assert_eq!(result["signed_head"], head);

        // What one worktree recorded binds in another.
        project.git(&["cherry-pick", "-x", &head]);
        assert_eq!(project.bound(), [true]);

        linked.git(&["checkout", "-q", "main"]);
        linked.git(&["merge", "-q", "--no-ff", "--no-edit", "linked"]);
        linked.git(&["revert", "--no-edit", "--mainline=1", "HEAD"]);
        let outcome = linked.conduct(&["pr", "outcome", "--merge=HEAD~"]).exits(0);
        assert_contains(&outcome.stdout, "merged, then reverted by");
    }
}

// Rules: BIND-REPORTED
#[test]
fn another_conversation_with_the_same_patch_is_left_out() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.record("abandoned", &project.commit("a", "a", "First try"));
    project.git(&["reset", "-q", "--hard", "main"]);
    project.record("kept", &project.commit("a", "a", "Second try"));
    assert_eq!(project.statements().len(), 2);

    project.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    assert_eq!(project.statements().len(), 2);
}

// Rules: BIND-SHARE
#[test]
fn the_cost_is_that_of_the_calls_that_led_to_these_commits() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    Repo::init(&sandbox, "elsewhere");
    let elsewhere = Project::of(&sandbox, "elsewhere", "first");
    elsewhere.clock.set(project.clock.replace(4));
    elsewhere.agent_commit("x");
    project.agent_commit("b");
    project.agent_commit("c");
    let billing = json!({ "type": "billing", "mu_status": "final", "mu_charged_mmu": "1000" });
    project.report("chat", [call(), billing]);

    let statements = project.statements();
    assert_eq!(statements[0]["cost"]["row_count"], 5);
    let at = |second| format!("2026-01-01T00:00:0{second}.000000Z");
    let share = json!({
        "model_cost_mmu": (3 * CALL_MMU).to_string(),
        "mu_charged_mmu": "600",
        "mu_status": "final",
        "row_count": 3,
    });
    let mut lineage = share.clone();
    lineage["lineage_key"] = statements[0]["lineage_key"].clone();
    lineage["commits"] = 3.into();
    lineage["spans"] = json!([
        { "after": null, "up_to": at(1) },
        { "after": at(3), "up_to": at(7) },
    ]);
    let mut expected = share;
    expected["lineages"] = json!([lineage]);
    assert_eq!(statements[1]["cost"], expected);
}

#[test]
fn a_conversation_that_rewords_its_commit_keeps_the_cost_of_writing_it() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    project.agent_commit("a");
    project.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    project.record("chat", &project.head());
    let cost = &project.statements()[1]["cost"];
    assert_eq!(cost["row_count"], 2);
    assert_eq!(cost["lineages"][0]["commits"], 1);
}

// Rules: BIND-REPORTED
#[test]
fn a_commit_reported_without_a_repository_binds_by_its_id() {
    let sandbox = Sandbox::new();
    let project = Project::new(&sandbox);
    let commit = project.commit("a", "a", "Add a");
    // The gateway stores commits so, having no repository to look in.
    let line = json!({ "type": "commit", "conversation": "chat", "id": "1", "sha": commit, "at": "2026-01-01T00:00:00Z" });
    let event = conduct_events::Event::from_json(&line.to_string(), None).unwrap();
    let path = sandbox.home("first/ledger.db");
    conduct_ledger::Ledger::open(path)
        .unwrap()
        .store([&event])
        .unwrap();

    assert_eq!(project.bound(), [true]);
    project.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    assert_eq!(project.bound(), [true]);
}
