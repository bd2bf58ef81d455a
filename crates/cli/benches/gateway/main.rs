//! `conduct serve` beside nginx as a plain proxy. It needs Linux, `nginx`, `wrk` and PostgreSQL.
//! Name parts to run only those: `nginx`, `postgres`, `memory` or `listing`.
//!
//! - **Latency and rate.** The provider is a second nginx that answers at once, with a new response
//!   id each time, so that it hides none of a proxy's cost. wrk posts to it directly, through nginx
//!   (a worker a core, kept-alive upstream connections, no log) and through the gateway, in turns.
//!   Each figure is the median of three rounds. Latency is on one connection and rate on 64. Every
//!   call through the gateway is priced and stored, which the benchmark checks.
//! - **PostgreSQL.** The rate of plain calls on a local server with its default settings, in turns
//!   with that on SQLite.
//! - **Memory.** The gateway's peak resident size with 1,000 gzip streams open, each of which sent
//!   a 100 KB prompt.
//! - **Listing.** Pages over HTTP, from ledgers of a thousand and of a million
//!   checkpoints in ten conversations. Only the oldest hundred ran on the rare SDK.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::cast_precision_loss)]

mod load;

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use conduct_events::{ConversationId, Event, EventId, EventKind, Tokens, Usage};
use conduct_ledger::Ledger;
use conduct_test_support::Sandbox;
use conduct_test_support::bench::{Table, Target, conduct_binary, median, ratio, time};
use conduct_test_support::loopback::{Call, Provider, Serve};
use conduct_test_support::postgres::Postgres;
use serde_json::{Value, json};

use self::load::{Measured, Nginx, wrk};

const KEY: &str = "benchmark";
const ROUNDS: usize = 3;
const ABOUT_AS_LONG: Target = Target::AtMost(1.5);
const LISTINGS: [(&str, &str, Target); 5] = [
    ("First page", "total=false", ABOUT_AS_LONG),
    (
        "First page of a conversation",
        "total=false&session_id=c-1",
        ABOUT_AS_LONG,
    ),
    (
        "First page of a provider",
        "total=false&provider=anthropic",
        ABOUT_AS_LONG,
    ),
    (
        "First page of a rare SDK",
        "total=false&sdk=openai-node",
        ABOUT_AS_LONG,
    ),
    ("First page with `total`", "total=true", Target::None),
];

fn main() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let (binary, mut table) = (conduct_binary(), Table::default());
    let named: Vec<_> = env::args().skip(1).filter(|it| it != "--bench").collect();
    for (name, part) in [
        ("nginx", beside_nginx as fn(&Path, &mut Table)),
        ("postgres", on_postgres),
        ("memory", open_streams),
        ("listing", listing),
    ] {
        if named.is_empty() || named.iter().any(|it| it == name) {
            part(&binary, &mut table);
        }
    }
    table.print();
}

fn serve(binary: &Path, sandbox: &Sandbox, upstream: &str) -> Serve {
    Serve::start(Serve::command(sandbox.command(binary), upstream).env("CONDUCT_API_KEY", KEY))
}

fn request(prompt_bytes: usize, stream: bool) -> Value {
    let message =
        json!({"role": "user", "content": "Lorem ipsum dolor.\n".repeat(prompt_bytes / 20)});
    json!({"model": "claude-sonnet-4-6", "max_tokens": 100, "stream": stream, "messages": [message]})
}

fn first_page(gateway: &Serve, query: &str) -> Value {
    let call = Call::get(&format!("/v1/agents/default/checkpoints?{query}"));
    call.header("x-mnemom-api-key", KEY)
        .send(gateway.address)
        .json(200)
}

fn beside_nginx(binary: &Path, table: &mut Table) {
    let sandbox = Sandbox::new();
    let provider = Nginx::provider();
    let proxy = Nginx::proxy(provider.address);
    let gateway = serve(binary, &sandbox, &format!("http://{}", provider.address));
    let mut completed = 0;
    let mut contest = |request: Value, connections, figure: fn(&Measured) -> Duration| {
        let contenders = [provider.address, proxy.address, gateway.address];
        let rounds =
            [(); ROUNDS].map(|()| contenders.map(|address| wrk(address, &request, connections)));
        completed += rounds.iter().map(|round| round[2].requests).sum::<u64>();
        [0, 1, 2].map(|contender| {
            median(
                rounds
                    .iter()
                    .map(|round| figure(&round[contender]))
                    .collect(),
            )
        })
    };

    for (name, bytes, target) in [
        ("1 KB", 1_000, Target::AtMost(1.0)),
        ("100 KB", 100_000, Target::AtMost(1.0)),
        ("1 MB", 1_000_000, Target::AtMost(1.0)),
    ] {
        let [direct, nginx, ours] = contest(request(bytes, false), 1, |run| run.median_latency);
        let measured = format!("direct {direct:.0?}, nginx {nginx:.0?}, ours {ours:.0?}");
        let added = ours.saturating_sub(direct).as_secs_f64() * 1000.0;
        table.row(
            &format!("Median latency added, {name} prompt"),
            &measured,
            added,
            " ms",
            target,
        );
    }
    for (name, stream) in [("plain", false), ("streamed", true)] {
        let times = contest(request(1_000, stream), 64, |run| run.time_per_request);
        let [direct, nginx, ours] = times.map(|time| time.as_secs_f64().recip());
        let measured = format!("direct {direct:.0}/s, nginx {nginx:.0}/s, ours {ours:.0}/s");
        table.row(
            &format!("Rate of {name} calls"),
            &measured,
            ours / nginx,
            "× nginx's",
            Target::AtLeast(0.4),
        );
    }

    // The newest few are the calls that wrk left open, some with unknown usage.
    let page = first_page(&gateway, "offset=1000");
    assert!(page["total"].as_u64().unwrap() >= completed);
    assert_eq!(page["checkpoints"][0]["usage"]["output"], 20);
}

