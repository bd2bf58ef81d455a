//! Whether a checkout's lockfiles are those of all that it declares.

use conduct_test_support::Sandbox;

use super::checkouts::{ASK, cause};
use super::world::{World, tick};
use super::{audit, report};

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
    let cases: [(&[(&str, &str)], bool); 19] = [
        (&[python, ("tools/requirements.txt", pin)], true),
        (&[python, ("tools/requirements/base.txt", pin)], true),
        (&[python, ("tools/docs-requirements.txt", pin)], false),
        (&[python, ("tools/requirements/docs.txt", pin)], false),
        (&[python, ("requirements.txt", pin)], false),
        (&[python, ("tools/requirements.txt", "")], false),
        (
            &[python, ("tools/requirements.txt", "-e .\npytest==9.0.0\n")],
            false,
        ),
        (&[("requirements.in", "litellm\n")], false),
        (
            &[("environment.yml", "dependencies:\n- pip:\n  - litellm\n")],
            false,
        ),
        (
            &[("deno.json", r#"{"imports":{"chalk":"npm:chalk"}}"#)],
            false,
        ),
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
    for (files, is_locked) in cases {
        assert_locked(files, is_locked);
    }
}

#[track_caller]
fn assert_locked(files: &[(&str, &str)], is_locked: bool) {
    let sandbox = Sandbox::new();
    let mut world = World::new(&sandbox, &["web"]);
    for (path, text) in files {
        world.repo.write(path, text);
    }
    tick();
    world.call("a", &world.top());
    world.record("a");
    let said = audit(
        &sandbox,
        &[ASK, &["--package", "pypi:litellm@1.82.7"]].concat(),
    );
    let is_unlocked = said.stdout.contains("without a lockfile");
    assert_eq!(is_unlocked, !is_locked, "{files:?}");
    said.exits(if is_locked { 0 } else { 3 });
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
