//! Commits that were rewritten from others.

use crate::world::{START, World};

/// Runs a script as a person, and as the conversation `c`, at a slow and a fast pace.
fn by_anyone(set_up: impl Fn(&World), script: &str, expected: &[&str]) {
    for (is_agent, pace) in [(false, 2), (true, 2), (true, 0)] {
        let world = World::new();
        world.pace.set(pace);
        set_up(&world);
        if is_agent {
            world.runs("c", script);
            world.hook();
        } else {
            world.person(script);
        }
        world.expect(expected);
    }
}

fn three_commits(world: &World) {
    world.adds("a", "one");
    world.adds("b", "two");
    world.write("three", "by hand\n");
    world.commit("Add three");
}

fn move_main(world: &World, text: &str) {
    world.person("git switch -q main");
    world.write("old", text);
    world.commit("Move on");
    world.person("git switch -q topic");
}

fn rebase(edits: &str) -> String {
    format!("GIT_SEQUENCE_EDITOR=\"sed -i.bak '{edits}'\" git rebase -i main")
}

// Rules: BIND-REWRITE
#[test]
fn a_copy_has_the_backing_of_its_source() {
    let each = ["bound a", "bound b", "none"];
    let reword = format!(
        "GIT_EDITOR='sed -i.bak 1s/Add/Make/' {}",
        rebase("s/^pick/reword/")
    );
    for script in [
        "git commit --amend --reset-author -m Reworded",
        "git rebase --force-rebase --ignore-date main",
        "git switch -qC picked main && git commit -qm Empty --allow-empty && git branch -f main && git cherry-pick topic~2 topic~ topic",
        &reword,
    ] {
        by_anyone(three_commits, script, &each);
    }
    let reword_the_agents = "git reset -q --hard HEAD~ && git commit --amend -m Reworded";
    by_anyone(three_commits, reword_the_agents, &each[..2]);
}

// Rules: BIND-REWRITE
#[test]
fn a_squash_is_bound_if_all_of_its_sources_were() {
    let two = |world: &World| {
        world.adds("a", "one");
        world.replaces("b", "one", "text", "words");
        world.commit("Reword one");
    };
    for script in [
        &rebase("2,9s/^pick/fixup/"),
        &rebase("2,9s/^pick/squash/"),
        "git reset --soft main && git commit -m Squashed",
        "git reset -q main && git add . && git commit -qm Squashed",
        "git reset --soft $(git rev-list main.. | tail -1) && git commit --amend -m Squashed",
        "git switch -qc all main && git merge --squash topic && git commit -m Squashed",
    ] {
        by_anyone(two, script, &["bound a b"]);
        by_anyone(three_commits, script, &["in part a b"]);
    }
}

// Rules: BIND-REWRITE
#[test]
fn rewriting_a_persons_commit_binds_nothing() {
    let one = |world: &World| {
        world.write("file", "by hand\n");
        world.write("binary", "\0\x01");
        world.commit("By hand");
    };
    for script in [
        "git reset --soft HEAD~ && git commit -m Mine",
        "git switch -qc other main && git cherry-pick -n topic && git commit -m Mine",
        "git switch -qc other main && git merge --squash topic && git commit -m Mine",
        "git format-patch -1 --stdout >../patch && git switch -qc other main && git am ../patch",
    ] {
        by_anyone(one, script, &["none"]);
    }
    let split =
        "git reset -q HEAD~ && git add file && git commit -m One && git add . && git commit -m Two";
    by_anyone(one, split, &["none", "none"]);
}

#[test]
fn a_rebase_over_a_nearby_change_or_a_rename_keeps_the_binding() {
    let nearby = |world: &World| {
        world.replaces("a", "old", "delta", "fourth");
        world.commit("Fourth");
        move_main(world, &START.replace("beta", "second"));
    };
    by_anyone(nearby, "git rebase main", &["bound a"]);
    let rename =
        "git switch -q main && git mv old new && git commit -qm Rename && git rebase main topic";
    by_anyone(nearby, rename, &["bound a"]);
}

