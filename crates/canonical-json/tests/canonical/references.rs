//! Against the RFC's own documents, and against the `JSON.stringify` that it is defined by.

use std::{env, fs};

use conduct_canonical_json::{ErrorKind, canonicalize};
use conduct_test_support::{Sandbox, run, seeded, test_data};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::generated::{Json, json, long_number, number, spell};

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn the_rfcs_documents() {
    let inputs: Vec<_> = fs::read_dir(test_data("rfc8785/input"))
        .unwrap()
        .flatten()
        .collect();
    assert!(inputs.len() >= 6);
    for input in inputs {
        let expected = fs::read_to_string(test_data("rfc8785/output").join(input.file_name()));
        let canonical = canonicalize(&fs::read_to_string(input.path()).unwrap());
        assert_eq!(canonical.unwrap(), expected.unwrap(), "{input:?}");
    }
}

const CANONICALIZE_IN_NODE: &str = r#"
    const canonical = (value) =>
        Array.isArray(value) ? `[${value.map(canonical)}]`
        : value === null || typeof value !== "object" ? JSON.stringify(value)
        : `{${Object.keys(value).sort().map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
    const texts = require("fs").readFileSync("texts", "utf8").split("\0");
    console.log(texts.map((text) => canonical(JSON.parse(text))).join("\n"));
"#;

/// A round is 10,000 documents, 10,000 numbers and 100 very long ones. `cargo xtask compare-node`
/// runs a hundred.
#[test]
#[ignore = "needs Node"]
fn node_gives_the_same_bytes() {
    let rounds: u64 = env::var("CONDUCT_NODE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let (sandbox, mut runner) = (Sandbox::new(), TestRunner::new(seeded(0)));
    let pair = (json(), number().prop_map(Json::Number), any::<u64>());
    for _ in 0..rounds {
        let pairs = (0..10_000).map(|_| pair.new_tree(&mut runner).unwrap().current());
        let spelled = pairs
            .flat_map(|(document, number, seed)| [spell(&document, seed), spell(&number, seed)]);
        let mut texts: Vec<_> = spelled.collect();
        texts.extend((0..100).map(|_| long_number().new_tree(&mut runner).unwrap().current()));
        sandbox.write("texts", texts.join("\0"));
        let node = run(sandbox.command("node").args(["-e", CANONICALIZE_IN_NODE])).exits(0);
        assert_eq!(node.stdout.lines().count(), texts.len());
        for (text, expected) in texts.iter().zip(node.stdout.lines()) {
            // Node writes a number that overflows as `null`.
            let ours = canonicalize(text).unwrap_or_else(|error| {
                assert_eq!(error.kind, ErrorKind::NumberOverflow);
                "null".into()
            });
            assert_eq!(ours, expected, "{text}");
        }
    }
}
