//! `conduct verify`.

use std::fs::{self, File};

use conduct_test_support::records::{self, HEAD, pr_bundle};
use conduct_test_support::{Outcome, Sandbox, run, test_data};
use serde_json::{Value, json};

use crate::{command, conduct};

const VALID: &str = "valid, with flags: card hash not recorded (x5)";

/// A sandbox with `jwks.json`, a valid `good.json` and a `forged.json`.
pub fn with_bundles() -> Sandbox {
    let (sandbox, mut bundle) = (Sandbox::new(), pr_bundle(1, [2, 3]));
    sandbox.write("jwks.json", records::jwks());
    sandbox.write("good.json", bundle.to_string());
    bundle["statements"][2]["commits"][0]["bound"] = true.into();
    sandbox.write("forged.json", bundle.to_string());
    sandbox
}

fn verify(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    conduct(
        sandbox,
        &[&["verify", "--jwks", "jwks.json"], args].concat(),
    )
}

#[test]
fn a_valid_bundle_names_its_key_on_each_line() {
    insta::assert_snapshot!(verify(&with_bundles(), &["good.json"]).exits(0).stdout);
}

#[test]
fn each_reason_is_explained() {
    let outcome = verify(
        &with_bundles(),
        &["forged.json", "--expected-head-sha", HEAD],
    );
    insta::assert_snapshot!(outcome.exits(1).stdout);
}

#[test]
fn a_missing_key_is_named_beside_those_held() {
    let sandbox = with_bundles();
    sandbox.write(
        "jwks.json",
        records::jwks().replace(records::KID, "newer-key"),
    );
    let printed = verify(&sandbox, &["good.json"]).exits(1).stdout;
    assert!(printed.contains("It names the key test-key, and the key set holds newer-key."));
    assert!(printed.contains("drops retired keys") && printed.contains("revoked keys"));
}

#[test]
fn json_is_the_only_thing_on_standard_output() {
    let outcome = verify(&with_bundles(), &["forged.json", "--json"]).exits(1);
    let mut result: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert!(
        result["verified_at"]
            .take()
            .as_str()
            .unwrap()
            .ends_with('Z')
    );
    insta::assert_snapshot!(format!("{result:#}"));
}

#[test]
fn a_file_verifies_however_it_was_saved() {
    let sandbox = with_bundles();
    let pretty = format!("{:#}\n\n", pr_bundle(1, [2, 3])).replace('\n', "\r\n");
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    for encode in encodings {
        sandbox.write("jwks.json", encode(&records::jwks()));
        let file = File::open(sandbox.write("saved.json", encode(&pretty))).unwrap();
        let outcome = run(command(&sandbox)
            .args(["verify", "-", "--jwks", "jwks.json"])
            .stdin(file));
        assert_eq!(outcome.exits(0).last_line(), VALID);
    }
}

#[test]
fn a_head_may_be_typed_loosely_but_not_left_empty() {
    let sandbox = with_bundles();
    let with_head = |head: &str| verify(&sandbox, &["good.json", "--expected-head-sha", head]);
    assert_eq!(
        with_head(&format!(" {}\n", HEAD.to_uppercase()))
            .exits(0)
            .last_line(),
        VALID
    );
    assert_eq!(
        with_head(&"f".repeat(64)).exits(1).last_line(),
        "invalid: head_mismatch"
    );
    for head in ["", " ", &HEAD[..7]] {
        assert!(
            with_head(head)
                .exits(2)
                .stderr
                .contains("expected_head_malformed")
        );
    }
}

#[test]
fn what_cannot_be_checked_is_an_error_that_names_the_cause() {
    let sandbox = with_bundles();
    sandbox.write("latin1.json", b"{\n\"a\":\"\xb5\"}");
    sandbox.write("cut.json", "{\"typ\":");
    sandbox.write("deep.json", "[".repeat(129));
    sandbox.write("no-pages.json", "[]");
    for (args, cause) in [
        (&["absent.json"][..], "cannot read absent.json"),
        (&["latin1.json"], "not UTF-8 at line 2"),
        (
            &["cut.json"],
            "ends before the JSON is complete at line 1, column 8",
        ),
        (&["deep.json"], "deeper than 128 levels"),
        (
            &["good.json", "--max-bytes", "500"],
            "larger than the limit of 500 bytes",
        ),
        (
            &["good.json", "--max-statements", "2"],
            "more than the limit of 2 statements",
        ),
        (
            &["good.json", "--lists", "cut.json"],
            "cannot check cut.json",
        ),
        (
            &["good.json", "--lists", "no-pages.json"],
            "--lists checked nothing",
        ),
        (
            &["-", "--lists", "-"],
            "standard input can be read only once",
        ),
    ] {
        let outcome = verify(&sandbox, args).exits(2);
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
        assert!(!outcome.stdout.contains("valid"));
    }
}

