//! `--contract`, `--lineage` and `--prices`.

use conduct_record_model::Digest;
use conduct_test_support::Sandbox;
use conduct_test_support::agent_logs::ClaudeLog;
use serde_json::json;

use super::events::call;
use super::{assert_home_holds_no_content, assert_says, build, logged, record, statements};

#[test]
fn a_contract_seals_the_goal_once_and_a_new_one_replaces_it() {
    let sandbox = Sandbox::new();
    sandbox.write("log.jsonl", ClaudeLog::new(1).work(2).take());
    let seal = |text: &str| {
        sandbox.write("goal.md", text);
        build(&sandbox, &["log.jsonl", "--contract", "goal.md"])
    };
    let first = seal("FILLER\r\n");
    assert_eq!(first["goal"]["mode"], "sealed");
    assert_eq!(
        first["goal"]["contract_sha256"],
        json!(Digest::of("FILLER\r\n"))
    );
    assert_eq!(seal("FILLER\r\n"), first);
    assert_eq!(build(&sandbox, &["log.jsonl"]), first);

    let goal = seal("FILLER, and more")["goal"].take();
    assert_eq!(goal["seal_version"], 2);
    assert_eq!(
        goal["previous_contract_sha256"],
        first["goal"]["contract_sha256"]
    );
    assert_home_holds_no_content(&sandbox);
}

#[test]
fn a_contract_or_a_lockfile_needs_a_named_log_or_lineage() {
    let (sandbox, hash) = (Sandbox::new(), Digest::of("").to_string());
    sandbox.write("file", "");
    for args in [
        ["--contract", "file"],
        ["--lockfile", "file"],
        ["--lockfile-hash", &hash],
    ] {
        assert_says(&record(&sandbox, &args).exits(2), "need a named log");
        let unknown = record(&sandbox, &[&args[..], &["--lineage", "other"]].concat()).exits(2);
        assert_says(&unknown, "has the id or lineage key other;");
    }
    assert!(logged(&sandbox).is_empty());
}

#[test]
fn a_lineage_is_the_only_one_sealed_and_signed() {
    let (sandbox, mut chosen) = (Sandbox::new(), ClaudeLog::new(1));
    sandbox.write("logs/a.jsonl", chosen.work(2).take());
    sandbox.write("logs/b.jsonl", ClaudeLog::new(2).work(3).take());
    sandbox.write("goal.md", "FILLER");
    let sealed = build(
        &sandbox,
        &[
            "logs",
            "--lineage",
            &chosen.session,
            "--contract",
            "goal.md",
        ],
    );
    assert_eq!(sealed["goal"]["mode"], "sealed");
    assert_eq!(build(&sandbox, &["logs/b.jsonl"])["goal"]["mode"], "off");
}

#[test]
fn a_model_without_a_price_stops_only_its_own_conversation_until_it_has_one() {
    let sandbox = Sandbox::new();
    sandbox.write("log.jsonl", ClaudeLog::new(1).work(2).take());
    sandbox.write("events.jsonl", call("1", "house-model-1").to_string());
    let partly = record(&sandbox, &["log.jsonl", "--events", "events.jsonl"]).exits(2);
    assert_says(&partly, "no price is known for anthropic:house-model-1");
    assert_says(&partly, "--prices");
    assert_says(&partly, "1 new build, 0 unchanged, 1 not signed");
    assert_eq!(statements(&sandbox, &partly).len(), 1);

    let prices = json!([{
        "id": "anthropic", "name": "In house", "api_pattern": "none",
        "models": [{
            "id": "house-model-1", "match": { "equals": "house-model-1" },
            "prices": { "input_mtok": 1000, "output_mtok": 5000 },
        }],
    }]);
    sandbox.write("prices.json", prices.to_string());
    let built = build(&sandbox, &["--lineage", "chat", "--prices", "prices.json"]);
    assert_eq!(built["cost"]["model_cost_mmu"], "150000");
}
