//! What a gateway takes from its environment and its home.

use std::io::{self, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use conduct_test_support::Sandbox;
use conduct_test_support::loopback::{Call, Provider, Request, Serve};
use rustls::crypto::ring;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use super::{checkpoints, messages, start, with_stored_key};

#[test]
fn a_running_gateway_uses_a_table_that_is_installed_meanwhile() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let gateway = start(&sandbox, &provider);
    let call = Call::post("/openai/v1/responses", &json!({"model": "my-model"}));
    let call = call.header("x-mnemom-conversation-id", "c");
    let bundle = with_stored_key(&sandbox, Call::get("/v1/conversations/c/bundle"));
    call.send(gateway.address).text(200);
    assert!(
        bundle
            .send(gateway.address)
            .text(409)
            .contains("conduct prices update")
    );

    sandbox.write(
        "new.json",
        crate::manual::blocks("docs/prices.md", "json").concat(),
    );
    crate::conduct(&sandbox, &["prices", "update", "new.json"]).exits(0);
    call.send(gateway.address).text(200);
    assert_eq!(checkpoints(&sandbox, &gateway)[0]["cost_mmu"], "8");
    assert!(
        bundle
            .send(gateway.address)
            .text(200)
            .contains("model cost 16 mmu")
    );
}

#[test]
fn each_kind_of_unrecorded_request_is_logged_once() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let gateway = start(&sandbox, &provider);
    for path in [
        "audio/speech",
        "audio/speech",
        "files/SECRET",
        "files",
        "SECRET",
    ] {
        Call::post(&format!("/openai/v1/{path}"), &json!({}))
            .send(gateway.address)
            .text(200);
    }
    let log = gateway.log();
    assert_eq!(log.matches("pass through unrecorded").count(), 3, "{log}");
    assert!(log.contains("`speech`") && !log.contains("SECRET"), "{log}");
}

#[test]
#[cfg(target_os = "linux")]
#[expect(deprecated, reason = "the gateway uses ring too")]
fn the_proxy_and_the_authorities_come_from_the_environment() {
    // Nothing listens at the upstream's port. The proxy plays its part.
    const UPSTREAM: &str = "https://127.0.0.1:1";
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let tls = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()));
    let tls = tls
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let tls = Arc::new(
        tls.with_single_cert(vec![identity.cert.der().clone()], key.into())
            .unwrap(),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = (|| -> io::Result<()> {
                assert_eq!(
                    Request::read(&mut BufReader::new(&stream))?.target(),
                    "127.0.0.1:1"
                );
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                let mut stream =
                    StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream);
                Request::read(&mut BufReader::new(&mut stream))?;
                stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}")
            })();
        }
    });

    let sandbox = Sandbox::new();
    let authorities = sandbox.write("authorities.pem", identity.cert.pem());
    let trusted = ("SSL_CERT_FILE", authorities.to_str().unwrap());
    for (variables, status, text) in [
        (vec![("HTTPS_PROXY", &*proxy), trusted], 200, "{}"),
        (vec![("https_proxy", &*proxy)], 502, "certificate"),
        (
            vec![("HTTPS_PROXY", &*proxy), ("no_proxy", "127.0.0.1"), trusted],
            502,
            "refused",
        ),
    ] {
        let gateway =
            Serve::start(Serve::command(crate::command(&sandbox), UPSTREAM).envs(variables));
        let answer = messages(false).send(gateway.address).text(status);
        assert!(answer.contains(text), "{answer}");
    }
}
