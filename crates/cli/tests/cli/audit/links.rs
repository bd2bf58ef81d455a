//! From checkpoints to conversations, commits and pull requests.

use std::fs;

use conduct_substrate::LockfileHash;
use conduct_test_support::{Repo, Sandbox, run, test_data};
use serde_json::{Value, json};

use super::{BAD, audit, call, lockfile, record, report, with};

const ASK: &[&str] = &["--package", BAD];

/// A repository with one recorded call, which matches nothing.
fn quiet_repository(sandbox: &Sandbox) -> Repo<'_> {
    let repo = Repo::init(sandbox, "");
    repo.commit("package-lock.json", lockfile("5.6.0"), "lock");
    record(sandbox, &[call("mine", 1, lockfile("5.6.0"))]);
    repo
}

/// An export of checkpoints with these ids, out of `total`, that ran on `lockfile`.
fn page<'a>(ids: impl IntoIterator<Item = &'a Value>, total: usize, lockfile: &str) -> String {
    let rows = ids.into_iter().map(|id| {
        json!({
            "checkpoint_id": id, "agent_id": "agent-1", "session_id": "session-1",
            "timestamp": "2025-09-08 12:00:00.123456+00", "provider": "anthropic",
            "model": "claude-sonnet-4-5", "sdk_version": null,
            "lockfile_hash": LockfileHash::of(lockfile), "verdict": "clear",
        })
    });
    json!({"checkpoints": rows.collect::<Value>(), "total": total, "offset": 0}).to_string()
}

fn cited(citations: &Value) -> impl Iterator<Item = &Value> {
    citations
        .as_array()
        .unwrap()
        .iter()
        .map(|citation| &citation["checkpoint_id"])
}

#[test]
fn a_bundle_on_any_branch_names_the_pull_request_and_no_link_is_null() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "");
    let bad = lockfile("5.6.1");
    let sha = repo.commit("package-lock.json", &bad, "lock");
    let at = "2025-09-01T13:00:00Z";
    let commit = json!({"type": "commit", "conversation": "a", "at": at, "sha": sha});
    let bundle = record(&sandbox, &[call("a", 1, &bad), commit]);
    record(&sandbox, &[call("b", 2, &bad)]);
    repo.git(&["checkout", "-q", "-b", "open"]);
    repo.commit(".mnemom/records/12.json", bundle, "attach");
    let digest = crate::conduct(&sandbox, &["digest", ".mnemom/records/12.json"]).stdout;
    repo.git(&["checkout", "-q", "main"]);

    let found = &report(&sandbox, ASK, [2, 0, 0])["substrates"][0];
    assert_eq!(found["first_seen"], "2025-09-01T12:00:00.000Z");
    assert_eq!(found["last_seen"], "2025-09-02T12:00:00.000Z");
    let (linked, alone) = (&found["conversations"][0], &found["conversations"][1]);
    assert_eq!(linked["record_digests"], json!([digest[..64]]));
    assert_eq!(linked["commits"], json!([sha]));
    assert_eq!(linked["pull_requests"][0]["number"], 12);
    assert_eq!(alone.get("commits"), Some(&Value::Null));
    assert_eq!(alone.get("pull_requests"), Some(&Value::Null));
}

#[test]
fn a_rebased_commit_is_listed_and_another_conversations_is_not() {
    let sandbox = Sandbox::new();
    let bad = lockfile("5.6.1");
    sandbox.write("package-lock.json", &bad);
    let [mine, rebased, other, unbound] = ["a", "b", "c", "d"].map(|digit| digit.repeat(40));
    let at = "2025-09-01T13:00:00Z";
    let commit = |name, sha| {
        let event = json!({"type": "commit", "conversation": name, "at": at, "sha": sha});
        with(event, "repository", &"0".repeat(64))
    };
    record(&sandbox, &[call("b", 2, ""), commit("b", &other)]);
    let bundle = record(&sandbox, &[call("a", 1, &bad), commit("a", &mine)]);
    let commits =
        [&rebased, &other, &unbound].map(|sha| json!({"sha": sha, "bound": *sha != unbound}));
    let pull_request = json!({"typ": "AAP-PRRecord/v1", "commits": commits});
    let bundle = bundle.replacen('[', &format!("[{pull_request},"), 1);
    sandbox.write(".mnemom/records/7.json", bundle);

    let found = &report(&sandbox, ASK, [1, 0, 1])["substrates"][0];
    assert_eq!(found["conversations"][0]["commits"], json!([mine, rebased]));
}

