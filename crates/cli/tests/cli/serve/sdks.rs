//! The real SDKs, driven by the snippets of `docs/gateway-sdks.md`.

use std::path::PathBuf;
use std::{env, fs};

use conduct_substrate::LockfileHash;
use conduct_test_support::loopback::{ANSWER, Call, Provider, Serve, eventually};
use conduct_test_support::{Outcome, Sandbox, repository, run};
use serde_json::{Value, json};

use super::docs::{shell, snippets};
use super::{checkpoints, other_calls, start};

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
        let (sandbox, provider) = (Sandbox::new(), Provider::start(other_calls::answer));
        let gateway = start(&sandbox, &provider);
        sandbox.write("package-lock.json", "{}");
        let script = snippets(PAGE, "sh", &gateway).concat() + program;
        let snippets = snippets(PAGE, language, &gateway);
        assert!(snippets.len() > CALLS.len());
        Self {
            gateway,
            provider,
            sandbox,
            snippets,
            script,
        }
    }

    fn run(&self, snippet: &str) -> Outcome {
        assert!(
            snippet.contains("://127.0.0.1:"),
            "it would call a real provider"
        );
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

    /// Runs the snippet with this number, and gives the model and tokens of each of its calls.
    fn calls_of(&self, snippet: usize, printed: &[&str]) -> Vec<String> {
        let before = self.checkpoints().len();
        let outcome = self.run(&self.snippets[snippet]).exits(0);
        assert_eq!(outcome.stdout.lines().collect::<Vec<_>>(), printed);
        let calls = self.checkpoints().into_iter().rev().skip(before);
        let describe = |call: Value| {
            assert!(call["cost_mmu"].is_string(), "{call}");
            let [input, cached, output] =
                ["input", "cache_read", "output"].map(|it| &call["usage"][it]);
            format!(
                "{} {input} {cached} {output}",
                call["model"].as_str().unwrap()
            )
        };
        calls.map(describe).collect()
    }

    fn records_other_kinds_of_call(&self) {
        let expected = [
            "text-embedding-3-small 130 0 0",
            "gpt-3.5-turbo-instruct 130 0 20",
            "gpt-5 100 30 20",
            "gemini-embedding-001 130 0 0",
            "gemini-3.5-flash 100 30 20",
            "gemini-3.5-flash 100 30 20",
        ];
        assert_eq!(
            self.calls_of(CALLS.len(), &["130", ANSWER, ANSWER, ANSWER, "5"]),
            expected
        );
    }

    /// Makes the ledger fail at each call of each snippet in turn.
    fn raises_once_for_a_call_that_cannot_be_stored(&self) {
        let ledger = rusqlite::Connection::open(self.sandbox.home("conduct/ledger.db")).unwrap();
        for (snippet, (model, calls)) in self.snippets.iter().zip(CALLS) {
            for stored in 0..calls {
                // The call that failed before is stored once there is room.
                ledger
                    .execute_batch("DROP TRIGGER IF EXISTS no_room")
                    .unwrap();
                eventually(|| Call::get("/health").send(self.gateway.address).status == 200);
                let room = self.checkpoints().len() + stored;
                let fill_up = format!(
                    "CREATE TRIGGER no_room BEFORE INSERT ON conduct_calls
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

#[test]
#[ignore = "needs Python and the SDKs"]
fn other_kinds_of_call_from_python_are_recorded() {
    Trial::python().records_other_kinds_of_call();
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Python, the SDKs and nginx"]
fn calls_to_bedrock_are_recorded() {
    let mut trial = Trial::python();
    let front = super::fleet::Front::start([&trial.gateway; 2]);
    let bedrock = trial.snippets.len() - 1;
    let url = format!("https://127.0.0.1:{}/", front.port);
    trial.snippets[bedrock] = trial.snippets[bedrock].replace("https://gateway.example/", &url);
    let authority = front.sandbox.path("certificate.pem");
    let variables = format!(
        "export CONDUCT_PROXY_KEY=dummy AWS_CA_BUNDLE='{}'\n",
        authority.display()
    );
    trial.script.insert_str(0, &variables);
    let expected = ["us.anthropic.claude-sonnet-4-5-20250929-v1:0 100 30 20"; 4];
    assert_eq!(trial.calls_of(bedrock, &[ANSWER; 4]), expected);
}

#[test]
#[ignore = "needs Node and the SDKs"]
fn other_kinds_of_call_from_node_are_recorded() {
    Trial::node().records_other_kinds_of_call();
}
