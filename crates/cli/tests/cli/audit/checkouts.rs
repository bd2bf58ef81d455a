//! What the evidence of a checkout shows, and what it does not.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use conduct_recording::checkouts::Occasion::{Other, TurnEnd, TurnStart};
use conduct_test_support::Sandbox;
use serde_json::Value;

use super::world::{World, lock, tick};
use super::{BAD, audit, lockfile, report};

pub(super) const ASK: &[&str] = &["--package", BAD, "--repo", "repo"];

#[track_caller]
pub(super) fn cause(sandbox: &Sandbox, args: &[&str], calls: u64) -> Value {
    report(sandbox, args, [0, 0, calls])["substrates"][0]["causes"][0]["cause"].clone()
}

#[test]
fn lockfiles_that_have_not_changed_since_the_calls_clear_them() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &[".", "web"]);
    let web = world.top().join("web");
    world.call("a", &web);
    world.repo.commit("web/new.txt", "work", "work");
    world.call("a", &web);
    world.record("a");
    lock(&web, "5.6.1");
    report(&sandbox, ASK, [0, 2, 0]);
}

#[test]
fn any_lockfile_of_the_checkout_counts_and_is_named() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    world.repo.write(".gitignore", "local\n");
    world
        .repo
        .write("local/package-lock.json", lockfile("5.6.1"));
    world.call("a", &world.top());
    world.record("a");
    let found = &report(&sandbox, ASK, [1, 0, 0])["substrates"][0];
    assert_eq!(found["lockfile_hash"], Value::Null);
    assert_eq!(found["lockfile_matches"][0]["version"], "5.6.1");
    assert_eq!(
        found["conversations"][0]["evidence"][0]["basis"],
        "observed"
    );
    let said = audit(&sandbox, ASK).stdout;
    assert!(
        said.contains("local/package-lock.json was in its checkout from"),
        "{said}"
    );

    fs::remove_dir_all(world.top().join("local")).unwrap();
    assert_eq!(cause(&sandbox, ASK, 1), "lockfile_not_found");
}

#[test]
fn what_was_restored_or_removed_before_recording_clears_nothing() {
    let changes: [fn(&World); 4] = [
        |world| drop(world.repo.git(&["checkout", "-q", "."])),
        |world| {
            fs::rename(
                world.top().join("../saved/package-lock.json"),
                world.top().join("web/package-lock.json"),
            )
            .unwrap();
        },
        |world| fs::remove_file(world.top().join("web/package-lock.json")).unwrap(),
        |world| {
            fs::rename(world.top().join("web"), world.top().join("../old")).unwrap();
            fs::rename(world.top().join("../saved"), world.top().join("web")).unwrap();
        },
    ];
    for change in changes {
        let sandbox = Sandbox::new();
        sandbox.write("saved/package-lock.json", lockfile("5.6.0"));
        let mut world = World::new(&sandbox, &[".", "web"]);
        lock(&world.top().join("web"), "5.6.1");
        world.call("a", &world.top());
        change(&world);
        world.call("a", &world.top());
        world.record("a");
        assert_eq!(cause(&sandbox, ASK, 2), "not_covered");
    }
}

#[test]
fn a_lockfile_that_was_renamed_aside_clears_nothing() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["web"]);
    let path = world.top().join("package-lock.json");
    lock(&world.top(), "5.6.1");
    let earlier = SystemTime::now() - Duration::from_mins(1);
    fs::File::open(&path)
        .unwrap()
        .set_modified(earlier)
        .unwrap();
    world.call("a", &world.top());
    tick();
    fs::rename(&path, path.with_extension("bak")).unwrap();
    world.record("a");
    assert_eq!(cause(&sandbox, ASK, 1), "not_covered");
}

#[test]
fn a_folder_that_the_checkout_links_to_counts() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    sandbox.write("library/package-lock.json", lockfile("5.6.1"));
    std::os::unix::fs::symlink("../library", world.top().join("library")).unwrap();
    world.call("a", &world.top());
    world.record("a");
    report(&sandbox, ASK, [1, 0, 0]);
}

#[test]
fn what_another_conversation_saw_in_the_checkout_meanwhile_counts() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    let top = world.top();
    let turn = |world: &mut World, name, version| {
        world.hook(name, TurnStart, &top);
        world.call(name, &top);
        lock(&top, version);
        world.hook(name, TurnEnd, &top);
    };
    turn(&mut world, "before", "5.6.0");
    world.hook("long", TurnStart, &top);
    world.call("long", &top);
    turn(&mut world, "short", "5.6.1");
    world.call("long", &top);
    turn(&mut world, "short", "5.6.0");
    world.hook("long", TurnEnd, &top);
    turn(&mut world, "after", "5.6.0");

    report(&sandbox, ASK, [0, 2, 4]);
    sandbox.write("saved", lockfile("5.6.1"));
    report(
        &sandbox,
        &[ASK, &["--lockfile", "saved"]].concat(),
        [4, 2, 0],
    );
}

