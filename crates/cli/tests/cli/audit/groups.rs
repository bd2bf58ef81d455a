//! Which group a checkpoint lands in.

use conduct_test_support::Sandbox;
use serde_json::{Value, json};

use super::{BAD, audit, call, lockfile, record, report, with};

#[test]
fn each_way_of_not_knowing_is_unknown_with_its_cause() {
    let python = "pypi:litellm@1.82.7";
    for (name, contents, package, cause) in [
        ("yarn.lock", "", BAD, "no_lockfile_hash"),
        ("notes.txt", "chalk", BAD, "lockfile_not_found"),
        (
            "package-lock.json",
            "{\"packages\":",
            BAD,
            "lockfile_unreadable",
        ),
        (
            "requirements.txt",
            "a==1\n-r base.txt\n",
            python,
            "lockfile_unreadable",
        ),
        ("requirements.txt", "chalk==5.6.1\n", BAD, "other_ecosystem"),
        (
            "requirements.txt",
            "LiteLLM>=1.80\n",
            python,
            "inexact_version",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, contents);
        record(&sandbox, &[call("a", 1, contents)]);
        let report = report(&sandbox, &["--package", package], [0, 0, 1]);
        assert_eq!(report["substrates"][0]["causes"][0]["cause"], cause);
    }
}

#[test]
fn affected_outranks_unknown_which_outranks_no_match() {
    let sandbox = Sandbox::new();
    let (good, bad) = (lockfile("5.6.0"), lockfile("5.6.1"));
    sandbox.write("package-lock.json", &good);
    sandbox.write("npm-shrinkwrap.json", &bad);
    for (event, counts) in [
        (call("a", 1, good), [0, 1, 0]),
        (call("a", 2, ""), [0, 1, 1]),
        (call("a", 3, bad), [1, 1, 1]),
    ] {
        record(&sandbox, &[event]);
        report(&sandbox, &["--package", BAD], counts);
    }
    report(&sandbox, &["--package", "NPM:chalk"], [2, 0, 1]);
}

#[test]
fn an_sdk_matches_under_its_registry_name_and_never_clears() {
    let sandbox = Sandbox::new();
    let sdks = [
        "openai-python@1.2.3",
        "openai-node@1.2.3",
        "litellm@1.82.7",
        "litellm",
    ];
    let calls = sdks.map(|sdk| with(call(sdk, 1, ""), "sdk_version", sdk));
    record(&sandbox, &calls);
    for (package, sdk) in [
        ("pypi:openai@1.2.3", sdks[0]),
        ("npm:openai", sdks[1]),
        ("pypi:litellm@1.82.7", sdks[2]),
    ] {
        let report = report(&sandbox, &["--package", package], [1, 0, 3]);
        assert_eq!(report["substrates"][0]["sdk_version"], sdk);
    }
    report(&sandbox, &["--package", "pypi:openai@1.2.4"], [0, 0, 4]);
}

#[test]
fn an_sdk_without_a_version_is_unknown_beside_a_lockfile_that_does_not_match() {
    let sandbox = Sandbox::new();
    let good = lockfile("5.6.0");
    sandbox.write("package-lock.json", &good);
    record(&sandbox, &[with(call("a", 1, good), "sdk_version", "ai")]);
    report(&sandbox, &["--package", "npm:ai@5.0.0"], [0, 0, 1]);
}

fn advisory(ecosystem: &str) -> Value {
    let package = json!({"ecosystem": ecosystem, "name": "chalk"});
    json!({"id": "MAL-1", "affected": [{"package": package, "versions": ["5.6.1"]}]})
}

#[test]
fn advisories_come_from_files_and_folders() {
    let sandbox = Sandbox::new();
    let bad = lockfile("5.6.1");
    sandbox.write("package-lock.json", &bad);
    record(&sandbox, &[call("a", 1, bad)]);
    sandbox.write("osv/deep/a.json", format!("\u{feff}{}", advisory("npm")));
    sandbox.write("osv/go.json", advisory("Go").to_string());
    sandbox.write("osv/.github/ci.yaml", "on: push\n");
    let withdrawn = with(advisory("npm"), "withdrawn", "2025-09-09T00:00:00Z");
    sandbox.write("withdrawn.json", withdrawn.to_string());

    let found = report(&sandbox, &["--advisory", "osv"], [1, 0, 0]);
    let hit =
        json!({"ecosystem": "npm", "package": "chalk", "version": "5.6.1", "advisory": "MAL-1"});
    assert_eq!(found["substrates"][0]["lockfile_matches"], json!([hit]));
    report(&sandbox, &["--advisory", "osv/go.json"], [0, 0, 1]);
    report(&sandbox, &["--advisory", "withdrawn.json"], [0, 1, 0]);
    let notes = audit(&sandbox, &["--advisory", "osv", "withdrawn.json"]).stderr;
    assert!(notes.contains("withdrawn: 1") && notes.contains("crates.io: 1"));
    #[cfg(unix)]
    {
        sandbox.write("linked/go.json", advisory("Go").to_string());
        std::os::unix::fs::symlink("../osv/deep", sandbox.path("linked/npm")).unwrap();
        report(&sandbox, &["--advisory", "linked"], [1, 0, 0]);
    }
}

