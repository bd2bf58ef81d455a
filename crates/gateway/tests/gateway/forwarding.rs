//! Where a request goes, and with which headers.

use conduct_test_support::loopback::{Call, Provider};

use crate::harness::{JSON, Served, assert_error, messages};

#[test]
fn the_provider_gets_the_client_s_headers_and_none_of_ours() {
    let served = Served::new(Provider::of_models());
    for call in [messages(false), Call::get("/anthropic/v1/models")] {
        let call = call
            .header("X-Api-Key", "provider-key")
            .header("Anthropic-Beta", "a,b")
            .header("X-Mnemom-Agent", "ours")
            .header("X-Mnemom-Api-Key", "ours")
            .header("X-Mnemom-Conversation-Id", "ours")
            .header("X-Mnemom-Lockfile-Hash", &"0".repeat(64))
            .header("X-Mnemom-Sdk-Version", "ours@1")
            .header("X-AIP-Anything", "ours")
            .header("Proxy-Authorization", "ours")
            .header("Connection", "Upgrade, X-Hop")
            .header("Upgrade", "h2c")
            .header("X-Hop", "1");
        served.send(&call).text(200);
        let mut headers = served.provider.requests().pop().unwrap().head.headers;
        headers.retain(|(name, _)| !name.starts_with("content-") && name != "accept-encoding");
        headers.sort();
        let host = served.provider.url().replace("http://", "");
        let expected = [
            ("anthropic-beta", "a,b"),
            ("host", &host),
            ("x-api-key", "provider-key"),
        ];
        assert_eq!(
            headers,
            expected.map(|(name, value)| (name.to_owned(), value.to_owned()))
        );
    }
}

#[test]
fn other_paths_pass_through_unrecorded() {
    let served = Served::new(Provider::start(|request, out| {
        let headers = [
            JSON,
            ("set-cookie", "a"),
            ("set-cookie", "b"),
            ("keep-alive", "timeout=5"),
        ];
        out.whole(201, &headers, &request.body)
    }));
    let upload = "x".repeat(3 << 20);
    for (method, body) in [("GET", ""), ("DELETE", ""), ("POST", &upload)] {
        let reply = served.send(&Call::new(
            method,
            "/openai/v1/files/a%2Fb?after=x%20y",
            body,
        ));
        let count = |name| {
            reply
                .head
                .headers
                .iter()
                .filter(|(found, _)| found == name)
                .count()
        };
        assert_eq!(
            ["set-cookie", "keep-alive", "x-aip-checkpoint-id"].map(count),
            [2, 0, 0]
        );
        assert!(reply.text(201) == body);
        let line = served.provider.requests().pop().unwrap().head.line;
        assert_eq!(
            line,
            format!("{method} /v1/files/a%2Fb?after=x%20y HTTP/1.1")
        );
    }
    assert!(served.checkpoints().is_empty());
    let counted = r#"conduct_unrecorded_requests_total{provider="openai",kind="files"} 3"#;
    assert!(served.metrics().contains(counted));
}

#[test]
fn no_path_or_host_leads_anywhere_but_the_upstream() {
    let elsewhere = Provider::of_models();
    let other = elsewhere.url().replace("http://", "");
    let provider = Provider::of_models();
    let upstreams = provider
        .upstreams()
        .map(|text| format!("{text}/base/").parse().unwrap());
    let served = Served::with(provider, |config| config.upstreams = upstreams.into()).unwrap();

    for (target, forwarded) in [
        ("/openai".to_owned(), "/base/".to_owned()),
        ("/openai?a".to_owned(), "/base/?a".to_owned()),
        (format!("/openai//{other}/x"), format!("/base//{other}/x")),
        (format!("/openai/@{other}/x"), format!("/base/@{other}/x")),
        (format!("http://{other}/openai/x"), "/base/x".to_owned()),
    ] {
        served
            .send(&Call::get(&target).header("host", &other))
            .text(200);
        assert_eq!(
            served.provider.requests().pop().unwrap().target(),
            forwarded
        );
    }
    for target in [
        "/openai/../x",
        "/openai/v1/%2e%2E/x",
        "/openai/..%2fx",
        "/openai/..%5cx",
    ] {
        assert_error(served.send(&Call::get(target)), 400, "invalid-path");
    }
    for target in [
        format!("/openai@{other}/x"),
        format!("http://{other}/x"),
        format!("//{other}/"),
    ] {
        assert_error(served.with_key(Call::get(&target)), 404, "not-found");
    }
    assert_error(
        served.with_key(Call::new("CONNECT", &other, "")),
        404,
        "not-found",
    );
    assert_eq!(
        (served.provider.requests().len(), elsewhere.requests().len()),
        (5, 0)
    );
}

#[test]
fn a_redirect_is_passed_back_and_not_followed() {
    let elsewhere = Provider::of_models();
    let location = elsewhere.url();
    let served = Served::new(Provider::start(move |_, out| {
        out.whole(307, &[("location", &location)], "")
    }));
    let reply = served.send(&messages(false));
    assert_eq!(
        (reply.status, reply.head.header("location")),
        (307, Some(&*elsewhere.url()))
    );
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_websocket_is_refused_since_it_could_not_be_recorded() {
    let served = Served::new(Provider::of_models());
    let call = Call::get("/openai/v1/responses")
        .header("connection", "upgrade")
        .header("upgrade", "WebSocket");
    assert_error(served.send(&call), 426, "websocket-unsupported");
    assert!(served.provider.requests().is_empty());
}
