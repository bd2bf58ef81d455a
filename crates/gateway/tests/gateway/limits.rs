//! Sizes and timeouts.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use conduct_test_support::loopback::{Call, Provider, eventually};
use flate2::write::GzEncoder;
use serde_json::json;

use crate::harness::{EVENTS, Served, assert_error, messages, usage};

const CLIENT_TIMEOUT: Duration = Duration::from_millis(500);

fn impatient(provider: Provider) -> Served {
    Served::with(provider, |config| config.timeouts.client = CLIENT_TIMEOUT).unwrap()
}

#[test]
fn real_sizes_pass() {
    let served = Served::new(Provider::of_models());
    let body = json!({"model": "claude-sonnet-4-6", "messages": "x".repeat(8 << 20)});
    let call =
        Call::post("/anthropic/v1/messages", &body).header("authorization", &"t".repeat(24 << 10));
    served.send(&call).text(200);
    assert_eq!(served.newest()["model"], "claude-sonnet-4-6");
}

#[test]
fn what_is_too_large_is_refused_without_waiting_for_it() {
    let served = Served::new(Provider::of_models());
    for (path, mebibytes) in [
        ("/anthropic/v1/messages", 128_u64),
        ("/openai/v1/files", 8192),
        ("/v1/events", 16),
    ] {
        let call = Call::new("POST", path, "")
            .header("content-length", &((mebibytes << 20) + 1).to_string());
        let message = assert_error(served.with_key(call), 413, "body-too-large");
        assert!(message.contains(&format!("{mebibytes} MiB")), "{message}");
    }
    assert_eq!(
        served
            .send(&messages(false).header("x-long", &"x".repeat(32 << 10)))
            .status,
        431
    );
    assert!(served.provider.requests().is_empty());
}

#[test]
fn the_limit_holds_after_decompression() {
    let served = Served::new(Provider::of_models());
    let mut member = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    member.write_all(&vec![b' '; 1 << 20]).unwrap();
    let call = Call::new(
        "POST",
        "/anthropic/v1/messages",
        member.finish().unwrap().repeat(129),
    );
    assert_error(
        served.send(&call.header("content-encoding", "gzip")),
        413,
        "body-too-large",
    );
}

#[test]
fn an_idle_connection_is_closed() {
    let served = impatient(Provider::of_models());
    for sent in ["", "GET /hea", "GET /health HTTP/1.1\r\n\r\n"] {
        let mut stream = TcpStream::connect(served.address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_mins(1)))
            .unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
    for path in ["/anthropic/v1/messages", "/openai/v1/files"] {
        let half_sent = Call::new("POST", path, "{").header("content-length", "2");
        assert_error(served.send(&half_sent), 408, "body-stalled");
    }
}

#[test]
fn a_slow_model_is_not_an_idle_client() {
    let served = impatient(Provider::start(|request, out| {
        thread::sleep(2 * CLIENT_TIMEOUT);
        let chunks = out.begin_answer(request)?;
        out.chunk(&chunks[0])?;
        thread::sleep(2 * CLIENT_TIMEOUT);
        out.chunk(chunks[1..].concat())?;
        out.end()
    }));
    served.send(&messages(true)).text(200);
    assert_eq!(served.newest()["usage"], usage(20));
}

#[test]
fn a_client_that_stops_reading_is_dropped_and_recorded() {
    let (cut_off, cut_offs) = mpsc::channel();
    let served = impatient(Provider::start(move |_, out| {
        out.begin(200, &[EVENTS])?;
        let comment = format!(":{}\n\n", "x".repeat(1 << 16));
        while out.chunk(&comment).is_ok() {}
        cut_off.send(()).map_err(io::Error::other)
    }));
    let _unread = served.send(&messages(true));
    cut_offs.recv_timeout(Duration::from_mins(1)).unwrap();
    eventually(|| served.checkpoints().len() == 1);
}

#[test]
fn unfinished_uploads_share_one_budget_and_shut_nobody_out() {
    let served = Served::with(Provider::of_models(), |config| config.memory = 16 << 20).unwrap();
    let held = || {
        let metrics = served.metrics();
        let line = metrics
            .lines()
            .find_map(|it| it.strip_prefix("conduct_held_bytes "));
        line.unwrap().parse::<usize>().unwrap()
    };
    let unfinished = |bytes: usize| {
        let call = Call::new("POST", "/anthropic/v1/messages", vec![b' '; bytes]);
        call.header("content-length", &(bytes + 1).to_string())
    };
    let first = unfinished(8 << 20).start(served.address).unwrap();
    eventually(|| held() > 8 << 20);
    let refusal = served.send(&unfinished(8 << 20));
    assert_eq!(refusal.head.header("retry-after"), Some("1"));
    assert_error(refusal, 503, "overloaded");

    // Ever smaller ones would take all that is left.
    let smaller = (0..24).map(|n| unfinished((2 << 20) >> (n / 6)).start(served.address));
    let smaller: Vec<_> = smaller.collect();
    let body = json!({"model": "claude-sonnet-4-6", "messages": "x".repeat(100_000)});
    served
        .send(&Call::post("/anthropic/v1/messages", &body))
        .text(200);
    drop((first, smaller));
    eventually(|| held() < 1 << 20);
}
