//! The table and CSV.

use conduct_test_support::Sandbox;
use serde_json::json;

use super::{BAD, audit, call, lockfile, record, with};

#[test]
fn the_table_says_what_is_unknown_and_keeps_outside_text_as_text() {
    let sandbox = Sandbox::new();
    let bad = lockfile("5.6.1");
    sandbox.write("package-lock.json", &bad);
    let package = json!({"ecosystem": "npm", "name": "chalk"});
    let affected = json!([{"package": package, "versions": ["5.6.1"]}]);
    let advisory = json!({"id": "A\u{1b}[2J\nno match", "affected": affected});
    sandbox.write("a.json", advisory.to_string());
    let odd = with(call("a", 1, bad), "sdk_version", "##[group]");
    record(&sandbox, &[odd, call("b", 2, "")]);

    let outcome = audit(&sandbox, &["--advisory", "a.json"]).exits(1);
    assert!(!outcome.stdout.contains("##["), "{}", outcome.stdout);
    for part in [
        r"npm:chalk@5.6.1 in the lockfile (A\u001b[2J\u000ano match)",
        "commits        unknown",
        "cause            no lockfile hash was recorded",
        "pull requests to review: unknown for 1 conversation",
    ] {
        assert!(outcome.stdout.contains(part), "{}", outcome.stdout);
    }
    assert_eq!(
        outcome.last_line(),
        "calls: 1 affected, 1 unknown, 0 no match"
    );
}

#[test]
fn csv_has_a_row_for_each_checkpoint_and_no_formula() {
    let sandbox = Sandbox::new();
    let (good, bad) = (lockfile("5.6.0"), lockfile("5.6.1"));
    sandbox.write("package-lock.json", &good);
    sandbox.write("npm-shrinkwrap.json", &bad);
    let calls = [
        with(call("a", 1, &good), "sdk_version", "=1+1"),
        with(
            call("a", 2, &bad),
            "sdk_version",
            "@anthropic-ai/sdk@0.65.0",
        ),
        with(call("a", 3, &bad), "model", "-2+3"),
    ];
    record(&sandbox, &calls);
    sandbox.write(
        ".mnemom/records/7.json",
        record(&Sandbox::new(), &[call("b", 4, "")]),
    );

    let csv = audit(&sandbox, &["--package", BAD, "--csv"])
        .exits(1)
        .stdout;
    let rows: Vec<Vec<_>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let column = |name| {
        let at = rows[0].iter().position(|cell| *cell == name).unwrap();
        rows[1..].iter().map(|row| row[at]).collect::<Vec<_>>()
    };
    assert_eq!(
        column("status"),
        ["no_match", "affected", "affected", "unknown"]
    );
    assert_eq!(column("packages"), ["", BAD, BAD, ""]);
    assert_eq!(
        column("sdk_version"),
        ["'=1+1", "'@anthropic-ai/sdk@0.65.0", "", ""]
    );
    assert_eq!(column("model")[2], "'-2+3");
    assert_eq!(
        column("pull_requests"),
        ["unknown", "unknown", "unknown", "#7"]
    );
    assert!(
        column("checkpoint_id")
            .iter()
            .all(|id| id.starts_with("ic-"))
    );
}
