//! One agent at work in one repository, and what the ledger should then hold.

use std::fmt::Display;
use std::fs;

use conduct_test_support::agents::{Agent, Driver, Purpose, Served};
use conduct_test_support::loopback::{Serve, eventually};
use conduct_test_support::{Outcome, Repo, Sandbox, run};
use serde_json::Value;

/// How an agent reaches its provider.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Direct,
    Gateway,
}

pub struct Scene<'a> {
    pub agent: Agent,
    pub sandbox: &'a Sandbox,
    pub repo: Repo<'a>,
    pub driver: Driver<'a>,
    gateway: Option<Serve>,
}

/// Fresh input, cache reads, cache writes and output.
pub type Tokens = [u64; 4];

impl<'a> Scene<'a> {
    pub fn new(sandbox: &'a Sandbox, agent: Agent, route: Route) -> Self {
        let repo = Repo::init(sandbox, "repo");
        repo.commit("a.txt", "CANARY in a file\n", "Start");
        let mut driver = Driver::new(agent, sandbox);
        let gateway = (route == Route::Gateway).then(|| {
            let mut serve = Serve::command(crate::command(sandbox), &driver.provider_url());
            let gateway = Serve::start(&mut serve);
            driver.through(&gateway);
            gateway
        });
        Self {
            agent,
            sandbox,
            repo,
            driver,
            gateway,
        }
    }

    /// Writes a file in the agent's settings folder.
    pub fn settings(&self, name: &str, text: impl Display) {
        let folder = self.sandbox.home(self.agent.settings_folder());
        self.sandbox.write(folder.join(name), text.to_string());
    }

    /// Runs `conduct` in the repository.
    pub fn conduct(&self, args: &[&str]) -> Outcome {
        run(crate::command(self.sandbox)
            .current_dir(self.repo.dir())
            .args(args))
    }

    /// The conversations in the ledger.
    pub fn logged(&self) -> Vec<Value> {
        serde_json::from_str(&self.conduct(&["log", "--json"]).exits(0).stdout).unwrap()
    }

    /// The calls that were served, but for those that only the gateway could have seen, and did not.
    pub fn knowable(&self) -> Vec<Served> {
        let mut calls = self.driver.served();
        calls.retain(|call| self.gateway.is_some() || self.is_in_logs(call));
        calls
    }

    /// The omissions are those that docs/recording.md lists.
    pub fn is_in_logs(&self, call: &Served) -> bool {
        !matches!(
            (self.agent, call.purpose),
            (Agent::Gemini, Purpose::Aside | Purpose::Summary) | (Agent::Opencode, Purpose::Aside)
        )
    }

    /// Runs `conduct record` with no option, and gives its records. They must verify, and count
    /// what was served.
    #[track_caller]
    pub fn record(&self, stage: &str) -> Vec<Value> {
        let mut served = self.knowable();
        if self.gateway.is_some() {
            // The gateway stores a call just after it has passed the answer on.
            eventually(|| total(&self.logged(), "/calls") >= served.len() as u64);
        }
        let recorded = self.conduct(&["record"]).exits(0);
        let stage = format!("{stage}\n{}", recorded.stderr);
        assert!(!recorded.stderr.contains("warning"), "{stage}");
        let bundle = self.sandbox.write("bundle.json", &recorded.stdout);
        let verified = self.conduct(&["verify", bundle.to_str().unwrap()]).exits(0);
        assert!(!verified.stdout.contains("warning"), "{}", verified.stdout);
        self.assert_no_content_is_kept(&recorded.stdout);

        let mut logged = self.logged();
        assert_eq!(tokens_logged(&logged), tokens_served(&served), "{stage}");
        assert_eq!(total(&logged, "/calls"), served.len() as u64, "{stage}");

        // Gemini CLI names no conversation to the gateway, so what its log omits belongs to none.
        served.retain(|call| self.agent != Agent::Gemini || self.is_in_logs(call));
        let bundle: Value = recorded.stdout.parse().unwrap();
        let records = bundle["statements"].as_array().unwrap().clone();
        logged.retain(|it| {
            records
                .iter()
                .any(|r| r["lineage_key"] == it["lineage_key"])
        });
        assert!(logged.iter().all(|it| it["current"] == true), "{stage}");
        assert_eq!(tokens_logged(&logged), tokens_served(&served), "{stage}");
        assert_eq!(
            total(&records, "/cost/row_count"),
            served.len() as u64,
            "{stage}"
        );
        records
    }

    /// Every prompt, answer and file of these tests has the word CANARY in it.
    pub fn assert_no_content_is_kept(&self, bundle: &str) {
        let entries = walkdir::WalkDir::new(self.sandbox.home("conduct")).into_iter();
        let files = entries.filter_map(|entry| fs::read(entry.unwrap().path()).ok());
        let folder = self.repo.dir().to_str().unwrap();
        for bytes in files.chain([bundle.into()]) {
            let text = String::from_utf8_lossy(&bytes);
            assert!(!text.contains("CANARY") && !text.contains(folder));
        }
    }
}

pub fn total(objects: &[Value], pointer: &str) -> u64 {
    let count = |object: &Value| object.pointer(pointer).and_then(Value::as_u64);
    objects
        .iter()
        .map(|object| count(object).expect(pointer))
        .sum()
}

pub fn tokens_logged(conversations: &[Value]) -> Tokens {
    let of = |name| total(conversations, &format!("/tokens/{name}"));
    let cache_writes = of("cache_write_5m") + of("cache_write_1h");
    [of("input"), of("cache_read"), cache_writes, of("output")]
}

pub fn tokens_served(calls: &[Served]) -> Tokens {
    let of = |count: fn(&Served) -> u64| calls.iter().map(count).sum();
    [
        of(|c| c.input),
        of(|c| c.cache_read),
        of(|c| c.cache_write),
        of(|c| c.output),
    ]
}
