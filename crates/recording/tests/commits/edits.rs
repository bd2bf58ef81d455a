//! Commits of what agents wrote.

use conduct_agent_log::WorkKind;

use crate::world::{START, World};

const FUNCTION: &str =
    "fn total(items: &[Item]) -> u64 {\n    items.iter().map(Item::price).sum()\n}\n";

// Rules: BIND-WROTE, BIND-BOUND
#[test]
fn a_person_commits_all_or_some_of_what_agents_wrote() {
    let world = World::new();
    world.writes("a", "src/new", FUNCTION);
    world.writes("a", "empty", "");
    world.replaces("b", "src/new", "u64", "u128");
    world.replaces("c", "old", "beta\n", "");
    world.record();
    world.person("git add src empty && git commit -qm First");
    world.commit("Second");
    world.expect(&["bound a b", "bound c"]);
}

// Rules: BIND-BEHIND
#[test]
fn an_agents_commit_has_the_other_writers_behind_it() {
    let world = World::new();
    world.writes("a", "one", FUNCTION);
    world.write("two", "by hand\n");
    world.runs("b", "git add . && git commit -qm Both");
    world.expect(&["bound a b"]);
}

// Rules: BIND-BOUND
#[test]
fn any_other_change_makes_it_in_part() {
    let changes = [
        "echo more >>old",
        "echo >>old",
        "echo other >other",
        "sed -i.bak /theta/d old && rm old.bak",
        "(echo theta; grep -v theta old) >new && mv new old",
        "(grep -v 'first line' old; echo 'the first line') >new && mv new old",
        "grep -v 'second line' old >new && mv new old",
        "sed 's/^the/  the/' old >new && mv new old",
        "git update-index --chmod=+x old && git config core.fileMode false",
    ];
    for change in changes {
        let world = World::new();
        world.replaces("a", "old", "beta", "the first line\nthe second line");
        world.person(change);
        world.commit(change.split(' ').next().unwrap());
        world.expect(&["in part a"]);
    }
}

#[test]
fn a_formatter_that_splits_every_line_leaves_the_writer_behind_it() {
    let world = World::new();
    world.writes(
        "a",
        "app.js",
        "const names = users.map(user => user.name).join('-')\n",
    );
    world.write(
        "app.js",
        "const names = users\n  .map((user) => user.name)\n  .join(\"-\");\n",
    );
    world.commit("Names");
    world.expect(&["in part a"]);
}

// Rules: BIND-WROTE
#[test]
fn a_discarded_edit_or_a_brace_is_behind_nothing() {
    let world = World::new();
    world.replaces("a", "old", "beta", "the agent's way");
    world.write("old", &START.replace("beta", "the person's idea"));
    world.commit("The same place");

    world.writes("a", "new", FUNCTION);
    world.write("new", "fn other() {\n\n}\n");
    world.commit("A brace in common");

    world.replaces("a", "old", "gamma\n", "gamma\n}\n\n");
    world.commit("Only a brace");

    world.replaces("a", "old", "delta", "taken back");
    world.replaces("a", "old", "taken back", "delta");
    world.write("old", &world.read("old").replace("delta", "taken back"));
    world.commit("What the agent took back");

    world.write(
        "old",
        &world
            .read("old")
            .replace("the person's idea", "the agent's way"),
    );
    world.commit("What it wrote long ago");
    world.expect(&["none"; 5]);
}

// Rules: BIND-ONCE
#[test]
fn a_line_counts_for_one_commit() {
    let world = World::new();
    let longer = format!("{START}{FUNCTION}");
    world.writes("a", "old", &longer);
    world.commit("Add");
    for (text, subject) in [(START, "Remove"), (&longer, "Add")] {
        world.write("old", text);
        world.commit(subject);
    }
    world.write("old", &format!("{longer}{FUNCTION}"));
    world.commit("Again");
    world.expect(&["bound a", "none", "none", "none"]);
}

