//! The ledger's size, how long it keeps a gateway call waiting, PostgreSQL beside SQLite, and one
//! conversation's work in a large ledger.
//!
//! Name parts as arguments to run only those: `size`, `waiting`, `postgresql` and `growth`.
//! `CONDUCT_BENCH_SCALE=0.1` makes all but the first a tenth as large.
#![allow(clippy::unwrap_used, clippy::cast_precision_loss)]
#![allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)]

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::process::Stdio;
use std::time::Duration;
use std::{env, thread};

use conduct_events::Event;
use conduct_ledger::{Ledger, Location};
use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::bench::Target::{self, AtMost};
use conduct_test_support::bench::{Table, conduct_binary, median, ratio, time_once};
use conduct_test_support::loopback::{Call, Provider, Serve};
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::json;

fn main() {
    let parts: Vec<_> = env::args().skip(1).filter(|it| it != "--bench").collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|it| it == part);
    let scale = env::var("CONDUCT_BENCH_SCALE").map_or(1.0, |it| it.parse().unwrap());
    let (scaled, mut table) = (|count: f64| (count * scale) as u64, Table::default());
    if is_wanted("size") {
        size(&mut table);
    }
    if is_wanted("waiting") {
        waiting(&mut table, scaled(600_000.0));
    }
    #[cfg(unix)]
    if is_wanted("postgresql") {
        postgresql(&mut table, scaled(700_000.0));
    }
    if is_wanted("growth") {
        growth(&mut table, scaled(1_000_000.0));
    }
    table.print();
}

/// A call with a random-looking id and varied counts. A conversation has 250, a second apart.
fn line(number: u64) -> String {
    let at = jiff::Timestamp::from_second(1_750_000_000 + number.cast_signed()).unwrap();
    let model = ["claude-opus-4-5", "claude-haiku-4-5"][number as usize / 100 % 2];
    let (read, output, conversation) = (number * 7919 % 150_000, number % 811, number / 250);
    format!(
        r#"{{"type":"call","conversation":"c{conversation}","response_id":"msg_{number}","at":"{at}","provider":"anthropic","model":"{model}","agent":"claude-code","usage":{{"input":3,"cache_read":{read},"output":{output}}}}}"#
    )
}

fn calls(numbers: Range<u64>) -> Vec<Event> {
    numbers
        .map(|it| Event::from_json(&line(it), None).unwrap())
        .collect()
}

fn gateway_call(gateway: &Serve) -> Duration {
    let call = Call::post(
        "/anthropic/v1/messages",
        &json!({"model": "claude-haiku-4-5"}),
    );
    time_once(|| call.send(gateway.address).text(200))
}

fn serve(sandbox: &Sandbox, provider: &Provider) -> Serve {
    Serve::start(&mut Serve::command(
        sandbox.command(conduct_binary()),
        &provider.url(),
    ))
}

fn size(table: &mut Table) {
    let (sandbox, mut log) = (Sandbox::new(), ClaudeLog::new(1));
    let mut file = File::create(sandbox.path("log.jsonl")).unwrap();
    for _ in 0..390 {
        file.write_all(log.person().work(5).take().as_bytes())
            .unwrap();
        run(sandbox
            .command(conduct_binary())
            .args(["record", "log.jsonl"]))
        .exits(0);
    }
    let path = sandbox.home("conduct/ledger.db");
    let lineage = Ledger::open(&path).unwrap().lineages().unwrap().remove(0);
    let work = format!(
        "The ledger after {} builds of {} calls",
        lineage.builds, lineage.calls
    );
    let megabytes = fs::metadata(path).unwrap().len() as f64 / 1e6;
    table.row(&work, "", megabytes, " MB", AtMost(3.0));
}

