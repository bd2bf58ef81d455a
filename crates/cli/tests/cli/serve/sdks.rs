//! The real SDKs, driven by the snippets of `docs/gateway-sdks.md`.

use std::path::PathBuf;
use std::{env, fs};

use conduct_substrate::LockfileHash;
use conduct_test_support::loopback::{ANSWER, Provider, Serve};
use conduct_test_support::{Outcome, Sandbox, repository, run};
use serde_json::{Value, json};

use super::docs::{shell, snippets};
use super::{checkpoints, start};

const PAGE: &str = "docs/gateway-sdks.md";
/// What the snippets of either language call, and how many times.
const CALLS: [(&str, usize); 3] = [
    ("anthropic:claude-sonnet-4-6", 2),
    ("openai:gpt-5", 4),
    ("gemini:gemini-2.5-flash", 2),
];

/// One language's snippets, and a gateway for them.
struct Trial {
    gateway: Serve,
    provider: Provider,
    sandbox: Sandbox,
    snippets: Vec<String>,
    script: String,
}

impl Trial {
    fn python() -> Self {
        let python = installed("venv/bin/python");
        Self::new("python", &format!("'{}' -X utf8 snippet", python.display()))
    }

    fn node() -> Self {
        let modules = installed("node_modules");
        let link = format!("ln -sfn '{}' .", modules.display());
        Self::new("js", &format!("{link}; node --input-type=module < snippet"))
    }

    fn new(language: &str, program: &str) -> Self {
        let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
        let gateway = start(&sandbox, &provider);
        sandbox.write("package-lock.json", "{}");
        let script = snippets(PAGE, "sh", &gateway).concat() + program;
        let snippets = snippets(PAGE, language, &gateway);
        assert_eq!(snippets.len(), CALLS.len());
        Self {
            gateway,
            provider,
            sandbox,
            snippets,
            script,
        }
    }

    fn run(&self, snippet: &str) -> Outcome {
        let base_url = format!("http://{}/", self.gateway.address);
        assert!(snippet.contains(&base_url), "it would call a real provider");
        self.sandbox.write("snippet", snippet);
        run(&mut shell(&self.sandbox, &self.script))
    }

    fn checkpoints(&self) -> Vec<Value> {
        checkpoints(&self.sandbox, &self.gateway)
    }

    /// Runs each snippet with both headers, with the lockfile hash alone, and with neither.
    fn records(&self, sdks: [String; 3]) {
        let hash = LockfileHash::of("{}");
        let usage = json!({"input": 100, "cache_read": 30, "cache_write_5m": 0, "cache_write_1h": 0, "output": 20});
        for ((snippet, (model, calls)), sdk) in self.snippets.iter().zip(CALLS).zip(sdks) {
            // Mnemom's list lacks this one, so only its header names it.
            let (with_hash_alone, with_neither) = if sdk.starts_with("@google/genai@") {
                (format!("{model}::{hash}"), model.to_owned())
            } else {
                (format!("{model}:{sdk}:{hash}"), format!("{model}:{sdk}"))
            };
            for (left_out, substrate_id) in [
                ("nothing", format!("{model}:{sdk}:{hash}")),
                ("X-Mnemom-Sdk-Version", with_hash_alone),
                ("X-Mnemom-", with_neither),
            ] {
                let lines = snippet.lines().filter(|line| !line.contains(left_out));
                let before = self.checkpoints().len();
                let printed = self.run(&lines.collect::<Vec<_>>().join("\n")).exits(0);
                assert_eq!(printed.stdout, format!("{ANSWER}\n").repeat(calls));

                let stored = self.checkpoints();
                assert_eq!(stored.len(), before + calls);
                for checkpoint in &stored[..calls] {
                    assert_eq!(checkpoint["substrate_id"], substrate_id);
                    assert_eq!(checkpoint["usage"], usage);
                }
            }
        }
    }

    /// Makes the ledger fail at each call of each snippet in turn.
    fn raises_once_for_a_call_that_cannot_be_stored(&self) {
        let ledger = rusqlite::Connection::open(self.sandbox.home("conduct/ledger.db")).unwrap();
        for (snippet, (model, calls)) in self.snippets.iter().zip(CALLS) {
            for stored in 0..calls {
                let room = self.checkpoints().len() + stored;
                let fill_up = format!(
                    "DROP TRIGGER IF EXISTS no_room;
                     CREATE TRIGGER no_room BEFORE INSERT ON conduct_calls
                     WHEN (SELECT count(*) FROM conduct_calls) >= {room}
                     BEGIN SELECT RAISE(ABORT, 'disk full'); END"
                );
                ledger.execute_batch(&fill_up).unwrap();
                let before = self.provider.requests().len();
                let outcome = self.run(snippet).exits(1);
                let paid_for = self.provider.requests().len() - before;
                assert_eq!(paid_for, stored + 1, "{model}: {outcome:?}");
            }
        }
    }
}

fn installed(path: &str) -> PathBuf {
    let sdks = env::var_os("CONDUCT_TEST_SDKS");
    PathBuf::from(sdks.expect("CONDUCT_TEST_SDKS, as .ci/steps/40-sdks.sh sets it")).join(path)
}

fn pins(file: &str) -> String {
    fs::read_to_string(repository("crates/cli/tests/sdks").join(file)).unwrap()
}

#[test]
#[ignore = "needs Python and the SDKs"]
fn the_python_sdks_are_recorded() {
    let pins = pins("requirements.txt");
    let names = [
        ("anthropic==", "anthropic-sdk-python"),
        ("openai==", "openai-python"),
        ("google-genai==", "google-genai-python"),
    ];
    Trial::python().records(names.map(|(pin, name)| {
        let version = pins.lines().find_map(|line| line.strip_prefix(pin));
        format!("{name}@{}", version.unwrap())
    }));
}

#[test]
#[ignore = "needs Node and the SDKs"]
fn the_node_sdks_are_recorded() {
    let pins: Value = serde_json::from_str(&pins("package.json")).unwrap();
    let names = [
        ("@anthropic-ai/sdk", "@anthropic-ai/sdk"),
        ("openai", "openai-node"),
        ("@google/genai", "@google/genai"),
    ];
    Trial::node().records(names.map(|(package, name)| {
        format!("{name}@{}", pins["dependencies"][package].as_str().unwrap())
    }));
}

#[test]
#[ignore = "needs Python and the SDKs"]
fn the_python_sdks_raise_and_do_not_retry_when_the_ledger_fails() {
    Trial::python().raises_once_for_a_call_that_cannot_be_stored();
}

#[test]
#[ignore = "needs Node and the SDKs"]
fn the_node_sdks_throw_and_do_not_retry_when_the_ledger_fails() {
    Trial::node().raises_once_for_a_call_that_cannot_be_stored();
}
