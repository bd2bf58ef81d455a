//! Which group a checkpoint lands in.

use conduct_substrate::LockfileHash;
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
    for dir in ["torn", "yaml"] {
        sandbox.write(format!("{dir}/good.json"), advisory("npm").to_string());
    }
    sandbox.write("torn/a.json", "{\"id\": ");
    sandbox.write("yaml/a.yaml", "id: PYSEC-1\naffected:\n");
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
        "no checkpoint has the model typo (recorded: claude-sonnet-4-5)",
    );
    refused(&["--since", "2025-09-01T12:00"], "such as");
}

#[test]
fn a_selection_narrows_a_package_audit_or_is_the_question() {
    let sandbox = Sandbox::new();
    let bad = lockfile("5.6.1");
    let hash = LockfileHash::of(&bad).to_string();
    sandbox.write("package-lock.json", &bad);
    let openai = with(
        with(call("b", 2, &bad), "provider", "openai"),
        "model",
        "gpt-4o",
    );
    let openai = with(openai, "sdk_version", "openai-node@6.0.0");
    record(&sandbox, &[call("a", 1, &bad), openai, call("c", 3, "")]);

    for (selection, narrowed, alone) in [
        (["--provider", "OpenAI"], [1, 0, 0], [1, 2, 0]),
        (["--model", "claude-sonnet-4-5"], [1, 0, 1], [2, 1, 0]),
        (["--sdk", "openai@6.0.0"], [2, 0, 1], [1, 0, 2]),
        (["--lockfile-hash", &hash], [2, 0, 1], [2, 0, 1]),
        (
            ["--since", "2025-09-02T14:00:00+02:00"],
            [1, 0, 1],
            [2, 0, 0],
        ),
        (["--until", "2025-09-02"], [2, 0, 0], [2, 0, 0]),
    ] {
        report(
            &sandbox,
            &[&selection[..], &["--package", BAD]].concat(),
            narrowed,
        );
        report(&sandbox, &selection, alone);
    }
    report(&sandbox, &["--sdk", "openai-node@6.0.1"], [0, 1, 2]);
}

#[test]
fn an_sdk_is_selected_however_it_is_spelt_and_a_vague_version_is_unknown() {
    let sandbox = Sandbox::new();
    let sdks = [
        "langchain_openai@0.3",
        "openai-python@unknown",
        "ai@5.0.0-canary.4",
    ];
    record(
        &sandbox,
        &sdks.map(|sdk| with(call(sdk, 1, ""), "sdk_version", sdk)),
    );
    report(&sandbox, &["--sdk", "LangChain-OpenAI@0.3.0"], [1, 2, 0]);
    report(&sandbox, &["--sdk", "openai@1.0.0"], [0, 2, 1]);
    report(&sandbox, &["--sdk", "ai@5.0.0-canary.3"], [0, 3, 0]);
}

#[test]
fn a_value_that_no_checkpoint_has_is_pointed_out() {
    let sandbox = Sandbox::new();
    record(&sandbox, &[call("a", 1, "")]);
    let notes = |provider| audit(&sandbox, &["--provider", provider]).stderr;
    assert!(
        notes("antropic").contains("no checkpoint has the provider antropic (recorded: anthropic)")
    );
    assert!(!notes("Anthropic").contains("no checkpoint has"));
}
