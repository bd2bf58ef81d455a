//! When a request is sent a second time, and when it must not be.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use conduct_test_support::loopback::{Call, Provider, Request, model_chunks};
use serde_json::{Value, json};

use crate::harness::{Served, assert_error, messages, usage};

/// A gateway before an upstream that does `converse` on each connection.
fn before(converse: impl Fn(TcpStream) -> io::Result<()> + Clone + Send + 'static) -> Served {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let upstream = format!("anthropic=http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let converse = converse.clone();
            thread::spawn(move || converse(stream));
        }
    });
    let served = Served::with(Provider::of_models(), |config| {
        config.upstreams[0] = upstream.parse().unwrap();
    });
    served.unwrap()
}

/// A gateway before an upstream that answers one request on each connection and then does `then`.
/// The count is of the requests that it answered.
fn answering_once(then: fn(&TcpStream) -> io::Result<()>) -> (Served, Arc<AtomicUsize>) {
    let answered = Arc::new(AtomicUsize::new(0));
    let count = answered.clone();
    let served = before(move |mut stream| {
        let request = Request::read(&mut BufReader::new(&stream))?;
        count.fetch_add(1, Ordering::SeqCst);
        let body = model_chunks(request.target(), &request.body).1.concat();
        let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len());
        stream.write_all((head + &body).as_bytes())?;
        then(&stream)
    });
    (served, answered)
}

fn read_request(stream: &TcpStream) -> io::Result<()> {
    Request::read(&mut BufReader::new(stream)).map(drop)
}

/// Reads a request and works on it. Closing the stream then resets it.
fn work_and_abort(stream: &TcpStream) -> io::Result<()> {
    read_request(stream)?;
    thread::sleep(Duration::from_millis(200));
    tokio::net::TcpSocket::from_std_stream(stream.try_clone()?).set_zero_linger()
}

const TIMED_OUT: &[u8] =
    b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

#[test]
fn a_request_that_meets_a_closing_connection_is_sent_again() {
    let at_once = |_: &TcpStream| Ok(());
    let with_the_request_unread = |stream: &TcpStream| stream.peek(&mut [0]).map(drop);
    // As over a network, where the close is on its way before the request arrives.
    let close_then_reset = |stream: &TcpStream| {
        stream.peek(&mut [0])?;
        stream.shutdown(Shutdown::Write)?;
        thread::sleep(Duration::from_millis(20));
        Ok(())
    };
    let saying_so = |mut stream: &TcpStream| {
        stream.peek(&mut [0])?;
        stream.write_all(TIMED_OUT)
    };
    for closing in [
        at_once,
        with_the_request_unread,
        close_then_reset,
        saying_so,
    ] {
        let (served, answered) = answering_once(closing);
        let unrecorded = |bytes| Call::new("POST", "/anthropic/v1/files", vec![b' '; bytes]);
        served.send(&messages(false)).text(200);
        served.send(&messages(false)).text(200);
        served.send(&Call::get("/anthropic/v1/models")).text(200);
        served.send(&unrecorded(10)).text(200);
        served.send(&unrecorded(2 << 20)).text(200);
        let stored = served.checkpoints();
        assert!(stored.iter().all(|call| call["usage"] == usage(20)));
        assert_eq!((stored.len(), answered.load(Ordering::SeqCst)), (2, 5));
    }
}

#[test]
fn a_request_that_the_upstream_has_read_is_never_sent_again() {
    let close_and_abort =
        |stream: &TcpStream| work_and_abort(stream).and_then(|()| stream.shutdown(Shutdown::Write));
    for ending in [read_request, work_and_abort, close_and_abort] {
        let (served, answered) = answering_once(ending);
        served.send(&messages(false)).text(200);
        assert_error(served.send(&messages(false)), 502, "provider-failed");
        assert_eq!(answered.load(Ordering::SeqCst), 1);
        assert_eq!(served.newest()["usage"], Value::Null);
    }
}

#[test]
fn a_timeout_that_follows_work_is_passed_back() {
    let (served, answered) = answering_once(|mut stream| {
        read_request(stream)?;
        thread::sleep(Duration::from_millis(200));
        stream.write_all(TIMED_OUT)
    });
    served.send(&messages(false)).text(200);
    served.send(&messages(false)).text(408);
    assert_eq!(answered.load(Ordering::SeqCst), 1);
}

#[test]
fn a_connection_is_not_reused_near_the_end_of_its_announced_life() {
    let served = before(|mut stream| {
        read_request(&stream)?;
        stream.write_all(
            b"HTTP/1.1 200 OK\r\nkeep-alive: max=9, timeout=1\r\ncontent-length: 2\r\n\r\n{}",
        )?;
        read_request(&stream)
    });
    served.send(&messages(false)).text(200);
    thread::sleep(Duration::from_millis(600));
    assert_eq!(served.send(&messages(false)).text(200), "{}");
}

#[test]
#[cfg(target_os = "linux")] // Other systems may drop what came before a reset.
fn an_answer_in_mid_upload_is_passed_back() {
    let served = before(|mut stream| {
        stream.peek(&mut [0])?;
        stream.write_all(b"HTTP/1.1 413 Too Large\r\ncontent-length: 5\r\n\r\nearly")
    });
    let call = Call::post("/anthropic/v1/messages", &json!({"x": "a".repeat(8 << 20)}));
    for _ in 0..20 {
        assert_eq!(served.send(&call).text(413), "early");
    }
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
