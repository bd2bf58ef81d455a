//! Providers, clients and ledgers that let a call down.

use std::io;
use std::sync::mpsc;
use std::time::Duration;

use conduct_test_support::loopback::{Provider, Request, Responder, eventually, model_chunks};
use serde_json::{Value, json};

use crate::harness::{
    EVENTS, JSON, Served, assert_error, chat, every_call, gemini, messages, responses,
    until_cut_off, usage,
};

fn first_chunk(request: &Request, out: &mut Responder) -> io::Result<()> {
    let chunks = out.begin_answer(request)?;
    out.chunk(&chunks[0])
}

fn first_chunk_of(served: &Served) -> String {
    let request = served.provider.requests().pop().unwrap();
    model_chunks(request.target(), &request.body).1.remove(0)
}

#[track_caller]
fn assert_newest(served: &Served, usage: &Value, refused: bool) {
    let checkpoint = served.newest();
    assert_eq!(
        (&checkpoint["usage"], &checkpoint["refused"]),
        (usage, &json!(refused))
    );
}

#[test]
fn a_refusal_is_passed_back_as_it_came_and_costs_nothing() {
    let body = r#"{"error":{"type":"no"},"usage":{"input_tokens":9,"output_tokens":9}}"#;
    for status in [400, 401, 429, 500, 529] {
        let served = Served::new(Provider::start(move |_, out| {
            out.whole(status, &[JSON, ("retry-after", "7")], body)
        }));
        for call in [messages(false), chat(true)] {
            let reply = served.send(&call);
            assert_eq!(reply.head.header("retry-after"), Some("7"));
            assert_eq!(reply.head.header("x-mnemom-error"), None);
            assert_eq!(reply.text(status), body);
            assert_newest(&served, &Value::Null, true);
        }
    }
}

#[test]
fn an_error_event_is_passed_on_and_keeps_the_tokens_so_far() {
    let error =
        "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\"}}\n\n";
    let served = Served::new(Provider::start(move |request, out| {
        first_chunk(request, out)?;
        out.chunk(error)?;
        out.end()
    }));
    assert_eq!(
        served.send(&messages(true)).text(200),
        first_chunk_of(&served) + error
    );
    assert_newest(&served, &usage(1), false);
}

#[test]
fn a_provider_that_dies_in_mid_stream_cuts_the_client_off_too() {
    let served = Served::new(Provider::start(|request, out| {
        first_chunk(request, out)?;
        out.die()
    }));
    for (call, known) in [
        (messages(true), usage(1)),
        (chat(true), Value::Null),
        (gemini("streamGenerateContent"), usage(7)),
    ] {
        assert_eq!(
            until_cut_off(&mut served.send(&call)),
            first_chunk_of(&served)
        );
        assert_newest(&served, &known, false);
    }
}

#[test]
fn a_provider_that_dies_before_answering_may_have_charged() {
    let served = Served::new(Provider::start(|_, out| out.die()));
    assert_error(served.send(&messages(false)), 502, "provider-failed");
    assert_newest(&served, &Value::Null, false);
    assert_eq!(served.provider.requests().len(), 1);
}

#[test]
fn a_provider_that_stalls_is_given_up_on() {
    let stalling = Provider::start(|request, out| {
        if request.target().contains("messages") {
            first_chunk(request, out)?;
        }
        out.stall()
    });
    let served = Served::with(stalling, |config| {
        config.timeouts.provider = Duration::from_secs(1);
    })
    .unwrap();
    assert_eq!(
        until_cut_off(&mut served.send(&messages(true))),
        first_chunk_of(&served)
    );
    assert_newest(&served, &usage(1), false);
    assert_error(served.send(&chat(false)), 504, "provider-silent");
    assert_newest(&served, &Value::Null, false);
}

#[test]
fn broken_gzip_is_an_error() {
    let served = Served::new(Provider::start(|_, out| {
        out.whole(
            200,
            &[JSON, ("content-encoding", "gzip")],
            "this is not gzip",
        )
    }));
    let message = assert_error(served.send(&messages(false)), 502, "provider-failed");
    assert!(message.contains("gzip"), "{message}");
    assert_newest(&served, &Value::Null, false);
}

#[test]
fn a_client_that_leaves_is_recorded_and_the_provider_is_let_go() {
    let (hung_up, hang_ups) = mpsc::channel();
    let served = Served::new(Provider::start(move |request, out| {
        if request.target().contains("messages") {
            first_chunk(request, out)?;
        }
        let _ = out.stall();
        hung_up.send(()).map_err(io::Error::other)
    }));

    served.send(&messages(true)).chunk().unwrap();
    hang_ups.recv_timeout(Duration::from_mins(1)).unwrap();
    eventually(|| served.checkpoints().len() == 1);
    assert_newest(&served, &usage(1), false);

    let waiting_for_headers = chat(false).start(served.address).unwrap();
    eventually(|| served.provider.requests().len() == 2);
    drop(waiting_for_headers);
    hang_ups.recv_timeout(Duration::from_mins(1)).unwrap();
    eventually(|| served.checkpoints().len() == 2);
    assert_newest(&served, &Value::Null, false);
}

#[test]
fn no_call_completes_while_the_ledger_cannot_be_written() {
    let served = Served::new(Provider::of_models());
    served.break_ledger(true);
    for encoding in ["identity", "gzip"] {
        for (call, _) in every_call() {
            let mut reply = served.send(&call.clone().header("accept-encoding", encoding));
            assert!(reply.status == 503 || reply.rest().is_err(), "{call:?}");
        }
    }
    for (call, last) in [
        (gemini("streamGenerateContent?alt=sse"), "STOP"),
        (messages(true), "message_stop"),
        (chat(true), "[DONE]"),
        (responses(true), "response.completed"),
    ] {
        let text = until_cut_off(&mut served.send(&call));
        assert!(!text.contains(last), "{text}");
        assert!(
            text.contains("event: error\ndata: {\"error\":{")
                && text.contains("ledger-unavailable"),
            "{text}"
        );
    }

    served.break_ledger(false);
    served.send(&messages(true)).text(200);
    assert_newest(&served, &usage(20), false);
}

#[test]
fn a_whole_response_that_cannot_be_stored_is_a_503_that_sdks_do_not_retry() {
    let served = Served::new(Provider::start(|_, out| out.whole(200, &[EVENTS], "")));
    served.break_ledger(true);
    let reply = served.send(&messages(false));
    assert_eq!(reply.head.header("x-should-retry"), Some("false"));
    assert_eq!(reply.head.header("x-aip-checkpoint-id"), None);
    assert_error(reply, 503, "ledger-unavailable");
}

#[test]
fn a_call_waits_for_another_writer() {
    let served = Served::new(Provider::of_models());
    let other = served.ledger();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::thread::scope(|scope| {
        let call = scope.spawn(|| messages(false).send(served.address).text(200));
        eventually(|| served.provider.requests().len() == 1);
        std::thread::sleep(Duration::from_millis(300));
        assert!(!call.is_finished() && served.checkpoints().is_empty());
        other.execute_batch("COMMIT").unwrap();
    });
    assert_newest(&served, &usage(20), false);
}
