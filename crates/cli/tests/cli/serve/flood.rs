//! Many clients with the most costly bodies, against a gateway that may have one gibibyte.
#![cfg(target_os = "linux")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use conduct_test_support::Sandbox;
use conduct_test_support::loopback::{Call, Provider, Serve, model_chunks};
use flate2::write::GzEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::{checkpoints, messages};

const CLIENTS: usize = 200;
/// A body has this many mebibytes between its opening and its end, just under the limit.
const MEBIBYTES: usize = 127;

/// A body as an opening, a piece that is repeated, and an end.
struct Costly {
    encoding: &'static str,
    pieces: [Vec<u8>; 3],
    /// Whether its last byte is ever sent.
    is_finished: bool,
}

fn costly_bodies() -> Vec<Costly> {
    let start = r#"{"model":"gpt-5","stream":true,"#;
    let tiny_objects = |member| {
        let opening = format!(r#"{start}"{member}":{{"a":["#);
        [opening, r#"{"":{}},"#.repeat(1 << 17), "0]}}".to_owned()]
    };
    let text = [
        format!(r#"{start}"messages":""#),
        "x".repeat(1 << 20),
        r#""}"#.to_owned(),
    ];
    let gzip = |text: &[u8]| {
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(text).and_then(|()| gzip.finish()).unwrap()
    };
    let body = |encoding, pieces: [String; 3], is_finished| Costly {
        encoding,
        pieces: pieces.map(|piece| match encoding {
            "gzip" => gzip(piece.as_bytes()),
            "zstd" => compress_to_vec(piece.as_bytes(), CompressionLevel::Fastest),
            _ => piece.into(),
        }),
        is_finished,
    };
    vec![
        body("identity", tiny_objects("metadata"), true),
        body("zstd", tiny_objects("stream_options"), true),
        body("gzip", text.clone(), true),
        body("identity", text, false),
    ]
}

/// Gives the status, as soon as there is one.
fn send(body: &Costly, gateway: SocketAddr) -> u16 {
    let [opening, repeated, end] = &body.pieces;
    let length = opening.len() + repeated.len() * MEBIBYTES + end.len();
    let call = Call::new("POST", "/openai/v1/chat/completions", opening.clone())
        .header("content-encoding", body.encoding)
        .header(
            "content-length",
            &(length + usize::from(!body.is_finished)).to_string(),
        );
    let stream = call.start(gateway).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut pieces = [repeated; MEBIBYTES].into_iter().chain([end]);
            pieces.try_for_each(|piece| (&stream).write_all(piece))
        });
        let mut status_line = [0; 12];
        (&stream).read_exact(&mut status_line).unwrap();
        let _ = stream.shutdown(Shutdown::Both);
        str::from_utf8(&status_line[9..]).unwrap().parse().unwrap()
    })
}

/// An upstream that keeps nothing of what it is sent.
fn sink() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let answer = |stream: TcpStream| -> io::Result<()> {
        let (mut source, mut length) = (BufReader::new(&stream), 0);
        for line in source
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|it| !it.is_empty())
        {
            length = line
                .strip_prefix("content-length: ")
                .map_or(length, |it| it.parse().unwrap());
        }
        io::copy(&mut source.take(length), &mut io::sink())?;
        (&stream).write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{}")
    };
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || answer(stream));
        }
    });
    address
}

#[test]
#[ignore = "needs a gibibyte of memory and half a minute"]
fn each_of_200_costly_clients_is_answered_while_a_stream_goes_on() {
    static IS_OVER: AtomicBool = AtomicBool::new(false);
    let provider = Provider::start(|request, out| {
        let chunks = out.begin_answer(request)?;
        let (first, rest) = chunks.split_first().unwrap();
        out.chunk(first)?;
        while !rest.is_empty() && !IS_OVER.load(Ordering::SeqCst) {
            out.chunk(&rest[1])?;
            thread::sleep(Duration::from_millis(20));
        }
        rest.iter().try_for_each(|chunk| out.chunk(chunk))?;
        out.end()
    });
    let sandbox = Sandbox::new();
    let mut capped = sandbox.command("bash");
    capped.args([
        "-c",
        r#"ulimit -v 1048576 && exec "$@""#,
        "-",
        env!("CARGO_BIN_EXE_conduct"),
    ]);
    capped.args(["serve", "--client-timeout=5s"]);
    let (usual, sink) = (provider.url(), format!("http://{}", sink()));
    for (name, url) in [("anthropic", &usual), ("gemini", &usual), ("openai", &sink)] {
        capped.arg(format!("--upstream={name}={url}"));
    }
    let gateway = Serve::start(&mut capped);
    let (address, bodies) = (gateway.address, costly_bodies());

    let mut stream = messages(true).send(address);
    let statuses: Vec<_> = thread::scope(|scope| {
        let streamed = scope.spawn(|| stream.rest().unwrap());
        let clients = bodies.iter().cycle().take(CLIENTS);
        let clients: Vec<_> = clients
            .map(|body| scope.spawn(move || send(body, address)))
            .collect();
        let mut ordinary = Vec::new();
        while !clients.iter().all(thread::ScopedJoinHandle::is_finished) {
            ordinary.push(
                messages(false)
                    .try_send(address)
                    .map(|reply| reply.status)
                    .ok(),
            );
            thread::sleep(Duration::from_millis(50));
        }
        IS_OVER.store(true, Ordering::SeqCst);
        assert!(
            ordinary.iter().all(|it| *it == Some(200)),
            "{ordinary:?} {}",
            gateway.log()
        );
        let last_event = model_chunks("/messages", br#"{"stream":true}"#)
            .1
            .pop()
            .unwrap();
        assert!(streamed.join().unwrap().ends_with(last_event.as_bytes()));
        clients.into_iter().map(|it| it.join().unwrap()).collect()
    });

    assert!(
        statuses.iter().all(|it| [200, 408, 503].contains(it)),
        "{statuses:?}"
    );
    // Alone, the one that takes the most memory is accepted.
    assert_eq!(send(&bodies[2], address), 200);
    assert_eq!(
        checkpoints(&sandbox, &gateway).pop().unwrap()["usage"]["output"],
        20
    );
    let status = fs::read_to_string(format!("/proc/{}/status", gateway.child.id())).unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    let kibibytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kibibytes < 768 << 10, "{peak}");
}
