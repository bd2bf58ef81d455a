//! A home that release 0.1.0 wrote.

use std::process::Stdio;
use std::time::Instant;
use std::{env, fs, thread};

use conduct_events::ConversationId;
use conduct_test_support::{Sandbox, run};
use serde_json::Value;

use super::{event_file, json_of, open};
use crate::{command, conduct};

#[test]
#[ignore = "needs release 0.1.0"]
fn a_home_of_the_release_opens_whole_however_often_its_migration_is_killed() {
    let sandbox = Sandbox::new();
    let released = |args: &[&str]| {
        run(sandbox
            .command(env::var_os("CONDUCT_RELEASED").unwrap())
            .args(args))
    };
    let mut handed_out = Vec::new();
    for calls in [0..900, 900..1000, 1000..2500, 2500..6000] {
        let bundle = released(&["record", "--events", &event_file(&sandbox, "c1", calls)])
            .exits(0)
            .stdout;
        handed_out.push(bundle.parse::<Value>().unwrap()["statements"][0].take());
        released(&["key", "rotate"]).exits(0);
    }
    let before: Value = released(&["log", "--json"])
        .exits(0)
        .stdout
        .parse()
        .unwrap();
    let path = sandbox.home("conduct/ledger.db");
    let old = fs::read(&path).unwrap();

    let start = Instant::now();
    conduct(&sandbox, &["log"]).exits(0);
    let usual = start.elapsed();
    for tenths in 1..=10 {
        fs::write(&path, &old).unwrap();
        let mut child = command(&sandbox)
            .arg("log")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(usual * tenths / 10);
        child.kill().unwrap();
        child.wait().unwrap();
        let after = json_of(&sandbox, &["log", "--json"]);
        for (name, value) in before[0].as_object().unwrap() {
            assert_eq!(after[0][name], *value, "{name}");
        }
    }

    let builds = open(&sandbox)
        .builds(&ConversationId::new("c1").lineage_key())
        .unwrap();
    assert!(
        builds
            .iter()
            .map(|it| it.json().parse::<Value>().unwrap())
            .eq(handed_out.clone())
    );
    let again = json_of(
        &sandbox,
        &["record", "--events", &event_file(&sandbox, "c1", 0..6000)],
    );
    assert_eq!(again["statements"][0], handed_out[3]);
    assert!(released(&["log"]).exits(2).stderr.contains("newer release"));
}