#[test]
fn of_two_that_wrote_one_line_the_discarded_one_is_left_out() {
    let world = World::new();
    world.replaces("a", "old", "beta", "the fix");
    world.person("git checkout -q old");
    world.replaces("b", "old", "beta", "the fix");
    world.commit("Fix");
    world.expect(&["bound b"]);
}

#[test]
fn an_agent_may_go_on_after_a_person_has_staged() {
    let world = World::new();
    world.replaces("a", "old", "alpha", "first");
    world.person("git add old");
    world.replaces("b", "old", "theta", "last");
    world.person("git commit -qm Staged");
    world.commit("The rest");
    world.expect(&["bound a", "bound b"]);
}

#[test]
fn a_persons_line_stays_theirs_in_a_file_that_an_agent_writes_whole() {
    let world = World::new();
    world.write("new", "by hand\n");
    world.writes("a", "new", "above it\nby hand\nbelow it\n");
    world.commit("Kept");
    world.write("old", &format!("{START}TODO: finish\n"));
    world.replaces("a", "old", "TODO: finish", "finished");
    world.commit("Replaced");
    world.expect(&["in part a", "bound a"]);
}

#[test]
fn an_edit_in_another_worktree_or_clone_is_not_in_this_commit() {
    let world = World::new();
    world.person("git worktree add -q ../linked && git clone -q . ../clone");
    for (agent, folder) in [("a", "linked"), ("b", "clone")] {
        world.go_to(folder);
        world.writes(agent, "new", FUNCTION);
    }
    world.go_to("repo");
    world.record();
    world.write("new", FUNCTION);
    world.commit("By hand");
    world.expect(&["none"]);
    world.lose_logs();
    world.go_to("clone");
    world.person("git branch -q main origin/main");
    world.commit("In the clone");
    world.expect(&["bound b"]);
}

#[test]
fn deletions_moves_fragments_and_line_ends_are_followed() {
    let world = World::new();
    let edit = |path: &str, old: &[&str], new: &[&str], change: fn(&mut WorkKind)| {
        let lines = |lines: &[&str]| lines.iter().flat_map(|&it| [it, "\n"]).collect();
        let mut kind = WorkKind::Edit {
            path: world.sandbox.path("repo").join(path),
            removed: lines(old),
            added: lines(new),
            diff: String::new(),
            whole: false,
            fragment: false,
            deleted: false,
            moved_from: None,
        };
        change(&mut kind);
        world.log("a", kind);
    };
    world.person("sed s/psil/PSIL/ old >new && mv new old");
    edit("old", &["psil"], &["PSIL"], |kind| {
        if let WorkKind::Edit { fragment, .. } = kind {
            *fragment = true;
        }
    });
    world.commit("Part of a line");

    world.person("sed s/beta/second/ old >moved && rm old");
    edit("moved", &["beta"], &["second"], |kind| {
        if let WorkKind::Edit {
            moved_from, path, ..
        } = kind
        {
            *moved_from = Some(path.with_file_name("old"));
        }
    });
    world.commit("Move");

    world.person("rm moved");
    edit("moved", &[], &[], |kind| {
        if let WorkKind::Edit { deleted, .. } = kind {
            *deleted = true;
        }
    });
    world.commit("Delete");

    world.writes("a", "dos", "one\r\ntwo");
    world.commit("Line ends");
    world.expect(&["bound a"; 4]);
}

// Rules: BIND-WROTE
#[test]
fn a_discarded_edit_is_not_the_same_change_to_another_place() {
    let text = "staging:\n  auth: true\nproduction:\n  auth: true\nlast:\n";
    for new in ["  auth: false\n", "", "  auth: true\n  debug: true\n"] {
        for has_log in [true, false] {
            let world = World::new();
            world.write("config", text);
            world.commit("Start");
            world.replaces("a", "config", "  auth: true\n", new);
            world.hook();
            world.write(
                "config",
                &text.replace("  auth: true\nlast", &format!("{new}last")),
            );
            world.commit("By hand");
            if !has_log {
                world.lose_logs();
            }
            world.expect(&["none", "none"]);
        }
    }
}
