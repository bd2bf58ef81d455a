//! What the evidence of a checkout shows, and what it does not.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use conduct_recording::checkouts::Occasion::{Other, TurnEnd, TurnStart};
use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::{Repo, Sandbox, run};
use jiff::Timestamp;
use serde_json::Value;

use super::world::{World, lock, tick};
use super::{BAD, audit, lockfile, report};

const ASK: &[&str] = &["--package", BAD, "--repo", "repo"];

#[track_caller]
fn cause(sandbox: &Sandbox, args: &[&str], calls: u64) -> Value {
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
fn an_ecosystem_that_a_checkout_does_not_use_is_no_doubt() {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["."]);
    let all = [
        ASK,
        &["--package", "pypi:litellm@1.82.7", "--package", "cargo:a"],
    ]
    .concat();
    world.repo.write("pyproject.toml", "[tool.ruff]\n");
    world.repo.write("env/pyvenv.cfg", "");
    world
        .repo
        .write("env/lib/requirements.txt", "litellm==1.82.7\n");
    world.repo.write("docs/requirements.txt", "");
    world.repo.write(
        "docs/requirements-dev.txt",
        "-r requirements.txt\npytest==9.0.0\n",
    );
    world.call("a", &world.top());
    world.record("a");
    report(&sandbox, &all, [0, 1, 0]);

    world
        .repo
        .write("pyproject.toml", "[project]\ndependencies = ['litellm']\n");
    tick();
    world.call("a", &world.top());
    world.record("a");
    assert_eq!(cause(&sandbox, &all, 2), "no_lockfile");
    report(&sandbox, ASK, [0, 2, 0]);
}

#[test]
fn a_project_is_cleared_only_by_a_lockfile_that_is_for_it() {
    let python = (
        "tools/pyproject.toml",
        "[project]\ndependencies = ['litellm']\n",
    );
    let npm = (
        "tools/package.json",
        r#"{"dependencies":{"chalk":"5.6.1"}}"#,
    );
    let (installed, pin) = (("tools/node_modules/.keep", ""), "sphinx==8.0.0\n");
    let package_lock = |member| {
        format!(r#"{{"lockfileVersion": 3, "packages": {{"{member}": {{"version": "1.0.0"}}}}}}"#)
    };
    let uv_lock = |source| {
        format!(
            "version = 1\n[[package]]\nname = \"tools\"\nversion = \"1\"\nsource = {{ {source} }}\n"
        )
    };
    let pnpm_lock = |member| format!("lockfileVersion: '9.0'\nimporters:\n  {member}: {{}}\n");
    let yarn_lock = ("yarn.lock", "a@1:\n  version \"1.0.0\"\n");
    let cases: [(&[(&str, &str)], bool); 14] = [
        (&[python, ("tools/requirements.txt", pin)], true),
        (&[python, ("tools/requirements/base.txt", pin)], true),
        (&[python, ("tools/docs-requirements.txt", pin)], false),
        (&[python, ("tools/requirements/docs.txt", pin)], false),
        (&[python, ("requirements.txt", pin)], false),
        (
            &[python, ("uv.lock", &uv_lock(r#"editable = "tools""#))],
            true,
        ),
        (&[python, ("uv.lock", &uv_lock(r#"editable = ".""#))], false),
        (
            &[
                npm,
                ("package-lock.json", &package_lock("node_modules/tools")),
            ],
            true,
        ),
        (
            &[
                npm,
                installed,
                ("package-lock.json", &package_lock("node_modules/tools")),
            ],
            false,
        ),
        (
            &[
                npm,
                installed,
                ("package-lock.json", &package_lock("tools")),
            ],
            true,
        ),
        (
            &[npm, installed, ("pnpm-lock.yaml", &pnpm_lock("tools"))],
            true,
        ),
        (
            &[npm, installed, ("pnpm-lock.yaml", &pnpm_lock("apps/tools"))],
            false,
        ),
        (&[npm, installed, yarn_lock], false),
        (
            &[
                npm,
                installed,
                yarn_lock,
                ("package.json", r#"{"workspaces":["*"]}"#),
            ],
            true,
        ),
    ];
    let both = [ASK, &["--package", "pypi:litellm@1.82.7"]].concat();
    for (files, is_locked) in cases {
        let sandbox = Sandbox::new();
        let mut world = World::new(&sandbox, &["web"]);
        for (path, text) in files {
            world.repo.write(path, text);
        }
        tick();
        world.call("a", &world.top());
        world.record("a");
        let said = audit(&sandbox, &both);
        let is_unlocked = said.stdout.contains("without a lockfile");
        assert_eq!(is_unlocked, !is_locked, "{files:?}");
        said.exits(if is_locked { 0 } else { 3 });
    }
}

#[test]
fn the_same_include_is_judged_in_each_folder_that_has_it() {
    for other in ["a", "z"] {
        let sandbox = Sandbox::new();
        let mut world = World::new(&sandbox, &["."]);
        for folder in ["requirements", other] {
            let write = |name, text| world.repo.write(&format!("{folder}/{name}"), text);
            write("requirements.txt", "-r base.txt\nsphinx==8.0.0\n");
            write("base.txt", "pytest==9.0.0\n");
        }
        tick();
        world.call("a", &world.top());
        world.record("a");
        let ask = ["--package", "pypi:litellm@1.82.7", "--repo", "repo"];
        assert_eq!(cause(&sandbox, &ask, 1), "lockfile_unreadable");
    }
}

#[test]
fn calls_that_are_only_in_a_log_are_unknown_until_they_are_recorded() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    let mut world = World::new(&sandbox, &["."]);
    world.call("a", &world.top());
    world.record("a");
    log.cwd = world.top().to_str().unwrap().into();
    log.at(Timestamp::now() - Duration::from_hours(1)).work(3);
    let path = format!(".claude/projects/repo/{}.jsonl", log.session);
    sandbox.write(sandbox.home(path), log.take());

    let gap = &report(&sandbox, ASK, [0, 1, 3])["gaps"][0];
    assert_eq!(gap["cause"], "not_recorded");
    assert!(audit(&sandbox, ASK).stderr.contains("run `conduct record`"));
    run(world
        .repo
        .command(env!("CARGO_BIN_EXE_conduct"))
        .arg("record"))
    .exits(0);
    assert_eq!(
        report(&sandbox, ASK, [0, 1, 3])["gaps"],
        serde_json::json!([])
    );
}

#[test]
fn a_checkout_that_a_command_goes_into_counts() {
    for command in [
        "cd ../other && npm test",
        "(pushd '../other/src'; npm test)",
        "make -C ~/../work/other test",
    ] {
        let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
        let (world, other) = (World::new(&sandbox, &["."]), Repo::init(&sandbox, "other"));
        other.write("src/index.js", "");
        other.write("package-lock.json", lockfile("5.6.1"));
        tick();
        log.cwd = world.top().to_str().unwrap().into();
        log.at(Timestamp::now()).shell(command, "");
        let path = format!(".claude/projects/repo/{}.jsonl", log.session);
        sandbox.write(sandbox.home(path), log.take());
        let mut record = world.repo.command(env!("CARGO_BIN_EXE_conduct"));
        run(record.arg("record")).exits(0);
        report(&sandbox, &[ASK, &["--repo", "other"]].concat(), [1, 0, 0]);
    }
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
