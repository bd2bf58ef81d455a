//! Several writers at once, and writers that are killed.

use std::io::{BufRead, BufReader, Write, stderr};
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;
use std::time::Duration;
use std::{env, thread};

use conduct_ledger::Ledger;
use conduct_record_model::Digest;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{call, calls, chain_flags, key, lineage, somewhere};

/// Set in a copy of the test that is to be a writer: its name, a space, and the ledger's path.
const WRITER: &str = "CONDUCT_TEST_WRITER";
const BATCH: usize = 3;

fn open(location: &str) -> Ledger {
    Ledger::open(location.parse::<conduct_ledger::Location>().unwrap()).unwrap()
}

/// Stores and builds until it is killed, and acknowledges each step on standard error.
fn write_for_ever(name: &str, path: &str) {
    let (mut ledger, signer) = (open(path), key(1).signer());
    for round in 0_u32.. {
        let batch = (0..BATCH).map(|n| call(&format!("{name}.{round}.{n}"), json!({})));
        ledger.store(&batch.collect::<Vec<_>>()).unwrap();
        stderr().write_all(b"stored\n").unwrap();
        let build = ledger.build(&lineage("c1"), &signer, Timestamp::now());
        let line = format!("{}\n", build.unwrap().unwrap().digest());
        stderr().write_all(line.as_bytes()).unwrap();
    }
}

fn start_writer(name: usize, path: &str) -> Child {
    let mut copy = Command::new(env::current_exe().unwrap());
    copy.args(["--exact", "--nocapture", thread::current().name().unwrap()]);
    copy.env(WRITER, format!("{name} {path}"));
    copy.stdout(Stdio::null()).stderr(Stdio::piped());
    copy.spawn().unwrap()
}

/// Kills a writer some time after it has given `steps` acknowledgements, and gives them all.
fn kill_after(mut writer: Child, steps: usize, pause: Duration) -> Vec<String> {
    let lines = BufReader::new(writer.stderr.take().unwrap()).lines();
    let mut lines = lines.map(Result::unwrap);
    let mut acknowledged: Vec<_> = lines.by_ref().take(steps).collect();
    thread::sleep(pause);
    writer.kill().unwrap();
    writer.wait().unwrap();
    acknowledged.extend(lines);
    acknowledged
}

#[test]
fn killed_writers_lose_nothing_acknowledged_and_never_fork_the_chain() {
    if let Ok(role) = env::var(WRITER) {
        let (name, path) = role.split_once(' ').unwrap();
        return write_for_ever(name, path);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = somewhere(&folder);
    let (mut random, mut acknowledged) = (fastrand::Rng::with_seed(5), Vec::new());
    for wave in 0..2 {
        thread::scope(|scope| {
            let killers = [0, 1, 2, 3, 4, 5, 6, 7].map(|number| {
                let writer = start_writer(8 * wave + number, &path);
                let pause = Duration::from_micros(random.u64(..10_000));
                // The first of a wave is killed while it opens or makes the file.
                scope.spawn(move || kill_after(writer, number.div_ceil(2), pause))
            });
            acknowledged.extend(killers.into_iter().flat_map(|it| it.join().unwrap()));
        });
    }

    let mut ledger = open(&path);
    let head = ledger.build(&lineage("c1"), &key(1).signer(), Timestamp::now());
    let head: Value = serde_json::from_str(head.unwrap().unwrap().json()).unwrap();
    let flags = chain_flags(&ledger, "c1");
    assert!(flags.iter().all(|flag| *flag == "summarized"), "{flags:?}");

    let builds = ledger.builds(&lineage("c1")).unwrap();
    let (stores, digests): (Vec<_>, Vec<_>) = acknowledged.iter().partition(|it| *it == "stored");
    for line in digests {
        let digest: Digest = line.parse().unwrap_or_else(|_| panic!("{acknowledged:?}"));
        assert!(builds.iter().any(|build| *build.digest() == digest));
    }
    let calls = usize::try_from(head["cost"]["row_count"].as_u64().unwrap()).unwrap();
    assert!(stores.len() >= 20 && calls >= BATCH * stores.len());
    assert_eq!(calls % BATCH, 0, "half a batch is stored");

    if !path.starts_with("postgres:") {
        let file = rusqlite::Connection::open(&path).unwrap();
        let check = file.query_one("PRAGMA integrity_check", [], |row| row.get::<_, String>(0));
        assert_eq!(check.unwrap(), "ok");
    }
}

#[test]
fn eight_first_uses_at_once_make_one_ledger_and_one_build() {
    for _ in 0..10 {
        let folder = tempfile::tempdir().unwrap();
        let (path, start) = (somewhere(&folder), Barrier::new(8));
        let record = || {
            start.wait();
            let mut ledger = open(&path);
            ledger.store(&calls(0..5)).unwrap();
            let build = ledger.build(&lineage("c1"), &key(1).signer(), Timestamp::now());
            build.unwrap().unwrap()
        };
        let builds = thread::scope(|scope| {
            let threads = [(); 8].map(|()| scope.spawn(record));
            threads.map(|thread| thread.join().unwrap())
        });
        assert_eq!(builds.iter().filter(|build| build.is_new()).count(), 1);
        assert!(builds.iter().all(|build| build.json() == builds[0].json()));
    }
}
