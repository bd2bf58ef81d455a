//! Upstreams that speak HTTPS.

use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;

use conduct_gateway::{Config, StartError};
use conduct_test_support::loopback::{Head, Provider, Request, model_chunks};
use rustls::crypto::ring;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::harness::{Served, assert_error, messages, usage};

/// A gateway before a provider that answers once, with a certificate for `name`.
fn behind_https(name: &str, trusted: bool) -> Served {
    behind_https_with(name, trusted, |_| {})
}

/// It closes without TLS's last message. `x-length` sets the answer's length, or takes it away.
#[expect(deprecated, reason = "the gateway uses ring too")]
fn behind_https_with(name: &str, trusted: bool, adjust: impl FnOnce(&mut Config)) -> Served {
    let identity = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let tls = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()));
    let tls = tls
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let tls = tls
        .with_single_cert(vec![identity.cert.der().clone()], key.into())
        .unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let upstream = format!("anthropic=https://{}", listener.local_addr().unwrap());
    thread::spawn(move || -> io::Result<()> {
        let connection = ServerConnection::new(Arc::new(tls)).unwrap();
        let mut stream = StreamOwned::new(connection, listener.accept()?.0);
        let request = Request::read(&mut BufReader::new(&mut stream))?;
        let body = model_chunks(request.target(), &request.body).1.concat();
        let length = match request.head.header("x-length") {
            Some("none") => String::new(),
            Some(length) => format!("content-length: {length}\r\n"),
            None => format!("content-length: {}\r\n", body.len()),
        };
        write!(stream, "HTTP/1.1 200 OK\r\n{length}\r\n{body}")
    });
    let served = Served::with(Provider::of_models(), |config| {
        config.upstreams[0] = upstream.parse().unwrap();
        config.extra_roots = trusted.then(|| identity.cert.pem().replace('\n', "\r\n"));
        adjust(config);
    });
    served.unwrap()
}

#[test]
fn a_call_completes_over_tls() {
    let served = behind_https("127.0.0.1", true);
    served.send(&messages(false)).text(200);
    assert_eq!(served.newest()["usage"], usage(20));
}

#[test]
fn a_bare_close_ends_a_body_unless_more_was_announced() {
    let served = behind_https("127.0.0.1", true);
    let reply = served.send(&messages(false).header("x-length", "none"));
    assert_eq!(reply.json(200)["type"], "message");
    assert_eq!(served.newest()["usage"], usage(20));

    let served = behind_https("127.0.0.1", true);
    let mut reply = served.send(&messages(false).header("x-length", "9999"));
    assert!(reply.status == 502 || reply.rest().is_err());
}

#[test]
fn nothing_is_sent_to_a_server_with_the_wrong_certificate_so_it_costs_nothing() {
    for (name, trusted) in [("127.0.0.1", false), ("other.test", true)] {
        let served = behind_https(name, trusted);
        let message = assert_error(served.send(&messages(false)), 502, "provider-unreachable");
        assert!(message.contains("certificate"), "{message}");
        assert!(message.contains("anthropic at https://127."), "{message}");
        assert_eq!(served.newest()["refused"], true);
    }
}

/// A proxy that makes one tunnel, to this machine alone, and tells what it was asked.
fn tunnel() -> (String, mpsc::Receiver<Head>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://me:pw@{}", listener.local_addr().unwrap());
    let (asked, requests) = mpsc::channel();
    thread::spawn(move || -> io::Result<u64> {
        let mut client = listener.accept()?.0;
        let request = Request::read(&mut BufReader::new(&client))?;
        let port = request.target().rsplit(':').next().unwrap();
        let mut server = TcpStream::connect(format!("127.0.0.1:{port}"))?;
        asked.send(request.head).unwrap();
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut server, &mut client)
    });
    (url, requests)
}

#[test]
fn a_proxy_carries_https_calls_unless_their_host_is_excepted() {
    for (no_proxy, is_used) in [
        ("", true),
        ("other.test", true),
        ("a.test, 127.0.0.0/8", false),
        ("a.test 127.0.0.1", false),
        ("127.0.0.1:1", true),
        ("127.0.0.1:PORT", false),
    ] {
        let (url, requests) = tunnel();
        let served = behind_https_with("127.0.0.1", true, |config| {
            let upstream = config.upstreams[0].to_string();
            let port = upstream.rsplit(':').next().unwrap();
            (config.https_proxy, config.no_proxy) = (url, no_proxy.replace("PORT", port));
        });
        // Its upstream is plain HTTP.
        served.send(&crate::harness::chat(false)).text(200);
        served
            .send(&messages(false).header("x-api-key", "SECRET"))
            .text(200);
        let asked = requests.try_recv();
        assert_eq!(asked.is_ok(), is_used, "{no_proxy}");
        if let Ok(head) = asked {
            assert!(head.line.starts_with("CONNECT 127.0.0.1:"));
            assert_eq!(head.header("proxy-authorization"), Some("Basic bWU6cHc="));
            assert!(!format!("{head:?}").contains("SECRET"));
        }
    }
}

#[test]
fn a_proxy_that_cannot_be_used_is_not_gone_around() {
    for proxy in ["socks5://127.0.0.1:1", "not a URL"] {
        let started = Served::with(Provider::of_models(), |config| {
            config.upstreams[0] = "anthropic=https://127.0.0.1:1".parse().unwrap();
            config.https_proxy = proxy.into();
        });
        assert!(matches!(started, Err(StartError::BadProxy)), "{proxy}");
    }
    let served = behind_https_with("127.0.0.1", true, |config| {
        config.https_proxy = "http://me:SECRET@127.0.0.1:1".into();
    });
    let message = assert_error(served.send(&messages(false)), 502, "provider-unreachable");
    assert!(
        message.contains("proxy") && !message.contains("SECRET"),
        "{message}"
    );
}

#[test]
fn a_proxy_that_refuses_is_reported_with_its_status() {
    let proxy = Provider::start(|_, out| out.whole(403, &[], "SECRET"));
    let served = behind_https_with("127.0.0.1", true, |config| config.https_proxy = proxy.url());
    let message = assert_error(served.send(&messages(false)), 502, "provider-unreachable");
    assert!(message.ends_with("answered 403 Forbidden"), "{message}");
}
