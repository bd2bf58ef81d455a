//! `conduct canonicalize` and `conduct digest`.

use std::fs::File;

use conduct_test_support::records::{digest, pr_bundle};
use conduct_test_support::{Sandbox, run};

use crate::{command, conduct};

#[test]
fn canonical_bytes_have_no_final_newline() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(
        "a.json",
        "\u{feff}{ \"b\": 1.0,\r\n \"a\": \"\\u00e9\" }\r\n",
    );
    let from_stdin = run(command(&sandbox)
        .arg("canonicalize")
        .stdin(File::open(file).unwrap()));
    assert_eq!(from_stdin.exits(0).stdout, r#"{"a":"é","b":1}"#);
}

#[test]
fn ambiguous_text_is_refused_with_its_place() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", "{\"a\":1,\n \"a\":2}");
    for (command, cause) in [
        ("canonicalize", "a member name is repeated"),
        ("digest", "duplicate_key"),
    ] {
        let refused = conduct(&sandbox, &[command, "a.json"]).exits(2);
        assert_eq!(refused.stdout, "");
        assert_eq!(
            refused.stderr,
            format!("error: cannot {command} a.json: {cause} at line 2, column 2\n")
        );
    }
}

#[test]
fn each_statement_has_a_line_of_digest() {
    let (sandbox, mut bundle) = (Sandbox::new(), pr_bundle(1, [1, 2]));
    sandbox.write("a.json", bundle.to_string());
    let expected: Vec<_> = bundle["statements"]
        .as_array()
        .unwrap()
        .iter()
        .map(digest)
        .collect();
    assert_eq!(
        conduct(&sandbox, &["digest", "a.json"]).exits(0).stdout,
        expected.join("\n") + "\n"
    );

    bundle["statements"][1].take();
    sandbox.write("a.json", bundle.to_string());
    let refused = conduct(&sandbox, &["digest", "a.json"]).exits(2);
    assert!(refused.stderr.contains("statement 1 is not an object"));
}