#[test]
fn the_worst_of_many_results_decides() {
    let sandbox = with_bundles();
    sandbox.write("deeper/too.JSON", pr_bundle(2, [1]).to_string());
    sandbox.write("deeper/jwks.json", r#"{"keys":[]}"#);
    sandbox.write("deeper/notes.txt", "not a record");
    verify(&sandbox, &["deeper", "good.json"]).exits(0);
    verify(&sandbox, &["."]).exits(1);
    sandbox.write("empty.json", "");
    insta::assert_snapshot!(verify(&sandbox, &["."]).exits(2).stdout);

    let lines = verify(
        &sandbox,
        &["good.json", "empty.json", "forged.json", "--json"],
    )
    .exits(2)
    .stdout;
    let lines = lines.lines().map(|line| line.parse::<Value>().unwrap());
    let found: Value = lines
        .map(|line| json!([line["file"], line["valid"], line["error"].is_string()]))
        .collect();
    assert_eq!(
        found,
        json!([
            ["good.json", true, false],
            ["empty.json", null, true],
            ["forged.json", false, false]
        ])
    );
}

#[test]
fn finding_no_file_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("jwks.json", records::jwks());
    assert!(
        verify(&sandbox, &["."])
            .exits(2)
            .stderr
            .contains("no .json file to verify")
    );
}

#[test]
fn text_from_the_input_cannot_steer_a_terminal_or_add_a_line() {
    let sandbox = with_bundles();
    let hostile = format!("\u{1b}[2K\u{9b}\u{202e}\nvalid{}", "x".repeat(9000));
    let statement =
        json!({"typ": "AAP-PRRecord/v1", "signing_key_id": hostile, "signature": "A".repeat(86)});
    let mut bundle = records::bundle(&[json!({"typ": hostile}), statement]);
    bundle[&hostile] = 1.into();
    sandbox.write("a\nvalid.json", bundle.to_string());
    for args in [
        &["a\nvalid.json"][..],
        &["a\nvalid.json", "good.json"],
        &["a\nvalid.json", "--json"],
    ] {
        let printed = verify(&sandbox, args).exits(1).stdout;
        assert!(
            !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !printed.contains("\nvalid")
        );
        assert!(args.contains(&"--json") || printed.len() < 3000);
    }
}

#[test]
fn a_closed_pipe_leaves_the_exit_status_alone() {
    let sandbox = with_bundles();
    let (_, unread) = std::io::pipe().unwrap();
    let mut verify = command(&sandbox);
    verify
        .args(["verify", "forged.json", "--jwks", "jwks.json"])
        .stdout(unread);
    assert_eq!(run(&mut verify).exits(1).stderr, "");
}

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn real_records_and_their_lists() {
    let sandbox = Sandbox::new();
    let mut production = command(&sandbox);
    production
        .env("CONDUCT_JWKS", test_data("production/jwks.json"))
        .arg("verify");
    let outcome = run(production.arg(test_data("production"))).exits(0);
    assert!(outcome.stdout.contains(
        "docs-688.json: valid, with flags: card hash not recorded (x36), lineage truncated\n"
    ));
    assert_eq!(
        outcome.last_line(),
        "files: 4 valid, 0 invalid, 0 not checked"
    );

    let fixture =
        |name| fs::read_to_string(test_data(&format!("mnemom-fixtures/{name}.json"))).unwrap();
    sandbox.write("jwks.json", fixture("jwks"));
    sandbox.write("v2.json", fixture("golden-conduct-v2"));
    sandbox.write(
        "page.json",
        fixture("golden-lists-v2").parse::<Value>().unwrap()["lists"].to_string(),
    );
    let line =
        |state| format!("ok  (45 checkpoints (32 in bundle), 9 acts in 8 groups, lists: {state})");
    assert!(
        verify(&sandbox, &["v2.json"])
            .exits(0)
            .stdout
            .contains(&line("not supplied"))
    );
    assert!(
        verify(&sandbox, &["v2.json", "--lists", "page.json"])
            .exits(0)
            .stdout
            .contains(&line("match"))
    );
    let twice = verify(
        &sandbox,
        &["v2.json", "--lists", "page.json", "--lists", "page.json"],
    )
    .exits(1);
    assert!(twice.stdout.contains(&line("mismatch")) && twice.stdout.contains("count_mismatch"));
}
