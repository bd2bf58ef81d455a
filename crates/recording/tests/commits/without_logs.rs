//! What hooks keep, for when the logs are gone before a person commits.

use conduct_events::{Behind, EditTrace};
use conduct_ledger::WantedEvidence;
use conduct_record_model::Digest;

use crate::world::World;

const TEXT: &str = "a line that says something\nand another that says more\n";

/// Two turns of one conversation and one of another, each with its hook.
fn hooked() -> World {
    let world = World::new();
    world.writes("a", "new", TEXT);
    world.hook();
    world.replaces("a", "old", "alpha", "first");
    world.replaces("a", "old", "theta", "last");
    world.hook();
    world.replaces("b", "old", "gamma\n", "");
    world.hook();
    world.lose_logs();
    world.wait(40 * 24 * 60 * 60);
    world
}

// Rules: BIND-KEPT
#[test]
fn edits_bind_after_their_logs_are_gone() {
    let world = hooked();
    world.person("git add old && git commit -qm Old && mv ../repo ../moved");
    world.go_to("moved");
    world.commit("New");
    world.expect(&["bound a b", "bound a"]);

    world.person("git rm -q new && git commit -qm Remove");
    world.write("new", TEXT);
    world.commit("By hand");
    world.expect(&["bound a b", "bound a", "none", "none"]);
}

#[test]
fn a_persons_change_before_or_after_leaves_them_in_part() {
    let world = hooked();
    world.person("git checkout -q old && echo more >>new");
    world.commit("After");
    world.person("echo before >>old");
    world.replaces("b", "old", "alpha", "first");
    world.hook();
    world.lose_logs();
    world.commit("Before");
    world.expect(&["in part a", "in part b"]);
}

#[test]
fn a_log_and_a_trace_account_for_one_file_together() {
    let world = hooked();
    world.replaces("c", "old", "zeta", "sixth");
    world.hook();
    world.commit("All");
    world.expect(&["bound a b c"]);
}

#[test]
fn a_commit_that_a_hook_saw_needs_no_log() {
    let world = World::new();
    world.runs("a", "echo x >x && git add . && git commit -qm Quiet");
    world.hook();
    world.lose_logs();
    world.expect(&["bound a"]);
}

// Rules: BIND-STORED
#[test]
fn nothing_stored_is_a_path_a_line_or_the_hash_of_one() {
    let world = hooked();
    world.commit("All");
    world.expect(&["bound a b"]);

    let ledger = world.ledger.borrow();
    let traces = ledger.evidence::<EditTrace>(WantedEvidence::All).unwrap();
    assert_eq!(traces.len(), 4);
    // The same edits in another clone leave nothing alike, so a guess cannot be tried on a ledger.
    let other = hooked();
    let other = other
        .ledger
        .borrow()
        .evidence::<EditTrace>(WantedEvidence::All)
        .unwrap();
    for (ours, theirs) in traces.iter().zip(other) {
        assert_ne!(ours.evidence.file, theirs.evidence.file);
        assert_ne!(ours.evidence.transition, theirs.evidence.transition);
    }
    let behind = ledger.evidence::<Behind>(WantedEvidence::All).unwrap();
    let traces = traces.iter().map(|it| serde_json::json!(it.evidence));
    let behind = behind.iter().map(|it| serde_json::json!(it.evidence));
    let stored = traces
        .chain(behind)
        .collect::<serde_json::Value>()
        .to_string();
    for text in TEXT
        .lines()
        .chain(["first", "last", "gamma", "new", "old", "All"])
    {
        let hashes = [text.to_owned(), format!("{text}\n")].map(Digest::of);
        assert!(!stored.contains(&format!("\"{text}")), "{text}");
        assert!(
            hashes
                .iter()
                .all(|it| !stored.contains(&format!("{it:.16}"))),
            "{text}"
        );
    }
}
