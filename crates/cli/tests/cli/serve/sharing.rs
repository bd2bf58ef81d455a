//! Other commands on the ledger while the gateway serves.

use std::thread;

use conduct_test_support::loopback::{Call, Provider};
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::{Value, json};

use super::{checkpoints, messages, start, with_stored_key};

#[test]
fn record_log_and_attach_work_while_calls_go_on() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let gateway = start(&sandbox, &provider);
    let repo = Repo::init(&sandbox, "repo");
    let conduct = |args: &str| {
        let mut command = repo.command(env!("CARGO_BIN_EXE_conduct"));
        run(command.args(args.split(' '))).exits(0).stdout
    };
    let keys = Call::get("/v1/.well-known/jwks.json").send(gateway.address);
    repo.commit(".mnemom/jwks.json", keys.text(200), "Publish keys");
    repo.git(&["checkout", "-q", "-b", "topic"]);

    let call = messages(true).header("x-mnemom-conversation-id", "fix");
    call.send(gateway.address).text(200);
    let cited = checkpoints(&sandbox, &gateway).remove(0);
    let sha = repo.commit("fix", "fixed", "Fix it");
    let report = json!({
        "type": "commit", "conversation": "fix", "sha": sha, "at": cited["timestamp"],
    });
    let report = with_stored_key(&sandbox, Call::post("/v1/events", &report));
    report.send(gateway.address).text(200);

    let mut calls = 1;
    let [bundle, log, _, check] = thread::scope(|scope| {
        let commands = scope.spawn(|| {
            [
                "record --lineage fix",
                "log",
                "pr attach --number 7 --base main",
                "pr check --number 7 --base main --json",
            ]
            .map(conduct)
        });
        while !commands.is_finished() {
            messages(false).send(gateway.address).text(200);
            calls += 1;
        }
        commands.join().unwrap()
    });

    let record = serde_json::from_str::<Value>(&bundle).unwrap()["statements"][0].take();
    assert_eq!(
        record["checkpoints"][0]["checkpoint_id"],
        cited["checkpoint_id"]
    );
    assert!(
        log.contains(cited["lineage_key"].as_str().unwrap()),
        "{log}"
    );
    let check: Value = serde_json::from_str(&check).unwrap();
    assert_eq!(check["conclusion"], "success", "{check:#}");
    let attached = repo.git(&["show", "HEAD:.mnemom/records/7.json"]);
    let attached: Value = serde_json::from_str(&attached).unwrap();
    assert_eq!(attached["statements"][0], record);
    assert_eq!(attached["statements"][1]["commits"][0]["bound"], true);
    assert_eq!(checkpoints(&sandbox, &gateway).len(), calls);
}
