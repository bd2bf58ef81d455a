//! Two gateways and eight recorders on one conversation in PostgreSQL, with kills and a crash.

use std::collections::HashSet;
use std::fs;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use conduct_ledger::{Ledger, Location};
use conduct_test_support::loopback::{Call, Provider, Serve};
use conduct_test_support::postgres::Postgres;
use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use super::{event_file, with_key};

const CALLS: u32 = 50_000;
const CALLS_IN_A_FILE: u32 = 1000;
const PAUSE: Duration = Duration::from_millis(50);

struct Fleet {
    server: Postgres,
    sandbox: Sandbox,
    provider: Provider,
    next_call: AtomicU32,
    recorded: AtomicU32,
    deadline: Instant,
}

impl Fleet {
    fn conduct(&self) -> Command {
        let mut command = crate::command(&self.sandbox);
        command.env("CONDUCT_LEDGER", self.server.url());
        command
    }

    fn goes_on(&self) -> bool {
        assert!(Instant::now() < self.deadline, "the recorders are stuck");
        self.recorded.load(SeqCst) < CALLS
    }

    /// Records files until there are none left. Every third is first given to a run that is killed.
    fn record(&self, seed: u64) -> Vec<Value> {
        let (mut random, mut handed_out) = (fastrand::Rng::with_seed(seed), Vec::new());
        while let first @ ..CALLS = self.next_call.fetch_add(CALLS_IN_A_FILE, SeqCst) {
            let mut record = self.conduct();
            record.args([
                "record",
                "--events",
                &event_file(&self.sandbox, "one", first..first + CALLS_IN_A_FILE),
            ]);
            if first.is_multiple_of(3) {
                let mut child = record
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()
                    .unwrap();
                sleep(Duration::from_millis(random.u64(..1000)));
                child.kill().unwrap();
                child.wait().unwrap();
            }
            while self.goes_on() {
                let outcome = run(record.stdout(Stdio::piped()).stderr(Stdio::piped()));
                if outcome.code == 0 {
                    handed_out
                        .push(outcome.stdout.parse::<Value>().unwrap()["statements"][0].take());
                    break;
                }
                assert!(
                    outcome.stderr.contains("cannot be reached"),
                    "{}",
                    outcome.stderr
                );
                sleep(PAUSE);
            }
            self.recorded.fetch_add(CALLS_IN_A_FILE, SeqCst);
        }
        handed_out
    }

    fn start_gateway(&self) -> Serve {
        Serve::start(&mut Serve::command(self.conduct(), &self.provider.url()))
    }

    /// Makes calls, and gives the ids of those that were acknowledged.
    fn call(gateway: &Serve, goes_on: impl Fn() -> bool) -> Vec<String> {
        let mut acknowledged = Vec::new();
        while goes_on() {
            if let Ok(mut reply) = message().try_send(gateway.address)
                && reply.rest().is_ok()
            {
                assert!(matches!(reply.status, 200 | 503), "{}", reply.status);
                let id = reply.head.header("x-aip-checkpoint-id");
                acknowledged.extend(id.filter(|_| reply.status == 200).map(String::from));
            }
            sleep(PAUSE / 10);
        }
        acknowledged
    }

    fn wait_for(&self, calls: u32) {
        while self.recorded.load(SeqCst) < calls && self.goes_on() {
            sleep(PAUSE);
        }
    }

    /// Crashes the server, and later kills a gateway and starts another.
    fn disturb(&self, doomed: &Serve) -> Vec<String> {
        self.wait_for(CALLS / 4);
        self.server.stop();
        let down = run(self.conduct().arg("log"));
        let status = message().send(doomed.address).status;
        self.server.resume();
        assert!(down.exits(2).stderr.contains("server cannot be reached"));
        assert_eq!(status, 503);

        self.wait_for(CALLS / 2);
        run(self
            .sandbox
            .command("sh")
            .args(["-c", &format!("kill -KILL {}", doomed.child.id())]))
        .exits(0);
        Self::call(&self.start_gateway(), || self.goes_on())
    }
}

fn message() -> Call {
    let call = Call::post(
        "/anthropic/v1/messages",
        &json!({"model": "claude-haiku-4-5"}),
    );
    call.header("x-mnemom-conversation-id", "one")
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_acknowledged_call_is_missing_from_the_last_record_of_one_chain() {
    let fleet = &Fleet {
        server: Postgres::start(),
        sandbox: with_key(),
        provider: Provider::of_models(),
        next_call: 0.into(),
        recorded: 0.into(),
        deadline: Instant::now() + Duration::from_mins(10),
    };
    let gateways = [fleet.start_gateway(), fleet.start_gateway()];
    let (acknowledged, handed_out): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let recorders =
            [0, 1, 2, 3, 4, 5, 6, 7].map(|seed| scope.spawn(move || fleet.record(seed)));
        let callers = gateways
            .each_ref()
            .map(|it| scope.spawn(|| Fleet::call(it, || fleet.goes_on())));
        let later = fleet.disturb(&gateways[0]);
        let earlier = callers.into_iter().flat_map(|it| it.join().unwrap());
        let handed_out = recorders.into_iter().flat_map(|it| it.join().unwrap());
        (earlier.chain(later).collect(), handed_out.collect())
    });

    let conduct = |args: &[&str]| run(fleet.conduct().args(args)).exits(0).stdout;
    fleet
        .sandbox
        .write("bundle.json", conduct(&["record", "--lineage=one"]));
    let ledger = Ledger::open(fleet.server.url().parse::<Location>().unwrap()).unwrap();
    let builds = ledger.builds(&ledger.lineages().unwrap()[0].key).unwrap();
    let pages = conduct(&[
        "lists",
        &builds.last().unwrap().digest().to_string(),
        "--output=.",
    ]);
    let result = conduct(&["verify", "--json", "bundle.json", "--lists", pages.trim()]);
    let checked = result.parse::<Value>().unwrap()["lists_checked"].take();
    assert!(checked[0]["ok"] == true && checked[1]["ok"] == true);

    let page: Value = fs::read_to_string(fleet.sandbox.path(pages.trim()))
        .unwrap()
        .parse()
        .unwrap();
    let citations = page["checkpoints"].as_array().unwrap();
    let cited: HashSet<_> = citations
        .iter()
        .map(|it| it["checkpoint_id"].as_str().unwrap())
        .collect();
    assert_eq!(cited.len(), citations.len());
    assert!(acknowledged.len() > 20 && acknowledged.iter().all(|id| cited.contains(&**id)));
    let calls = ledger.calls_of(&ledger.lineages().unwrap()[0].key).unwrap();
    assert_eq!(calls.len(), cited.len());
    assert_eq!(
        calls.iter().filter(|it| !it.by_gateway).count(),
        CALLS as usize
    );

    let (mut previous, mut kept) = (Value::Null, Vec::new());
    for build in &builds {
        let statement: Value = build.json().parse().unwrap();
        assert_eq!(statement["previous_digest"], previous);
        previous = json!(build.digest());
        kept.push(statement);
    }
    assert!(kept.len() > 10 && handed_out.iter().all(|build| kept.contains(build)));
}
