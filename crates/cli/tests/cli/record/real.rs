//! Real logs, and the second verifier.

use std::collections::{BTreeSet, HashMap};
use std::{env, fs};

use conduct_agent_log::WorkKind;
use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::{Sandbox, repository, run, test_data};
use serde_json::{Value, json};

use super::{assert_clean, assert_home_holds_no_content, build, logged, record, statements};
use crate::conduct;

/// The Python verifier accepts the latest bundle too.
fn assert_python_agrees(sandbox: &Sandbox, more: &[String]) {
    sandbox.write(
        "keys.json",
        conduct(sandbox, &["key", "jwks"]).exits(0).stdout,
    );
    let mut python = sandbox.command(env::var_os("CONDUCT_PYTHON").expect("CONDUCT_PYTHON"));
    python.arg(repository("conformance/python/verify.py"));
    assert_clean(&run(python
        .args(["bundle.json", "--keys", "keys.json"])
        .args(more)));
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA and CONDUCT_PYTHON"]
fn each_real_log_gives_its_expected_figures() {
    let table = fs::read_to_string(test_data("agent-logs/expected.tsv")).unwrap();
    let (head, rows) = table.split_once('\n').unwrap();
    assert!(rows.lines().count() >= 8);
    for row in rows.lines() {
        check(&head.split('\t').zip(row.split('\t')).collect());
    }
}

fn check(row: &HashMap<&str, &str>) {
    let (sandbox, name) = (Sandbox::new(), row["file"]);
    let path = |file| test_data("agent-logs").join(file).display().to_string();
    let files: Vec<_> = name.split('+').map(path).collect();
    let args: Vec<_> = files.iter().map(String::as_str).collect();
    let record = build(&sandbox, &args);
    assert_python_agrees(&sandbox, &[]);
    assert_home_holds_no_content(&sandbox);

    let logged = logged(&sandbox).remove(0);
    let length = |list: &Value| json!(list.as_array().unwrap().len());
    let acts = &record["protection"]["acts"];
    let tokens = [
        "input",
        "output",
        "cache_read",
        "cache_write_5m",
        "cache_write_1h",
    ];
    let counts = [
        ("model_calls", &record["cost"]["row_count"]),
        ("model_calls", &length(&record["checkpoints"])),
        ("person_messages", &record["people"]["messages_from_person"]),
        ("compactions", &record["people"]["compactions"]),
        ("denials", &length(acts)),
    ];
    for (column, found) in tokens
        .map(|it| (it, &logged["tokens"][it]))
        .into_iter()
        .chain(counts)
    {
        assert_eq!(found.to_string(), row[column], "{column} of {name}");
    }
    for act in acts.as_array().unwrap() {
        assert_eq!([&act["mode"], &act["verdict"]], ["enforce", "block"]);
        assert!(act["tool_name"].is_string());
    }

    let mmu: f64 = record["cost"]["model_cost_mmu"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let dollars: f64 = row["ccusage_usd"].parse().unwrap();
    assert!(
        (mmu / 100_000.0 / dollars - 1.0).abs() < 0.01,
        "{mmu} mmu for {name}"
    );

    let (provider, package) = if name.starts_with("claude") {
        ("anthropic", "@anthropic-ai/claude-code")
    } else {
        ("openai", "@openai/codex")
    };
    let substrate = |model| format!("{provider}:{model}:{package}@{}", row["client_version"]);
    let substrates: BTreeSet<_> = row["models"].split(',').map(substrate).collect();
    assert_eq!(logged["substrates"], json!(substrates));
    assert_eq!(logged["conversation"], row["session_id"]);

    let read = |file| conduct_agent_log::read(fs::File::open(file).unwrap()).unwrap();
    let readings: Vec<_> = files.iter().map(read).collect();
    assert!(readings.iter().all(|it| it.skipped.damaged_lines == 0));
    let work = readings.iter().flat_map(|reading| &reading.work);
    let commits = work.flat_map(|work| match &work.kind {
        WorkKind::Command { commit_ids, .. } => commit_ids.clone(),
        WorkKind::Edit { .. } => Vec::new(),
    });
    let commits = commits.collect::<Vec<_>>().join(",");
    assert_eq!(commits, row["commits"].trim_matches('-'), "{name}");
    assert_eq!(logged["commits"], 0, "no repository here has them");
}

#[test]
#[ignore = "needs CONDUCT_PYTHON"]
fn a_log_of_50_000_calls_gives_a_v2_whose_lists_check_out() {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    for call in 0..50_000 {
        if call % 100 == 0 {
            log.refusal("Edit");
            continue;
        }
        let usage = json!({ "input_tokens": 3, "output_tokens": 20 });
        let message = json!({ "id": format!("msg_{call}"), "model": log.model, "usage": usage });
        log.line(&format!(r#""type":"assistant","message":{message}"#));
    }
    sandbox.write("log.jsonl", log.take());
    let record = build(&sandbox, &["log.jsonl"]);
    assert_eq!(record["typ"], "AAP-ConductRecord/v2");
    assert_eq!(record["cost"]["row_count"], 50_000);
    assert_home_holds_no_content(&sandbox);

    let digest = logged(&sandbox)[0]["digest"].as_str().unwrap().to_owned();
    let pages = conduct(&sandbox, &["lists", &digest, "--output", "lists"]).exits(0);
    let lists: Vec<_> = pages
        .stdout
        .lines()
        .map(|page| format!("--lists={page}"))
        .collect();
    assert!(!lists.is_empty());
    let verify = ["verify", "bundle.json", "--json"];
    assert_clean(&run(crate::command(&sandbox).args(verify).args(&lists)));
    assert_python_agrees(&sandbox, &lists);
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn each_reported_case_gives_its_expected_totals() {
    let table = fs::read_to_string(test_data("cases/expected.tsv")).unwrap();
    let rows: Vec<_> = table
        .lines()
        .filter(|row| row.starts_with("logs/"))
        .collect();
    assert!(rows.len() >= 9);
    for row in rows {
        let (sandbox, cells) = (Sandbox::new(), row.split('\t').collect::<Vec<_>>());
        let folder = test_data("cases").join(cells[0]).display().to_string();
        let records = statements(&sandbox, &record(&sandbox, &[&folder]).exits(0));
        let logged = logged(&sandbox);
        assert_eq!(records.len(), logged.len(), "{row}");
        let tokens = |kind| {
            logged
                .iter()
                .map(|it| it["tokens"][kind].as_u64().unwrap())
                .sum()
        };
        let mmu = |it: &Value| {
            it["cost"]["model_cost_mmu"]
                .as_str()
                .unwrap()
                .parse::<u64>()
                .unwrap()
        };
        let found: [u64; 3] = [
            tokens("input"),
            tokens("output"),
            records.iter().map(mmu).sum(),
        ];
        for (found, expected) in found.iter().zip(&cells[1..]) {
            assert!(
                expected.is_empty() || found.to_string() == *expected,
                "{found} in {row}"
            );
        }
        assert_home_holds_no_content(&sandbox);
    }
}
