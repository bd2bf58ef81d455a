//! `conformance/run.py`, through `cargo xtask conformance`, on our implementation and on shell scripts that misbehave.

use std::fs;

use conduct_test_support::{Outcome, Sandbox, repository, run};
use serde_json::{Value, json};

/// A case that expects `0:signature_invalid`.
const CASE: &str = "statements/v1-tampered";

/// A command that prints the answer that `CASE` expects, with one member replaced.
fn answering(member: &str, value: Value) -> String {
    let case = crate::read_json(repository(&format!("conformance/cases/{CASE}/case.json")));
    let mut answer = case["expect"].clone();
    answer["warnings"] = case["expect_strict"]["warnings"].clone();
    answer["verified_at"] = json!("2026-03-01T12:00:00.000Z");
    answer[member] = value;
    format!("echo '{answer}'")
}

fn right() -> String {
    answering("message", json!("ignored"))
}

fn wrong() -> String {
    answering("reasons", json!(["0:key_not_found"]))
}

fn conformance(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_xtask"));
    run(command.arg("conformance").args(arguments))
}

/// Runs a script on the one case.
fn script(sandbox: &Sandbox, options: &[&str], script: &str) -> Outcome {
    let command = ["--filter", CASE, "--", "sh", "-c", script];
    conformance(sandbox, &[options, &command].concat())
}

#[test]
#[ignore = "needs Python"]
fn profiles_and_names_choose_the_cases() {
    let sandbox = Sandbox::new();
    let passed = |profiles| {
        let options = ["--filter", "inputs/empty-bundle", "--profile", profiles];
        let outcome = conformance(&sandbox, &options).exits(0);
        outcome.last_line().to_owned()
    };
    assert_eq!(passed("core"), "1 passed, 0 failed, 0 failed as expected");
    assert_eq!(
        passed("core,strict"),
        "2 passed, 0 failed, 0 failed as expected"
    );
    conformance(&sandbox, &["--filter", CASE, "--profile", "producer"]).exits(2);
}

#[test]
#[ignore = "needs Python"]
fn the_request_has_a_folder_and_no_expectation() {
    let sandbox = Sandbox::new();
    script(&sandbox, &[], &format!("cat > request.json; {}", right())).exits(0);
    let mut request = crate::read_json(sandbox.path("request.json"));
    let folder = request.as_object_mut().unwrap().remove("folder").unwrap();
    let case = crate::read_json(format!("{}/case.json", folder.as_str().unwrap()));
    assert_eq!(request, case["request"]);
}