// Rules: BIND-AMEND
#[test]
fn an_amend_is_bound_if_its_source_was_and_a_conversation_made_the_change() {
    let amend = "git commit -qa --amend --no-edit";
    for (first, expected) in [
        (Some("a"), ["bound a b", "bound a b", "in part a"]),
        (None, ["in part b", "in part b", "none"]),
    ] {
        for (way, expected) in expected.into_iter().enumerate() {
            let world = World::new();
            match first {
                Some(agent) => world.writes(agent, "file", "first\n"),
                None => world.write("file", "first\n"),
            }
            world.commit("Add");
            match way {
                0 => world.runs("b", &format!("echo second >>file && {amend}")),
                1 => world.writes("b", "file", "first\nsecond\n"),
                _ => world.write("file", "first\nsecond\n"),
            }
            if way > 0 {
                world.person(amend);
            }
            world.expect(&[expected]);
        }
    }
}

// Rules: BIND-AMEND
#[test]
fn so_is_a_resolved_conflict() {
    let go_on = "git add . && git rebase --continue";
    let resolved = START.replace("beta", "both ways");
    for (way, expected) in ["bound a b", "bound a b", "in part a"]
        .into_iter()
        .enumerate()
    {
        let world = World::new();
        world.replaces("a", "old", "beta", "our way");
        world.commit("Ours");
        move_main(&world, &START.replace("beta", "their way"));
        world.person("! git rebase main");
        match way {
            1 => world.writes("b", "old", &resolved),
            _ => world.write("old", &resolved),
        }
        match way {
            0 => world.runs("b", go_on),
            _ => drop(world.person(go_on)),
        }
        world.expect(&[expected]);
    }
}

#[test]
fn a_conflict_that_leaves_the_diff_as_it_was_adds_nothing() {
    let conflict = |world: &World| {
        world.writes("a", "old", &format!("{START}ours\n"));
        world.commit("Ours");
        move_main(world, &format!("{START}theirs\n"));
        world.person("! git rebase main");
        world.write("old", &format!("{START}theirs\nours\n"));
    };
    for go_on in [
        "git rebase --continue",
        "git commit -m Resolved && git rebase --continue",
    ] {
        by_anyone(conflict, &format!("git add . && {go_on}"), &["bound a"]);
    }
}

#[test]
fn a_commit_that_an_agent_throws_away_is_no_source() {
    let world = World::new();
    world.runs("a", "echo same >file && git add . && git commit -qm First");
    world.runs("b", "git reset -q --hard main");
    world.runs("b", "echo same >file && git add . && git commit -qm Second");
    world.expect(&["bound b"]);
}

// Rules: BIND-ANY-CLONE
#[test]
fn a_moved_or_second_clone_has_the_same_bindings() {
    let world = World::new();
    three_commits(&world);
    world.record();
    move_main(&world, "moved on\n");
    world.lose_logs();
    world.person("mv ../repo ../moved");
    world.go_to("moved");
    world.expect(&["bound a", "bound b", "none"]);

    world.person("git clone -q . ../second && git -C ../second branch -q main origin/main");
    world.go_to("second");
    world.expect(&["bound a", "bound b", "none"]);
    world.person(&rebase("2s/^pick/fixup/"));
    world.expect(&["bound a b", "none"]);
}

// Rules: BIND-ANY-CLONE
#[test]
fn a_rebase_elsewhere_keeps_a_binding_and_an_amend_elsewhere_does_not() {
    let world = World::new();
    world.replaces("a", "old", "delta\n", "delta\nnew\n");
    world.commit("New");
    move_main(&world, &START.replace("beta", "second"));
    world.record();
    world
        .person("git clone -q . ../theirs && git -C ../theirs config user.email other@example.com");
    for (change, expected) in [
        ("git rebase -q origin/main", "bound a"),
        (
            "echo theirs >>old && git commit -qa --amend --no-edit",
            "in part a",
        ),
    ] {
        world.person(&format!("cd ../theirs && {change}"));
        world.person("git fetch -q ../theirs topic && git reset -q --hard FETCH_HEAD");
        world.expect(&[expected]);
    }
}