fn on_postgres(binary: &Path, table: &mut Table) {
    let (provider, server) = (Nginx::provider(), Postgres::start());
    let (upstream, homes) = (
        format!("http://{}", provider.address),
        [Sandbox::new(), Sandbox::new()],
    );
    let mut shared = Serve::command(homes[1].command(binary), &upstream);
    shared
        .env("CONDUCT_API_KEY", KEY)
        .env("CONDUCT_LEDGER", server.url());
    let gateways = [
        serve(binary, &homes[0], &upstream),
        Serve::start(&mut shared),
    ];
    let load = |gateway: &Serve| wrk(gateway.address, &request(1_000, false), 64);
    let rounds = [(); ROUNDS].map(|()| gateways.each_ref().map(load));
    let completed: u64 = rounds.iter().map(|round| round[1].requests).sum();
    assert!(first_page(&gateways[1], "")["total"].as_u64().unwrap() >= completed);

    let [sqlite, postgres] = [0, 1].map(|contender| {
        let times = rounds.iter().map(|round| round[contender].time_per_request);
        median(times.collect()).as_secs_f64().recip()
    });
    let measured = format!("SQLite {sqlite:.0}/s, PostgreSQL {postgres:.0}/s");
    let (work, target) = ("Rate on PostgreSQL", Target::AtLeast(0.5));
    table.row(work, &measured, postgres / sqlite, "× SQLite's", target);
}

fn open_streams(binary: &Path, table: &mut Table) {
    let provider = Provider::start(|request, out| {
        let chunks = out.begin_answer(request)?;
        out.chunk(&chunks[0])?;
        // Enough to fill each decompressor's window.
        (0..8).try_for_each(|_| out.chunk(chunks[2].repeat(64)))?;
        out.stall()
    });
    let sandbox = Sandbox::new();
    let gateway = serve(binary, &sandbox, &provider.url());
    let call = Call::post("/anthropic/v1/messages", &request(100_000, true))
        .header("accept-encoding", "gzip");
    let open = |_| {
        let mut reply = call.send(gateway.address);
        (0..9).for_each(|_| drop(reply.chunk().unwrap().unwrap()));
        reply
    };
    let streams: Vec<_> = (0..1000).map(open).collect();

    let status = fs::read_to_string(format!("/proc/{}/status", gateway.child.id())).unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    let kibibytes: f64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    let work = format!("Memory with {} open streams", streams.len());
    table.row(
        &work,
        "peak resident size",
        kibibytes * 1024.0 / 1e6,
        " MB",
        Target::AtMost(200.0),
    );
}

fn listing(binary: &Path, table: &mut Table) {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let gateway = serve(binary, &sandbox, &provider.url());
    let mut ledger = Ledger::open_existing(sandbox.home("conduct/ledger.db"))
        .unwrap()
        .unwrap();
    let [few, many] = [0..1000, 1000..1_000_000].map(|numbers| {
        let calls: Vec<_> = numbers.map(stored_call).collect();
        ledger.store(&calls).unwrap();
        LISTINGS.map(|(_, query, _)| {
            assert_eq!(
                first_page(&gateway, query)["checkpoints"]
                    .as_array()
                    .unwrap()
                    .len(),
                20
            );
            time(query, || first_page(&gateway, query))
        })
    });
    for ((work, _, target), (few, many)) in LISTINGS.into_iter().zip(few.into_iter().zip(many)) {
        let measured = format!("{few:.2?} at a thousand, {many:.2?} at a million");
        table.row(work, &measured, ratio(many, few), "× as long", target);
    }

    let near_the_end = first_page(&gateway, "total=false&until=2026-09-21T14:30:00Z");
    let deep = format!("cursor={}", near_the_end["next_cursor"].as_str().unwrap());
    let [first, deep] =
        ["total=false", &deep].map(|query| time(query, || first_page(&gateway, query)));
    let measured = format!("first {first:.2?}, 999,000 deep {deep:.2?}");
    table.row(
        "A deep page",
        &measured,
        ratio(deep, first),
        "× as long",
        ABOUT_AS_LONG,
    );
}

fn stored_call(number: i64) -> Event {
    let tokens = Tokens::Known(Usage {
        input: 100,
        output: 20,
        ..Usage::default()
    });
    let substrate = match number {
        ..100 => "openai:gpt-5:openai-node@6.49.0".to_owned(),
        _ => format!("anthropic:claude-sonnet-4-6::{:064x}", number % 5),
    };
    let mut call = conduct_events::Call::new(substrate.parse().unwrap(), tokens);
    call.agent = "default".parse().ok();
    Event {
        conversation: ConversationId::new(&format!("c-{}", number % 10)),
        id: EventId::global(&number.to_string()),
        at: jiff::Timestamp::from_second(1_790_000_000 + number).unwrap(),
        kind: EventKind::Call(call),
    }
}
