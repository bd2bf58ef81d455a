//! The peak memory of an audit of 10 MB files that are shaped to take the most.

use conduct_substrate::LockfileHash;
use conduct_test_support::Sandbox;
use conduct_test_support::bench::{Table, Target, conduct_binary, time_and_memory};
use serde_json::{Value, json};

const BYTES: usize = 10_000_000;

/// A name, and what comes before, over and over, and after. `#` in the second is a count.
type Shape = (&'static str, &'static str, &'static str, &'static str);

const NPM: &str = r#"{"lockfileVersion":1,"dependencies":{"#;
const PIPENV: &str = r#"{"_meta":{"pipfile-spec":6},"default":{"#;
const AFFECTED: &str =
    r#"{"id":"A","affected":[{"package":{"ecosystem":"PyPI","name":"a"},"versions":["#;
const RANGE: &str = r#"{"id":"A","affected":[{"package":{"ecosystem":"PyPI","name":"a"},
    "ranges":[{"type":"ECOSYSTEM","events":["#;

const LOCKFILES: [Shape; 13] = [
    ("package-lock.json", NPM, r#""":{},"#, r#""a":{}}}"#),
    (
        "package-lock.json",
        NPM,
        r#""":{"dependencies":{"":{}}},"#,
        r#""a":{}}}"#,
    ),
    (
        "bun.lock",
        r#"{"lockfileVersion":1,"packages":{"#,
        r#""k#":["a@1"],"#,
        "}}",
    ),
    ("Pipfile.lock", PIPENV, r#""":{},"#, r#""a":{}}}"#),
    ("pnpm-lock.yaml", "a: [", "[],", "]"),
    (
        "pnpm-lock.yaml",
        "lockfileVersion: 9\npackages:\n",
        " a:\n",
        "",
    ),
    ("yarn.lock", "", "a@1:\n  version \"1\"\n", ""),
    ("yarn.lock", "__metadata:\n", "a:\n", ""),
    ("uv.lock", "a=[", "{a=1},", "]"),
    ("uv.lock", "a=[", "1,", "]"),
    ("Cargo.lock", "", "k#=\"a long enough value\"\n", ""),
    ("requirements.txt", "", "a\n", ""),
    ("requirements.txt", "a==1", ",==1", ""),
];
const ADVISORIES: [Shape; 5] = [
    ("advisory", r#"{"id":"A","affected":["#, "{},", "{}]}"),
    ("advisory", r#"{"vulns":["#, "{},", "{}]}"),
    ("advisory", AFFECTED, r#""1","#, r#""1"]}]}"#),
    ("advisory", AFFECTED, r##""#","##, r#""1"]}]}"#),
    (
        "advisory",
        RANGE,
        r##"{"fixed":"#"},"##,
        r#"{"introduced":"0"}]}]}]}"#,
    ),
];
const EXPORTS: [Shape; 2] = [
    ("export", r#"{"checkpoints":["#, r#"{"a":0},"#, "{}]}"),
    ("export", "[", "0,", "0]"),
];

pub fn measure(table: &mut Table) {
    let lockfiles = LOCKFILES.map(|shape| {
        let (sandbox, text) = (Sandbox::new(), fill(shape));
        sandbox.write(shape.0, &text);
        let call = json!({
            "checkpoint_id": "1", "timestamp": "2025-09-08T12:00:00Z", "provider": "p",
            "model": "m", "lockfile_hash": LockfileHash::of(text),
        });
        sandbox.write("export", json!({"checkpoints": [call]}).to_string());
        (shape.0, audit(&sandbox, &["--checkpoints", "export"]))
    });
    let others = |shapes: &[Shape], flag| -> Vec<_> {
        let each = shapes.iter().map(|&shape| {
            let sandbox = Sandbox::new();
            sandbox.write(shape.0, fill(shape));
            (shape.0, audit(&sandbox, &[flag, shape.0]))
        });
        each.collect()
    };
    for (kind, results) in [
        ("lockfiles", lockfiles.to_vec()),
        ("advisories", others(&ADVISORIES, "--advisory")),
        ("exports", others(&EXPORTS, "--checkpoints")),
        (
            "bundles",
            vec![("3,000 conversations and commits", crowded_bundle())],
        ),
    ] {
        let (name, (bytes, _)) = results.iter().max_by_key(|(_, it)| it.0).unwrap();
        let slowest = results.iter().map(|(_, it)| it.1).fold(0.0, f64::max);
        let work = format!("Peak memory, worst of {} crafted {kind}", results.len());
        let measured = format!("{name}; the slowest took {slowest:.2} s");
        table.row(
            &work,
            &measured,
            *bytes as f64 / 1e6,
            " MB",
            Target::AtMost(300.0),
        );
    }
}

fn fill((_, before, item, after): Shape) -> String {
    let mut text = before.to_owned();
    while text.len() < BYTES {
        text += &item.replace('#', &text.len().to_string());
    }
    text + after
}

fn crowded_bundle() -> (u64, f64) {
    let commits = (0..3000).map(|n| json!({"sha": format!("{n:040x}"), "bound": true}));
    let pull_request = json!({"typ": "AAP-PRRecord/v1", "commits": commits.collect::<Value>()});
    let records = (0..3000).map(|n| {
        json!({"typ": "AAP-ConductRecord/v1", "lineage_key": format!("c{n}"), "checkpoints": []})
    });
    let bundle = json!({"statements": records.chain([pull_request]).collect::<Value>()});
    let sandbox = Sandbox::new();
    sandbox.write(".mnemom/records/1.json", bundle.to_string());
    audit(&sandbox, &["--json"])
}

/// The peak memory in bytes, and the time in seconds.
fn audit(sandbox: &Sandbox, args: &[&str]) -> (u64, f64) {
    let mut command = sandbox.command(conduct_binary());
    command.arg("audit").args(args);
    for package in ["npm:a@2.0.0", "pypi:a@2", "cargo:a@2.0.0"] {
        command.args(["--package", package]);
    }
    let (code, time, bytes) = time_and_memory(&command);
    assert!(matches!(code, 2 | 3), "{args:?}: {code}");
    (bytes, time.as_secs_f64())
}
