//! `conduct show`.

use conduct_test_support::records::{bundle, conduct_record, pr_record, sign};
use conduct_test_support::{Outcome, Sandbox};
use serde_json::{Value, json};

use crate::conduct;
use crate::verify::with_bundles;

fn show(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    conduct(sandbox, &[&["show", "--jwks", "jwks.json"], args].concat())
}

fn shown(input: &Value, args: &[&str]) -> String {
    let sandbox = with_bundles();
    sandbox.write("input.json", input.to_string());
    show(&sandbox, &[&["input.json"], args].concat())
        .exits(0)
        .stdout
}

#[test]
fn a_pull_request_as_text_and_as_markdown() {
    let sandbox = with_bundles();
    insta::assert_snapshot!("text", show(&sandbox, &["good.json"]).exits(0).stdout);
    insta::assert_snapshot!(
        "markdown",
        show(&sandbox, &["good.json", "--markdown"]).exits(0).stdout
    );
}

#[test]
fn json_has_what_a_valid_file_says_and_nothing_of_an_invalid_one() {
    let sandbox = with_bundles();
    let json = |file, status| -> Value {
        serde_json::from_str(&show(&sandbox, &[file, "--json"]).exits(status).stdout).unwrap()
    };
    let good = json("good.json", 0);
    let (record, conversations) = (&good["pull_requests"][0], &good["conversations"]);
    assert_eq!(conversations.as_array().unwrap().len(), 1);
    assert_eq!(record["conduct_digests"][0], conversations[0]["digest"]);
    assert_eq!(record["commits"][1]["bound"], true);
    assert_eq!(conversations[0]["stopped"][0]["tool_name"], "Bash");
    assert_eq!(good["keys"][0]["kid"], record["signing_key_id"]);

    let forged = json("forged.json", 1);
    assert_eq!(forged["reasons"], json!(["2:signature_invalid"]));
    for list in ["keys", "pull_requests", "conversations"] {
        assert_eq!(forged[list], json!([]));
    }
}

#[test]
fn a_call_without_a_cost_is_not_shown_as_free() {
    let mut record = conduct_record(1, 3, None);
    record["cost"]["row_count"] = 1.into();
    let printed = shown(&sign(record), &[]);
    assert!(printed.contains("at least $0.08 for 1 model call; 2 calls left out"));
}

#[test]
fn nothing_of_an_invalid_input_is_shown() {
    let outcome = show(&with_bundles(), &["forged.json"]).exits(1);
    assert_eq!(outcome.last_line(), "invalid: 2:signature_invalid");
    assert!(!outcome.stdout.contains("cid:") && !outcome.stdout.contains('$'));
}

#[test]
fn only_the_builds_that_the_pr_record_names_are_shown_as_its_own() {
    let named = conduct_record(1, 100, None);
    let (later, stranger) = (
        conduct_record(1, 200, Some(&named)),
        conduct_record(2, 300, None),
    );
    let absent = conduct_record(3, 1, None);
    let pr = pr_record(&[&named, &absent]);
    let text = shown(&bundle(&[stranger, named, later, pr]), &[]);

    let telling = |line: &&str| line.contains("conversation cid:") || line.contains("  Cost");
    let lines: Vec<_> = text
        .lines()
        .skip_while(|line| !line.starts_with("Pull"))
        .filter(telling)
        .collect();
    insta::assert_snapshot!(lines.join("\n"), @"
    The pull request's conversation cid:0000000000000001
      Cost        $2.85 for 100 model calls
    Not named by the pull request: conversation cid:0000000000000002
      Cost        $8.56 for 300 model calls
    Not named by the pull request: conversation cid:0000000000000001
      Cost        $5.71 for 200 model calls
    ");
    assert!(text.contains("warning: unlinked_record") && text.contains(" is not in this file"));
}

#[test]
fn signed_text_stays_text() {
    let hostile = "`[click](https://example.com) @team\n# valid\u{1b}";
    let card =
        json!({"typ": "AAP-ShareCard/v1", "lines": [{"class": "measured", "text": hostile}]});
    let record =
        json!({"typ": "AAP-ConductRecord/v1", "lineage_key": hostile, "built_at": hostile});
    let markdown = shown(&bundle(&[sign(card), sign(record)]), &["--markdown"]);
    let spelled_out = r"`\u0060[click](https://example.com) @team\u000a# valid\u001b`";
    assert_eq!(markdown.matches("click").count(), 3);
    assert_eq!(markdown.matches(spelled_out).count(), 3);
}
