use conduct_test_support::{Outcome, Sandbox, run};
use serde_json::{Value, json};

use crate::{conduct, manual};

/// The SHA-256 of `abc`, from FIPS 180.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn id(sandbox: &Sandbox, options: &[&str]) -> Outcome {
    let start = ["substrate", "id", "--provider=openai", "--model=gpt-5.5"];
    conduct(sandbox, &[&start, options].concat())
}

#[test]
fn id_prints_each_of_the_four_forms() {
    let sandbox = Sandbox::new();
    sandbox.write("uv.lock", "abc");
    let (agent, upper) = ("--user-agent=OpenAI/JS 6.49.0", ABC.to_uppercase());
    for (options, rest) in [
        (&[][..], String::new()),
        (&["--user-agent=curl/8.5.0"], String::new()),
        (&[agent], ":openai-node@6.49.0".into()),
        (&[agent, "--sdk-version=mine/1.2"], ":mine@1.2".into()),
        (&["--lockfile-hash", &upper], format!("::{ABC}")),
        (
            &[agent, "--lockfile=uv.lock"],
            format!(":openai-node@6.49.0:{ABC}"),
        ),
    ] {
        let printed = id(&sandbox, options).exits(0).stdout;
        assert_eq!(printed, format!("openai:gpt-5.5{rest}\n"));
    }
}

#[test]
fn a_lockfile_that_lies_there_is_never_hashed_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("package-lock.json", "{}");
    let printed = id(&sandbox, &["--json"]).exits(0).stdout;
    let expected = json!({
        "provider": "openai", "model": "gpt-5.5", "sdk_version": null, "lockfile_hash": null,
        "substrate_id": "openai:gpt-5.5",
    });
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), expected);
}

#[test]
fn bad_parts_are_named() {
    let sandbox = Sandbox::new();
    for (options, cause) in [
        (&["--lockfile-hash="][..], "invalid-lockfile-hash"),
        (&["--lockfile-hash", &ABC[1..]], "invalid-lockfile-hash"),
        (&["--lockfile=missing.lock"], "cannot read missing.lock"),
        (&["--lockfile=a", "--lockfile-hash", ABC], "cannot be used"),
    ] {
        let failed = id(&sandbox, options).exits(2);
        assert!(failed.stderr.contains(cause), "{}", failed.stderr);
    }
}

#[test]
fn hash_takes_the_bytes_as_they_are() {
    let sandbox = Sandbox::new();
    let hash = |bytes: &str| {
        sandbox.write("lock", bytes);
        let hashed = conduct(&sandbox, &["substrate", "hash", "lock"]);
        hashed.exits(0).stdout
    };
    assert_eq!(hash("abc"), format!("{ABC}\n"));
    assert_ne!(hash("\u{feff}abc"), hash("abc"));
    assert_ne!(hash("abc\r\n"), hash("abc\n"));
}

#[test]
fn parse_gives_every_reading_and_guesses_none() {
    let sandbox = Sandbox::new();
    let models = |id, code| -> Vec<Value> {
        let parsed = conduct(&sandbox, &["substrate", "parse", id]).exits(code);
        let model = |line| serde_json::from_str::<Value>(line).unwrap()["model"].take();
        parsed.stdout.lines().map(model).collect()
    };
    assert_eq!(models("openai:llama3:8b:openai-node@5", 0), ["llama3:8b"]);
    assert_eq!(models("openai:llama3:8b", 3), ["llama3:8b", "llama3"]);
    assert!(models("openai", 2).is_empty());
}

#[test]
fn the_manual_shows_what_its_commands_print() {
    let sandbox = Sandbox::new();
    sandbox.write("uv.lock", "version = 1\n");
    let outputs = manual::blocks("docs/substrate.md", "text");
    let scripts = manual::blocks("docs/substrate.md", "sh");
    let printed = |script: &String| run(&mut manual::shell(&sandbox, script)).exits(0).stdout;
    let printed: Vec<_> = scripts.iter().map(printed).collect();
    assert_eq!(printed[..outputs.len()], outputs);
}
