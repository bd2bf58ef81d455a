//! The ledger's operations on 70,000 calls, and on ten times as many.
//!
//! Calls have random-looking response ids, one of three models, and varied token counts. Nine in ten
//! belong to conversations of 250 calls, and the rest to a single long one. Each operation runs once
//! on a new ledger in a temporary folder. The result is its time per call at the larger size, as a
//! multiple of that at the smaller.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use conduct_events::{Call, ConversationId, Event, EventId, EventKind, Tokens, Usage};
use conduct_ledger::{Error, Ledger};
use conduct_signer::PrivateKey;
use conduct_substrate::{Fingerprint, LockfileHash};
use conduct_test_support::bench::{Table, Target, ratio, time_once};
use jiff::{SignedDuration, Timestamp};

const USUAL: u32 = 70_000;
const LONG: &str = "the-long-one";

fn calls(count: u32) -> Vec<Event> {
    let models = [
        "anthropic:claude-opus-4-5-20251101",
        "anthropic:claude-haiku-4-5",
        "openai:gpt-5.5",
    ];
    let models = models.map(|id| id.parse::<Fingerprint>().unwrap());
    let start: Timestamp = "2026-06-01T00:00:00Z".parse().unwrap();
    let call = |n: u32| {
        let usage = Usage {
            input: n % 97,
            cache_read: n.wrapping_mul(7919) % 250_000,
            cache_write_5m: n % 3001,
            cache_write_1h: 0,
            output: 1 + n % 811,
            details: None,
        };
        let substrate = models[n as usize / 100 % 3].clone();
        let short = format!("conversation-{}", n / 250);
        Event {
            conversation: ConversationId::new(if n < count / 10 { LONG } else { &short }),
            id: EventId::global(&format!("msg_{n}")),
            at: start + SignedDuration::from_secs(n.into()),
            kind: EventKind::Call(Call::new(substrate, Tokens::Known(usage))),
        }
    };
    (0..count).map(call).collect()
}

fn measure(count: u32) -> Vec<(&'static str, Duration)> {
    let folder = tempfile::tempdir().unwrap();
    let mut ledger = Ledger::open(folder.path().join("ledger.db")).unwrap();
    let signer = PrivateKey::from_seed(&[1; 32]).signer();
    let (events, now) = (calls(count), Timestamp::now());
    let (last, events) = events.split_first().unwrap();
    let long = ConversationId::new(LONG).lineage_key();

    let mut keys = Vec::new();
    let store = time_once(|| keys = ledger.store(events).unwrap().lineages);
    let again = time_once(|| ledger.store(events).unwrap());
    let build = time_once(|| ledger.build_all(&keys, &signer, now).unwrap());
    let append = time_once(|| {
        ledger.store([last]).unwrap();
        ledger.build_all(&keys, &signer, now).unwrap()
    });
    let head = ledger.build(&long, &signer, now).unwrap().unwrap();
    let write = |_| Ok::<_, Error>(());
    let pages = time_once(|| ledger.list_pages(head.digest(), 1 << 24, write).unwrap());
    let mark = time_once(|| {
        let always = [Timestamp::MIN..=Timestamp::MAX];
        ledger
            .mark_lockfile(&long, LockfileHash::of(""), &always)
            .unwrap()
    });
    vec![
        ("Price and store", store),
        ("Store the same again", again),
        ("Build every conversation", build),
        ("Add one call and build again", append),
        ("Write the long one's lists", pages),
        ("Mark the long one's lockfile", mark),
        (
            "List the conversations",
            time_once(|| ledger.lineages().unwrap()),
        ),
        ("Prune", time_once(|| ledger.prune(Timestamp::MAX).unwrap())),
    ]
}

fn main() {
    let mut table = Table::default();
    for ((work, usual), (_, large)) in measure(USUAL).into_iter().zip(measure(10 * USUAL)) {
        let measured = format!("{usual:.1?}, then {large:.1?}");
        table.row(
            work,
            &measured,
            ratio(large, 10 * usual),
            "× per call",
            Target::None,
        );
    }
    table.print();
}
