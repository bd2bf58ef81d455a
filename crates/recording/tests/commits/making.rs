//! Commits that an agent's command made, and commits that were only made at the same time.

use crate::world::World;

// Rules: BIND-MADE
#[test]
fn a_command_that_was_running_made_the_commit_that_it_fits() {
    let world = World::new();
    let ways = [
        "git commit -qm One",
        "git commit -m 'Two words' | tail -1 >/dev/null",
        "echo Three | git commit -q -F -",
        "cd .. && git -C repo commit -q -F - <<'EOF'\nFour\n\nWhy.\nEOF",
        "m=Five; (git commit -qm \"$m\")",
    ];
    for (number, way) in ways.iter().enumerate() {
        world.runs("a", &format!("echo {number} >>file && git add . && {way}"));
    }
    world.runs(
        "b",
        "for i in 1 2; do echo x >>file; git commit -qam \"Step $i\"; done",
    );
    world.runs("c", "git revert --no-edit HEAD >/dev/null");
    let by_a = ["bound a"; 5];
    world.expect(&[&by_a[..], &["bound b", "bound b", "bound c"]].concat());
}

// Rules: BIND-MADE
#[test]
fn a_persons_commit_is_not_that_of_a_command_that_was_running() {
    let world = World::new();
    let commands = [
        "cargo test",
        "git log --grep commit",
        "pre-commit run --all-files",
        "cargo test && git commit -m 'Something else'",
        "git commit --amend --no-edit",
    ];
    for command in commands {
        world.is_running("a", command, 3);
        world.write("file", command);
        world.commit("By hand");
    }
    world.expect(&["none"; 5]);
}

// Rules: BIND-TWO-MAKERS
#[test]
fn where_two_makers_fit_neither_is_claimed() {
    let world = World::new();
    world.is_running("a", "git commit -F message", 5);
    for text in ["one", "two"] {
        world.write("file", text);
        world.commit(text);
    }
    world.expect(&["none", "none"]);

    // Each conversation's hook sees its own command alone.
    let world = World::new();
    world.is_running("a", "git commit -qam Same", 9);
    world.runs("b", "echo new >>old && git commit -qam Same");
    let second = world.logs.borrow_mut().pop().unwrap();
    world.hook();
    world.logs.borrow_mut().push(second);
    world.hook();
    world.expect(&["none"]);
}

#[test]
fn a_command_in_another_worktree_or_repository_made_nothing_here() {
    let world = World::new();
    world.person("git worktree add -q ../linked && git init -q ../other");
    for folder in ["linked", "other"] {
        world.go_to(folder);
        world.is_running("a", "git commit -qam Same", 3);
        world.go_to("repo");
        world.write("file", folder);
        world.commit("Same");
    }
    world.expect(&["none", "none"]);
}

#[test]
fn a_command_that_outlives_its_tool_needs_the_message() {
    let world = World::new();
    world.is_running("a", "(sleep 60; git commit -qam Late) &", 0);
    world.is_running("b", "(sleep 60; git commit -qa -F message) &", 0);
    world.wait(60);
    for subject in ["By hand", "Late"] {
        world.write("file", subject);
        world.commit(subject);
    }
    world.expect(&["none", "bound a"]);
}

// Rules: BIND-NAMED
#[test]
fn an_id_in_the_log_stands_in_for_the_reflog() {
    let world = World::new();
    world.write("file", "by hand");
    let printed = world.person("git add . && git commit -m 'By hand'");
    world.sandbox.write("output", printed);
    world.runs("a", "cat ../output");
    world
        .sandbox
        .write("release", "echo 1 >>file; git commit -am Release");
    world.runs("a", "sh ../release");
    world.runs("b", "echo 2 >>file; git commit -am Loud");
    world.person("rm -r .git/logs");
    world.expect(&["none", "bound a", "bound b"]);
}

#[test]
fn a_commit_of_a_removed_worktree_is_found_in_its_branchs_reflog() {
    let world = World::new();
    world.person("git worktree add -q -b side .worktrees/side");
    world.go_to("repo/.worktrees/side");
    world.runs("a", "echo one >one && git add . && git commit -qm One");
    world.writes("b", "two", "the second file\n");
    world.commit("Two");
    world.go_to("repo");
    world.person("git worktree remove .worktrees/side && git merge -q side");
    world.expect(&["bound a", "bound b"]);
}

#[test]
fn a_commit_in_another_repository_is_recorded_from_this_one() {
    let world = World::new();
    world.person("git clone -q -b main . ../other && git -C ../other switch -qc work");
    let text = "cd ../other && echo x >x && git add . && git commit -qm Elsewhere";
    world.runs("a", text);
    world.record();
    world.lose_logs();
    world.go_to("other");
    world.expect(&["bound a"]);
}

// Rules: BIND-NO-WORK
#[test]
fn a_conversation_is_behind_a_merge_that_it_finishes() {
    let world = World::new();
    world.person("echo ours >old && git commit -qam Ours && git switch -q main");
    world.person("echo theirs >old && git commit -qam Theirs && git switch -q topic");
    world.runs(
        "a",
        "git merge main; echo both >old && git commit -qa --no-edit",
    );
    world.expect(&["none", "in part a"]);
}

// Rules: BIND-MADE
#[test]
fn a_command_that_failed_and_gave_no_message_made_nothing() {
    let world = World::new();
    world.is_running("a", "cargo test && git commit -aF message", 5);
    if let conduct_agent_log::WorkKind::Command { failed, .. } =
        &mut world.logs.borrow_mut()[0].kind
    {
        *failed = true;
    }
    world.write("file", "by hand");
    world.commit("By hand");
    world.expect(&["none"]);
}