fn waiting(table: &mut Table, events: u64) {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let mut file = BufWriter::new(File::create(sandbox.path("events.jsonl")).unwrap());
    (0..events).for_each(|it| writeln!(file, "{}", line(it)).unwrap());
    file.into_inner().unwrap().sync_all().unwrap();

    let gateway = serve(&sandbox, &provider);
    let mut record = sandbox.command(conduct_binary());
    record
        .args(["record", "-q", "--events=events.jsonl"])
        .stdout(Stdio::null());
    let (mut record, mut times) = (record.spawn().unwrap(), Vec::new());
    let whole = time_once(|| {
        while record.try_wait().unwrap().is_none() {
            times.push(gateway_call(&gateway));
            thread::sleep(Duration::from_millis(10));
        }
    });
    assert!(record.wait().unwrap().success());
    let (slowest, count) = (times.iter().max().unwrap().as_secs_f64() * 1e3, times.len());
    let measured = format!("{count} calls in {whole:.1?}, median {:.1?}", median(times));
    let work = format!("The slowest gateway call while {events} events are recorded");
    table.row(&work, &measured, slowest, " ms", AtMost(100.0));
}

#[cfg(unix)]
fn postgresql(table: &mut Table, count: u64) {
    let server = conduct_test_support::postgres::Postgres::start();
    let events = calls(0..count);
    let store = |location: Location| {
        let mut ledger = Ledger::open(location).unwrap();
        time_once(|| assert_eq!(ledger.store(&events).unwrap().added, events.len()))
    };
    let rounds = [(); 3].map(|()| {
        let sandbox = Sandbox::new();
        let shared = server.database().parse().unwrap();
        [shared, Location::from(sandbox.path("ledger.db"))].map(store)
    });
    let [shared, local] = [0, 1].map(|it| median(rounds.map(|round| round[it]).into()));
    let measured = format!("PostgreSQL {shared:.1?}, SQLite {local:.1?}");
    let work = format!("Storing {count} calls in a local PostgreSQL");
    table.row(
        &work,
        &measured,
        ratio(shared, local),
        "× SQLite",
        AtMost(2.0),
    );
}

fn growth(table: &mut Table, usual: u64) {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let repo = Repo::init(&sandbox, "repo");
    let conduct = |args: &str| {
        run(repo
            .command(conduct_binary().to_str().unwrap())
            .args(args.split(' ')))
        .exits(0)
        .stdout
    };
    conduct("key new");
    repo.commit(".mnemom/jwks.json", conduct("key jwks"), "Publish keys");
    repo.git(&["checkout", "-q", "-b", "topic"]);
    let sha = repo.commit("fix", "fixed", "Fix it");
    let commit = json!({"type": "commit", "conversation": "c0", "sha": sha, "at": jiff::Timestamp::now().to_string()});
    let path = sandbox.write("events.jsonl", format!("{}\n{commit}", line(0)));
    conduct(&format!("record --events {}", path.display()));

    let [few, many] = [0..usual, usual..10 * usual].map(|numbers| {
        let mut ledger = Ledger::open(sandbox.home("conduct/ledger.db")).unwrap();
        for first in numbers.clone().step_by(500_000) {
            ledger
                .store(&calls(first..numbers.end.min(first + 500_000)))
                .unwrap();
        }
        drop(ledger);
        let gateway = serve(&sandbox, &provider);
        let time =
            |rounds, once: &dyn Fn() -> Duration| median((0..rounds).map(|_| once()).collect());
        [
            time(15, &|| time_once(|| conduct("log --commit HEAD"))),
            time(15, &|| {
                let time = time_once(|| conduct("pr attach --number 1 --base main"));
                repo.git(&["reset", "-q", "--hard", &sha]);
                time
            }),
            time(500, &|| gateway_call(&gateway)),
            time(3, &|| time_once(|| conduct("log"))),
        ]
    });
    let same = AtMost(1.5);
    let works = [
        ("`log --commit`", same),
        ("`pr attach`", same),
        ("A gateway call", same),
        ("`log` of every conversation", Target::None),
    ];
    for ((work, target), (few, many)) in works.into_iter().zip(few.into_iter().zip(many)) {
        let work = format!("{work} at {} calls, beside {usual}", 10 * usual);
        table.row(
            &work,
            &format!("{many:.1?}, {few:.1?}"),
            ratio(many, few),
            "×",
            target,
        );
    }
}
