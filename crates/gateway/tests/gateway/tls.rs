//! Upstreams that speak HTTPS.

use std::io::{self, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use conduct_test_support::loopback::{Provider, Request, model_chunks};
use rustls::crypto::ring;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::harness::{Served, assert_error, messages, usage};

/// A gateway before a provider that answers once, with a certificate for `name`.
#[expect(deprecated, reason = "the gateway uses ring too")]
fn behind_https(name: &str, trusted: bool) -> Served {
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
        write!(
            stream,
            "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
    });
    let served = Served::with(Provider::of_models(), |config| {
        config.upstreams[0] = upstream.parse().unwrap();
        config.extra_roots = trusted.then(|| identity.cert.pem().replace('\n', "\r\n"));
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
fn nothing_is_sent_to_a_server_with_the_wrong_certificate_so_it_costs_nothing() {
    for (name, trusted) in [("127.0.0.1", false), ("other.test", true)] {
        let served = behind_https(name, trusted);
        let message = assert_error(served.send(&messages(false)), 502, "provider-unreachable");
        assert!(message.contains("certificate"), "{message}");
        assert!(message.contains("anthropic at https://127."), "{message}");
        assert_eq!(served.newest()["refused"], true);
    }
}
