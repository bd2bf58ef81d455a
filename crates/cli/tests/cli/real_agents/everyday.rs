//! The README's path from an empty home: `conduct init`, work, `conduct pr attach --push`.

use std::fs;

use conduct_test_support::agents::{Agent, Step};
use conduct_test_support::{Repo, Sandbox, run};

use super::scene::{Route, Scene};

with_agents!(init_work_attach: claude_code ClaudeCode, codex Codex);
fn init_work_attach(agent: Agent) {
    let sandbox = Sandbox::new();
    let mut scene = Scene::new(&sandbox, agent, Route::Direct);
    let repo = &scene.repo;
    repo.git(&["clone", "-q", "--bare", ".", "../origin.git"]);
    repo.git(&["remote", "add", "origin", "../origin.git"]);

    scene.conduct(&["init"]).exits(0);
    repo.git(&["add", "."]);
    repo.git(&["commit", "-qm", "Set conduct up"]);
    repo.git(&["push", "-q", "origin", "main"]);

    repo.git(&["switch", "-qc", "greeting"]);
    let write = Step::write("greet.py", "print('CANARY says hello')\n");
    if agent == Agent::Codex {
        // Its sandbox cannot commit, and nobody has trusted its hooks.
        scene.driver.args(["-s", "workspace-write"]);
        scene.driver.turn(repo.dir(), [write]);
        repo.git(&["add", "."]);
        repo.git(&["commit", "-qm", "Greet"]);
    } else {
        let commit = Step::shell("git add . && git commit -qm Greet");
        scene.driver.turn(repo.dir(), [write, commit]);
    }
    scene.conduct(&["pr", "attach", "--push"]).exits(0);

    // The reviewer has no key, ledger or log.
    let elsewhere = Sandbox::new();
    let origin = sandbox.path("origin.git");
    let mut clone = elsewhere.command("git");
    run(clone
        .args(["clone", "-qb", "greeting"])
        .arg(origin)
        .arg("repo"))
    .exits(0);
    let clone = Repo::at(&elsewhere, "repo");
    let mut check = crate::command(&elsewhere);
    check
        .current_dir(clone.dir())
        .args(["pr", "check", "--fail-closed"]);
    let checked = run(&mut check).exits(0);
    assert!(checked.stdout.contains("1 of 1"), "{}", checked.stdout);

    let bundle = clone.git(&["diff", "--name-only", "HEAD^"]);
    scene.assert_no_content_is_kept(&fs::read_to_string(clone.dir().join(bundle)).unwrap());
}
