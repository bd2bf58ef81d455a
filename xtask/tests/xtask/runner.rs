//! `cargo xtask conformance`, on our implementation and on shell scripts that misbehave.

use std::fs;

use conduct_test_support::{Outcome, Sandbox, run};

/// A case that expects `0:signature_invalid`.
const CASE: &str = "statements/v1-tampered";
const RIGHT: &str = r#"echo '{"outcome":"invalid","reasons":["0:signature_invalid"],"flags":[]}'"#;
const WRONG: &str = r#"echo '{"outcome":"invalid","reasons":["0:key_not_found"],"flags":[]}'"#;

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
fn the_request_has_a_folder_and_no_expectation() {
    let sandbox = Sandbox::new();
    script(&sandbox, &[], &format!("cat > request.json; {RIGHT}")).exits(0);
    let mut request = crate::read_json(sandbox.path("request.json"));
    let folder = request.as_object_mut().unwrap().remove("folder").unwrap();
    let case = crate::read_json(format!("{}/case.json", folder.as_str().unwrap()));
    assert_eq!(request, case["request"]);
}

#[test]
fn a_failure_shows_a_diff_and_the_rule() {
    let noisy = format!(r"printf 'oops\033[2J' >&2; {WRONG}");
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
            &format!("{RIGHT}; {ending}"),
        );
        assert!(outcome.exits(1).stdout.contains(cause), "{ending}");
    }
    let outcome = conformance(&Sandbox::new(), &["--", "./absent"]).exits(2);
    assert!(outcome.stderr.contains("cannot start ./absent"));
}

#[test]
fn an_expected_failure_has_to_fail_and_to_exist() {
    let sandbox = Sandbox::new();
    let options = ["--expected-failures", "known.txt"];
    sandbox.write(
        "known.txt",
        format!("\u{feff}# ours\r\n\r\n  {CASE}  # soon\r\n"),
    );
    let outcome = script(&sandbox, &options, WRONG).exits(0);
    assert_eq!(
        outcome.last_line(),
        "0 passed, 0 failed, 1 failed as expected"
    );
    let outcome = script(&sandbox, &options, RIGHT).exits(1);
    assert!(
        outcome
            .stdout
            .contains("passed, but is among the expected failures")
    );

    sandbox.write("known.txt", "\nstatements/gone\n");
    let outcome = script(&sandbox, &options, RIGHT).exits(2);
    assert!(
        outcome
            .stderr
            .contains("known.txt:2: there is no case statements/gone")
    );
}

#[test]
fn junit_holds_an_implementations_text_as_text() {
    let sandbox = Sandbox::new();
    let noisy = format!("echo '</failure>]]>&' >&2; {WRONG}");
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
