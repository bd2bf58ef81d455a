//! After `conduct init`, each agent's own hooks fill the ledger.

use std::fs;

use conduct_test_support::Sandbox;
use conduct_test_support::agents::{Agent, Step};
use conduct_test_support::loopback::eventually;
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
    scene.driver.turn(&sandbox.path("clone"), []);
    let not_stored = scene.knowable().len();

    scene.repo.git(&["worktree", "add", "-q", "../side"]);
    let steps = [
        Step::shell("echo CANARY"),
        Step::side_agent([Step::read("a.txt")]),
        Step::compaction(),
        Step::shell("echo CANARY"),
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
    let key = logged[0]["lineage_key"].as_str().unwrap();
    let bundle = scene.conduct(&["record", "--lineage", key]).exits(0).stdout;
    assert!(bundle.contains(key));
    scene.assert_no_content_is_kept(&bundle);
}