#[test]
fn a_checkpoint_in_both_the_ledger_and_an_export_counts_once_unless_they_differ() {
    let sandbox = Sandbox::new();
    let (good, bad) = (lockfile("5.6.0"), lockfile("5.6.1"));
    sandbox.write("package-lock.json", &good);
    sandbox.write("npm-shrinkwrap.json", &bad);
    let bundle: Value = serde_json::from_str(&record(&sandbox, &[call("a", 1, &good)])).unwrap();
    let record = &bundle["statements"][0];
    let args = [ASK, &["--checkpoints", "page.json"]].concat();

    sandbox.write("page.json", page(cited(&record["checkpoints"]), 1, &good));
    report(&sandbox, &args, [0, 1, 0]);
    sandbox.write("page.json", page(cited(&record["checkpoints"]), 1, &bad));
    let found = &report(&sandbox, &args, [1, 1, 0])["substrates"][0];
    assert_eq!(
        found["conversations"][0]["lineage_key"],
        record["lineage_key"]
    );
}

#[test]
fn a_teammates_conversation_or_their_part_of_mine_is_unknown() {
    for (conversation, known) in [("theirs", None), ("mine", Some(1))] {
        let sandbox = Sandbox::new();
        let repo = quiet_repository(&sandbox);
        let days = known.into_iter().chain([2, 3]);
        let calls: Vec<_> = days.map(|day| call(conversation, day, "")).collect();
        repo.write(".mnemom/records/7.json", record(&Sandbox::new(), &calls));

        let gap = &report(&sandbox, ASK, [0, 1, 2])["gaps"][0];
        assert_eq!(gap["cause"], "not_in_ledger");
        assert_eq!(gap["conversation"]["pull_requests"][0]["number"], 7);
    }
}

#[test]
fn a_bundle_under_another_name_has_no_number() {
    let sandbox = Sandbox::new();
    let theirs = record(&Sandbox::new(), &[call("theirs", 1, "")]);
    quiet_repository(&sandbox).write(".mnemom/records/007.json", theirs);
    let gap = &report(&sandbox, ASK, [0, 1, 1])["gaps"][0];
    assert_eq!(
        gap["conversation"]["pull_requests"][0].get("number"),
        Some(&Value::Null)
    );
}

#[test]
fn a_bundle_that_cannot_be_read_is_unknown_until_it_is_repaired() {
    let pull_request = json!({"typ": "AAP-PRRecord/v1", "conduct_digests": ["0".repeat(64)]});
    let sandbox = Sandbox::new();
    let repo = quiet_repository(&sandbox);
    let whole = record(&sandbox, &[call("mine", 1, lockfile("5.6.0"))]);
    let lacking = whole.replacen('[', &format!("[{pull_request},"), 1);
    for broken in [&whole[..100], "{}", &lacking] {
        repo.commit(".mnemom/records/7.json", broken, "break");
        let outcome = audit(&sandbox, ASK).exits(3);
        assert!(
            outcome
                .stdout
                .contains("cannot read .mnemom/records/7.json")
        );
        assert!(outcome.last_line().contains("cannot be counted"));
    }
    repo.commit(".mnemom/records/7.json", whole, "repair");
    report(&sandbox, ASK, [0, 1, 0]);
}

