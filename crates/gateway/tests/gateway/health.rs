//! A ledger that fails, or is taken away, while the gateway serves.

use std::fs;

use conduct_ledger::Ledger;
use conduct_test_support::loopback::{Call, Provider, eventually};
use serde_json::json;

use crate::harness::{Served, assert_error, messages, responses, usage};

fn health(served: &Served) -> u16 {
    served.send(&Call::get("/health")).status
}

#[test]
fn health_follows_the_ledger_and_a_call_that_failed_is_stored_later() {
    let served = Served::new(Provider::of_models());
    assert_eq!(health(&served), 200);
    served.break_ledger(true);
    let mut reply = served.send(&messages(false));
    assert!(reply.status == 503 || reply.rest().is_err());
    assert_error(
        served.send(&Call::get("/health")),
        503,
        "ledger-unavailable",
    );
    eventually(|| served.metrics().contains("conduct_waiting_calls 1\n"));

    served.break_ledger(false);
    eventually(|| health(&served) == 200);
    assert_eq!(served.newest()["usage"], usage(20));
}

#[test]
fn usage_that_is_fetched_later_reaches_a_call_that_still_waits() {
    let served = Served::new(Provider::start(|request, out| {
        let usage = json!({"input_tokens": 1000, "output_tokens": 100});
        let usage = Some(usage).filter(|_| request.target().ends_with("r1"));
        let body = json!({"id": "r1", "usage": usage}).to_string();
        out.whole(200, &[("content-type", "application/json")], body)
    }));
    served.break_ledger(true);
    assert_eq!(served.send(&responses(false)).status, 503);
    served.break_ledger(false);
    served.send(&Call::get("/openai/v1/responses/r1")).text(200);
    assert_eq!(served.newest()["usage"]["output"], 100);
}

#[test]
#[cfg(unix)]
fn a_call_that_gets_200_is_in_the_file_that_is_now_the_ledger() {
    // What is deleted, whether another ledger then takes its place, and the calls that are left.
    for (suffixes, is_replaced, expected) in [
        (&["", "-wal", "-shm"][..], false, 3),
        (&[""], false, 3),
        (&["-wal"], false, 4),
        (&["-wal", "-shm"], false, 4),
        (&[], true, 3),
    ] {
        let served = Served::new(Provider::of_models());
        let path = |suffix| served.sandbox.path(format!("ledger.sqlite{suffix}"));
        served.send(&messages(false)).text(200);
        assert_eq!(served.checkpoints().len(), 1);
        for suffix in suffixes {
            fs::remove_file(path(*suffix)).unwrap();
        }
        if is_replaced {
            drop(Ledger::open(path(".other")).unwrap());
            fs::rename(path(".other"), path("")).unwrap();
        }
        for _ in 0..3 {
            served.send(&messages(false)).text(200);
        }
        // A copy sees only what is on the disk, and nothing that this process still has open.
        for suffix in ["", "-wal"] {
            fs::copy(path(suffix), served.sandbox.path(format!("copy{suffix}"))).unwrap();
        }
        let on_disk = Ledger::open(served.sandbox.path("copy"))
            .unwrap()
            .lineages()
            .unwrap();
        assert_eq!(
            (on_disk[0].calls, health(&served)),
            (expected, 200),
            "{suffixes:?}"
        );
        assert_eq!(served.checkpoints().len() as u64, expected);
    }
}

#[test]
#[cfg(unix)]
fn health_fails_while_no_ledger_can_be_opened() {
    let served = Served::new(Provider::of_models());
    let (path, junk) = (
        served.sandbox.path("ledger.sqlite"),
        served.sandbox.write("junk", [b'x'; 9000]),
    );
    fs::rename(junk, &path).unwrap();
    assert_eq!(health(&served), 503);
    fs::remove_file(path).unwrap();
    assert_eq!(health(&served), 200);
}