#[test]
#[ignore = "needs Python"]
fn a_failure_shows_a_diff_and_the_rule() {
    let noisy = format!(r"printf 'oops\033[2J' >&2; {}", wrong());
    let output = script(&Sandbox::new(), &[], &noisy).exits(1).stdout;
    for part in [
        "FAIL statements/v1-tampered",
        r#"-  "0:signature_invalid""#,
        r#"+  "0:key_not_found""#,
        "STEP-SIGNATURE (spec/verification.md): `signature_invalid`",
        r"stderr: oops\u001b[2J",
    ] {
        assert!(output.contains(part), "no {part} in {output}");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_crash_or_a_hang_fails_a_negative_case() {
    for (ending, cause) in [
        ("exit 1", "crashed"),
        ("kill -KILL $$", "crashed"),
        ("echo more", "not one JSON object"),
        ("exec sleep 60", "no answer within 2s"),
    ] {
        let outcome = script(
            &Sandbox::new(),
            &["--timeout", "2"],
            &format!("{}; {ending}", right()),
        );
        assert!(outcome.exits(1).stdout.contains(cause), "{ending}");
    }
    let outcome = conformance(&Sandbox::new(), &["--", "./absent"]).exits(2);
    assert!(outcome.stderr.contains("cannot start ./absent"));
}

#[test]
#[ignore = "needs Python"]
fn an_expected_failure_has_to_fail_and_to_exist() {
    let sandbox = Sandbox::new();
    let options = ["--expected-failures", "known.txt"];
    sandbox.write(
        "known.txt",
        format!("\u{feff}# ours\r\n\r\n  {CASE}  # soon\r\n"),
    );
    let outcome = script(&sandbox, &options, &wrong()).exits(0);
    assert_eq!(
        outcome.last_line(),
        "0 passed, 0 failed, 1 failed as expected"
    );
    let outcome = script(&sandbox, &options, &right()).exits(1);
    assert!(
        outcome
            .stdout
            .contains("passed, but is among the expected failures")
    );

    sandbox.write("known.txt", "\nstatements/gone\n");
    let outcome = script(&sandbox, &options, &right()).exits(2);
    assert!(
        outcome
            .stderr
            .contains("known.txt:2: there is no case statements/gone")
    );
}

#[test]
#[ignore = "needs Python"]
fn junit_holds_an_implementations_text_as_text() {
    let sandbox = Sandbox::new();
    let noisy = format!("echo '</failure>]]>&' >&2; {}", wrong());
    script(&sandbox, &["--junit", "report.xml"], &noisy).exits(1);
    let xml = fs::read_to_string(sandbox.path("report.xml")).unwrap();
    assert!(
        xml.contains(r#"tests="1""#) && xml.contains(r#"failures="1""#),
        "{xml}"
    );
    assert!(
        xml.contains(&format!(r#"<testcase name="{CASE}""#)),
        "{xml}"
    );
    assert!(xml.contains("&lt;/failure&gt;]]&gt;&amp;"), "{xml}");
}

#[test]
#[ignore = "needs Python"]
fn each_member_of_the_result_is_graded() {
    let sandbox = Sandbox::new();
    for (member, value) in [
        ("valid", json!(0)),
        ("statements", json!([])),
        ("lists_checked", json!(null)),
        ("verified_at", json!("2026-03-01T12:00:00Z")),
        ("warnings", json!(null)),
    ] {
        let command = answering(member, value);
        let output = script(&sandbox, &[], &command).exits(1).stdout;
        assert!(output.contains(&format!("`{member}`")), "{output}");
        script(&sandbox, &["--profile", "core"], &command).exits((member != "warnings").into());
    }
}

#[test]
#[ignore = "needs Python"]
fn a_stale_time_fails_the_case_that_asks_for_now() {
    let xtask = env!("CARGO_BIN_EXE_xtask");
    let options = ["--filter", "inputs/verified-at", "--", "sh", "-c"];
    for (edit, status) in [("", 0), (r#"s/"verified_at":"2/"verified_at":"1/"#, 1)] {
        let command = format!("'{xtask}' answer | sed '{edit}'");
        conformance(&Sandbox::new(), &[&options[..], &[&command]].concat()).exits(status);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_stream_is_started_again_after_a_crash() {
    let xtask = env!("CARGO_BIN_EXE_xtask");
    let command = format!("[ -e crashed ] && exec '{xtask}' answer; touch crashed; exit 3");
    let options = ["--stream", "--filter", "inputs/empty-bundle", "--"];
    let arguments = [&options[..], &["sh", "-c", &command]].concat();
    let outcome = conformance(&Sandbox::new(), &arguments).exits(1);
    assert_eq!(
        outcome.last_line(),
        "1 passed, 1 failed, 0 failed as expected"
    );
}

#[test]
#[ignore = "needs Python"]
fn only_a_whole_profile_conforms() {
    let sandbox = Sandbox::new();
    let statement = |options: &[&str]| {
        let usual = ["--stream", "--profile", "substrate"];
        conformance(&sandbox, &[&usual, options].concat()).stdout
    };
    let whole = statement(&[]);
    assert!(whole.contains(&format!("Suite:          {} (", conduct_suite::SUITE)));
    assert!(whole.contains("substrate:      conforms"), "{whole}");
    assert!(statement(&["--filter", "hash"]).contains("substrate:      not shown"));
    assert!(statement(&["--", "true"]).contains("substrate:      does not conform"));
}
