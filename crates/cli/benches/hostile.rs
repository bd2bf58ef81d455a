//! `conduct verify` on inputs shaped to cost the most, each at one size and at ten times that.
//!
//! Time is the best of three runs, and memory the peak resident size. Inputs past a limit run with
//! their address space capped at 512 MiB.
#![allow(clippy::unwrap_used, clippy::cast_precision_loss)]

use std::time::Duration;

use conduct_test_support::Sandbox;
use conduct_test_support::bench::{Table, Target, conduct_binary, ratio, time_and_memory};
use conduct_test_support::records::{self, bundle, digest, sign};
use serde_json::{Value, json};

const MIB: usize = 1 << 20;

fn repeated(item: &str, times: usize) -> String {
    format!("[{}]", vec![item; times].join(","))
}

fn v1_with(name: &str, value: Value) -> String {
    let mut record = records::conduct_record(1, 0, None);
    record[name] = value;
    sign(record).to_string()
}

fn chain(links: usize) -> String {
    let mut builds: Vec<Value> = Vec::new();
    for _ in 0..links {
        let previous = builds.last().map(digest);
        builds.push(sign(
            json!({"typ": "AAP-ConductRecord/v1", "previous_digest": previous}),
        ));
    }
    bundle(&builds).to_string()
}

fn unsigned_members(count: usize) -> String {
    let members: Vec<_> = (0..count)
        .rev()
        .map(|key| format!(r#""{key}":0"#))
        .collect();
    format!(
        r#"{{"typ":"AAP-RecordBundle/v1","statements":[],{}}}"#,
        members.join(",")
    )
}

/// A name, an input for a number of items, the larger number, and the exit status.
type Shape = (&'static str, fn(usize) -> String, usize, i32);

const SHAPES: [Shape; 7] = [
    (
        "A million keys in one object",
        unsigned_members,
        1_000_000,
        1,
    ),
    ("A 100,000-link chain", chain, 100_000, 0),
    (
        "30 million tiny values",
        |n| format!(r#"{{"a":{}}}"#, repeated("0", n)),
        30_000_000,
        1,
    ),
    (
        "12 million numbers that grow",
        |n| format!(r#"{{"a":{}}}"#, repeated("1e20", n)),
        12_000_000,
        1,
    ),
    (
        "Unsorted objects 120 deep",
        |n| {
            let deep = r#"{"b":0,"a":"#.repeat(120) + "0" + &"}".repeat(120);
            format!(r#"{{"a":{}}}"#, repeated(&deep, n))
        },
        40_000,
        1,
    ),
    (
        "10 million empty citations",
        |n| v1_with("checkpoints", vec![json!({}); n].into()),
        10_000_000,
        0,
    ),
    (
        "A million lines",
        |n| v1_with("lines", vec![json!({"key": "protection.act.0"}); n].into()),
        1_000_000,
        0,
    ),
];

fn main() {
    let (sandbox, binary) = (Sandbox::new(), conduct_binary());
    sandbox.write("jwks.json", records::jwks());
    let measure = |input: &str, cap: &str, status: i32| -> (Duration, u64) {
        sandbox.write("input.json", input);
        let script = format!(r#"ulimit -v {cap}; exec "$0" verify input.json --jwks jwks.json"#);
        let mut command = sandbox.command("sh");
        command.args(["-c", &script]).arg(&binary);
        let (code, time, memory) = (0..3).map(|_| time_and_memory(&command)).min().unwrap();
        assert_eq!(code, status);
        (time, memory)
    };

    let mut table = Table::default();
    for (work, make, items, status) in SHAPES {
        let (small, _) = measure(&make(items / 10), "unlimited", status);
        let input = make(items);
        let (large, memory) = measure(&input, "unlimited", status);
        let times = format!("{large:.1?}, and {small:.1?} for a tenth");
        table.row(
            work,
            &times,
            ratio(large, small),
            "× the time",
            Target::None,
        );
        let sizes = format!("{} MiB for {} MiB", memory >> 20, input.len() / MIB);
        let allowed = 8 * input.len() + 64 * MIB;
        table.row(
            work,
            &sizes,
            memory as f64 / allowed as f64,
            " of the memory allowed",
            Target::AtMost(1.0),
        );
    }

    let statements = repeated("0", 32 * MIB - 32);
    for (work, input) in [
        ("Refuse 65 MiB", " ".repeat(65 * MIB)),
        (
            "Refuse deep nesting at the end of 60 MiB",
            "[".to_owned() + &"0,".repeat(30 * MIB) + &"[".repeat(128),
        ),
        (
            "Refuse 33 million statements",
            format!(r#"{{"typ":"AAP-RecordBundle/v1","statements":{statements}}}"#),
        ),
    ] {
        let (time, memory) = measure(&input, "524288", 2);
        table.row(
            work,
            &format!("{} MiB", memory >> 20),
            time.as_secs_f64(),
            " s",
            Target::AtMost(1.0),
        );
    }
    table.print();
}
