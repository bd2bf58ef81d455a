//! The manual's pages on recording.

use std::fs;

use conduct_test_support::{Sandbox, repository, run};
use serde_json::{Value, json};

use super::statements;
use crate::manual;

/// Runs a page's commands. Gives what they print, and the record that they leave in `bundle.json`.
fn follow(sandbox: &Sandbox, page: &str) -> (String, Value) {
    let script = manual::blocks(page, "sh").concat();
    let printed = run(&mut manual::shell(sandbox, &script)).exits(0).stdout;
    let bundle = run(&mut manual::shell(sandbox, "cat bundle.json"));
    (printed, statements(sandbox, &bundle).remove(0))
}

#[test]
fn recording() {
    let (sandbox, example) = (Sandbox::new(), "examples/claude-code.jsonl");
    sandbox.write(example, fs::read(repository(example)).unwrap());
    let (printed, record) = follow(&sandbox, "docs/recording.md");
    assert!(
        printed.contains("Bash ×1") && printed.contains("list price"),
        "{printed}"
    );
    assert_eq!(record["cost"]["row_count"], 5);
    assert_eq!(record["people"]["messages_from_person"], 2);
    assert_eq!(record["goal"]["mode"], "sealed");
    assert!(record["previous_digest"].is_string());
}

#[test]
fn events() {
    let (printed, record) = follow(&Sandbox::new(), "docs/events.md");
    assert!(printed.contains("send_email ×1"), "{printed}");
    // 1,200 × $5, 14,000 × $0.50 and 300 × $25, each per million.
    assert_eq!(record["cost"]["model_cost_mmu"], "2050");
    let goal = &record["goal"];
    assert_eq!(
        (&goal["mode"], &goal["on_goal"]),
        (&json!("implicit"), &json!(1))
    );
}
