//! After `conduct init`, each agent's own hooks fill the ledger.

use std::fs;

use conduct_test_support::agents::{Agent, Step};
use conduct_test_support::loopback::eventually;
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::json;

use super::scene::{Route, Scene, tokens_logged, tokens_served};
use crate::init::init;

with_agents!(hooks_store_every_call_before_the_logs_are_gone);
fn hooks_store_every_call_before_the_logs_are_gone(agent: Agent) {
    let sandbox = Sandbox::new();
    let mut scene = Scene::new(&sandbox, agent, Route::Direct);
    if agent == Agent::Opencode {
        // It takes this for its plugin library, which it cannot download here.
        let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
        scene.settings("package-lock.json", lock);
        scene.settings("node_modules/.keep", "");
    }
    init(&sandbox, &scene.repo, &[]).exits(0);
    if agent == Agent::Codex {
        scene.driver.turn(scene.repo.dir(), []);
        assert!(scene.logged().is_empty(), "trust is its user's to give");
        scene.driver.args(["--dangerously-bypass-hook-trust"]);
    }
    scene.repo.git(&["clone", "-q", ".", "../clone"]);
    scene.conduct(&["hook", "emacs", "--child"]).exits(0);
    let by_the_agent = Step::shell("conduct key list");
    scene.driver.turn(&sandbox.path("clone"), [by_the_agent]);
    let by_a_person = scene.conduct(&["key", "list"]);
    assert!(by_a_person.stderr.contains("hook emacs"), "{by_a_person:?}");
    let not_stored = scene.knowable().len();

    scene.repo.git(&["worktree", "add", "-q", "../side"]);
    let steps = [
        Step::shell("echo CANARY >made.txt && git add . && git commit -qm Make"),
        Step::side_agent([Step::read("a.txt")]),
        Step::compaction(),
        Step::write("left.txt", "CANARY, left for a person to commit\n"),
    ];
    scene.driver.turn(&sandbox.path("side"), steps);
    let served = tokens_served(&scene.knowable()[not_stored..]);
    eventually(|| {
        let listed = scene.conduct(&["log", "--json"]).exits(0);
        assert!(!listed.stderr.contains("hook"), "{}", listed.stderr);
        let logged: Vec<_> = serde_json::from_str(&listed.stdout).unwrap();
        tokens_logged(&logged) == served
    });
    let logged = scene.logged();
    assert_eq!(logged.len(), 1);
    assert_eq!(logged[0]["builds"], 0);

    for logs in [".claude", ".codex", ".gemini", ".local/share/opencode"] {
        let _ = fs::remove_dir_all(sandbox.home(logs));
    }
    let side = Repo::at(&sandbox, "side");
    side.git(&["add", "."]);
    side.git(&["commit", "-qm", "Take what it wrote"]);
    let mut attach = crate::command(&sandbox);
    attach
        .current_dir(side.dir())
        .args(["pr", "attach", "--output=-"]);
    let attached = run(&mut attach).exits(0);
    assert!(attached.stderr.contains("2 of 2"), "{}", attached.stderr);
    scene.assert_no_content_is_kept(&attached.stdout);
}
