use std::fs;

use conduct_test_support::{Sandbox, run};
use serde_json::Value;

use crate::key::{PEM, THUMBPRINT, key};
use crate::{command, conduct, manual};

/// A sandbox that holds the manual's example as `unsigned.json`, and that example.
fn with_example() -> (Sandbox, String) {
    let script = manual::blocks("docs/signing.md", "sh").remove(0);
    let example = &script[script.find('{').unwrap()..=script.rfind('}').unwrap()];
    let sandbox = Sandbox::new();
    sandbox.write("unsigned.json", example);
    (sandbox, example.to_owned())
}

#[test]
fn a_record_verifies_under_our_own_keys_until_its_key_is_revoked() {
    let (sandbox, _) = with_example();
    let kid = key(&sandbox, &["new"]);
    let signed = conduct(&sandbox, &["sign", "unsigned.json"]).exits(0);
    sandbox.write("record.json", &signed.stdout);

    key(&sandbox, &["rotate"]);
    let verified = conduct(&sandbox, &["verify", "record.json"]).exits(0);
    assert_eq!(verified.last_line(), "valid");
    assert!(verified.stdout.lines().next().unwrap().contains("keyring"));

    key(&sandbox, &["revoke", &kid]);
    let failed = conduct(&sandbox, &["verify", "record.json"]).exits(1);
    assert_eq!(failed.last_line(), "invalid: 0:key_not_found");
}

#[test]
fn without_a_key_nothing_is_signed_and_none_is_made() {
    let (sandbox, _) = with_example();
    let refused = conduct(&sandbox, &["sign", "unsigned.json"]).exits(2);
    assert!(refused.stdout.is_empty() && refused.stderr.contains("conduct key new"));
    assert!(!sandbox.home("conduct").exists());
}

#[test]
fn the_variable_signs_standard_input_in_place_of_the_keyring() {
    let (sandbox, _) = with_example();
    key(&sandbox, &["new"]);
    let mut sign = command(&sandbox);
    sign.args(["sign", "-"]).env("CONDUCT_SIGNING_KEY", PEM);
    sign.stdin(fs::File::open(sandbox.path("unsigned.json")).unwrap());
    let record: Value = serde_json::from_str(&run(&mut sign).exits(0).stdout).unwrap();
    assert_eq!(record["signing_key_id"], THUMBPRINT);
}

#[test]
fn content_and_false_lines_are_refused_by_their_place() {
    let (sandbox, example) = with_example();
    key(&sandbox, &["new"]);
    for (old, new, place) in [
        ("org-example", "the secret plan", "`org_id`"),
        (
            r#""checkpoints""#,
            r#""prompt": "secret", "checkpoints""#,
            "`prompt`",
        ),
        ("stopped Bash", "kept the secret safe", "`lines[3].text`"),
        ("enforce", "observe", "`lines[3]`"),
    ] {
        sandbox.write("bad.json", example.replace(old, new));
        let refused = conduct(&sandbox, &["sign", "bad.json"]).exits(2);
        assert!(refused.stderr.contains(place), "{}", refused.stderr);
        assert!(refused.stdout.is_empty() && !refused.stderr.contains("secret"));
    }
}

#[test]
#[ignore = "needs OpenSSL and jq"]
fn openssl_verifies_our_signature_by_the_recipe_in_the_manual() {
    let (sandbox, blocks) = (Sandbox::new(), manual::blocks("docs/signing.md", "sh"));
    let shell = |script: &str| run(&mut manual::shell(&sandbox, script));
    let verified = shell(&blocks.concat()).exits(0);
    assert_eq!(verified.last_line(), "Signature Verified Successfully");

    let record = fs::read_to_string(sandbox.path("record.json")).unwrap();
    sandbox.write("record.json", record.replace("48200", "48201"));
    let forged = shell(&blocks[1]).exits(1);
    assert_eq!(forged.last_line(), "Signature Verification Failure");
}