#[test]
fn a_commit_that_the_checkout_was_on_shows_what_it_had() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    let bad = world
        .repo
        .commit("package-lock.json", lockfile("5.6.1"), "bad");
    // The reflog has whole seconds.
    sleep(Duration::from_secs(1));
    world.call("a", &world.top());
    sleep(Duration::from_secs(1));
    world.repo.git(&["reset", "-q", "--hard", "HEAD~"]);
    world.record("a");
    let found = report(&sandbox, ASK, [1, 0, 0]);
    let evidence = &found["substrates"][0]["conversations"][0]["evidence"][0];
    assert_eq!(
        [&evidence["basis"], &evidence["commit"]],
        ["checked_out", &bad]
    );
}

#[test]
fn hooks_cover_a_turn_in_which_the_lockfile_changes() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    let top = world.top();
    let turns = [
        ("a", "5.5.0"),
        ("b", "5.6.1"),
        ("c", "5.6.2"),
        ("d", "5.6.3"),
        ("d", "5.6.4"),
    ];
    for (name, version) in turns {
        world.hook(name, TurnStart, &top);
        world.call(name, &top);
        world
            .repo
            .commit("package-lock.json", lockfile(version), "lock");
        world.call(name, &top);
        world.hook(name, TurnEnd, &top);
    }
    // The session ends long after its last call.
    lock(&top, "5.6.1");
    world.hook("d", Other, &top);
    report(&sandbox, ASK, [4, 6, 0]);
}

#[test]
fn a_turn_whose_start_or_end_was_missed_is_not_covered() {
    for occasions in [
        [TurnStart, TurnStart],
        [TurnEnd, TurnEnd],
        [TurnStart, Other],
    ] {
        let sandbox = Sandbox::new();
        let mut world = World::new(&sandbox, &["."]);
        let top = world.top();
        world.hook("a", occasions[0], &top);
        lock(&top, "5.6.1");
        world.call("a", &top);
        lock(&top, "5.6.0");
        world.hook("a", occasions[1], &top);
        assert_eq!(cause(&sandbox, ASK, 1), "not_covered");
    }
}

#[test]
fn a_side_agents_worktree_counts_if_it_is_seen_before_it_goes() {
    for (version, is_seen, counts) in [
        ("5.6.2", true, [0, 2, 0]),
        ("5.6.1", true, [2, 0, 0]),
        ("5.6.1", false, [0, 0, 2]),
    ] {
        let sandbox = Sandbox::new();
        let mut world = World::new(&sandbox, &["."]);
        let (top, side) = (world.top(), world.top().join(".claude/worktrees/side"));
        world.hook("a", TurnStart, &top);
        world.call("a", &top);
        world
            .repo
            .git(&["worktree", "add", "-q", ".claude/worktrees/side"]);
        world.call("a", &side);
        lock(&side, version);
        world
            .repo
            .git(&["-C", ".claude/worktrees/side", "commit", "-qam", "lock"]);
        if is_seen {
            world.hook("a", Other, &top);
        }
        world
            .repo
            .git(&["worktree", "remove", ".claude/worktrees/side"]);
        world.hook("a", TurnEnd, &top);
        report(&sandbox, ASK, counts);
    }
}

#[test]
fn a_lockfile_beside_a_virtual_environments_own_files_is_seen() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    world.repo.write("backend/pyvenv.cfg", "");
    world
        .repo
        .write("backend/requirements.txt", "litellm==1.82.7\n");
    tick();
    world.call("a", &world.top());
    world.record("a");
    report(&sandbox, &["--package", "pypi:litellm@1.82.7"], [1, 0, 0]);
}

#[test]
fn a_squash_onto_a_bad_base_does_not_count_against_a_checkout_that_was_seen() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    world.call("a", &world.top());
    world.record("a");
    let bundle = crate::conduct(&sandbox, &["record", "--lineage", "a"])
        .exits(0)
        .stdout;
    world
        .repo
        .commit("package-lock.json", lockfile("5.6.1"), "meanwhile");
    world
        .repo
        .commit(".mnemom/records/1.json", bundle, "squash");
    let found = report(&sandbox, ASK, [0, 1, 0]);
    assert_eq!(found["pull_requests"][0]["status"], "no_match");

    let clone = world.top();
    report(
        &Sandbox::new(),
        &["--package", BAD, "--repo", clone.to_str().unwrap()],
        [1, 0, 0],
    );
}