#[test]
fn exported_checkpoints_join_bundles_by_id_and_missing_pages_are_unknown() {
    let sandbox = Sandbox::new();
    let bad = lockfile("5.6.1");
    sandbox.write("package-lock.json", &bad);
    let bundle = record(&Sandbox::new(), &[call("a", 1, ""), call("a", 2, "")]);
    sandbox.write(".mnemom/records/7.json", &bundle);
    let bundle: Value = serde_json::from_str(&bundle).unwrap();
    let first = page(cited(&bundle["statements"][0]["checkpoints"]), 3, &bad);
    sandbox.write("pages/1.json", &first);
    sandbox.write("pages/2.json", page([&json!("ic-other")], 3, &bad) + &first);

    let partial = report(
        &sandbox,
        &[ASK, &["--checkpoints", "pages/1.json"]].concat(),
        [2, 0, 1],
    );
    assert_eq!(partial["gaps"][0]["cause"], "not_exported");
    let whole = report(
        &sandbox,
        &[ASK, &["--checkpoints", "pages"]].concat(),
        [3, 0, 0],
    );
    let conversations = &whole["substrates"][0]["conversations"];
    assert_eq!(conversations[0]["pull_requests"][0]["number"], 7);
    assert_eq!(conversations[1]["session_id"], "session-1");
    assert_eq!(conversations[1]["pull_requests"], Value::Null);

    for (text, message) in [
        (
            first.replace("timestamp", "time"),
            "checkpoint 1 has no valid `timestamp`",
        ),
        (first.replace("sonnet", "opus"), "another substrate"),
        (r#"{"error": "unauthorized"}"#.into(), "not a page"),
    ] {
        sandbox.write("pages/3.json", text);
        let outcome = audit(&sandbox, &[ASK, &["--checkpoints", "pages"]].concat()).exits(2);
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}

#[test]
#[ignore = "needs the test data"]
fn production_bundles_are_joined_and_what_a_summary_leaves_out_stays_unknown() {
    for (name, number) in [("docs-728", 728), ("aip-295", 295)] {
        let sandbox = Sandbox::new();
        let text = fs::read_to_string(test_data(&format!("production/{name}.json"))).unwrap();
        sandbox.write(format!(".mnemom/records/{number}.json"), &text);
        let bundle: Value = serde_json::from_str(&text).unwrap();
        let checkpoints = &bundle["statements"][0]["checkpoints"];
        let ids: Vec<_> = cited(checkpoints.get("tail").unwrap_or(checkpoints)).collect();
        let unlisted = checkpoints["count"]
            .as_u64()
            .map_or(0, |all| all - ids.len() as u64);
        let bad = lockfile("5.6.1");
        sandbox.write("package-lock.json", &bad);
        sandbox.write("page.json", page(ids.iter().copied(), ids.len(), &bad));

        let args = [ASK, &["--checkpoints", "page.json"]].concat();
        let report = report(&sandbox, &args, [ids.len() as u64, 0, unlisted]);
        let conversation = &report["substrates"][0]["conversations"][0];
        assert_eq!(conversation["pull_requests"][0]["number"], number);
        assert!(conversation["commits"][0].is_string());
        assert_eq!(
            report["gaps"].as_array().unwrap().len(),
            usize::from(unlisted > 0)
        );
    }
}

#[test]
fn a_shared_ledger_says_whose_conversation_each_is() {
    let sandbox = Sandbox::new();
    let bad = lockfile("5.6.1");
    sandbox.write("package-lock.json", &bad);
    for owner in ["laptop", "ci"] {
        sandbox.write("events.jsonl", call(owner, 1, &bad).to_string());
        let mut command = crate::command(&sandbox);
        command.env("CONDUCT_OWNER", owner);
        run(command.args(["record", "--events", "events.jsonl"])).exits(0);
    }
    let found = &report(&sandbox, ASK, [2, 0, 0])["substrates"][0]["conversations"];
    assert_eq!([&found[0]["owner"], &found[1]["owner"]], ["laptop", "ci"]);
    assert!(audit(&sandbox, ASK).stdout.contains("owner          ci\n"));
}
