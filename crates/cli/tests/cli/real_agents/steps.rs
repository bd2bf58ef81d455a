//! The scripted steps do in each agent what the other tests take them to do.

use conduct_test_support::agents::{Agent, Driver, Step};
use conduct_test_support::{Repo, Sandbox};

with_agents!(each_step_has_its_effect);
fn each_step_has_its_effect(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("old.txt", "one\ntwo\n", "Start");
    let steps = [
        Step::write("new.txt", "first\n"),
        Step::write("new.txt", "second\n"),
        Step::edit("old.txt", "two", "three"),
        Step::side_agent([Step::write("side.txt", "side\n")]),
        Step::background("echo late >late.txt"),
        Step::meanwhile("echo person >person.txt"),
        Step::shell("until [ -s late.txt ]; do sleep 0.1; done; conduct --version >version.txt"),
    ];
    Driver::new(agent, &sandbox).turn(repo.dir(), steps);
    let text = |name| std::fs::read_to_string(repo.dir().join(name)).unwrap();
    assert_eq!(
        ["new.txt", "old.txt", "side.txt", "late.txt", "person.txt"].map(text),
        ["second\n", "one\nthree\n", "side\n", "late\n", "person\n"]
    );
    assert!(text("version.txt").starts_with("conduct "));
}