#[test]
fn a_question_that_cannot_be_answered_is_an_error() {
    let sandbox = Sandbox::new();
    let refused = |args: &[&str], message: &str| {
        let outcome = audit(&sandbox, args).exits(2);
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
        assert_eq!(outcome.stdout, "");
    };
    refused(&["--package", BAD], "the ledger is empty");
    assert!(!sandbox.home("conduct").exists());

    record(&sandbox, &[call("a", 1, "")]);
    for dir in ["torn", "yaml", "packed"] {
        sandbox.write(format!("{dir}/good.json"), advisory("npm").to_string());
    }
    sandbox.write("torn/a.json", "{\"id\": ");
    sandbox.write("yaml/a.yaml", "id: PYSEC-1\naffected:\n");
    sandbox.write("packed/a.json.gz", "");
    sandbox.write("none/README", "");
    refused(&[], "say what to look for");
    refused(
        &["--package", "npm:a@1.0.0,npm:b@2.0.0"],
        "repeat --package",
    );
    refused(
        &["--package", BAD, "--repo", "nope"],
        "nope: no such folder",
    );
    refused(&["--advisory", "torn"], "a.json");
    refused(&["--advisory", "yaml"], "advisory in YAML");
    refused(&["--advisory", "packed"], "a.json.gz is not read");
    refused(&["--advisory", "none"], "no .json file");
    refused(&["--advisory", "absent.json"], "absent.json");
    refused(&["--package", "npm:chalk@^5"], "exact version");
    refused(
        &["--package", BAD, "--repo", "none"],
        "not in a git repository",
    );
    refused(
        &["--package", BAD, "--lockfile", "absent.lock"],
        "absent.lock",
    );
    refused(
        &["--package", BAD, "--model", "typo"],
        "no call has the model typo (recorded: claude-sonnet-4-5)",
    );
    refused(&["--since", "2025-09-01T12:00"], "such as");
}

#[test]
fn each_ecosystem_is_judged_apart() {
    let sandbox = Sandbox::new();
    let good = lockfile("5.6.0");
    sandbox.write("package-lock.json", &good);
    record(&sandbox, &[call("a", 1, good)]);
    report(&sandbox, &["--package", BAD], [0, 1, 0]);
    let both = ["--package", BAD, "--package", "pypi:litellm@1.82.7"];
    let found = report(&sandbox, &both, [0, 0, 1]);
    assert_eq!(
        found["substrates"][0]["causes"][0]["cause"],
        "other_ecosystem"
    );
}

#[test]
fn an_advisory_for_every_package_matches_and_empty_ones_add_nothing() {
    let sandbox = Sandbox::new();
    let good = lockfile("5.6.0");
    sandbox.write("package-lock.json", &good);
    record(&sandbox, &[call("a", 1, good)]);
    sandbox.write("osv/chalk.json", advisory("npm").to_string());
    sandbox.write("osv/none.json", "{}\n");
    sandbox.write(
        "osv/bare.json",
        r#"{"id": "A-1", "modified": "2026-01-01T00:00:00Z"}"#,
    );
    report(&sandbox, &["--advisory", "osv"], [0, 1, 0]);
    let all = advisory("npm").to_string().replace("chalk", "*");
    sandbox.write("osv/all.json", &all);
    report(&sandbox, &["--advisory", "osv"], [0, 1, 0]);
    sandbox.write("osv/all.json", all.replace("5.6.1", "5.6.0"));
    report(&sandbox, &["--advisory", "osv"], [1, 0, 0]);
}

#[test]
fn a_package_that_is_in_no_lockfile_gets_a_remark() {
    let sandbox = Sandbox::new();
    let good = lockfile("5.6.0");
    sandbox.write("package-lock.json", &good);
    record(&sandbox, &[call("a", 1, good)]);
    let notes = |package| audit(&sandbox, &["--package", package]).exits(0).stderr;
    assert!(notes("npm:chlak@5.6.1").contains("npm:chlak is in no lockfile at any version"));
    assert!(!notes(BAD).contains("in no lockfile"));
}

#[test]
fn both_hashes_count_when_two_reports_of_a_call_disagree() {
    let (good, bad) = (lockfile("5.6.0"), lockfile("5.6.1"));
    for order in [[&good, &bad], [&bad, &good]] {
        let sandbox = Sandbox::new();
        sandbox.write("package-lock.json", &good);
        sandbox.write("npm-shrinkwrap.json", &bad);
        for text in order {
            record(
                &sandbox,
                &[with(call("a", 1, text), "response_id", "msg_1")],
            );
        }
        report(&sandbox, &["--package", BAD], [1, 0, 0]);
    }
}
