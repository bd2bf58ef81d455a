//! When a request is sent a second time, and when it must not be.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use conduct_test_support::loopback::{Call, Provider, Request, model_chunks};
use serde_json::Value;

use crate::harness::{JSON, Served, assert_error, chat, messages, usage};

/// A gateway before an upstream that answers one request on each connection and then does `then`.
/// The count is of the requests that it answered.
fn answering_once(then: fn(&TcpStream) -> io::Result<()>) -> (Served, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let upstream = format!("anthropic=http://{}", listener.local_addr().unwrap());
    let answered = Arc::new(AtomicUsize::new(0));
    let count = answered.clone();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let count = count.clone();
            thread::spawn(move || {
                let request = Request::read(&mut BufReader::new(&stream))?;
                count.fetch_add(1, Ordering::SeqCst);
                let body = model_chunks(request.target(), &request.body).1.concat();
                let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len());
                stream.write_all((head + &body).as_bytes())?;
                then(&stream)
            });
        }
    });
    let served = Served::with(Provider::of_models(), |config| {
        config.upstreams[0] = upstream.parse().unwrap();
    });
    (served.unwrap(), answered)
}

#[test]
fn a_request_that_meets_a_closing_connection_is_sent_again() {
    let at_once = |_: &TcpStream| Ok(());
    let with_the_request_unread = |stream: &TcpStream| stream.peek(&mut [0]).map(drop);
    // As over a network, where the close is on its way before the request arrives.
    let close_then_reset = |stream: &TcpStream| {
        stream.peek(&mut [0])?;
        stream.shutdown(Shutdown::Write)?;
        thread::sleep(std::time::Duration::from_millis(20));
        Ok(())
    };
    for closing in [at_once, with_the_request_unread, close_then_reset] {
        let (served, answered) = answering_once(closing);
        for _ in 0..5 {
            served.send(&messages(false)).text(200);
            served.send(&Call::get("/anthropic/v1/models")).text(200);
        }
        let stored = served.checkpoints();
        assert!(stored.iter().all(|call| call["usage"] == usage(20)));
        assert_eq!((stored.len(), answered.load(Ordering::SeqCst)), (5, 10));
    }
}

#[test]
fn a_request_that_the_upstream_has_read_is_never_sent_again() {
    let (served, answered) =
        answering_once(|stream| Request::read(&mut BufReader::new(stream)).map(drop));
    served.send(&messages(false)).text(200);
    assert_error(served.send(&messages(false)), 502, "provider-failed");
    assert_eq!(answered.load(Ordering::SeqCst), 1);
    assert_eq!(served.newest()["usage"], Value::Null);
}

#[test]
fn a_request_is_sent_as_it_was_written_if_our_change_is_refused() {
    let written = r#"{ "model": "gpt-5", "stream": true }"#;
    for (status, body) in [
        (400, "{}"),
        (422, ""),
        (500, "unknown field stream_options"),
    ] {
        let served = Served::new(Provider::start(move |request, out| {
            if request.body == written.as_bytes() {
                out.answer(request)
            } else {
                out.whole(status, &[JSON], body)
            }
        }));
        let call = Call::new("POST", "/openai/v1/chat/completions", written);
        assert!(served.send(&call).text(200).ends_with("[DONE]\n\n"));
        assert_eq!(served.provider.requests().len(), 2);
        let [stored] = &served.checkpoints()[..] else {
            panic!("it is one call");
        };
        assert_eq!(stored["refused"], false);
    }
}

#[test]
fn another_refusal_is_passed_back_at_once() {
    let served = Served::new(Provider::start(|_, out| {
        out.whole(429, &[JSON], "slow down")
    }));
    assert_eq!(served.send(&chat(true)).text(429), "slow down");
    assert_eq!(served.provider.requests().len(), 1);
}

#[test]
fn a_connection_is_kept_after_each_kind_of_answer() {
    // The provider has a thread for each connection.
    let served = Served::new(Provider::start(|request, out| {
        let connection = format!("{:?}", thread::current().id());
        let header = [("x-connection", &*connection)];
        match request.target().rsplit('?').next() {
            Some("empty") => out.whole(200, &header, ""),
            Some("whole") => out.whole(200, &header, "{}"),
            _ => out
                .begin(200, &header)
                .and_then(|()| out.chunk("{}"))
                .and_then(|()| out.end()),
        }
    }));
    let mut connections = BTreeSet::new();
    for path in ["responses", "files"] {
        for answer in ["empty", "whole", "chunked", "whole"] {
            let call = Call::new(
                "POST",
                &format!("/openai/v1/{path}?{answer}"),
                r#"{"stream":true}"#,
            );
            let reply = served.send(&call);
            connections.insert(reply.head.header("x-connection").unwrap().to_owned());
            reply.text(200);
        }
    }
    assert_eq!(connections.len(), 1);
}
